#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace bayes {

/// A list of lists in one array, so that refilling it allocates nothing.
template <class Item>
class Lists {
 public:
  int size() const { return static_cast<int>(starts_.size()) - 1; }
  std::span<const Item> operator[](int list) const {
    return {items_.data() + starts_[list], items_.data() + starts_[list + 1]};
  }
  /// The items of all lists.
  std::span<const Item> items() const { return items_; }
  std::size_t bytes() const {
    return items_.capacity() * sizeof(Item) + starts_.capacity() * sizeof(std::size_t);
  }

  /// Adds to the list that the next `close` ends.
  void push(const Item& item) { items_.push_back(item); }
  std::span<Item> open() { return std::span(items_).subspan(starts_.back()); }
  void close() { starts_.push_back(items_.size()); }

  /// `list` is not one of these lists.
  void add(std::span<const Item> list) {
    for (const Item& item : list) push(item);
    close();
  }
  void clear() {
    items_.clear();
    starts_.resize(1);
  }

 private:
  std::vector<Item> items_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace bayes

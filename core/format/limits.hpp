#pragma once

#include <cstddef>
#include <string_view>

#include "base/context.hpp"

namespace bayes {

/// The longest text that is read or written: just under the longest value that PostgreSQL holds.
inline constexpr std::size_t max_text_bytes = 1'000'000'000;
/// Brackets, JSON containers and blocks within one another.
inline constexpr int max_nesting = 200;
/// The probabilities in all distributions that one file holds or expands to.
inline constexpr double max_file_cells = 30'000'000;

/// Throws `malformed_input` unless `text` is UTF-8 without a zero byte.
void require_text(std::string_view text, Context& context);

/// A reservation that grows as a reader or writer allocates, and polls as it grows.
class MemoryMeter {
 public:
  MemoryMeter(Context& context, std::string_view purpose)
      : context_(context), reservation_(context.memory()), purpose_(purpose) {}

  /// Call before allocating.
  void add(double bytes) {
    used_ += bytes;
    if (used_ > reserved_) grow();
  }

  /// Makes room for one more item, at the cost of the copy that growing needs.
  template <class Items>
  void make_room(Items& items) {
    if (items.size() < items.capacity()) return;
    const std::size_t more = items.size() + 8;
    add(static_cast<double>(more * sizeof(typename Items::value_type)));
    items.reserve(items.size() + more);
  }

 private:
  void grow();

  Context& context_;
  Reservation reservation_;
  std::string_view purpose_;
  double used_ = 0;
  double reserved_ = 0;
};

}  // namespace bayes

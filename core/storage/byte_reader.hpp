#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.hpp"
#include "base/members.hpp"
#include "base/options.hpp"
#include "format/limits.hpp"

namespace bayes {

/// For bytes that no writer makes.
[[noreturn]] void throw_damaged();
/// For bytes that only a later writer makes; `what` is the part that this one does not know.
[[noreturn]] void throw_newer_release(std::string_view what);

/// Reads what `ByteWriter` writes. What it allocates is at most a fixed multiple of the bytes that
/// it has been given.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, Context& context)
      : context_(context), memory_(context, "reading a stored model"), rest_(bytes) {}

  std::size_t count(std::size_t most);
  void field(bool& value) { value = count(1) == 1; }
  void field(int& value);
  void field(double& value);
  void field(std::string& text);
  void field(std::vector<double>& numbers);
  void field(Settings& settings);

  /// Each stored enum has a `choices_of` beside it.
  template <class Enum>
  requires std::is_enum_v<Enum>
  void field(Enum& value) {
    value = static_cast<Enum>(known_count(std::size(choices_of(Enum{})) - 1, "choice"));
  }

  template <Record Type>
  void field(Type& record) {
    members(record, known_count(member_count<Type>, "field"));
  }

  template <class Item>
  void field(std::optional<Item>& value) {
    if (count(1) == 1) field(value.emplace());
  }

  template <class... Kinds>
  void field(std::variant<Kinds...>& value) {
    const std::size_t wanted = known_count(sizeof...(Kinds) - 1, "kind of value");
    std::size_t index = 0;
    ((index++ == wanted ? field(value.template emplace<Kinds>()) : void()), ...);
  }

  template <class Item>
  void field(std::vector<Item>& items) {
    if constexpr (Record<Item>) {
      std::optional<std::size_t> stored;
      list(items, [&](Item& item) {
        if (!stored) stored = known_count(member_count<Item>, "field");
        members(item, *stored);
      });
    } else if constexpr (std::unsigned_integral<Item>) {
      Item last = 0;
      list(items,
           [&](Item& item) { item = last += count(std::numeric_limits<Item>::max() - last); });
    } else {
      list(items, [this](Item& item) { this->field(item); });
    }
  }

  /// A count, and then what `read` takes for each item.
  template <class Item, class Read>
  void list(std::vector<Item>& items, Read read) {
    const std::size_t size = count(rest_.size());
    memory_.add(static_cast<double>(size * sizeof(Item)));
    items.clear();
    items.reserve(size);
    while (items.size() < size) {
      context_.poll();
      read(items.emplace_back());
    }
  }

  /// Confines `read` to the bytes of `ByteWriter::with_length`, all of which it must take.
  template <class Read>
  void with_length(Read read) {
    const std::string_view inner = take(count(rest_.size()));
    const std::string_view after = std::exchange(rest_, inner);
    read();
    finish();
    rest_ = after;
  }

  bool is_done() const { return rest_.empty(); }
  void skip_rest() { rest_ = {}; }
  /// Throws unless every byte has been read.
  void finish() const;

 private:
  /// An earlier release stored fewer; the others keep their defaults.
  void members(Record auto& record, std::size_t stored) {
    std::size_t index = 0;
    for_each_member(record, [&](const char* /*name*/, auto& member) {
      if (index++ < stored) this->field(member);
    });
  }
  /// A count that only a later release makes higher than `most`.
  std::size_t known_count(std::size_t most, std::string_view what);
  std::string_view take(std::size_t bytes);
  void read_numbers(std::size_t size, std::size_t form, std::vector<double>& numbers);
  void read_decimals(std::size_t size, std::vector<double>& numbers);
  void read_with_exceptions(std::size_t size, std::vector<double>& numbers);
  void read_without_zeros(std::size_t size, std::vector<double>& numbers);
  void read_plain(std::size_t size, std::vector<double>& numbers);
  template <class Code>
  void read_coded(std::size_t size, const std::vector<double>& palette,
                  std::vector<double>& numbers);

  Context& context_;
  MemoryMeter memory_;
  std::string_view rest_;
};

}  // namespace bayes

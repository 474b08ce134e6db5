#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.hpp"
#include "base/members.hpp"
#include "base/options.hpp"
#include "format/limits.hpp"

// The values of the stored form. A value's type decides its encoding, so the writer and its reader
// need no description of a model's layout that could fall out of step with the model.

namespace bayes {

class ByteWriter {
 public:
  /// Leaves `header_bytes` zeros at the start.
  ByteWriter(std::size_t header_bytes, Context& context);

  void count(std::size_t value);
  void field(bool value) { count(value ? 1 : 0); }
  void field(int value);
  void field(double value);
  void field(const std::string& text);
  void field(const std::vector<double>& numbers);
  void field(const Settings& settings);

  template <class Enum>
  requires std::is_enum_v<Enum>
  void field(Enum value) { count(static_cast<std::size_t>(value)); }

  template <Record Type>
  void field(const Type& record) {
    count(member_count<Type>);
    members(record);
  }

  template <class Item>
  void field(const std::optional<Item>& value) {
    field(value.has_value());
    if (value) field(*value);
  }

  template <class... Kinds>
  void field(const std::variant<Kinds...>& value) {
    count(value.index());
    std::visit([this](const auto& kind) { this->field(kind); }, value);
  }

  template <class Item>
  void field(const std::vector<Item>& items) {
    count(items.size());
    if constexpr (Record<Item>) {
      if (!items.empty()) count(member_count<Item>);
      for (const Item& item : items) members(item);
    } else if constexpr (std::unsigned_integral<Item>) {
      // Such lists hold ascending positions, whose steps are short.
      Item last = 0;
      for (const Item item : items) count(item - std::exchange(last, item));
    } else {
      for (const Item& item : items) field(item);
    }
  }

  /// Puts their length before the bytes that `write` makes.
  template <class Write>
  void with_length(Write write) {
    const std::size_t start = bytes_.size();
    write();
    move_length_to(start);
  }

  std::string finish() && { return std::move(bytes_); }

 private:
  void members(const Record auto& record) {
    for_each_member(record,
                    [this](const char* /*name*/, const auto& member) { this->field(member); });
  }
  void move_length_to(std::size_t start);
  template <class Value>
  void append(std::span<const Value> values);
  void append_numbers(const std::vector<double>& numbers);

  Context& context_;
  MemoryMeter memory_;
  std::string bytes_;
};

}  // namespace bayes

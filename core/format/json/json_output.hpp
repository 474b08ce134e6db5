#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/text_writer.hpp"

// The two things that the JSON writer can write to. They have the same members.

namespace bayes {

enum class JsonStyle : std::uint8_t { indented, one_ascii_line };

class JsonText {
 public:
  JsonText(JsonStyle style, Context& context) : style_(style), out_(context) {}

  /// A block has a line for each item.
  void open(std::string_view bracket, bool is_block = false);
  void close(std::string_view bracket);
  void key(std::string_view name);
  void text(std::string_view content);
  void number(double content);
  void numbers(std::span<const double> items);
  void integers(std::span<const int> items);
  /// As a block of lists, each of `width` numbers.
  void number_lists(std::span<const double> items, std::size_t width);
  void boolean(bool truth);

  std::string finish() &&;

 private:
  struct Level {
    bool is_block;
    bool is_empty = true;
  };

  void new_line();
  /// Starts an item of the open container, unless it is the value of the key just written.
  void next_item();
  void escape(std::int32_t character);

  JsonStyle style_;
  TextWriter out_;
  std::vector<Level> levels_;
  bool after_key_ = false;
};

/// An upper bound on the length of `JsonStyle::one_ascii_line` once COPY has escaped it. It formats
/// no number, and so takes a small part of the time.
class JsonLength {
 public:
  explicit JsonLength(Context& context) : context_(context) {}

  void open(std::string_view /*bracket*/, bool /*is_block*/ = false) { bytes_ += 2; }
  void close(std::string_view /*bracket*/) { ++bytes_; }
  void key(std::string_view name) { text(name); }
  void text(std::string_view content);
  void number(double /*content*/) { bytes_ += number_bytes; }
  void numbers(std::span<const double> items) { number_lists(items, items.size() + 1); }
  void number_lists(std::span<const double> items, std::size_t width) {
    bytes_ += items.size() * number_bytes + 3 * (items.size() / width + 1);
  }
  void integers(std::span<const int> items) { bytes_ += items.size() * sizeof("-2147483648") + 3; }
  void boolean(bool /*truth*/) { bytes_ += sizeof("false"); }

  double finish() && { return static_cast<double>(bytes_); }

 private:
  /// The longest double, and a comma.
  static constexpr std::size_t number_bytes = sizeof("-1.7976931348623157e+308");

  Context& context_;
  std::size_t bytes_ = 0;
};

}  // namespace bayes

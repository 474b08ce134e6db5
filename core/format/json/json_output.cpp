#include "format/json/json_output.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <utf8proc.h>

#include "format/limits.hpp"

namespace bayes {

void JsonText::new_line() {
  out_.write("\n", std::string(2 * levels_.size(), ' '));
}

void JsonText::next_item() {
  if (std::exchange(after_key_, false) || levels_.empty()) return;
  const bool is_first = std::exchange(levels_.back().is_empty, false);
  if (!is_first) out_.write(",");
  if (levels_.back().is_block) return new_line();
  if (!is_first && style_ == JsonStyle::indented) out_.write(" ");
}

void JsonText::open(std::string_view bracket, bool is_block) {
  next_item();
  out_.write(bracket);
  levels_.push_back({.is_block = is_block && style_ == JsonStyle::indented});
}

void JsonText::close(std::string_view bracket) {
  const Level level = levels_.back();
  levels_.pop_back();
  if (level.is_block && !level.is_empty) new_line();
  out_.write(bracket);
}

void JsonText::key(std::string_view name) {
  text(name);
  out_.write(style_ == JsonStyle::indented ? ": " : ":");
  after_key_ = true;
}

void JsonText::escape(std::int32_t character) {
  constexpr int first_paired = 0x10000;
  if (character == '"' || character == '\\') return out_.write(character == '"' ? "\\\"" : "\\\\");
  if (character < first_paired) return out_.write(fmt::format("\\u{:04x}", character));
  const int bits = character - first_paired;
  out_.write(fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + (bits >> 10), 0xDC00 + (bits & 0x3FF)));
}

void JsonText::text(std::string_view content) {
  next_item();
  out_.write("\"");
  const auto needs_escape = [this](unsigned char byte) {
    return byte < ' ' || byte == '"' || byte == '\\' ||
           (byte > '~' && style_ == JsonStyle::one_ascii_line);
  };
  while (true) {
    const std::size_t plain =
        std::find_if(content.begin(), content.end(), needs_escape) - content.begin();
    out_.write(content.substr(0, plain));
    content.remove_prefix(plain);
    if (content.empty()) break;
    utf8proc_int32_t character = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(content.data()),
                                         std::ssize(content), &character);
    escape(length > 0 ? character : '?');
    content.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  }
  out_.write("\"");
}

void JsonText::number(double content) {
  next_item();
  out_.write(content);
}

void JsonText::numbers(std::span<const double> items) {
  open("[");
  for (const double item : items) number(item);
  close("]");
}

void JsonText::integers(std::span<const int> items) {
  open("[");
  for (const int item : items) number(item);
  close("]");
}

void JsonText::number_lists(std::span<const double> items, std::size_t width) {
  open("[", true);
  for (; !items.empty(); items = items.subspan(width)) numbers(items.first(width));
  close("]");
}

void JsonText::boolean(bool truth) {
  next_item();
  out_.write(truth ? "true" : "false");
}

std::string JsonText::finish() && {
  if (style_ == JsonStyle::indented) out_.write("\n");
  return std::move(out_).finish();
}

void JsonLength::text(std::string_view content) {
  context_.poll();
  // Once the text is known to be too long, counting its escapes exactly is not worth the time.
  const auto escaped = bytes_ > max_text_bytes ? 0 : std::ranges::count_if(content, [](char byte) {
    return byte < ' ' || byte > '~' || byte == '"' || byte == '\\';
  });
  bytes_ += content.size() + (sizeof("\\u0000") - 1) * escaped + sizeof("\"\":");
}

}  // namespace bayes

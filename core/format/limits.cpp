#include "format/limits.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"

namespace bayes {
namespace {

bool is_plain_ascii(std::string_view text) {
  unsigned char seen = 0;
  for (const unsigned char byte : text) seen |= byte | static_cast<unsigned char>(byte - 1);
  return seen < 0x80;
}

}  // namespace

void require_text(std::string_view text, Context& context) {
  constexpr std::size_t piece_bytes = 1 << 16;
  constexpr std::size_t longest_character = 4;
  while (!text.empty()) {
    std::size_t end = std::min(text.size(), piece_bytes);
    const std::size_t last_end = std::min(text.size(), end + longest_character);
    while (end < last_end && (text[end] & 0xC0) == 0x80) ++end;
    const std::string_view piece = text.substr(0, end);
    if (!is_plain_ascii(piece) && (piece.find('\0') != std::string_view::npos || !is_utf8(piece))) {
      throw Error(ErrorKind::malformed_input,
                  "the model holds a zero byte or text that is not valid UTF-8");
    }
    text.remove_prefix(end);
    context.poll();
  }
}

void MemoryMeter::grow() {
  constexpr double step = 1 << 14;
  context_.poll();
  reservation_.resize(used_ + step, purpose_);
  reserved_ = used_ + step;
}

}  // namespace bayes

#include "base/error.hpp"

#include <utility>

namespace bayes {

Error::Error(ErrorKind kind, const std::string& message, std::string hint)
    : std::runtime_error(message), kind_(kind), hint_(std::move(hint)) {}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 80;
  if (text.size() <= longest) return '"' + std::string(text) + '"';
  std::size_t end = longest;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // Never cut inside a character.
  return '"' + std::string(text.substr(0, end)) + "...\"";
}

}  // namespace bayes

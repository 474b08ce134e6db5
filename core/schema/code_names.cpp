#include "schema/code_names.hpp"

#include <algorithm>

#include "base/names.hpp"

namespace bayes {

bool ends_with_word(std::string_view name, std::string_view word) {
  if (name.size() < word.size()) return false;
  const std::size_t start = name.size() - word.size();
  if (fold(name.substr(start)) != word) return false;
  if (start == 0) return true;
  const char before = name[start - 1];
  return std::string_view("_ .-").find(before) != std::string_view::npos ||
         (before >= 'a' && before <= 'z' && name[start] != word.front());
}

bool names_codes(std::string_view name) {
  constexpr std::string_view words[] = {"id",  "key",    "code", "zip",  "zipcode", "postcode",
                                        "sku", "status", "type", "kind", "category"};
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return ends_with_word(name, word); });
}

}  // namespace bayes

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bayes {

/// Without outer blanks, the no-break space and the byte-order mark among them.
std::string_view trim(std::string_view text);

/// Trimmed, Unicode case-folded and normalised, whatever the locale.
std::string fold(std::string_view text);

bool is_utf8(std::string_view text);

/// `"a", "b" and "c"`, cut short after `most` names.
std::string list_names(std::span<const std::string> names, std::size_t most = 12);

/// A hint for a name that matched nothing: every valid name when they are few, else the nearest.
std::string suggest(std::string_view name, std::span<const std::string> valid);

/// Finds a name exactly, or else when exactly one matches ignoring case and outer blanks.
class NameIndex {
 public:
  NameIndex() : NameIndex(std::vector<std::string>()) {}
  explicit NameIndex(std::vector<std::string> names);

  std::optional<int> find(std::string_view name) const;
  std::optional<int> find_exact(std::string_view name) const;
  /// Throws `unknown_name`, with suggestions. `what` is a word such as "column".
  int require(std::string_view name, std::string_view what) const;
  /// A name that occurs twice, if any does.
  std::optional<int> duplicate() const;
  const std::vector<std::string>& names() const;

 private:
  struct Tables;
  std::shared_ptr<const Tables> tables_;
};

/// One spelling of an enumerator at the boundary.
template <class Enum>
struct Choice {
  std::string_view name;
  Enum value;
};

/// The position of `name` in `valid`; throws `invalid_argument` listing them all.
std::size_t choose_name(std::string_view what, std::string_view name,
                        std::span<const std::string_view> valid);

template <class Enum, std::size_t Size>
Enum choose(std::string_view what, std::string_view name, const Choice<Enum> (&choices)[Size]) {
  std::string_view names[Size];
  for (std::size_t index = 0; index < Size; ++index) names[index] = choices[index].name;
  return choices[choose_name(what, name, names)].value;
}

template <class Enum, std::size_t Size>
constexpr std::string_view name_of(Enum value, const Choice<Enum> (&choices)[Size]) {
  for (const auto& choice : choices) {
    if (choice.value == value) return choice.name;
  }
  return {};
}

}  // namespace bayes

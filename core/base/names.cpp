#include "base/names.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <new>
#include <unordered_map>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>
#include <utf8proc.h>

#include "base/edit_distance.hpp"
#include "base/error.hpp"
#include "base/random.hpp"

namespace bayes {
namespace {

struct TextHash {
  using is_avalanching = void;
  std::size_t operator()(std::string_view text) const { return hash_text(text); }
};

const utf8proc_uint8_t* as_utf8(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

}  // namespace

std::string_view trim(std::string_view text) {
  static constexpr std::string_view blanks[] = {" ",  "\t", "\n",       "\r",
                                                "\v", "\f", "\xC2\xA0", "\xEF\xBB\xBF"};
  const auto is_visible_ascii = [](unsigned char byte) { return byte > ' ' && byte < 0x80; };
  if (text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back())))
    return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : blanks) {
      while (text.starts_with(blank)) text.remove_prefix(blank.size());
      while (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string fold(std::string_view text) {
  text = trim(text);
  utf8proc_uint8_t* folded = nullptr;
  const auto length =
      utf8proc_map(as_utf8(text), std::ssize(text), &folded,
                   static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(folded, std::free);
  if (length == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  if (length < 0) return std::string(text);
  return {reinterpret_cast<const char*>(folded), static_cast<std::size_t>(length)};
}

bool is_utf8(std::string_view text) {
  return utf8proc_decompose(as_utf8(text), std::ssize(text), nullptr, 0, utf8proc_option_t{}) >= 0;
}

std::string list_names(std::span<const std::string> names, std::size_t most) {
  const std::size_t shown = std::min(names.size(), most);
  std::string list;
  for (std::size_t index = 0; index < shown; ++index) {
    if (index > 0) list += index + 1 == names.size() ? " and " : ", ";
    list += quote(names[index]);
  }
  if (shown < names.size()) list += fmt::format(" and {} more", names.size() - shown);
  return list;
}

std::string suggest(std::string_view name, std::span<const std::string> valid) {
  constexpr std::size_t few = 12;
  constexpr std::size_t nearest = 5;
  if (valid.empty()) return {};
  if (valid.size() <= few) return fmt::format("Valid: {}.", list_names(valid));

  const std::string wanted = fold(name.substr(0, 1000));
  std::vector<std::pair<int, std::size_t>> ranked;
  ranked.reserve(valid.size());
  for (std::size_t index = 0; index < valid.size(); ++index) {
    ranked.emplace_back(edit_distance(wanted, fold(valid[index].substr(0, 64))), index);
  }
  std::partial_sort(ranked.begin(), ranked.begin() + nearest, ranked.end());
  std::vector<std::string> names;
  for (std::size_t rank = 0; rank < nearest; ++rank) names.push_back(valid[ranked[rank].second]);
  return fmt::format("The nearest are {}.", list_names(names));
}

struct NameIndex::Tables {
  static constexpr int ambiguous = -1;
  /// So few names are quicker compared than hashed, and `exact` is left empty.
  static constexpr std::size_t few = 8;

  std::vector<std::string> names;
  boost::unordered_flat_map<std::string_view, int, TextHash> exact;
  std::optional<int> duplicate;
  /// Most look-ups are exact, so folding waits for the first that is not.
  mutable std::once_flag folding;
  mutable std::unordered_map<std::string, int> folded;
};

NameIndex::NameIndex(std::vector<std::string> names) {
  auto tables = std::make_shared<Tables>();
  tables->names = std::move(names);
  const std::vector<std::string>& all = tables->names;
  const bool are_few = all.size() <= Tables::few;
  if (!are_few) tables->exact.reserve(all.size());
  for (int index = 0; index < std::ssize(all); ++index) {
    const bool is_new = are_few ? std::ranges::find(all, all[index]) == all.begin() + index
                                : tables->exact.emplace(all[index], index).second;
    if (!is_new) tables->duplicate = index;
  }
  tables_ = std::move(tables);
}

std::optional<int> NameIndex::find_exact(std::string_view name) const {
  if (const std::vector<std::string>& all = tables_->names; all.size() <= Tables::few) {
    const auto found = std::ranges::find(all, name);
    return found == all.end() ? std::nullopt : std::optional<int>(found - all.begin());
  }
  const auto found = tables_->exact.find(name);
  return found == tables_->exact.end() ? std::nullopt : std::optional(found->second);
}

std::optional<int> NameIndex::find(std::string_view name) const {
  if (const auto exact = find_exact(name)) return exact;
  // Training trims, so a padded value must find the state that it became.
  name = trim(name);
  if (const auto exact = find_exact(name)) return exact;
  constexpr std::size_t longest_folded = 10'000;
  if (name.size() > longest_folded) return std::nullopt;

  std::call_once(tables_->folding, [this] {
    tables_->folded.clear();
    for (int index = 0; index < std::ssize(names()); ++index) {
      const auto [entry, is_new] = tables_->folded.emplace(fold(names()[index]), index);
      if (!is_new) entry->second = Tables::ambiguous;
    }
  });
  const auto found = tables_->folded.find(fold(name));
  if (found == tables_->folded.end() || found->second == Tables::ambiguous) return std::nullopt;
  return found->second;
}

int NameIndex::require(std::string_view name, std::string_view what) const {
  if (const auto index = find(name)) return *index;
  throw Error(ErrorKind::unknown_name, fmt::format("unknown {} {}", what, quote(name)),
              suggest(name, names()));
}

std::optional<int> NameIndex::duplicate() const {
  return tables_->duplicate;
}

const std::vector<std::string>& NameIndex::names() const {
  return tables_->names;
}

std::size_t choose_name(std::string_view what, std::string_view name,
                        std::span<const std::string_view> valid) {
  const auto exact = std::ranges::find(valid, name);
  if (exact != valid.end()) return exact - valid.begin();
  const NameIndex index(std::vector<std::string>(valid.begin(), valid.end()));
  if (const auto found = index.find(name)) return *found;
  throw Error(ErrorKind::invalid_argument, fmt::format("unknown {} {}", what, quote(name)),
              fmt::format("Valid: {}.", list_names(index.names(), valid.size())));
}

}  // namespace bayes

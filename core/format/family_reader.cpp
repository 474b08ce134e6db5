#include "format/family_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace bayes {
namespace {

constexpr double tree_node_bytes = 96;

/// One way to divide a text into declared names as far as some position, by the last of those
/// names.
struct Division {
  std::size_t start = 0;
  VariableId id = 0;
  bool is_ambiguous = false;
};

std::size_t past_blanks(std::string_view text, std::size_t position) {
  return std::min(text.size(), text.find_first_not_of(" \t", position));
}

}  // namespace

std::string_view FamilyReader::line_before_brace(std::size_t longest) const {
  const std::string_view ahead = scanner_.rest().substr(0, longest);
  return ahead.substr(0, ahead.find_first_of("{\r\n"));
}

std::string FamilyReader::read_declared_name() {
  const Offset start = scanner_.offset();
  const std::string_view line = line_before_brace(2 * max_name_bytes);
  std::string spelling(scanner_.at_name() ? scanner_.name("a variable's name") : "");
  if (scanner_.peek() != '{') {
    const Offset after_token = scanner_.offset();
    scanner_.rewind(start + line.size());
    if (scanner_.peek() != '{') {
      scanner_.rewind(after_token);
      scanner_.fail_expected(after_token == start ? "a variable's name" : R"("{")");
    }
    spelling = trim(line);
    has_bare_names_ = true;
  }
  memory_.add(tree_node_bytes + static_cast<double>(spelling.size()));
  spellings_.emplace(spelling, builder_.size());
  return decode_name(spelling, alphabet_);
}

VariableId FamilyReader::read_family() {
  scanner_.expect('(');
  const Offset where = scanner_.offset();
  std::optional<Members> members = has_bare_names_ ? read_bare_names() : std::nullopt;
  if (!members) members = read_tokens();
  const VariableId child = members->front();
  builder_.set_parents(child, {members->begin() + 1, members->end()}, where);
  scanner_.expect(')');
  return child;
}

FamilyReader::Members FamilyReader::read_tokens() {
  const bool takes_commas = separator_ == ParentSeparator::comma;
  Members members;
  // A longer list repeats a parent, which the builder reports.
  do {
    const Offset where = scanner_.offset();
    const std::string name = decode_name(scanner_.name("a variable's name"), alphabet_);
    members.push_back(builder_.require_variable(name, where));
    if (members.size() == 1 && scanner_.accept('|')) continue;
    // JavaBayes writes no bar, but in NET several names before it make a joint distribution.
    if (members.size() == 1 && !takes_commas) break;
    if (takes_commas) scanner_.accept(',');
  } while (scanner_.peek() != ')' && std::ssize(members) <= builder_.size() + 1);
  return members;
}

std::optional<FamilyReader::Members> FamilyReader::read_bare_names() {
  constexpr std::size_t longest_family = 1 << 20;
  const Offset where = scanner_.offset();
  const std::string_view line = line_before_brace(longest_family);
  const std::size_t close = line.rfind(')');
  if (close == std::string_view::npos) return std::nullopt;
  std::optional<Members> members = divide(line.substr(0, close), where);
  if (members) scanner_.rewind(where + close);
  return members;
}

/// Where the name after one that ends at `end` starts: the text's size after the last, and nothing
/// when no separator follows.
std::optional<std::size_t> FamilyReader::next_name(std::string_view text, std::size_t end,
                                                   bool is_child) const {
  const std::size_t next = past_blanks(text, end);
  if (next == text.size()) return next;
  if (!is_child && separator_ == ParentSeparator::blank) {
    return next > end ? std::optional(next) : std::nullopt;
  }
  if (text[next] != (is_child ? '|' : ',')) return std::nullopt;
  return past_blanks(text, next + 1);
}

std::optional<FamilyReader::Members> FamilyReader::divide(std::string_view text,
                                                          Offset where) const {
  MemoryMeter memory(builder_.context(), "reading a model");
  std::map<std::size_t, Division> reached{{0, {}}};
  // Entries are added only after the current one, so the loop comes to them.
  for (const auto& [start, before] : reached) {
    for (std::size_t end = start + 1; end <= text.size(); ++end) {
      builder_.context().poll();
      const std::string_view piece = text.substr(start, end - start);
      const auto found = spellings_.lower_bound(piece);
      if (found == spellings_.end() || !found->first.starts_with(piece)) break;
      const auto next = found->first == piece ? next_name(text, end, start == 0) : std::nullopt;
      if (!next) continue;
      memory.add(tree_node_bytes);
      const auto [entry, is_new] =
          reached.emplace(*next, Division{start, found->second, before.is_ambiguous});
      if (!is_new) entry->second.is_ambiguous = true;
    }
  }
  if (text.empty() || !reached.contains(text.size())) return std::nullopt;
  Members members;
  for (std::size_t end = text.size(); end > 0; end = reached.at(end).start) {
    members.push_back(reached.at(end).id);
  }
  std::reverse(members.begin(), members.end());
  if (reached.at(text.size()).is_ambiguous) {
    builder_.fail(
        members.front(), where,
        fmt::format("{} can be divided into names in more than one way", quote(trim(text))),
        "Put double quotes around each name.");
  }
  return members;
}

}  // namespace bayes

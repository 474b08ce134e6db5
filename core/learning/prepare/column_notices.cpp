#include "learning/prepare/column_notices.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/error.hpp"
#include "data/ingest/ambiguous_text.hpp"

namespace bayes {
namespace {

bool has_states_alike_but_for_case(const Variable& variable) {
  std::vector<std::string> folded;
  folded.reserve(variable.domain.states.size());
  for (const std::string& state : variable.domain.states) folded.push_back(fold(state));
  std::ranges::sort(folded);
  return std::ranges::adjacent_find(folded) != folded.end();
}

bool may_be_marker(const std::string& label) {
  return means_null(label, ValueType::real);
}

/// What the text columns hold that their owner may have meant otherwise.
void announce_doubtful_text(std::vector<const Variable*> variables, Context& context) {
  std::ranges::sort(variables, {}, &Variable::name);
  std::vector<std::string> cased;
  std::vector<std::string> marked;
  std::string marker;
  std::vector<IgnoredColumn> unread;
  for (const Variable* variable : variables) {
    context.poll();
    if (has_states_alike_but_for_case(*variable)) cased.push_back(variable->name);
    const auto states = std::span(variable->domain.states).first(variable->ordinary_states());
    if (const auto gap = std::ranges::find_if(states, may_be_marker); gap != states.end()) {
      if (marked.empty()) marker = *gap;
      marked.push_back(variable->name);
    }
    std::string reason = describe_unread_quantities(states);
    if (!reason.empty()) unread.push_back({variable->name, std::move(reason)});
  }
  if (!cased.empty()) {
    context.notice("states that differ only by letter case are kept apart in " + list_names(cased));
  }
  if (!marked.empty()) {
    context.notice(
        fmt::format("text such as {} is a state in {}; where it means a missing value, make it "
                    "NULL with nullif",
                    quote(marker), list_names(marked)));
  }
  if (!unread.empty()) {
    context.notice("categories until cast in the source: " + list_reasons(unread));
  }
}

}  // namespace

std::string list_reasons(std::span<const IgnoredColumn> columns) {
  constexpr std::size_t most = 30;
  std::string list;
  for (const IgnoredColumn& column : columns.first(std::min(columns.size(), most))) {
    list += fmt::format("{}{} ({})", list.empty() ? "" : ", ", quote(column.name), column.reason);
  }
  if (columns.size() > most) list += fmt::format(" and {} more", columns.size() - most);
  return list;
}

void announce_doubts(const RawTable& table, Context& context) {
  std::map<std::string, std::vector<std::string>> doubts;
  for (const RawColumn& column : table.columns) {
    if (!column.info.doubt.empty()) doubts[column.info.doubt].push_back(column.info.name);
  }
  for (const auto& [doubt, names] : doubts)
    context.notice(fmt::format("two readings fit {}: {}", list_names(names), doubt));
}

void announce(const Prepared& prepared, const RawTable& table, Context& context) {
  warn_of_long_values(table, context);
  if (!prepared.ignored.empty()) context.notice("left out " + list_reasons(prepared.ignored));
  announce_doubts(table, context);
  std::vector<const Variable*> texts;
  for (const Variable& variable : prepared.variables) {
    if (variable.codec.type == ValueType::text) texts.push_back(&variable);
  }
  announce_doubtful_text(std::move(texts), context);
  if (prepared.target && prepared.variables[*prepared.target].size() == 1) {
    const Variable& target = prepared.variables[*prepared.target];
    context.warning(fmt::format("the target {} has only the value {}, so that is every prediction",
                                quote(target.name), quote(target.domain.states.front())),
                    "Rows whose target is NULL count as unlabelled. If NULL means \"no\", coalesce "
                    "it in the source.");
  }
}

}  // namespace bayes

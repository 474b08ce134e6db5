#include "learning/observed_rows.hpp"

#include <algorithm>

namespace bayes {

ObservedRows::ObservedRows(const Network& network, const RawTable& table, Context& context)
    : places_(network.size(), -1), rows_(table.rows), memory_(context.memory()) {
  const NameIndex names = table.names();
  for (VariableId id = 0; id < network.size(); ++id) {
    context.poll();
    const Variable& variable = network.variable(id);
    const auto position = names.find(variable.name);
    if (!position || variable.is_hidden() || !table.columns[*position].unreadable.empty()) continue;
    const RawColumn& raw = table.columns[*position];
    places_[id] = static_cast<int>(columns_.size());
    MatchedColumn& column =
        columns_.emplace_back(MatchedColumn{id, *position, &raw, StateMatcher(variable)});
    if (raw.dense) continue;
    memory_.resize(
        static_cast<double>(memory_.bytes() + sizeof(Match) * (distinct_values(raw) + 1)),
        "matching values to states");
    const StateMatcher& matcher = column.matcher;
    column.by_code.reserve(distinct_values(raw) + 1);
    column.by_code.push_back(matcher.null());
    for (const std::string& label : raw.labels)
      column.by_code.push_back(matcher.or_nearest(matcher.text(label)));
    for (const double number : raw.numbers)
      column.by_code.push_back(matcher.or_nearest(matcher.value(number, raw.info.type)));
  }
}

std::vector<int> ObservedRows::columns() const {
  std::vector<int> positions;
  positions.reserve(columns_.size());
  for (const MatchedColumn& column : columns_) positions.push_back(column.position);
  return positions;
}

std::vector<std::string> ObservedRows::with_unseen_values() const {
  std::vector<std::string> names;
  for (const MatchedColumn& column : columns_) {
    bool has_unseen = std::ranges::any_of(column.by_code, &Match::unseen);
    for (std::size_t row = 0; column.raw->dense && row < rows_ && !has_unseen; ++row)
      has_unseen = column.match(row).unseen();
    if (has_unseen) names.push_back(column.raw->info.name);
  }
  return names;
}

void ObservedRows::read(std::size_t row, ObservedRow& observed) const {
  observed.unseen.clear();
  observed.near.clear();
  for (const MatchedColumn& column : columns_) {
    const Match match = column.match(row);
    observed.evidence.states[column.id] = match.state;
    observed.evidence.numbers[column.id] = match.number;
    observed.pooled_values[column.id] = match.pooled_value;
    if (match.is_near)
      observed.near.push_back({column.id, column.matcher.steps_from_neighbour(match)});
    if (match.unseen()) observed.unseen.push_back(column.id);
  }
}

void ObservedRows::read(std::size_t row, std::span<const VariableId> needed,
                        ObservedRow& observed) const {
  for (const VariableId id : needed) {
    const Match found = has(id) ? match(id, row) : Match{};
    if (found.state == unobserved || found.is_null) return read(row, observed);
    observed.evidence.states[id] = found.state;
    observed.evidence.numbers[id] = found.number;
    observed.pooled_values[id] = found.pooled_value;
  }
}

}  // namespace bayes

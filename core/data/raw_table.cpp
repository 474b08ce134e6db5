#include "data/raw_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/state_matcher.hpp"

namespace bayes {
namespace {

/// Fills `states`, and returns one of the values that matched no state, if any did not.
std::optional<std::string> encode_into(Column& states, const RawColumn& column,
                                       const Variable& variable) {
  if (!column.unreadable.empty()) {
    throw Error(ErrorKind::unusable_data, fmt::format("column {} cannot be used: {}",
                                                      quote(column.info.name), column.unreadable));
  }
  const StateMatcher matcher(variable);
  const ValueType type = column.info.type;
  std::optional<std::string> unseen;
  const auto state_of_number = [&](double number) {
    const Match match = matcher.value(number, type);
    if (match.unseen() && !unseen) unseen = format_value(number, type);
    return match.state;
  };
  if (column.dense) {
    const bool has_its_bins = variable.kind == VariableKind::binned && variable.type == type;
    for (std::size_t row = 0; row < states.rows(); ++row) {
      const double number = column.numbers[row];
      states.set(row, has_its_bins && !std::isnan(number) ? variable.bin_of(number)
                                                          : state_of_number(number));
    }
    return unseen;
  }

  std::vector<State> recoded;
  for (const std::string& label : column.labels) {
    const Match match = matcher.text(label);
    if (match.unseen() && !unseen) unseen = label;
    recoded.push_back(match.state);
  }
  for (const double number : column.numbers) recoded.push_back(state_of_number(number));
  recoded.push_back(variable.null_state);
  for (State& state : recoded) state = state == unobserved ? variable.size() : state;
  State next = 0;
  if (variable.size() == column.codes.states() &&
      std::ranges::all_of(recoded, [&](State state) { return state == next++; })) {
    states = column.codes;
    return unseen;
  }
  column.codes.visit([&](auto from) {
    states.edit([&](auto to) {
      for (std::size_t row = 0; row < to.size(); ++row) to[row] = recoded[from[row]];
    });
  });
  return unseen;
}

}  // namespace

double RawColumn::number_at(std::size_t row) const {
  if (dense) return numbers[row];
  const State code = codes.at(row);
  return code == unobserved ? std::numeric_limits<double>::quiet_NaN() : numbers[code];
}

NameIndex RawTable::names() const {
  std::vector<std::string> all;
  all.reserve(columns.size());
  for (const RawColumn& column : columns) all.push_back(column.info.name);
  return NameIndex(std::move(all));
}

int RawTable::require(std::string_view name) const {
  return names().require(name, "column");
}

Column encode(const RawColumn& column, const Variable& variable, std::size_t rows) {
  Column states(variable.size(), rows);
  encode_into(states, column, variable);
  return states;
}

Dataset encode(const RawTable& table, std::span<const Variable> variables, Context& context) {
  std::vector<int> states;
  for (const Variable& variable : variables) states.push_back(variable.size());
  Dataset data = make_dataset(states, table.rows, !table.weights.empty(), context);
  data.weights = table.weights;

  const NameIndex names = table.names();
  std::vector<std::optional<std::string>> unseen(variables.size());
  context.parallel_for(variables.size(), [&](std::size_t id, int) {
    if (variables[id].kind == VariableKind::hidden) return;
    if (const auto column = names.find(variables[id].name)) {
      unseen[id] = encode_into(data.columns[id], table.columns[*column], variables[id]);
    }
  });

  std::vector<std::string> affected;
  std::string example;
  for (std::size_t id = 0; id < variables.size(); ++id) {
    if (!unseen[id]) continue;
    if (affected.empty()) example = unseen[id].value_or("");
    affected.push_back(variables[id].name);
  }
  if (!affected.empty()) {
    context.warning(fmt::format("values that are not states, such as {}, count as NULL in {}",
                                quote(example), list_names(affected)));
  }
  return data;
}

}  // namespace bayes

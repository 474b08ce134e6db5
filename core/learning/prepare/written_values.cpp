#include "learning/prepare/written_values.hpp"

#include <algorithm>
#include <cmath>

#include "schema/code_names.hpp"
#include "schema/value_scale.hpp"

namespace bayes {
namespace {

constexpr std::size_t most_listed_values = 1000;
/// The share of rows whose value occurs once is the chance that the next brings a new one (Good,
/// 1953).
constexpr double most_novelty = 0.01;

bool may_list(const Variable& variable, const RawColumn& column) {
  return variable.is_binned() && !is_moment(variable.codec.type) && !column.dense &&
         column.labels.empty() && comparable(variable.codec.type, column.info.type);
}

void keep_if_useful(Variable& variable, std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  const double grain = granularity(variable.codec.type);
  const bool has_no_gaps =
      !values.empty() && grain > 0 &&
      values.back() - values.front() == grain * static_cast<double>(values.size() - 1);
  const bool is_too_long =
      values.size() > (names_codes(variable.name) ? max_states : most_listed_values);
  variable.codec.values = has_no_gaps || is_too_long ? std::vector<double>() : std::move(values);
}

}  // namespace

void note_written_values(Variable& variable, const RawColumn& column, const RawTable& table) {
  if (variable.codec.type == column.info.type) variable.codec.notation = column.info.notation;
  if (!may_list(variable, column)) return;
  const std::vector<double> weights = source_code_weights(column, table);
  double novel = 0;
  for (std::size_t code = 0; code + 1 < weights.size(); ++code)
    novel += weights[code] * column.evidence.values_per_weight < 1.5 ? weights[code] : 0;
  if (names_codes(variable.name) ||
      novel <= most_novelty * (table.source_weight() - weights.back()))
    keep_if_useful(variable, column.numbers);
}

void update_written_values(Variable& variable, const Variable& old, const RawColumn* column) {
  variable.codec.notation =
      variable.codec.type == ValueType::text ? Notation() : old.codec.notation;
  variable.codec.values = variable.is_binned() ? old.codec.values : std::vector<double>();
  if (column == nullptr || variable.codec.values.empty()) return;
  std::vector<double> values;
  if (may_list(variable, *column))
    std::ranges::set_union(old.codec.values, column->numbers, std::back_inserter(values));
  keep_if_useful(variable, std::move(values));
}

}  // namespace bayes

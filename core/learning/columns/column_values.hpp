#pragma once

#include <span>
#include <vector>

#include "data/raw_table.hpp"
#include "predict/rule_keeper.hpp"
#include "regression/training/cases.hpp"

// Work that treats each column of a table in turn as what the others predict. This file reads
// columns as plain doubles, and finds the few others that matter to each in a wide table.
// rule_search.hpp finds the relations that hold exactly, and cross_fitting.hpp predicts each
// column on rows that the prediction has not seen.

namespace bayes {

/// A quantity or a truth value, the position of a label, or NaN for NULL.
inline double value_at(const RawColumn& column, std::size_t row) {
  if (column.labels.empty()) return column.number_at(row);
  const State code = column.codes.at(row);
  return code == unobserved ? no_value : code;
}

/// How a rule spells a value from `value_at`.
std::string plain_text_of(const RawColumn& column, double value);

Precision precision_of(const RawColumn& column);

/// With a slot for each column, in which `value_at` puts it. The table must outlive it.
RuleKeeper keeper_for(std::span<const Rule> rules, const RawTable& table, Context& context);

/// For each of the inputs, up to `most` others, ascending: all, or else those that it is most
/// correlated with. A category counts as whether it has its commonest level.
std::vector<std::vector<int>> find_companions(std::span<const InputColumn> inputs, std::size_t most,
                                              Context& context);

/// More make a regression on each column slower, and hardly better.
inline constexpr std::size_t most_companions = 32;

/// The cases that have a target, with some of the inputs of `all`. `kept`, unless null, gets their
/// positions there. Classes that no case has are dropped, and so are folds.
Cases select_cases(const Cases& all, std::span<const int> inputs, std::span<const double> targets,
                   const std::vector<std::string>& classes, std::vector<std::uint32_t>* kept,
                   Context& context);

}  // namespace bayes

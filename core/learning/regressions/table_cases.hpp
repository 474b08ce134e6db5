#pragma once

#include <optional>
#include <vector>

#include "learning/observed_rows.hpp"
#include "regression/training/cases.hpp"

namespace bayes {

/// A table's rows as the cases of a regression.
///
/// Equal rows are merged and put in the order of a hash, so the cases are the same for any order of
/// the rows, and for a table and its GROUP BY. They are then dealt into folds as `Folds` deals: an
/// entity whole, other observations in turn within each class.
struct TableCases {
  Cases cases;
  /// By case: one of its rows, and its weight on the table's own scale.
  std::vector<std::uint32_t> rows{};
  std::vector<double> table_weights{};
};

/// How many cases a regression may learn from: a share of the memory limit, so that the result is
/// repeatable, unless too little is free for that.
std::size_t cases_that_fit(std::size_t inputs, std::size_t classes, Context& context);

/// The rows that have a finite number, or one of the `classes`, as their target. Past `most_cases`
/// they are a sample. Nothing when they cannot fill the folds, which are as many as suit them
/// unless `folds` is given. The inputs are yet to be read.
std::optional<TableCases> deal_cases(const RawTable& table, const ObservedRows& observed,
                                     const Variable& variable, VariableId target,
                                     std::vector<std::string> classes, std::size_t most_cases,
                                     std::optional<int> folds, std::uint64_t seed,
                                     Context& context);

/// Gives the cases their inputs, with the network's guesses for NULLs.
void read_inputs(TableCases& dealt, std::span<const RegressionInput> inputs, const RawTable& table,
                 const ObservedRows& observed, const Network& network, VariableId target,
                 Context& context);

}  // namespace bayes

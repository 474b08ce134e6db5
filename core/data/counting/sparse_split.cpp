#include "data/counting/sparse_split.hpp"

#include <algorithm>
#include <numeric>

namespace bayes {
namespace {

/// Calls `visit` with each of `rows`, polling now and then.
template <class Visitor>
void for_each_listed_row(std::span<const std::uint32_t> rows, Context& context, Visitor&& visit) {
  context.poll();
  for_each_step(rows.size(), context, [&](std::size_t index) { visit(rows[index]); });
}

}  // namespace

SparseSplit::SparseSplit(const Dataset& data, std::span<const double> weights,
                         std::span<const VariableId> given, VariableId target, Context& context)
    : data_(data),
      weights_(weights),
      target_(target),
      context_(context),
      memory_(context.reserve(36 * static_cast<double>(data.rows), "counting a large table")) {
  Rows rows(data.rows);
  std::iota(rows.begin(), rows.end(), 0);
  by_target_ = sort_by(rows, target);
  for (auto variable = given.rbegin(); variable != given.rend(); ++variable) {
    rows = sort_by(rows, *variable);
  }
  number_configurations(rows, given);
  counts_.reserve(data.rows);
  cells_.reserve(data.rows);
}

template <class Key>
SparseSplit::Rows SparseSplit::sort_by(const Rows& rows, std::span<const Key> keys,
                                       std::size_t distinct) const {
  Rows starts(distinct + 1);
  for_each_listed_row(rows, context_, [&](std::uint32_t row) { ++starts[keys[row] + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Rows sorted(rows.size());
  for_each_listed_row(rows, context_,
                      [&](std::uint32_t row) { sorted[starts[keys[row]]++] = row; });
  return sorted;
}

SparseSplit::Rows SparseSplit::sort_by(const Rows& rows, VariableId variable) const {
  return data_.columns[variable].visit(
      [&](auto codes) { return sort_by(rows, codes, data_.states(variable)); });
}

void SparseSplit::number_configurations(const Rows& sorted, std::span<const VariableId> given) {
  configuration_of_.resize(data_.rows);
  std::uint32_t previous = sorted.front();
  for_each_listed_row(sorted, context_, [&](std::uint32_t row) {
    const auto differs = [&](VariableId variable) {
      return data_.columns[variable].at(row) != data_.columns[variable].at(previous);
    };
    if (std::any_of(given.rbegin(), given.rend(), differs)) ++configurations_;
    configuration_of_[row] = static_cast<std::uint32_t>(configurations_ - 1);
    previous = row;
  });
}

Contingency SparseSplit::count(VariableId candidate) {
  const Column& candidates = data_.columns[candidate];
  const Column& targets = data_.columns[target_];
  const Rows sorted =
      sort_by<std::uint32_t>(sort_by(by_target_, candidate), configuration_of_, configurations_);
  counts_.clear();
  cells_.clear();
  for_each_listed_row(sorted, context_, [&](std::uint32_t row) {
    const std::uint64_t group =
        std::uint64_t{configuration_of_[row]} * candidates.states() + candidates.at(row);
    const std::uint64_t cell = group * targets.states() + targets.at(row);
    if (cells_.empty() || cells_.back() != cell) {
      cells_.push_back(cell);
      counts_.push_back(0);
    }
    counts_.back() += weights_.empty() ? 1 : weights_[row];
  });
  return {candidates.states(), targets.states(), counts_, cells_};
}

}  // namespace bayes

#include "learning/tuning/held_out.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/counting/counting_kernels.hpp"
#include "data/counting/histogram.hpp"
#include "learning/prepare/column_judgement.hpp"
#include "parameters/priors/back_off.hpp"

namespace bayes {
namespace {

std::vector<const Variable*> family_variables(const CodedFamily& family) {
  std::vector<const Variable*> variables;
  for (const CodedVariable* member : family) variables.push_back(&member->as_parent());
  variables.back() = &family.back()->variable;
  return variables;
}

}  // namespace

CodedVariable::CodedVariable(Variable variable, Column codes, double correlation)
    : variable(std::move(variable)), codes(std::move(codes)), correlation(correlation) {
  if (!this->codes.has_nulls()) return;
  with_null = this->variable;
  add_null_state(*with_null);
  codes_with_null = Column(with_null->size(), this->codes.rows());
  this->codes.visit([&](auto from) {
    codes_with_null.edit([&](auto to) { std::copy(from.begin(), from.end(), to.begin()); });
  });
}

double family_cells(const CodedFamily& family) {
  double cells = 1;
  for (const Variable* variable : family_variables(family)) cells *= variable->size();
  return cells;
}

double family_correlation(const CodedFamily& family) {
  DesignEffects design;
  std::vector<VariableId> parents(family.size() - 1);
  std::iota(parents.begin(), parents.end(), 0);
  for (const CodedVariable* member : family) design.correlations.push_back(member->correlation);
  return design.correlation(static_cast<VariableId>(parents.size()), parents);
}

double HeldOutTable::log_likelihood() const {
  double sum = 0;
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    if (counts[cell] > 0) sum += counts[cell] * std::log(left_out[cell]);
  }
  return sum;
}

void find_cells(const CodedFamily& family, std::span<std::uint32_t> cells) {
  constexpr std::size_t cached_rows = 4096;
  std::vector<const Column*> columns;
  for (const CodedVariable* member : family) {
    const bool null_is_a_state = member->with_null && member != family.back();
    columns.push_back(null_is_a_state ? &member->codes_with_null : &member->codes);
  }
  const auto no_cell = static_cast<std::uint32_t>(family_cells(family));
  for (std::size_t start = 0; start < cells.size(); start += cached_rows) {
    counting_kernels::number_cells(
        columns, start, no_cell, cells.subspan(start, std::min(cached_rows, cells.size() - start)));
  }
}

HeldOutTable hold_out(const CodedFamily& family, std::span<const std::uint32_t> cells,
                      const RowWeights& rows, Context& context) {
  context.poll();
  const std::span<const double> weights = rows.weights;
  const auto size = static_cast<std::size_t>(family_cells(family));
  const Reservation memory = context.reserve(20.0 * static_cast<double>(size), "trying out arcs");
  std::vector<double> counts = histogram(cells, size + 1, weights);
  counts.pop_back();
  std::vector<double> effect_sums;
  if (!rows.kinships.empty()) {
    const double correlation = family_correlation(family);
    effect_sums = histogram(cells, size + 1, [&](std::size_t row) {
      return (weights.empty() ? 1 : weights[row]) * rows.kinships[row].design_effect(correlation);
    });
    effect_sums.pop_back();
  }
  SmoothedTable smoothed =
      smooth_table(counts, effect_sums, family_variables(family), std::nullopt, context);
  return {std::move(counts), std::move(smoothed.estimate), std::move(smoothed.left_out)};
}

HeldOutTable hold_out(const CodedFamily& family, const RowWeights& rows, Context& context) {
  const std::size_t count = family.back()->codes.rows();
  const Reservation memory = context.reserve(4.0 * static_cast<double>(count), "trying out arcs");
  std::vector<std::uint32_t> cells(count);
  find_cells(family, cells);
  return hold_out(family, cells, rows, context);
}

double most_family_cells(double wanted) {
  // A small table is always worth a try, and each candidate takes time in proportion to its cells.
  constexpr double always_tried_cells = 1024;
  constexpr double most_tried_cells = 32768;
  return std::clamp(wanted, always_tried_cells, most_tried_cells);
}

}  // namespace bayes

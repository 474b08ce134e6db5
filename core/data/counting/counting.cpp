#include "data/counting/counting.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include <fmt/core.h>

#include "base/error.hpp"
#include "data/counting/bitmap_split.hpp"
#include "data/counting/counting_kernels.hpp"
#include "data/counting/histogram.hpp"
#include "data/counting/sparse_split.hpp"
#include "data/counting/state_bitmaps.hpp"

namespace bayes {
namespace {

constexpr double most_dense_cells = 1 << 30;

double cells_of_table(const Dataset& data, std::span<const VariableId> variables) {
  double cells = 1;
  for (const VariableId variable : variables) cells *= data.states(variable);
  return cells;
}

std::vector<double> count_by_histogram(const Dataset& data, std::span<const double> weights,
                                       std::span<const VariableId> variables, Context& context) {
  const double size = cells_of_table(data, variables);
  const Reservation memory = context.reserve(2 * size * sizeof(double), "a table of counts");
  if (size > most_dense_cells) {
    throw Error(ErrorKind::limit_exceeded,
                fmt::format("a table of counts would have {:.3g} cells", size),
                "Use fewer parents, or fewer states.");
  }
  std::vector<const Column*> columns;
  columns.reserve(variables.size());
  for (const VariableId variable : variables) columns.push_back(&data.columns[variable]);

  const auto cells = static_cast<std::size_t>(size);
  std::uint32_t numbers[histogram_stretch];
  const auto cells_of = [&](std::size_t first, std::size_t count) {
    context.poll();
    counting_kernels::number_cells(columns, first, cells, {numbers, count});
    return &numbers[0];
  };
  // The last cell takes the rows with a NULL.
  std::vector<double> table = histogram(data.rows, cells + 1, cells_of, weights);
  table.pop_back();
  return table;
}

/// Rounds to multiples of a power of two so coarse that no sum of the weights is rounded again.
/// Weights that are all multiples of the smallest, such as thirds, stay so: bitmaps need that.
std::vector<double> round_for_exact_sums(std::span<const double> weights, Context& context) {
  if (weights.empty()) return {};
  const auto extremes = std::ranges::minmax(weights);
  const double bound = extremes.max * static_cast<double>(weights.size());
  if (!(bound > 1e-100 && bound < 1e100)) {
    throw Error(ErrorKind::unusable_data, "the weights are too large or too small to count",
                "Scale them so that they sum to about the number of observations.");
  }
  const double shift = std::ldexp(1.0, std::ilogb(bound) + 1);
  const auto round = [shift](double weight) { return (weight + shift) - shift; };
  const double unit = extremes.min;
  const bool are_multiples =
      std::abs(round(unit) - unit) <= unit * 1e-7 &&
      std::ranges::all_of(weights, [&](double weight) {
        context.poll();
        return std::abs(std::rint(weight / unit) * unit - weight) <= weight * 1e-14;
      });
  std::vector<double> rounded;
  rounded.reserve(weights.size());
  for (const double weight : weights) {
    context.poll();
    rounded.push_back(are_multiples ? std::rint(weight / unit) * round(unit) : round(weight));
  }
  return rounded;
}

}  // namespace

Contingency TablesAbreast::table_of(const Candidate& candidate, std::vector<double>& space) const {
  const std::size_t cells = totals.size();
  const auto states = static_cast<int>(candidate.end_column - candidate.first_column) + 1;
  if (space.size() < cells * states) space.resize(cells * states);
  for (std::size_t first = 0; first < cells; first += target_states) {
    for (State target = 0; target < target_states; ++target) {
      const std::span<const double> from = line(first + target);
      double* cell = &space[first * states + target];
      for (std::size_t column = candidate.first_column; column < candidate.end_column;
           ++column, cell += target_states)
        *cell = from[column];
      *cell = from[candidate.last_state_column];
    }
  }
  return {states, target_states, {space.data(), cells * states}};
}

std::vector<double> count_table(const Dataset& data, std::span<const VariableId> variables,
                                Context& context) {
  return count_by_histogram(data, data.weights, variables, context);
}

Counter::Counter(const Dataset& data, Context& context)
    : data_(data),
      context_(context),
      memory_(
          context.reserve(static_cast<double>(data.weights.size() * sizeof(double)), "weights")),
      weights_(round_for_exact_sums(data.weights, context)),
      total_weight_(weights_.empty() ? static_cast<double>(data.rows)
                                     : std::accumulate(weights_.begin(), weights_.end(), 0.0)),
      bitmaps_(StateBitmaps::build(data, weights_, context)) {
  marginals_.reserve(data.size());
  for (VariableId variable = 0; variable < data.size(); ++variable) {
    context.poll();
    marginals_.push_back(bitmaps_ && bitmaps_->covers(variable)
                             ? bitmaps_->marginal(variable, data.states(variable))
                             : count_by_histogram(data, weights_, {&variable, 1}, context));
    if (std::accumulate(marginals_.back().begin(), marginals_.back().end(), 0.0) != total_weight_) {
      throw Error(ErrorKind::unusable_data, "rows with NULLs cannot be scored");
    }
  }
}

Counter::~Counter() = default;

void Counter::count_each(std::span<const VariableId> given, VariableId target,
                         std::span<const VariableId> candidates, const Visitor& visit,
                         const AbreastVisitor& visit_abreast) const {
  std::vector<std::size_t> remaining;
  if (bitmaps_) {
    const auto deliver = [&](const TablesAbreast& tables) {
      if (visit_abreast) return visit_abreast(tables);
      std::vector<double> space;
      for (const TablesAbreast::Candidate& candidate : tables.candidates)
        visit(candidate.position, tables.table_of(candidate, space));
    };
    remaining = count_by_bitmaps(*this, *bitmaps_, given, target, candidates, deliver, context_);
  } else {
    remaining.resize(candidates.size());
    std::iota(remaining.begin(), remaining.end(), 0);
  }
  if (remaining.empty()) return;

  // Past a few cells per row, reading a dense table costs more than sorting the rows.
  const double dense_limit = std::clamp(4 * static_cast<double>(data_.rows), 1024.0, 0x1p21);
  std::vector<VariableId> variables(given.begin(), given.end());
  variables.resize(given.size() + 2, target);
  std::optional<SparseSplit> sparse;
  for (const std::size_t position : remaining) {
    const VariableId candidate = candidates[position];
    variables[given.size()] = candidate;
    if (data_.rows == 0 || cells_of_table(data_, variables) <= dense_limit) {
      const std::vector<double> counts = count_by_histogram(data_, weights_, variables, context_);
      visit(position, {data_.states(candidate), data_.states(target), counts});
    } else {
      if (!sparse) sparse.emplace(data_, weights_, given, target, context_);
      visit(position, sparse->count(candidate));
    }
  }
}

}  // namespace bayes

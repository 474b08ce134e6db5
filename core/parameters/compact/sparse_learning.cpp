#include "parameters/compact/sparse_learning.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/sort.hpp"
#include "parameters/priors/back_off.hpp"
#include "parameters/priors/log_ratio_sum.hpp"

// The header's formula counts pieces of evidence, while the code works in weights. A cell has the
// count n, of which one piece of evidence weighs e: the cell's design effect, or n if that is less.
// Its CPT row has the sums N and E of those, and the design effect u. Then
//
//     P  = (n - d e + (a u + d E) b) / (N + a u)
//
// With one piece left out of the cell, the next one weighs e' = min(n - e, e), and
//
//     P' = (n - e - d e' + (a u + d (E - e + e')) b') / (N - e + a u)
//
// where b' is the leave-one-out value of b. The strength a and the discount d are chosen by the sum
// over cells of n ln P'. For each d, that is a `LogRatioSum` in a.

namespace bayes {

namespace {

/// The strengths that are tried are the powers of two between these.
constexpr int weakest_power = -10;
constexpr int strongest_power = 20;
/// Ascending, and below 1, so that a cell that was seen once keeps something of its own.
constexpr double discounts[] = {0, 0.25, 0.5, 0.75, 0.9, 0.97};
/// A choice must win by this share of its score, so that rounding does not decide between choices
/// that predict alike.
constexpr double winning_margin = 1e-9;

/// Lists the cells of `rows` in the estimate, and returns each one's count times its design effect.
std::vector<double> list_cells(const FamilyCombinations& rows, const FamilyShape& shape,
                               SparseEstimate& estimate, Context& context) {
  std::vector<std::tuple<std::uint64_t, State, std::size_t>> order;
  order.reserve(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    order.emplace_back(shape.configuration_of(rows.parents(row)), rows.child(row), row);
  }
  cancellable_sort(
      order, [&](const auto& first, const auto& second) { return first < second; }, context);
  SparseTable& table = estimate.table;
  std::vector<double>& counts = estimate.statistics.counts;
  std::vector<double> effect_sums;
  for (const auto& [configuration, state, row] : order) {
    const bool is_new = counts.empty() || table.configurations.back() != configuration;
    if (is_new) {
      table.configurations.push_back(configuration);
      table.starts.push_back(table.starts.back());
    }
    if (is_new || table.states.back() != state) {
      table.states.push_back(state);
      ++table.starts.back();
      counts.push_back(0);
      effect_sums.push_back(0);
    }
    counts.back() += rows.weight(row);
    effect_sums.back() += rows.weight(row) * rows.design_effect(row);
  }
  return effect_sums;
}

/// The fallback b: the child's own distribution under the `auto` prior.
SmoothedTable smooth_child(const SparseEstimate& estimate, std::span<const double> effect_sums,
                           const Variable& child, Context& context) {
  std::vector<double> counts(child.size());
  std::vector<double> sums(child.size());
  for (std::size_t cell = 0; cell < effect_sums.size(); ++cell) {
    counts[estimate.table.states[cell]] += estimate.statistics.counts[cell];
    sums[estimate.table.states[cell]] += effect_sums[cell];
  }
  const Variable* const family[] = {&child};
  return smooth_table(counts, sums, family, std::nullopt, context);
}

double sum_over(const SparseTable& table, std::size_t cpt_row, std::span<const double> cells) {
  return std::accumulate(cells.begin() + table.starts[cpt_row],
                         cells.begin() + table.starts[cpt_row + 1], 0.0);
}

struct Shrinkage {
  double strength = 0;
  double discount = 0;
  double held_out = -HUGE_VAL;
};

/// Predicts each piece of evidence from all the others.
class LeftOutCells {
 public:
  LeftOutCells(const SparseEstimate& estimate, std::span<const double> effect_sums,
               std::span<const double> fallback, Context& context)
      : table_(estimate.table),
        statistics_(estimate.statistics),
        fallback_(fallback),
        terms_(effect_sums.size()),
        context_(context) {
    const std::vector<double>& counts = statistics_.counts;
    for (std::size_t cell = 0; cell < counts.size(); ++cell) {
      pieces_.push_back(std::min(counts[cell], effect_sums[cell] / counts[cell]));
    }
  }

  /// The weight of one piece of evidence in each cell.
  std::span<const double> pieces() const { return pieces_; }

  Shrinkage with_strength(double strength) {
    set_discount(0);
    return {strength, 0, terms_.at(strength)};
  }

  /// A larger discount frees more for the fallback, so it needs no larger strength. The search ends
  /// at the first discount that gains nothing.
  Shrinkage best() {
    Shrinkage best{.strength = std::ldexp(1, strongest_power)};
    for (const double discount : discounts) {
      set_discount(discount);
      for (int power = std::ilogb(best.strength); power >= weakest_power; --power) {
        const double strength = std::ldexp(1, power);
        context_.poll();
        const double score = terms_.at(strength);
        if (score - winning_margin * std::abs(score) > best.held_out)
          best = {strength, discount, score};
      }
      if (best.discount < discount) break;
    }
    return best;
  }

 private:
  void set_discount(double discount) {
    const std::vector<double>& counts = statistics_.counts;
    for (std::size_t cpt_row = 0; cpt_row < table_.configurations.size(); ++cpt_row) {
      context_.poll();
      const double total = sum_over(table_, cpt_row, counts);
      const double all_pieces = sum_over(table_, cpt_row, pieces_);
      const double unit = statistics_.design_effects[cpt_row];
      for (std::size_t cell = table_.starts[cpt_row]; cell < table_.starts[cpt_row + 1]; ++cell) {
        const double rest = counts[cell] - pieces_[cell];
        const double next_piece = std::min(rest, pieces_[cell]);
        const double freed = discount * std::max(all_pieces - pieces_[cell] + next_piece, 0.0);
        const double fallback = fallback_[table_.states[cell]];
        terms_.weights[cell] = counts[cell];
        terms_.tops[cell] = rest - discount * next_piece + freed * fallback;
        terms_.top_slopes[cell] = unit * fallback;
        terms_.bottoms[cell] = total - pieces_[cell];
        terms_.bottom_slopes[cell] = unit;
      }
    }
  }

  const SparseTable& table_;
  const Statistics& statistics_;
  std::span<const double> fallback_;
  std::vector<double> pieces_;
  LogRatioSum terms_;
  Context& context_;
};

}  // namespace

SparseEstimate estimate_sparse_table(const FamilyCombinations& rows, const FamilyShape& shape,
                                     const Variable& child, std::optional<double> strength,
                                     Context& context) {
  const auto cells = static_cast<double>(rows.size());
  const Reservation working = context.reserve(96 * cells, "a sparse table");
  SparseEstimate estimate{.memory = context.reserve(64 * cells, "a sparse table")};
  SparseTable& table = estimate.table;
  Statistics& statistics = estimate.statistics;
  const std::vector<double>& counts = statistics.counts;
  const std::vector<double> effect_sums = list_cells(rows, shape, estimate, context);
  SmoothedTable alone = smooth_child(estimate, effect_sums, child, context);

  for (std::size_t cpt_row = 0; cpt_row < table.configurations.size(); ++cpt_row) {
    statistics.design_effects.push_back(sum_over(table, cpt_row, effect_sums) /
                                        sum_over(table, cpt_row, counts));
  }
  LeftOutCells left_out(estimate, effect_sums, alone.left_out, context);
  const Shrinkage chosen = strength ? left_out.with_strength(*strength) : left_out.best();
  estimate.held_out = chosen.held_out;

  table.fallback = std::move(alone.estimate);
  for (std::size_t cpt_row = 0; cpt_row < table.configurations.size(); ++cpt_row) {
    context.poll();
    const double unit = statistics.design_effects[cpt_row];
    const double total = sum_over(table, cpt_row, counts) + chosen.strength * unit;
    const double freed = chosen.discount * sum_over(table, cpt_row, left_out.pieces());
    table.spare.push_back((chosen.strength * unit + freed) / total);
    statistics.concentrations.push_back(total / unit);
    for (std::size_t cell = table.starts[cpt_row]; cell < table.starts[cpt_row + 1]; ++cell) {
      table.own.push_back((counts[cell] - chosen.discount * left_out.pieces()[cell]) / total);
      estimate.held_out_alone += counts[cell] * std::log(alone.left_out[table.states[cell]]);
      estimate.log_likelihood +=
          counts[cell] *
          std::log(table.own.back() + table.spare.back() * table.fallback[table.states[cell]]);
    }
  }
  if (effect_sums == counts) statistics.design_effects.clear();
  return estimate;
}

FamilyCombinations counted_cells(const Node& node, const FamilyShape& shape, Context& context) {
  const auto& table = std::get<SparseTable>(node.distribution);
  const Statistics& statistics = node.statistics;
  FamilyCombinations rows(node.parents.size() + 1, context.memory());
  std::vector<State> parents(node.parents.size());
  for (std::size_t cpt_row = 0; cpt_row < table.configurations.size(); ++cpt_row) {
    context.poll();
    shape.states_of(table.configurations[cpt_row], parents);
    for (std::size_t cell = table.starts[cpt_row]; cell < table.starts[cpt_row + 1]; ++cell) {
      if (statistics.counts[cell] == 0) continue;
      rows.add(parents, table.states[cell], statistics.counts[cell],
               statistics.design_effect(cpt_row));
    }
  }
  return rows;
}

}  // namespace bayes

#include "parameters/priors/back_off_level.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/random.hpp"
#include "parameters/priors/log_ratio_sum.hpp"

namespace bayes::back_off {
namespace {

/// Weights are tuned on about this many cells at most.
constexpr std::size_t tuning_cells = 2048;
/// Pseudo-counts that damp the new parent's overall effect.
constexpr double damping = 2;
constexpr std::size_t cells_per_poll = 1 << 16;

/// How much a level takes from each source.
struct Blend {
  /// The share of the uniform distribution in the prior's mean.
  double uniform = 0.05;
  double strength = 2;
  /// What a row in an adjacent bin counts for.
  double parent_bins = 0;
  double child_bins = 0;
};

/// A weight's possible values, which are evenly spaced in logarithm, and a log-normal hyperprior.
struct Range {
  double lowest;
  double step;
  int steps;
  double centre;
  double spread;
};

/// Sums of the counts one bin up and down, over the given axes of a table.
std::vector<double> adjacent_counts(std::span<const double> counts, std::span<const Axis> axes,
                                    std::size_t stride, Context& context) {
  std::vector<double> adjacent(counts.size());
  for (std::size_t position = axes.size(); position-- > 0; stride *= axes[position].states) {
    context.poll();
    const Axis& axis = axes[position];
    if (axis.ordered < 2) continue;
    for (std::size_t block = 0; block < counts.size(); block += stride * axis.states) {
      for (std::size_t cell = block; cell < block + stride * (axis.ordered - 1); ++cell) {
        adjacent[cell] += counts[cell + stride];
        adjacent[cell + stride] += counts[cell];
      }
    }
  }
  return adjacent;
}

/// The posterior mean of a weight's logarithm, which unlike the best value moves smoothly with the
/// counts and stays near the centre when they say little.
double average_over(const Range& range, const LogRatioSum& score) {
  std::array<double, 12> scores{};
  const std::span used(scores.data(), range.steps);
  const double stride = std::log(range.step) / range.spread;
  double distance = std::log(range.lowest / range.centre) / range.spread;
  double value = range.lowest;
  for (double& entry : used) {
    entry = score.at(value) - distance * distance / 2;
    value *= range.step;
    distance += stride;
  }
  const double best = std::ranges::max(used);
  double total = 0;
  double position = 0;
  for (int step = 0; step < range.steps; ++step) {
    const double weight = std::exp(scores[step] - best);
    total += weight;
    position += weight * step;
  }
  return range.lowest * std::pow(range.step, position / total);
}

class LevelSmoother {
 public:
  LevelSmoother(Level& level, const Level& coarser, std::span<const Axis> parents,
                const Axis& child, Context& context)
      : level_(level),
        coarser_(coarser),
        parents_(parents),
        child_(child),
        states_(child.states),
        uniform_(1 / static_cast<double>(states_)),
        values_(parents.empty() ? 1 : parents.back().states),
        by_parents_(adjacent_counts(level.counts, parents, states_, context)),
        by_child_(adjacent_counts(level.counts, {&child, 1}, 1, context)),
        context_(context) {
    sum_rows();
    find_means();
  }

  void smooth(std::optional<double> strength) {
    const auto states = static_cast<double>(states_);
    blend_.strength = strength.value_or(states);
    if (parents_.empty()) blend_.uniform = 0;
    const bool ordered = std::ranges::any_of(parents_, &Axis::ordered);
    const std::vector<Remainder> sample = tuning_sample();
    LogRatioSum score(sample.size());
    const auto tune = [&](double Blend::*weight, const Range& range) {
      context_.poll();
      linearize(sample, weight, score);
      blend_.*weight = average_over(range, score);
    };
    for (int round = 0; round < 2; ++round) {
      if (!parents_.empty()) tune(&Blend::uniform, {1. / 256, 4, 5, 0.07, 2});
      if (strength) break;
      if (ordered) tune(&Blend::parent_bins, {1. / 4096, 4, 7, 0.08, 2});
      if (child_.ordered > 0) tune(&Blend::child_bins, {1. / 4096, 4, 7, 0.1, 2});
      tune(&Blend::strength, {states / 243, 3, 10, 1.5 * states, 1.5});
    }
    write_level();
  }

 private:
  /// What a cell or a row holds, and what the adjacent bins do.
  struct Sources {
    double counts, by_parents, by_child;
  };

  /// What leaving one row out of a cell leaves.
  struct Remainder {
    double weight, mean;
    Sources cell, row;
  };

  /// A row's number, and its first cell in this level, the coarser one and the new parent's
  /// effects.
  struct Row {
    std::size_t index, cell, coarser, effect;
  };

  template <class Visit>
  void for_each_row(Visit visit) const {
    Row row{};
    for (; row.cell < level_.counts.size(); row.coarser += states_) {
      for (row.effect = 0; row.effect < values_ * states_; row.effect += states_) {
        if (row.cell % cells_per_poll < states_) context_.poll();
        visit(row);
        ++row.index;
        row.cell += states_;
      }
    }
  }

  void sum_rows() {
    observed_.resize(values_ * states_);
    expected_.resize(values_ * states_);
    rows_.reserve(level_.counts.size() / states_);
    for_each_row([&](const Row& row) {
      Sources sums{};
      for (std::size_t cell = row.cell; cell < row.cell + states_; ++cell) {
        sums.counts += level_.counts[cell];
        sums.by_parents += by_parents_[cell];
        sums.by_child += by_child_[cell];
      }
      rows_.push_back(sums);
      for (std::size_t state = 0; sums.counts > 0 && state < states_; ++state) {
        observed_[row.effect + state] += level_.counts[row.cell + state];
        expected_[row.effect + state] += sums.counts * coarser_.estimate[row.coarser + state];
      }
    });
  }

  /// Puts the prior's mean into `level_.prior`, and its value without one of a cell's rows into
  /// `level_.left_out`. The mean is the coarser estimate, tilted by how much more often each state
  /// occurs with the new parent's value than that estimate expects. A first parent has no such
  /// overall effect apart from the table itself.
  void find_means() {
    const bool is_tilted = parents_.size() > 1;
    std::vector<double> tilts(observed_.size(), 1);
    std::vector<double> totals(observed_.size());
    for (std::size_t effect = 0; is_tilted && effect < tilts.size(); ++effect) {
      tilts[effect] = (observed_[effect] + damping) / (expected_[effect] + damping);
      totals[effect - effect % states_] += observed_[effect];
    }
    level_.prior.resize(level_.counts.size());
    context_.poll();
    level_.left_out.resize(level_.counts.size());
    for_each_row([&](const Row& row) {
      const std::span means(&level_.prior[row.cell], states_);
      double total = 0;
      for (std::size_t state = 0; state < states_; ++state) {
        total += means[state] = coarser_.estimate[row.coarser + state] * tilts[row.effect + state];
      }
      for (std::size_t state = 0; rows_[row.index].counts > 0 && state < states_; ++state) {
        if (level_.counts[row.cell + state] == 0) continue;
        ++occupied_;
        level_.left_out[row.cell + state] =
            is_tilted ? mean_without(row, state, total - means[state], totals[row.effect])
                      : coarser_.left_out[row.coarser + state];
      }
      for (double& mean : means) mean *= 1 / total;
    });
  }

  /// The other states move as one: `others` is their tilted mass, and `value_rows` counts the rows
  /// with this value of the new parent.
  double mean_without(const Row& row, std::size_t state, double others, double value_rows) const {
    const double share = coarser_.left_out[row.coarser + state];
    const double estimate = coarser_.estimate[row.coarser + state];
    if (estimate >= 1 || others <= 0) return share;
    const double removed = level_.removed_from(row.cell + state);
    const double rows = rows_[row.index].counts;
    const double before = expected_[row.effect + state];
    const double after = std::max(before - rows * estimate + (rows - removed) * share, 0.0);
    const double others_observed = std::max(
        observed_[row.effect + state] - removed - level_.spread_from(row.cell + state), 0.0);
    const double own = (others_observed + damping) / (after + damping);
    const double others_damping = damping * static_cast<double>(states_ - 1);
    others *= (std::max(value_rows - before, 0.0) + others_damping) /
              ((std::max(value_rows - removed - after, 0.0) + others_damping) * (1 - estimate));
    return share * own / (share * own + (1 - share) * others);
  }

  Remainder remainder_of(const Row& row, std::size_t state) const {
    const std::size_t cell = row.cell + state;
    const double count = level_.counts[cell];
    const double removed = level_.removed_from(cell);
    const double adjacent = std::min(level_.spread_from(cell), by_parents_[cell]);
    const Sources& sums = rows_[row.index];
    return {count,
            level_.left_out[cell],
            {count - removed, by_parents_[cell] - adjacent, by_child_[cell]},
            {sums.counts - removed, sums.by_parents - adjacent,
             std::max(sums.by_child - removed * child_.neighbours_of(state), 0.0)}};
  }

  std::vector<Remainder> tuning_sample() const {
    const std::uint64_t threshold = ~std::uint64_t{0} / (occupied_ / tuning_cells + 1);
    std::vector<Remainder> sample;
    sample.reserve(std::min(occupied_, tuning_cells));
    for_each_row([&](const Row& row) {
      for (std::size_t state = 0; rows_[row.index].counts > 0 && state < states_; ++state) {
        if (level_.counts[row.cell + state] > 0 && scramble(row.cell + state) <= threshold) {
          sample.push_back(remainder_of(row, state));
        }
      }
    });
    return sample;
  }

  static double weigh(const Blend& blend, const Sources& sources, double mean) {
    return sources.counts + blend.strength * mean + blend.parent_bins * sources.by_parents +
           blend.child_bins * sources.by_child;
  }
  double flattened(const Blend& blend, double mean) const {
    return mean + blend.uniform * (uniform_ - mean);
  }

  /// The left-out predictions as functions of one weight, in which both their parts are linear.
  void linearize(std::span<const Remainder> sample, double Blend::*weight,
                 LogRatioSum& score) const {
    Blend zero = blend_;
    Blend one = blend_;
    zero.*weight = 0;
    one.*weight = 1;
    for (std::size_t term = 0; term < sample.size(); ++term) {
      const Remainder& rest = sample[term];
      const double top = weigh(zero, rest.cell, flattened(zero, rest.mean));
      const double bottom = weigh(zero, rest.row, 1);
      score.weights[term] = rest.weight;
      score.tops[term] = top;
      score.bottoms[term] = bottom;
      score.top_slopes[term] = weigh(one, rest.cell, flattened(one, rest.mean)) - top;
      score.bottom_slopes[term] = weigh(one, rest.row, 1) - bottom;
    }
  }

  void write_level() {
    const Blend blend = blend_;
    level_.estimate.resize(level_.counts.size());
    for_each_row([&](const Row& row) {
      const double scale = 1 / weigh(blend, rows_[row.index], 1);
      for (std::size_t state = 0, cell = row.cell; state < states_; ++state, ++cell) {
        const double count = level_.counts[cell];
        level_.prior[cell] = weigh(blend, {0, by_parents_[cell], by_child_[cell]},
                                   flattened(blend, level_.prior[cell]));
        level_.estimate[cell] = (count + level_.prior[cell]) * scale;
        if (count == 0) continue;
        const Remainder rest = remainder_of(row, state);
        level_.left_out[cell] =
            weigh(blend, rest.cell, flattened(blend, rest.mean)) / weigh(blend, rest.row, 1);
      }
    });
  }

  Level& level_;
  const Level& coarser_;
  std::span<const Axis> parents_;
  Axis child_;
  std::size_t states_;
  double uniform_;
  /// The states of the new parent.
  std::size_t values_;
  std::vector<double> by_parents_;
  std::vector<double> by_child_;
  Context& context_;

  std::vector<Sources> rows_;
  /// By value of the new parent and state of the child.
  std::vector<double> observed_;
  std::vector<double> expected_;
  std::size_t occupied_ = 0;
  Blend blend_;
};

}  // namespace

void smooth(Level& level, const Level& coarser, std::span<const Axis> parents, const Axis& child,
            std::optional<double> strength, Context& context) {
  LevelSmoother(level, coarser, parents, child, context).smooth(strength);
}

}  // namespace bayes::back_off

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
/// Pseudo-counts that keep a tilt near 1 where few rows show it.
constexpr double damping = 2;
constexpr std::size_t cells_per_poll = 1 << 16;
/// Each weight is tuned with the others fixed, so a second round lets the first ones adapt.
constexpr int tuning_rounds = 2;

/// How much a level takes from each source. Tuning starts from these values, except that `smooth`
/// starts the strength at one pseudo-count for each state.
struct Blend {
  /// The share of the uniform distribution in the prior's mean.
  double uniform = 0.05;
  /// The pseudo-counts that the prior's mean is worth in each CPT row.
  double strength = 0;
  /// What a row in an adjacent bin counts for.
  double parent_bins = 0;
  double child_bins = 0;
};

/// A weight's grid, `lowest` times the first `steps` powers of `step`, and its log-normal
/// hyperprior. That has the median `centre`, and `spread` is the standard deviation of the
/// logarithm.
struct Range {
  double lowest;
  double step;
  int steps;
  double centre;
  double spread;
};

/// The most points that a grid may have.
constexpr std::size_t most_grid_steps = 12;

/// From 1/256 to 1. It is never 0, so a state that the coarser level all but rules out stays
/// possible.
constexpr Range uniform_range{
    .lowest = 1. / 256, .step = 4, .steps = 5, .centre = 0.07, .spread = 2};
/// From 1/4096, which all but ignores an adjacent bin, to 1, which counts its rows as the cell's
/// own.
constexpr Range parent_bins_range{
    .lowest = 1. / 4096, .step = 4, .steps = 7, .centre = 0.08, .spread = 2};
constexpr Range child_bins_range{
    .lowest = 1. / 4096, .step = 4, .steps = 7, .centre = 0.1, .spread = 2};

/// From 1/243 of a pseudo-count for each state, where the parents all but determine the child, to
/// 81, where the new parent says next to nothing. The centre is a little above Laplace's 1.
constexpr Range strength_range(double states) {
  return {.lowest = states / 243, .step = 3, .steps = 10, .centre = 1.5 * states, .spread = 1.5};
}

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
  std::array<double, most_grid_steps> scores{};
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
        new_parent_states_(parents.empty() ? 1 : parents.back().states),
        by_parents_(adjacent_counts(level.counts, parents, states_, context)),
        by_child_(adjacent_counts(level.counts, {&child, 1}, 1, context)),
        context_(context) {
    sum_cpt_rows();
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
    for (int round = 0; round < tuning_rounds; ++round) {
      if (!parents_.empty()) tune(&Blend::uniform, uniform_range);
      if (strength) break;
      if (ordered) tune(&Blend::parent_bins, parent_bins_range);
      if (child_.ordered > 0) tune(&Blend::child_bins, child_bins_range);
      tune(&Blend::strength, strength_range(states));
    }
    write_level();
  }

 private:
  /// The counts of a cell or of a CPT row, and those of the bins adjacent to it.
  struct Sources {
    double counts, by_parents, by_child;
  };

  /// One term of the leave-one-out likelihood. `weight` is the cell's whole count, and the rest is
  /// what remains once a piece of evidence has been taken out of the cell.
  struct Remainder {
    double weight, mean;
    Sources cell, cpt_row;
  };

  /// A CPT row's number, and where it begins in this level, in the coarser one, and in `observed_`
  /// and `expected_`.
  struct CptRow {
    std::size_t index, cell, coarser, effect;
  };

  template <class Visit>
  void for_each_cpt_row(Visit visit) const {
    CptRow cpt_row{};
    for (; cpt_row.cell < level_.counts.size(); cpt_row.coarser += states_) {
      for (cpt_row.effect = 0; cpt_row.effect < new_parent_states_ * states_;
           cpt_row.effect += states_) {
        if (cpt_row.cell % cells_per_poll < states_) context_.poll();
        visit(cpt_row);
        ++cpt_row.index;
        cpt_row.cell += states_;
      }
    }
  }

  void sum_cpt_rows() {
    observed_.resize(new_parent_states_ * states_);
    expected_.resize(new_parent_states_ * states_);
    cpt_row_sums_.reserve(level_.counts.size() / states_);
    for_each_cpt_row([&](const CptRow& cpt_row) {
      Sources sums{};
      for (std::size_t cell = cpt_row.cell; cell < cpt_row.cell + states_; ++cell) {
        sums.counts += level_.counts[cell];
        sums.by_parents += by_parents_[cell];
        sums.by_child += by_child_[cell];
      }
      cpt_row_sums_.push_back(sums);
      for (std::size_t state = 0; sums.counts > 0 && state < states_; ++state) {
        observed_[cpt_row.effect + state] += level_.counts[cpt_row.cell + state];
        expected_[cpt_row.effect + state] +=
            sums.counts * coarser_.estimate[cpt_row.coarser + state];
      }
    });
  }

  /// Puts the prior's mean m into `level_.prior`, and its leave-one-out value into
  /// `level_.left_out`. `write_level` replaces both by what their names say.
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
    for_each_cpt_row([&](const CptRow& cpt_row) {
      const std::span means(&level_.prior[cpt_row.cell], states_);
      double total = 0;
      for (std::size_t state = 0; state < states_; ++state) {
        total += means[state] =
            coarser_.estimate[cpt_row.coarser + state] * tilts[cpt_row.effect + state];
      }
      for (std::size_t state = 0; cpt_row_sums_[cpt_row.index].counts > 0 && state < states_;
           ++state) {
        if (level_.counts[cpt_row.cell + state] == 0) continue;
        ++occupied_;
        level_.left_out[cpt_row.cell + state] =
            is_tilted ? mean_without(cpt_row, state, total - means[state], totals[cpt_row.effect])
                      : coarser_.left_out[cpt_row.coarser + state];
      }
      for (double& mean : means) mean *= 1 / total;
    });
  }

  /// The tilted mean of a cell, had one piece of its evidence been left out. To take constant time,
  /// it treats all other states as one, whose tilted mass is `others`. `parent_state_rows` counts
  /// the rows that have this state of the new parent.
  double mean_without(const CptRow& cpt_row, std::size_t state, double others,
                      double parent_state_rows) const {
    const double share = coarser_.left_out[cpt_row.coarser + state];
    const double estimate = coarser_.estimate[cpt_row.coarser + state];
    if (estimate >= 1 || others <= 0) return share;
    const double removed = level_.removed_from(cpt_row.cell + state);
    const double rows = cpt_row_sums_[cpt_row.index].counts;
    const double before = expected_[cpt_row.effect + state];
    const double after = std::max(before - rows * estimate + (rows - removed) * share, 0.0);
    const double others_observed = std::max(
        observed_[cpt_row.effect + state] - removed - level_.spread_from(cpt_row.cell + state),
        0.0);
    const double own = (others_observed + damping) / (after + damping);
    const double others_damping = damping * static_cast<double>(states_ - 1);
    others *=
        (std::max(parent_state_rows - before, 0.0) + others_damping) /
        ((std::max(parent_state_rows - removed - after, 0.0) + others_damping) * (1 - estimate));
    return share * own / (share * own + (1 - share) * others);
  }

  Remainder remainder_of(const CptRow& cpt_row, std::size_t state) const {
    const std::size_t cell = cpt_row.cell + state;
    const double count = level_.counts[cell];
    const double removed = level_.removed_from(cell);
    const double adjacent = std::min(level_.spread_from(cell), by_parents_[cell]);
    const Sources& sums = cpt_row_sums_[cpt_row.index];
    return {count,
            level_.left_out[cell],
            {count - removed, by_parents_[cell] - adjacent, by_child_[cell]},
            {sums.counts - removed, sums.by_parents - adjacent,
             std::max(sums.by_child - removed * child_.neighbours_of(state), 0.0)}};
  }

  /// The occupied cells, thinned to about `tuning_cells` at most by a hash of their positions.
  std::vector<Remainder> tuning_sample() const {
    const std::uint64_t threshold = ~std::uint64_t{0} / (occupied_ / tuning_cells + 1);
    std::vector<Remainder> sample;
    sample.reserve(std::min(occupied_, tuning_cells));
    for_each_cpt_row([&](const CptRow& cpt_row) {
      for (std::size_t state = 0; cpt_row_sums_[cpt_row.index].counts > 0 && state < states_;
           ++state) {
        if (level_.counts[cpt_row.cell + state] > 0 &&
            scramble(cpt_row.cell + state) <= threshold) {
          sample.push_back(remainder_of(cpt_row, state));
        }
      }
    });
    return sample;
  }

  /// The numerator of P for a cell and its mean, or the denominator for a CPT row and a mean of 1.
  static double weigh(const Blend& blend, const Sources& sources, double mean) {
    return sources.counts + blend.strength * mean + blend.parent_bins * sources.by_parents +
           blend.child_bins * sources.by_child;
  }
  double flattened(const Blend& blend, double mean) const {
    return mean + blend.uniform * (uniform_ - mean);
  }

  /// Writes L as a function of one weight. The numerator and the denominator of each term are
  /// linear in that weight, so their values at 0 and 1 fix them.
  void linearize(std::span<const Remainder> sample, double Blend::*weight,
                 LogRatioSum& score) const {
    Blend zero = blend_;
    Blend one = blend_;
    zero.*weight = 0;
    one.*weight = 1;
    for (std::size_t term = 0; term < sample.size(); ++term) {
      const Remainder& rest = sample[term];
      const double top = weigh(zero, rest.cell, flattened(zero, rest.mean));
      const double bottom = weigh(zero, rest.cpt_row, 1);
      score.weights[term] = rest.weight;
      score.tops[term] = top;
      score.bottoms[term] = bottom;
      score.top_slopes[term] = weigh(one, rest.cell, flattened(one, rest.mean)) - top;
      score.bottom_slopes[term] = weigh(one, rest.cpt_row, 1) - bottom;
    }
  }

  void write_level() {
    const Blend blend = blend_;
    level_.estimate.resize(level_.counts.size());
    for_each_cpt_row([&](const CptRow& cpt_row) {
      const double scale = 1 / weigh(blend, cpt_row_sums_[cpt_row.index], 1);
      for (std::size_t state = 0, cell = cpt_row.cell; state < states_; ++state, ++cell) {
        const double count = level_.counts[cell];
        level_.prior[cell] = weigh(blend, {0, by_parents_[cell], by_child_[cell]},
                                   flattened(blend, level_.prior[cell]));
        level_.estimate[cell] = (count + level_.prior[cell]) * scale;
        if (count == 0) continue;
        const Remainder rest = remainder_of(cpt_row, state);
        level_.left_out[cell] =
            weigh(blend, rest.cell, flattened(blend, rest.mean)) / weigh(blend, rest.cpt_row, 1);
      }
    });
  }

  Level& level_;
  const Level& coarser_;
  std::span<const Axis> parents_;
  Axis child_;
  std::size_t states_;
  double uniform_;
  std::size_t new_parent_states_;
  std::vector<double> by_parents_;
  std::vector<double> by_child_;
  Context& context_;

  std::vector<Sources> cpt_row_sums_;
  /// The two sums of the tilt, by state of the new parent and then of the child.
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

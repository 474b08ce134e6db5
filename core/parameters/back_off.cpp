#include "parameters/back_off.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <tuple>

#include "base/random.hpp"

namespace bayes {
double knob(const char* name, double fallback) {
  const char* t = std::getenv(name);
  return t ? std::atof(t) : fallback;
}
namespace {

/// Weights are tuned on about this many cells at most.
constexpr std::size_t tuning_cells = 4096;
constexpr std::size_t cells_per_poll = 1 << 16;

/// One member of the family.
struct Axis {
  std::size_t states = 1;
  /// How many of the first states lie on a scale.
  std::size_t ordered = 0;
  /// In the caller's table.
  std::size_t stride = 1;

  int neighbours_of(std::size_t state) const {
    return state >= ordered ? 0 : (state > 0 ? 1 : 0) + (state + 1 < ordered ? 1 : 0);
  }
};

/// The child's distribution given the first few parents.
struct Level {
  std::vector<double> counts;
  std::vector<double> prior{};
  std::vector<double> estimate{};
  /// A cell's estimate had one of its rows been left out.
  std::vector<double> left_out{};
};

/// How much a level takes from each source.
struct Blend {
  /// Pseudo-counts that damp the new parent's overall effect.
  double damping = 4;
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

double sum_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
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

/// Estimates one level from its counts and the level before, which lacks the last of `parents`.
class LevelSmoother {
 public:
  LevelSmoother(Level& level, const Level& coarser, std::span<const Axis> parents,
                const Axis& child, Context& context)
      : level_(level),
        coarser_(coarser),
        parents_(parents),
        child_(child),
        states_(child.states),
        values_(parents.empty() ? 1 : parents.back().states),
        by_parents_(adjacent_counts(level.counts, parents, states_, context)),
        by_child_(adjacent_counts(level.counts, {&child, 1}, 1, context)),
        context_(context) {
    sum_rows();
    choose_cells();
  }

  void smooth(std::optional<double> strength) {
    const auto states = static_cast<double>(states_);
    blend_.strength = strength.value_or(states);
    set_damping(blend_.damping);
    if (parents_.size() > 1) tune_damping();
    const bool ordered = std::ranges::any_of(parents_, &Axis::ordered) && knob("NBP", 1);
    for (int round = 0; round < 2; ++round) {
      if (!parents_.empty())
        tune(blend_.uniform, {1. / 256, 4, 5, knob("UC", 0.05), knob("US", 2)});
      if (strength) break;
      if (ordered) tune(blend_.parent_bins, {1. / 4096, 4, 7, knob("PC", 0.02), knob("PS", 3)});
      if (child_.ordered > 2 && knob("NBC", 1))
        tune(blend_.child_bins, {1. / 4096, 4, 6, knob("CC", 0.004), 3});
      tune(blend_.strength, {states / 243, 3, 10, states * knob("SC", 1), knob("SS", 1.5)});
    }
    write_level();
  }

 private:
  struct RowSums {
    double counts, by_parents, by_child;
  };

  /// What leaving one row out of a cell leaves.
  struct Remainder {
    double weight, count, by_parents, by_child, mean;
    RowSums row;
  };

  std::size_t coarser_cell(std::size_t row, std::size_t state) const {
    return row / values_ * states_ + state;
  }
  std::size_t effect_cell(std::size_t row, std::size_t state) const {
    return row % values_ * states_ + state;
  }

  void poll_at(std::size_t row) const {
    if (row * states_ % cells_per_poll < states_) context_.poll();
  }

  void sum_rows() {
    observed_.resize(values_ * states_);
    expected_.resize(values_ * states_);
    value_totals_.resize(values_);
    for (std::size_t row = 0; row * states_ < level_.counts.size(); ++row) {
      poll_at(row);
      const auto sum = [&](std::span<const double> table) {
        return sum_of(table.subspan(row * states_, states_));
      };
      rows_.push_back({sum(level_.counts), sum(by_parents_), sum(by_child_)});
      value_totals_[row % values_] += rows_[row].counts;
      for (std::size_t state = 0; state < states_; ++state) {
        observed_[effect_cell(row, state)] += level_.counts[row * states_ + state];
        expected_[effect_cell(row, state)] +=
            rows_[row].counts * coarser_.estimate[coarser_cell(row, state)];
      }
    }
  }

  void choose_cells() {
    const auto occupied = static_cast<std::size_t>(
        std::ranges::count_if(level_.counts, [](double count) { return count > 0; }));
    const std::size_t one_in = occupied / tuning_cells + 1;
    for (std::size_t cell = 0; cell < level_.counts.size(); ++cell) {
      if (level_.counts[cell] > 0 && scramble(cell) % one_in == 0) cells_.push_back(cell);
    }
  }

  /// How much more often a state occurs with the row's value of the new parent than the coarser
  /// level expects. A first parent has no overall effect apart from the table itself.
  double tilt(std::size_t row, std::size_t state) const {
    if (parents_.size() < 2 || !tilt_on) return 1;
    const std::size_t cell = effect_cell(row, state);
    return (observed_[cell] + blend_.damping) / (expected_[cell] + blend_.damping);
  }
  bool tilt_on = knob("TILT", 1);

  double tilted(std::size_t row, std::size_t state) const {
    return coarser_.estimate[coarser_cell(row, state)] * tilt(row, state);
  }

  double tilted_total(std::size_t row) const {
    double total = 0;
    for (std::size_t state = 0; state < states_; ++state) total += tilted(row, state);
    return total;
  }

  /// The tilted mean of a cell without `removed` of its count; other states move as one.
  double mean_without(std::size_t row, std::size_t state, double removed, double total) const {
    const double share = coarser_.left_out[coarser_cell(row, state)];
    const double estimate = coarser_.estimate[coarser_cell(row, state)];
    if (parents_.size() < 2 || estimate >= 1 || !tilt_on) return share;
    const std::size_t cell = effect_cell(row, state);
    const double rows = rows_[row].counts;
    const double expected = expected_[cell] - rows * estimate + (rows - removed) * share;
    const double own =
        (observed_[cell] - removed + blend_.damping) / (std::max(expected, 0.0) + blend_.damping);
    const double rest = value_totals_[row % values_];
    const double damping = blend_.damping * static_cast<double>(states_ - 1);
    const double others = std::max(total - tilted(row, state), 0.0) / (1 - estimate) *
                          (std::max(rest - expected_[cell], 0.0) + damping) /
                          (std::max(rest - removed - expected, 0.0) + damping);
    return share * own / (share * own + (1 - share) * others);
  }

  Remainder remainder_of(std::size_t row, std::size_t state, double total) const {
    const std::size_t cell = row * states_ + state;
    const double count = level_.counts[cell];
    const double removed = std::min(count, 1.0);
    const RowSums& sums = rows_[row];
    return {count,
            count - removed,
            by_parents_[cell],
            by_child_[cell],
            mean_without(row, state, removed, total),
            {sums.counts - removed, sums.by_parents,
             std::max(sums.by_child - removed * child_.neighbours_of(state), 0.0)}};
  }

  double pseudo_count(double mean, double by_parents, double by_child) const {
    const double uniform = 1 / static_cast<double>(states_);
    return blend_.strength * (mean + blend_.uniform * (uniform - mean)) +
           blend_.parent_bins * by_parents + blend_.child_bins * by_child;
  }

  double posterior_total(const RowSums& row) const {
    return row.counts + blend_.strength + blend_.parent_bins * row.by_parents +
           blend_.child_bins * row.by_child;
  }

  double prediction(const Remainder& rest) const {
    return (rest.count + pseudo_count(rest.mean, rest.by_parents, rest.by_child)) /
           posterior_total(rest.row);
  }

  void set_damping(double damping) {
    blend_.damping = damping;
    remainders_.clear();
    std::size_t row = rows_.size();
    double total = 0;
    for (const std::size_t cell : cells_) {
      if (cell / states_ != row) total = tilted_total(row = cell / states_);
      remainders_.push_back(remainder_of(row, cell % states_, total));
    }
  }

  double left_out_score() const {
    context_.poll();
    double score = 0;
    for (const Remainder& rest : remainders_) score += rest.weight * std::log(prediction(rest));
    return score;
  }

  /// The posterior mean of a weight's logarithm, which unlike the best value moves smoothly with
  /// the counts and stays near the centre when they say little.
  template <class Score>
  static double average_over(const Range& range, Score score) {
    std::array<double, 12> scores{};
    const std::span used(scores.data(), range.steps);
    double value = range.lowest;
    for (double& entry : used) {
      const double distance = std::log(value / range.centre) / range.spread;
      entry = score(value) - distance * distance / 2;
      value *= range.step;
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

  void tune(double& weight, const Range& range) {
    weight = average_over(range, [&](double value) {
      weight = value;
      return left_out_score();
    });
  }

  void tune_damping() {
    set_damping(average_over({0.25, 4, 5, knob("DC", 2), knob("DS", 2)}, [&](double value) {
      set_damping(value);
      return left_out_score();
    }));
  }

  void write_level() {
    const std::size_t cells = level_.counts.size();
    level_.prior.resize(cells);
    level_.estimate.resize(cells);
    level_.left_out.resize(cells);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      poll_at(row);
      const double total = tilted_total(row);
      for (std::size_t state = 0, cell = row * states_; state < states_; ++state, ++cell) {
        const double count = level_.counts[cell];
        level_.prior[cell] =
            pseudo_count(tilted(row, state) / total, by_parents_[cell], by_child_[cell]);
        level_.estimate[cell] = (count + level_.prior[cell]) / posterior_total(rows_[row]);
        if (count > 0) level_.left_out[cell] = prediction(remainder_of(row, state, total));
      }
    }
  }

  Level& level_;
  const Level& coarser_;
  std::span<const Axis> parents_;
  Axis child_;
  std::size_t states_;
  /// The states of the new parent.
  std::size_t values_;
  std::vector<double> by_parents_;
  std::vector<double> by_child_;
  Context& context_;

  std::vector<RowSums> rows_;
  /// By value of the new parent and state of the child.
  std::vector<double> observed_;
  std::vector<double> expected_;
  std::vector<double> value_totals_;

  Blend blend_;
  std::vector<std::size_t> cells_;
  std::vector<Remainder> remainders_;
};

Axis axis_of(const Variable& variable, std::size_t stride) {
  const bool ordered = is_quantity(variable.type) && variable.ordinary_states() > 2;
  return {static_cast<std::size_t>(variable.size()),
          ordered ? static_cast<std::size_t>(variable.ordinary_states()) : 0, stride};
}

/// What a parent alone tells about the child, less what noise would.
double relevance_of(const Axis& parent, std::span<const double> counts, std::size_t states) {
  std::vector<double> table(parent.states * states);
  for (std::size_t row = 0; row < counts.size(); row += states) {
    const std::size_t target = row / parent.stride % parent.states * states;
    for (std::size_t state = 0; state < states; ++state) {
      table[target + state] += counts[row + state];
    }
  }
  double relevance = 0;
  for (std::size_t row = 0; row < table.size(); row += states) {
    const std::span<const double> cells(&table[row], states);
    const double total = sum_of(cells);
    for (const double count : cells) {
      if (count > 0) relevance += count * std::log(count / total) - std::min(count, 1.0);
    }
  }
  return relevance;
}

/// The parents with several states, the most informative first; names break ties.
std::vector<Axis> rank_parents(std::span<const double> counts,
                               std::span<const Variable* const> family, Context& context) {
  const auto states = static_cast<std::size_t>(family.back()->size());
  std::vector<std::tuple<float, std::string_view, std::size_t>> keys;
  std::vector<Axis> axes;
  std::size_t stride = states;
  for (std::size_t parent = family.size() - 1; parent-- > 0; stride *= family[parent]->size()) {
    if (family[parent]->size() == 1) continue;
    context.poll();
    axes.push_back(axis_of(*family[parent], stride));
    keys.emplace_back(-relevance_of(axes.back(), counts, states), family[parent]->name,
                      keys.size());
  }
  std::ranges::sort(keys);
  std::vector<Axis> ranked;
  ranked.reserve(keys.size());
  for (const auto& key : keys) ranked.push_back(axes[std::get<2>(key)]);
  return ranked;
}

/// Where each row of a table over `parents` begins in the caller's table.
std::vector<std::size_t> row_origins(std::span<const Axis> parents) {
  std::vector<std::size_t> origins{0};
  for (const Axis& parent : parents) {
    std::vector<std::size_t> finer;
    finer.reserve(origins.size() * parent.states);
    for (const std::size_t origin : origins) {
      for (std::size_t state = 0; state < parent.states; ++state) {
        finer.push_back(origin + state * parent.stride);
      }
    }
    origins = std::move(finer);
  }
  return origins;
}

std::vector<double> without_last_parent(std::span<const double> counts, std::size_t values,
                                        std::size_t states) {
  std::vector<double> sums(counts.size() / values);
  for (std::size_t row = 0; row * states < counts.size(); ++row) {
    for (std::size_t state = 0; state < states; ++state) {
      sums[row / values * states + state] += counts[row * states + state];
    }
  }
  return sums;
}

}  // namespace

std::vector<double> back_off_prior(std::span<const double> counts,
                                   std::span<const Variable* const> family,
                                   std::optional<double> strength, Context& context) {
  const Reservation memory = context.reserve(
      12.0 * sizeof(double) * static_cast<double>(counts.size()), "smoothing a table");
  const Axis child = axis_of(*family.back(), 1);
  const std::size_t states = child.states;
  const std::vector<Axis> parents = rank_parents(counts, family, context);
  const std::vector<std::size_t> origins = row_origins(parents);

  std::vector<std::vector<double>> tables(parents.size() + 1);
  for (const std::size_t origin : origins) {
    const auto row = counts.subspan(origin, states);
    tables.back().insert(tables.back().end(), row.begin(), row.end());
  }
  for (std::size_t depth = parents.size(); depth > 0; --depth) {
    context.poll();
    tables[depth - 1] = without_last_parent(tables[depth], parents[depth - 1].states, states);
  }

  const std::vector<double> uniform(states, 1 / static_cast<double>(states));
  Level coarser{.estimate = uniform, .left_out = uniform};
  for (std::size_t depth = 0; depth <= parents.size(); ++depth) {
    Level level{std::move(tables[depth])};
    LevelSmoother(level, coarser, std::span(parents).first(depth), child, context).smooth(strength);
    coarser = std::move(level);
  }

  std::vector<double> prior(counts.size());
  for (std::size_t row = 0; row < origins.size(); ++row) {
    std::copy_n(&coarser.prior[row * states], states, &prior[origins[row]]);
  }
  return prior;
}

}  // namespace bayes

#include "learning/update/new_bins.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "discretize/binned_variable.hpp"
#include "discretize/cuts.hpp"
#include "discretize/rounding.hpp"
#include "learning/prepare/bin_summaries.hpp"
#include "learning/prepare/column_judgement.hpp"
#include "schema/state_matcher.hpp"

namespace bayes {

namespace {

/// A bin has drifted when the odds of falling into it are this many times what they were, by a
/// surplus of at least this many observations.
constexpr double drifted_odds = 2;
constexpr double least_surplus = 30;
/// As shares of a usual bin: the least that is worth a bin, and what counts as emptied.
constexpr double least_part = 0.4;
constexpr double emptied = 0.2;
/// A usual bin holds the median of the chosen shares, but no less than one over this.
constexpr double most_usual_bins = 40;
/// In usual bins, the least that is divided: it then rounds to two parts.
constexpr double least_divided = 1.5;
/// Emptied bins are joined only once there are over this many times the usual number of bins.
constexpr int crowding = 2;

double lower_end(std::span<const double> cuts, std::size_t bin) {
  return bin == 0 ? -HUGE_VAL : cuts[bin - 1];
}

double upper_end(std::span<const double> cuts, std::size_t bin) {
  return bin == cuts.size() ? HUGE_VAL : cuts[bin];
}

void finish_bins(Variable& variable, const Variable& old) {
  variable.codec.null_fraction = old.codec.null_fraction;
  variable.codec.follows_values = true;
  if (old.domain.null_state != unobserved) add_null_state(variable);
}

/// Cuts that divide a bin's values into parts of about `usual` weight. One lies at each end of the
/// old values if enough is beyond, so that the old counts need no sharing out.
std::vector<double> dividing_cuts(const SortedValues& values, const BinSummary& old, double usual,
                                  Context& context) {
  std::vector<std::size_t> edges;
  if (!old.quantiles.empty()) {
    edges = {values.boundary_of(old.quantiles.front()),
             values.boundary_of(std::nextafter(old.quantiles.back(), HUGE_VAL))};
    std::erase_if(edges, [&](std::size_t edge) {
      return std::min(values.weight(0, edge), values.weight(edge, values.size())) <= 0 ||
             (edge == values.boundary_of(old.quantiles.front())
                  ? values.weight(0, edge)
                  : values.weight(edge, values.size())) < least_part * usual;
    });
  }
  const int parts = std::max(static_cast<int>(std::lround(values.total() / usual)), 2);
  std::vector<double> cuts = choose_cuts(values, {.bins = parts}, context);
  std::erase_if(cuts, [&](double cut) {
    const double below = values.weight(0, values.boundary_of(cut));
    return std::ranges::any_of(edges, [&](std::size_t edge) {
      return std::abs(below - values.weight(0, edge)) < least_part * usual;
    });
  });
  for (const double cut : cuts_at_boundaries(values, edges, 0)) cuts.push_back(cut);
  return cuts;
}

}  // namespace

void bin_categories(MovedVariable& moved) {
  const Variable& old = moved.variable;
  const StateMatcher matcher(old);
  std::vector<double> cuts;
  for (State state = 0; state < old.ordinary_states(); ++state) {
    if (std::isfinite(matcher.number_of(state))) cuts.push_back(matcher.number_of(state));
  }
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  Variable binned = empty_bins(old.name, old.codec.type, std::move(cuts));
  finish_bins(binned, old);
  std::vector<State> states(old.size(), binned.domain.null_state);
  for (State state = 0; state < old.ordinary_states(); ++state) {
    const double number = matcher.number_of(state);
    states[state] = std::isnan(number) ? 0 : binned.codec.bin_of(number);
    if (std::isfinite(number) && moved.weights[state] > 0) {
      binned.codec.bins[states[state]] = summarise_knots({{number, moved.weights[state]}}, number);
    }
  }
  moved.move(std::move(binned), moves_to(states));
}

std::vector<double> fresh_cuts(const Variable& variable, double values_per_weight,
                               Context& context) {
  Knots all;
  for (State bin = 0; bin < std::ssize(variable.codec.bins); ++bin) {
    for (const Knot& knot : knots_in_bin(variable, bin, 0)) all.push_back(knot);
  }
  SortedValues values = spread_values(all, variable.codec.type, context);
  scale_weights(values, values_per_weight);
  return choose_cuts(values, {}, context);
}

std::vector<double> drifted_cuts(const Variable& variable, const Variable& old,
                                 double values_per_weight, Context& context) {
  const std::vector<double> weights = summarised_weights(variable);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<double> chosen;
  for (const BinSummary& bin : variable.codec.bins) chosen.push_back(bin.chosen_share);
  std::ranges::sort(chosen);
  const double bins = std::clamp<double>(1 / chosen[chosen.size() / 2],
                                         default_bins(total * values_per_weight), most_usual_bins);
  const double usual = total / bins;

  const std::vector<double> old_weights = summarised_weights(old);
  const bool deserves_more =
      default_bins(total * values_per_weight) >
      default_bins(std::accumulate(old_weights.begin(), old_weights.end(), 0.0) *
                   values_per_weight);

  std::vector<double> added;
  for (State bin = 0; bin < std::ssize(weights); ++bin) {
    const double then = variable.codec.bins[bin].chosen_share;
    const double now = weights[bin] / total;
    const bool has_drifted = now * (1 - then) > drifted_odds * then * (1 - now) &&
                             (now - then) * total * values_per_weight >= least_surplus;
    if (then == 0 || weights[bin] < least_divided * usual || !(has_drifted || deserves_more))
      continue;
    const SortedValues values =
        spread_values(knots_in_bin(variable, bin, 0), variable.codec.type, context);
    for (const double cut : dividing_cuts(values, old.codec.bins[bin], usual, context))
      added.push_back(cut);
  }
  if (added.empty()) return variable.codec.cuts;

  const bool are_many = static_cast<double>(weights.size() + added.size()) > crowding * bins;
  double joined = weights.front();
  for (std::size_t bin = 1; bin < weights.size(); ++bin) {
    joined += weights[bin];
    if (are_many && joined < emptied * usual) continue;
    added.push_back(variable.codec.cuts[bin - 1]);
    joined = weights[bin];
  }
  std::ranges::sort(added);
  added.erase(std::unique(added.begin(), added.end()), added.end());
  return added;
}

void recut(MovedVariable& moved, std::vector<double> cuts) {
  const Variable& old = moved.variable;
  const double grain = granularity(old.codec.type);
  Variable binned = empty_bins(old.name, old.codec.type, std::move(cuts));
  finish_bins(binned, old);
  StateMoves moves(old.size(), {{binned.domain.null_state}});
  std::vector<Knots> gathered(binned.codec.bins.size());
  std::vector<long double> sums(binned.codec.bins.size());
  for (State bin = 0; bin < std::ssize(old.codec.bins); ++bin) {
    const Knots knots = knots_in_bin(old, bin, moved.weights[bin]);
    const double weight = total_weight(knots);
    moves[bin].clear();
    for (State part = 0; part < std::ssize(binned.codec.bins); ++part) {
      const Knots inside = knots_within(knots, lower_end(binned.codec.cuts, part),
                                        upper_end(binned.codec.cuts, part), grain);
      if (inside.empty()) continue;
      moves[bin].push_back({part, total_weight(inside) / weight});
      gathered[part].insert(gathered[part].end(), inside.begin(), inside.end());
      const bool is_whole = inside.size() == knots.size() &&
                            inside.back().value == knots.back().value &&
                            inside.front().value == knots.front().value;
      sums[part] +=
          1.0L * total_weight(inside) * (is_whole ? old.codec.bins[bin].mean : mean_of(inside));
      if (lower_end(binned.codec.cuts, part) == lower_end(old.codec.cuts, bin) &&
          upper_end(binned.codec.cuts, part) == upper_end(old.codec.cuts, bin)) {
        binned.codec.bins[part].chosen_share = old.codec.bins[bin].chosen_share;
      }
    }
    if (moves[bin].empty()) moves[bin] = {{binned.codec.bin_of(old.codec.bins[bin].mean)}};
    // Infinities stay in the end bin.
    if (const double infinite = old.codec.bins[bin].infinite_share; infinite > 0) {
      for (StateShare& part : moves[bin]) part.share *= 1 - infinite;
      moves[bin].push_back({bin == 0 ? 0 : static_cast<State>(binned.codec.cuts.size()), infinite});
    }
  }
  for (std::size_t part = 0; part < gathered.size(); ++part) {
    if (gathered[part].empty()) continue;
    const double chosen_share = binned.codec.bins[part].chosen_share;
    binned.codec.bins[part] = summarise_knots(
        gathered[part], static_cast<double>(sums[part] / total_weight(gathered[part])));
    binned.codec.bins[part].chosen_share = chosen_share;
  }
  const double below = old.codec.bins.front().infinite_share * moved.weights.front();
  const double above = old.codec.bins.back().infinite_share * moved.weights[old.codec.cuts.size()];
  if (below > 0)
    binned.codec.bins.front().infinite_share = below / (below + total_weight(gathered.front()));
  if (above > 0)
    binned.codec.bins.back().infinite_share = above / (above + total_weight(gathered.back()));
  moved.move(std::move(binned), moves);
}

}  // namespace bayes

#include "parameters/intervals/missing_information.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/least_squares.hpp"
#include "parameters/cells.hpp"
#include "parameters/gaussian/family_estimate.hpp"

namespace bayes {
namespace {

/// Further parameters are taken for known.
constexpr std::size_t most_measured_parameters = 256;
/// A cell or a configuration with fewer rows would bring more noise than information.
constexpr double fewest_measured_rows = 5;
/// Of the forward differences.
constexpr double parameter_step = 1e-5;

/// One direction in a node's distribution, in units of which a row gives information of at most 1.
struct Direction {
  enum class Kind : std::uint8_t { logit, level, slope, log_variance };

  Kind kind;
  VariableId node;
  /// A CPT row or a configuration, and in it a state or a continuous parent.
  std::size_t group;
  std::size_t index = 0;
  /// Of a level or a slope; a slope turns about its parent's mean.
  double unit = 1;
  double centre = 0;
};

void move_along(const Direction& along, Node& node) {
  const double step = parameter_step * along.unit;
  if (auto* table = std::get_if<Table>(&node.distribution)) {
    const std::size_t states = node.variable.size();
    const std::span cpt_row = std::span(table->probabilities).subspan(along.group * states, states);
    cpt_row[along.index] *= std::exp(step);
    normalize_cpt_row(cpt_row);
    return;
  }
  auto& gaussian = std::get<LinearGaussian>(node.distribution);
  if (along.kind == Direction::Kind::log_variance) {
    gaussian.variances[along.group] *= std::exp(step);
  } else if (along.kind == Direction::Kind::level) {
    gaussian.intercepts[along.group] += step;
  } else {
    gaussian.slopes[along.group * gaussian.inputs() + along.index] += step;
    gaussian.intercepts[along.group] -= step * along.centre;
  }
}

double derivative_along(const Direction& along, const Node& node, const FamilyTotals& totals) {
  if (const auto* table = std::get_if<Table>(&node.distribution)) {
    const std::size_t first = along.group * node.variable.size();
    const double* counts = &totals.counts[along.node][first];
    return counts[along.index] - std::accumulate(counts, counts + node.variable.size(), 0.0) *
                                     table->probabilities[first + along.index];
  }
  const auto& gaussian = std::get<LinearGaussian>(node.distribution);
  const Moments& moments = totals.moments[along.node];
  const std::span slopes = gaussian.slopes_in(along.group);
  // Of the child less its terms, from that of each number.
  const auto of_residual = [&](const double* values) {
    return values[slopes.size()] - std::inner_product(slopes.begin(), slopes.end(), values, 0.0);
  };
  const auto product_with = [&](std::size_t number) {
    return of_residual(&moments.products(along.group)[number * moments.size]);
  };
  const double weight = moments.weight(along.group);
  const std::span means = moments.means(along.group);
  const double error = of_residual(means.data()) - gaussian.intercepts[along.group];
  const double variance = gaussian.variances[along.group];
  if (along.kind == Direction::Kind::level) return along.unit * weight * error / variance;
  if (along.kind == Direction::Kind::slope) {
    const double shift = means[along.index] - along.centre;
    return along.unit * (product_with(along.index) + weight * shift * error) / variance;
  }
  double squares = product_with(slopes.size()) + weight * error * error;
  for (std::size_t input = 0; input < slopes.size(); ++input)
    squares -= slopes[input] * product_with(input);
  return (squares / variance - weight) / 2;
}

/// A CPT row's likeliest cell is the reference of its logits.
void add_directions(const Node& node, VariableId id, const FamilyTotals& totals,
                    std::vector<Direction>& directions) {
  using Kind = Direction::Kind;
  const auto has_room = [&] { return directions.size() < most_measured_parameters; };
  const std::vector<double>& counts = totals.counts[id];
  const std::size_t states = node.variable.size();
  if (std::holds_alternative<Table>(node.distribution) && !node.statistics.counts.empty()) {
    for (std::size_t first = 0; first < counts.size() && has_room(); first += states) {
      const std::span cpt_row = std::span(counts).subspan(first, states);
      const std::size_t reference = std::ranges::max_element(cpt_row) - cpt_row.begin();
      for (std::size_t state = 0; state < states && has_room(); ++state) {
        if (state != reference && cpt_row[state] >= fewest_measured_rows)
          directions.push_back({Kind::logit, id, first / states, state});
      }
    }
  }
  if (!node.statistics.gaussian) return;
  const Moments& moments = totals.moments[id];
  const auto& gaussian = std::get<LinearGaussian>(node.distribution);
  for (std::size_t group = 0; group < moments.groups() && has_room(); ++group) {
    const double variance = gaussian.variances[group];
    if (moments.weight(group) < fewest_measured_rows || !(variance > 0)) continue;
    directions.push_back({Kind::level, id, group, 0, std::sqrt(variance)});
    directions.push_back({Kind::log_variance, id, group});
    for (std::size_t input = 0; input < gaussian.inputs() && has_room(); ++input) {
      const double squares = moments.products(group)[input * (moments.size + 1)];
      if (!(squares > 0)) continue;
      directions.push_back({Kind::slope, id, group, input,
                            std::sqrt(variance * moments.weight(group) / squares),
                            moments.means(group)[input]});
    }
  }
}

/// (H^-1)ii / (C^-1)ii, and at least 1. Away from the mode, or where parameters cannot be told
/// apart, H has no inverse, and takes in as little of C as gives it one.
std::vector<double> variance_ratios(const std::vector<double>& observed,
                                    const std::vector<double>& complete, std::size_t size,
                                    Context& context) {
  constexpr double least_share = 1e-4;
  constexpr int tries = 15;
  const std::vector<int> all = unchanged_order<int>(size);
  const LeastSquares of_complete(complete, all, context);
  std::vector<int> free = all;
  std::erase_if(free, [&](int place) { return of_complete.pivot(place) == 0; });
  std::vector<double> ratios(size, 1);
  std::vector<double> blend(observed.size());
  for (int attempt = 0; attempt < tries; ++attempt) {
    const double share = std::ldexp(least_share, attempt);
    for (std::size_t cell = 0; cell < blend.size(); ++cell)
      blend[cell] = std::lerp(observed[cell], complete[cell], share);
    const LeastSquares of_blend(blend, free, context);
    const auto has_pivot = [&](int place) { return of_blend.pivot(place) > 0; };
    if (!std::ranges::all_of(std::span(all).first(free.size()), has_pivot)) continue;
    for (std::size_t place = 0; place < free.size(); ++place) {
      context.poll();
      ratios[free[place]] = std::fmax(of_blend.inverse_column(place)[place] /
                                          of_complete.inverse_column(free[place])[free[place]],
                                      1);
    }
    break;
  }
  return ratios;
}

std::vector<double> measure_ratios(const std::vector<Node>& nodes,
                                   std::span<const Direction> directions, const FamilyTotals& base,
                                   const std::function<FamilyTotals(const Network&)>& expect,
                                   Context& context) {
  const std::size_t size = directions.size();
  std::vector<double> observed(size * size);
  std::vector<double> complete(size * size);
  for (std::size_t moved = 0; moved < size; ++moved) {
    context.progress("Gaussian approximation",
                     static_cast<double>(moved) / static_cast<double>(size));
    std::vector<Node> changed = nodes;
    move_along(directions[moved], changed[directions[moved].node]);
    const Network network(std::move(changed));
    const FamilyTotals totals = expect(network);
    for (std::size_t other = 0; other < size; ++other) {
      const Direction& along = directions[other];
      const double before = derivative_along(along, nodes[along.node], base);
      const auto add_to_both_sides = [&](std::vector<double>& matrix, const FamilyTotals& after) {
        const double fall = before - derivative_along(along, network.node(along.node), after);
        matrix[moved * size + other] += fall / parameter_step / 2;
        matrix[other * size + moved] += fall / parameter_step / 2;
      };
      add_to_both_sides(observed, totals);
      add_to_both_sides(complete, base);
    }
  }
  return variance_ratios(observed, complete, size, context);
}

}  // namespace

std::size_t passes_for_hidden_families(const FitProblem& problem) {
  double passes = 1;
  for (const FamilyProblem& family : problem.families) {
    if (!has_hidden_member(family)) continue;
    const auto numbers = std::ranges::count_if(family.family, &Variable::is_continuous);
    passes += family.shape.configurations() *
              static_cast<double>(numbers > 0 ? numbers + 1 : family.shape.states - 1);
  }
  return static_cast<std::size_t>(std::min<double>(passes, most_measured_parameters + 2));
}

void discount_hidden_families(std::vector<Node>& nodes, const FitProblem& problem,
                              const std::function<FamilyTotals(const Network&)>& expect,
                              Context& context) {
  const Network network(nodes);
  const Reservation memory =
      context.reserve(2.0 * static_cast<double>(network.bytes()), "the Gaussian approximation");
  const FamilyTotals base = expect(network);
  // The hidden variables' own distributions are the least certain, and so come first.
  std::vector<Direction> directions;
  for (const bool is_own : {true, false}) {
    for (VariableId id = 0; id < network.size(); ++id) {
      context.poll();
      const FamilyProblem& family = problem.families[id];
      if (has_hidden_member(family) && family.child().is_never_observed() == is_own)
        add_directions(nodes[id], id, base, directions);
    }
  }
  const std::vector<double> ratios = measure_ratios(nodes, directions, base, expect, context);

  // A CPT row takes the mean ratio of its logits, and a continuous node that of its coefficients.
  for (std::size_t place = 0; place < directions.size();) {
    const VariableId id = directions[place].node;
    std::vector<double> counts(
        std::max<std::size_t>(nodes[id].statistics.concentrations.size(), 1));
    std::vector<double> shares(counts.size());
    for (; place < directions.size() && directions[place].node == id; ++place) {
      const Direction& along = directions[place];
      if (along.kind == Direction::Kind::log_variance) continue;
      const std::size_t group = along.kind == Direction::Kind::logit ? along.group : 0;
      counts[group] += 1;
      shares[group] += ratios[place];
    }
    for (std::size_t group = 0; group < shares.size(); ++group)
      shares[group] = counts[group] > 0 ? counts[group] / shares[group] : 1;
    discount_evidence(nodes[id], problem.families[id], shares);
  }
}

void discount_evidence(Node& node, const FamilyProblem& family, std::span<const double> shares) {
  Statistics& statistics = node.statistics;
  const PastCounts& past = family.past;
  if (statistics.gaussian) {
    const double weight = statistics.gaussian->moments.pooled().weight();
    const double past_weight = past.gaussian ? past.gaussian->moments.pooled().weight() : 0;
    if (weight <= past_weight) return;
    double& observations = statistics.gaussian->observations;
    observations = (past.gaussian ? past.gaussian->observations : 0) +
                   shares[0] * observations * (1 - past_weight / weight);
    return;
  }
  if (!std::holds_alternative<Table>(node.distribution) || statistics.counts.empty()) return;
  const std::vector<double> totals = cpt_row_sums(statistics.counts, family.shape.states);
  const std::vector<double> past_totals = cpt_row_sums(past.counts, family.shape.states);
  for (std::size_t cpt_row = 0; cpt_row < totals.size(); ++cpt_row) {
    const double added =
        totals[cpt_row] - (past.counts.empty() ? 0 : past_totals[cpt_row] + past.imputed[cpt_row]);
    double& concentration = statistics.concentrations[cpt_row];
    concentration = std::max(concentration - (1 - shares[cpt_row % shares.size()]) * added /
                                                 statistics.design_effect(cpt_row),
                             0.0);
  }
  // Unless this is recorded, `add_rows` takes the counts beyond the concentration for imputed.
  statistics.imputed.resize(totals.size());
}

}  // namespace bayes

#include "analysis/family_moments.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/least_squares.hpp"

namespace bayes {
namespace {

/// Analyses are asked for in passing, as for a drawing, so they get less than a query.
constexpr double most_analysis_operations = 2e9;
constexpr int analysis_draws = 20'000;

void add_draws(const Network& network, std::vector<Moments>& by_node, Context& context) {
  Random random(0);
  Evidence sample(network.size());
  sample.numbers.resize(network.size());
  std::vector<double> values;
  for (int draw = 0; draw < analysis_draws; ++draw) {
    context.poll();
    for (const VariableId id : network.topological_order())
      draw_given_parents(network, id, random, sample);
    for (const VariableId id : network.continuous()) {
      values = gathered(sample.numbers, network.numbers_in_family(id));
      by_node[id].add(network.configuration_at(id, sample.states), 1.0 / analysis_draws, values);
    }
  }
}

/// Of the last number, given the others but for `skipped`.
double residual_variance(const Moments& moments, std::size_t group, int skipped, Context& context) {
  std::vector<VariableId> given = unchanged_order<VariableId>(moments.size - 1);
  std::erase(given, skipped);
  return LeastSquares(moments.products(group), given, context).residual(moments.size - 1) /
         moments.weight(group);
}

}  // namespace

FamilyMoments prior_family_moments(Inference& inference, Context& context) {
  const Network& network = inference.network();
  FamilyMoments result{std::vector<Moments>(network.size()), false, Reservation(context.memory())};
  for (const VariableId id : network.continuous()) {
    const std::size_t groups = network.gaussian(id).intercepts.size();
    const std::size_t size = network.numbers_in_family(id).size();
    result.memory.resize(result.memory.bytes() + 8.0 * groups * Moments::cells_per_group(size),
                         "the moments of families");
    result.by_node[id] = Moments::zeros(groups, size);
  }
  if (network.continuous().empty()) return result;
  try {
    const Evidence nothing(network.size());
    HybridInference& hybrid = inference.hybrid();
    hybrid.solve(nothing, network.continuous(), Reach::all,
                 {.max_operations = most_analysis_operations}, context);
    hybrid.for_each_family(context, [&](VariableId id, std::size_t configuration, double chance,
                                        auto means, auto covariances) {
      result.by_node[id].add(configuration, chance, means, covariances, chance);
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::limit_exceeded) throw;
    for (Moments& moments : result.by_node) std::ranges::fill(moments.cells, 0);
    add_draws(network, result.by_node, context);
    result.is_estimate = true;
  }
  return result;
}

std::vector<double> gaussian_arc_bits(const Network& network, VariableId id, const Moments& moments,
                                      Context& context) {
  const FamilyShape& shape = network.shape(id);
  std::vector<double> bits;
  std::size_t stride = moments.groups();
  int input = 0;
  for (std::size_t position = 0; position < shape.parent_states.size(); ++position) {
    const int skipped = network.is_continuous(network.parents(id)[position]) ? input++ : -1;
    const std::size_t states = shape.parent_states[position];
    stride /= states;
    const auto without_parent = [&](std::size_t group) {
      return group / (stride * states) * stride + group % stride;
    };
    Moments merged = Moments::zeros(moments.groups() / states, moments.size);
    for (std::size_t group = 0; group < moments.groups(); ++group)
      merged.add(without_parent(group), moments, group);
    double sum = 0;
    double entropy = 0;
    for (std::size_t group = 0; group < moments.groups(); ++group) {
      const double weight = moments.weight(group);
      if (weight == 0) continue;
      const double wider = residual_variance(merged, without_parent(group), skipped, context);
      const double own = network.gaussian(id).variances[group];
      if (wider > 0) sum += weight * std::log2(wider / own) / 2;
      entropy += weight * std::log2(merged.weight(without_parent(group)) / weight);
    }
    bits.push_back(std::max(skipped < 0 ? std::min(sum, entropy) : sum, 0.0));
  }
  return bits;
}

}  // namespace bayes

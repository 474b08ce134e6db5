#include "analysis/sensitivity.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "graph/d_separation.hpp"
#include "model/local_evidence.hpp"

// With a = P(answer, evidence), b = P(another state, evidence) and f = a / (a + b), the partial
// derivative of f by a parameter p is f (1 - f) (uses(a) - uses(b)) / p, where uses() is the
// posterior probability that the parameter is used: a is linear in p.

namespace bayes {
namespace {

/// Stands in for a parameter of 0, whose derivative the formula could not otherwise give. It moves
/// every result by far less than rounding does.
constexpr double smallest_parameter = 1e-100;

/// A copy with the `relevant` nodes' parameters raised to `smallest_parameter`, if any is below.
std::optional<Network> without_zeros(const Network& network, const std::vector<bool>& relevant,
                                     Context& context) {
  std::vector<Node> raised;
  for (VariableId id = 0; id < network.size(); ++id) {
    context.poll();
    if (!relevant[id]) continue;
    std::vector<double> cells = cells_of(network.node(id).distribution);
    if (cells.empty() || std::ranges::min(cells) >= smallest_parameter) continue;
    for (double& cell : cells) cell = std::max(cell, smallest_parameter);
    if (raised.empty()) raised = network.nodes();
    set_cells(raised[id].distribution, cells);
  }
  if (raised.empty()) return std::nullopt;
  return Network(std::move(raised));
}

/// The evidence together with "the target has `state`", or with its denial.
Evidence with_answer(const Network& network, Evidence evidence, VariableId target, State state,
                     bool affirmed) {
  const LocalEvidence local(evidence);
  std::vector<double> weights(network.states(target));
  for (State other = 0; other < std::ssize(weights); ++other) {
    if ((other == state) == affirmed) weights[other] = local.weight(target, other);
  }
  evidence = without(std::move(evidence), target);
  evidence.likelihoods.push_back({target, std::move(weights)});
  return evidence;
}

/// Turns the partial derivatives of a CPT row's cells into those under proportional covariation: as
/// one cell grows, the others shrink in proportion, so that their sum stays 1.
void covary(std::span<const double> cpt_row, std::span<double> derivatives) {
  // Sums over the other cells come from both sides: subtracting from a total would lose tiny ones.
  struct Others {
    double mass = 0;
    double moment = 0;
  };
  std::vector<Others> later(cpt_row.size());
  for (std::size_t cell = cpt_row.size() - 1; cell > 0; --cell) {
    later[cell - 1] = {later[cell].mass + cpt_row[cell],
                       later[cell].moment + cpt_row[cell] * derivatives[cell]};
  }
  Others earlier;
  for (std::size_t cell = 0; cell < cpt_row.size(); ++cell) {
    const double partial = derivatives[cell];
    const double mass = earlier.mass + later[cell].mass;
    derivatives[cell] = mass > 0 ? partial - (earlier.moment + later[cell].moment) / mass : 0;
    earlier = {earlier.mass + cpt_row[cell], earlier.moment + cpt_row[cell] * partial};
  }
}

/// Leaves the derivatives at 0 when the answer's probability is exactly 0 or 1.
void differentiate(const Network& network, Inference& inference, const Evidence& affirmed,
                   const Evidence& denied, std::vector<std::vector<double>>& derivatives,
                   Context& context) {
  const double log_odds =
      inference.log_probability(affirmed, context) - inference.log_probability(denied, context);
  if (!std::isfinite(log_odds)) return;
  const double odds = std::exp(-std::abs(log_odds));
  const double spread = odds / ((1 + odds) * (1 + odds));
  const auto uses_if_so = inference.exact(context).family_marginals(affirmed, context);
  const auto uses_if_not = inference.exact(context).family_marginals(denied, context);
  for (VariableId id = 0; id < network.size(); ++id) {
    if (uses_if_so[id].empty()) continue;
    const std::vector<double> cells = cells_of(network.node(id).distribution);
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      derivatives[id][cell] = spread / cells[cell] * (uses_if_so[id][cell] - uses_if_not[id][cell]);
    }
    const std::size_t states = network.states(id);
    for (std::size_t start = 0; start < cells.size(); start += states) {
      context.poll();
      covary(std::span(cells).subspan(start, states),
             std::span(derivatives[id]).subspan(start, states));
    }
  }
}

}  // namespace

Sensitivity sensitivity(const Network& network, Inference& inference, VariableId target,
                        State state, const Evidence& evidence, Context& context) {
  if (std::isinf(inference.log_probability(evidence, context))) throw_impossible_evidence();
  // The result, the two sets of family marginals, and a copy of the network.
  Sensitivity result{context.reserve(4.0 * network.bytes(), "the derivatives"), {}};
  for (const Node& node : network.nodes()) {
    context.poll();
    result.derivatives.emplace_back(cells_of(node.distribution).size());
  }

  const Evidence affirmed = with_answer(network, evidence, target, state, true);
  const Evidence denied = with_answer(network, evidence, target, state, false);
  const std::vector<bool> relevant = ancestors(network.dag(), LocalEvidence(affirmed).variables());
  if (const std::optional<Network> raised = without_zeros(network, relevant, context)) {
    Inference raised_inference(*raised, context);
    differentiate(*raised, raised_inference, affirmed, denied, result.derivatives, context);
  } else {
    differentiate(network, inference, affirmed, denied, result.derivatives, context);
  }
  return result;
}

}  // namespace bayes

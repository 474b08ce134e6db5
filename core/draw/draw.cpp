#include "draw/draw.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "analysis/arc_information.hpp"
#include "causal/causal_graph.hpp"
#include "draw/drawing.hpp"
#include "model/local_evidence.hpp"

namespace bayes {
namespace {

constexpr int most_bars = 12;

/// In state order. Past `most_bars`, the least likely states share the last bar.
std::vector<Drawing::Bar> bars_of(const Variable& variable, std::span<const double> probabilities) {
  std::vector<State> states(probabilities.size());
  std::iota(states.begin(), states.end(), 0);
  const std::size_t shown = states.size() <= most_bars ? states.size() : most_bars - 1;
  std::ranges::stable_sort(states, std::greater(),
                           [&](State state) { return probabilities[state]; });
  std::ranges::sort(std::span(states).first(shown));

  std::vector<Drawing::Bar> bars;
  for (std::size_t index = 0; index < states.size(); ++index) {
    if (index < shown) bars.push_back({printable(variable.domain.states[states[index]])});
    if (index == shown) bars.push_back({fmt::format("({} others)", states.size() - shown)});
    bars.back().probability += probabilities[states[index]];
  }
  return bars;
}

Marginals posteriors_if_in_reach(Inference& inference, const Evidence& evidence,
                                 std::span<const VariableId> variables, Context& context) {
  try {
    return inference.posterior(evidence, variables, context);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::limit_exceeded) throw;
    context.warning(fmt::format("the drawing has no probabilities: {}", error.what()));
    return Marginals(variables.size());
  }
}

Drawing::Finding finding_on(const LocalEvidence& evidence, VariableId id) {
  if (evidence.observed(id)) return Drawing::Finding::observed;
  return evidence.touches(id) ? Drawing::Finding::uncertain : Drawing::Finding::none;
}

/// `bits` is empty, or has the strength of each node's incoming arcs.
std::vector<Drawing::Link> links_of(const Model& model,
                                    const std::vector<std::vector<double>>& bits,
                                    Context& context) {
  const Network& network = model.network;
  const Pdag determined = determined_graph(model, context);
  std::vector<int> boxes(network.size());
  std::vector<Drawing::Link> links;
  double strongest = 1e-9;
  int box = 0;
  for (const VariableId child : network.topological_order()) {
    context.poll();
    boxes[child] = box++;
    for (std::size_t position = 0; position < network.parents(child).size(); ++position) {
      const VariableId parent = network.parents(child)[position];
      // An unknown strength is NaN, and is drawn as none.
      const double strength = bits.empty() ? 0 : std::fmax(bits[child][position], 0);
      links.push_back({boxes[parent], boxes[child], determined.has_arc(parent, child), strength});
      strongest = std::max(strongest, strength);
    }
  }
  for (Drawing::Link& link : links) link.weight /= strongest;
  return links;
}

}  // namespace

std::string draw(const Model& model, Inference& inference, const Evidence& evidence,
                 DrawingFormat format, Context& context) {
  const Network& network = model.network;
  constexpr double bytes_per_line = 1000;
  double lines = 0;
  for (const Node& node : network.nodes())
    lines += 1.0 + std::min(node.variable.size(), most_bars) + node.parents.size();
  const Reservation memory = context.reserve(lines * bytes_per_line, "the drawing");

  const std::vector<VariableId>& order = network.topological_order();
  const Marginals posteriors = posteriors_if_in_reach(inference, evidence, order, context);
  const LocalEvidence findings(evidence);
  Drawing drawing;
  for (std::size_t box = 0; box < order.size(); ++box) {
    context.poll();
    const Variable& variable = network.variable(order[box]);
    drawing.boxes.push_back({printable(variable.name), finding_on(findings, order[box]),
                             bars_of(variable, posteriors[box])});
  }
  if (format == DrawingFormat::text || format == DrawingFormat::ascii) {
    drawing.links = links_of(model, {}, context);
    return draw_text(drawing, format == DrawingFormat::text, context);
  }
  drawing.links = links_of(model, arc_information(network, inference, context).bits, context);
  return format == DrawingFormat::dot ? draw_dot(drawing, context) : draw_mermaid(drawing, context);
}

}  // namespace bayes

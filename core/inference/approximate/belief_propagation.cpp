#include "inference/approximate/belief_propagation.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "graph/d_separation.hpp"

namespace bayes {
namespace {

/// Evidence that circles a loop is counted again and again; this keeps its exponent in range.
constexpr double smallest_loopy_message = 1e-300;

/// Every node after the neighbour that joins it to its tree's root.
std::vector<VariableId> outward_order(const Network& network) {
  constexpr VariableId not_reached = -1;
  std::vector<VariableId> reached_from(network.size(), not_reached);
  std::vector<VariableId> order;
  const auto reach = [&](VariableId node, VariableId neighbour) {
    if (neighbour == reached_from[node]) return;
    if (reached_from[neighbour] != not_reached) {
      throw Error(
          ErrorKind::unsupported,
          fmt::format("belief propagation needs a polytree, but the arc between {} and {} "
                      "is on a loop",
                      quote(network.variable(node).name), quote(network.variable(neighbour).name)),
          "Use the method auto for an exact answer, or loopy for an approximate one.");
    }
    reached_from[neighbour] = node;
    order.push_back(neighbour);
  };
  for (VariableId root = 0; root < network.size(); ++root) {
    if (reached_from[root] != not_reached) continue;
    reached_from[root] = root;
    order.push_back(root);
    for (std::size_t next = order.size() - 1; next < order.size(); ++next) {
      const VariableId node = order[next];
      for (const VariableId parent : network.parents(node)) reach(node, parent);
      for (const VariableId child : network.children(node)) reach(node, child);
    }
  }
  return order;
}

void multiply_by(std::span<WideNumber> product, const WideNumber* factors) {
  for (WideNumber& number : product) number *= *factors++;
}

}  // namespace

void require_polytree(const Network& network) {
  outward_order(network);
}

BeliefMessages::BeliefMessages(const Network& network, Context& context)
    : network_(&network), families_(network, context), outgoing_(network.size()) {
  std::size_t largest = 0;
  for (VariableId id = 0; id < network.size(); ++id) {
    std::size_t end = arc_starts_.back();
    for (const VariableId parent : network.parents(id)) {
      outgoing_[parent].push_back(end);
      end += network.states(parent);
    }
    const std::size_t states = network.states(id);
    largest =
        std::max({largest, end - arc_starts_.back(), (network.children(id).size() + 1) * states});
    arc_starts_.push_back(end);
    state_starts_.push_back(state_starts_.back() + states);
  }
  const double numbers = 2.0 * (state_starts_.back() + arc_starts_.back()) + largest;
  memory_ = context.reserve(numbers * sizeof(WideNumber), "belief propagation");
  pi_.resize(state_starts_.back());
  lambda_.resize(state_starts_.back());
  downward_.resize(arc_starts_.back());
  upward_.resize(arc_starts_.back());
  fresh_.resize(largest);
}

void BeliefMessages::run_on_polytree(const LocalEvidence& evidence, Context& context) {
  const std::vector<VariableId> order = outward_order(*network_);
  reset();
  Update update{evidence, context};
  for (auto id = order.rbegin(); id != order.rend(); ++id) visit(*id, update);
  for (const VariableId id : order) visit(id, update);
}

double BeliefMessages::run_loopy(const LocalEvidence& evidence, const ApproximateOptions& options,
                                 Context& context) {
  // A node with no evidence on or below it sends nothing up, so only the last pass needs it.
  const std::vector<bool> informative = ancestors(network_->dag(), evidence.variables());
  std::vector<VariableId> order = network_->topological_order();
  std::erase_if(order, [&](VariableId id) { return !informative[id]; });

  reset();
  Update update{evidence, context, true};
  for (const VariableId id : order) visit(id, update);
  update.damping = options.damping;
  for (int iteration = 0; iteration < options.max_iterations; ++iteration) {
    context.progress("passing messages", 1.0 * iteration / options.max_iterations);
    update.largest_change = 0;
    for (auto id = order.rbegin(); id != order.rend(); ++id) visit(*id, update);
    for (const VariableId id : order) visit(id, update);
    if (update.largest_change <= options.tolerance) break;
  }
  Update last{evidence, context, true};
  for (const VariableId id : network_->topological_order()) visit(id, last);
  return update.largest_change;
}

std::vector<double> BeliefMessages::belief(VariableId id) const {
  std::vector<WideNumber> product(lambda(id).begin(), lambda(id).end());
  multiply_by(product, &pi_[state_starts_[id]]);
  normalize(product);
  std::vector<double> probabilities(product.size());
  std::ranges::transform(product, probabilities.begin(), &WideNumber::to_double);
  return probabilities;
}

std::span<const WideNumber> BeliefMessages::lambda(VariableId id) const {
  return std::span(lambda_).subspan(state_starts_[id], network_->states(id));
}

void BeliefMessages::reset() {
  for (VariableId id = 0; id < network_->size(); ++id) {
    const int states = network_->states(id);
    for (const std::size_t start : outgoing_[id]) {
      std::fill_n(&downward_[start], states, 1.0 / states);
      std::fill_n(&upward_[start], states, 1.0 / states);
    }
  }
}

void BeliefMessages::visit(VariableId id, Update& update) {
  update.context.poll();
  gather_lambda(id, update.evidence);
  const std::size_t first = arc_starts_[id];
  const std::size_t size = arc_starts_[id + 1] - first;
  const auto pi = std::span(pi_).subspan(state_starts_[id], network_->states(id));
  families_.pass(
      id,
      {std::span(downward_).subspan(first, size), lambda(id), pi, std::span(fresh_).first(size)},
      update.context);

  WideNumber support;
  for (std::size_t state = 0; state < pi.size(); ++state) support += pi[state] * lambda(id)[state];
  if (support.is_zero()) throw contradiction_at(network_->variable(id));

  std::size_t offset = 0;
  for (const VariableId parent : network_->parents(id)) {
    const std::size_t states = network_->states(parent);
    replace(std::span(upward_).subspan(first + offset, states),
            std::span(fresh_).subspan(offset, states), parent, update);
    offset += states;
  }
  send_to_children(id, update);
}

void BeliefMessages::gather_lambda(VariableId id, const LocalEvidence& evidence) {
  const auto lambda = std::span(lambda_).subspan(state_starts_[id], network_->states(id));
  for (State state = 0; state < std::ssize(lambda); ++state)
    lambda[state] = evidence.weight(id, state);
  for (const std::size_t start : outgoing_[id]) multiply_by(lambda, &upward_[start]);
  normalize(lambda);
}

// Each child hears all but its own message: the product of those before it and those after it.
void BeliefMessages::send_to_children(VariableId id, Update& update) {
  const std::size_t states = network_->states(id);
  const std::vector<std::size_t>& arcs = outgoing_[id];
  const auto fresh = [&](std::size_t arc) {
    return std::span(fresh_).subspan(arc * states, states);
  };
  const std::span<WideNumber> running = fresh(arcs.size());
  for (std::size_t state = 0; state < states; ++state) {
    running[state] =
        pi_[state_starts_[id] + state] * update.evidence.weight(id, static_cast<State>(state));
  }
  for (std::size_t arc = 0; arc < arcs.size(); ++arc) {
    std::ranges::copy(running, fresh(arc).begin());
    multiply_by(running, &upward_[arcs[arc]]);
  }
  std::ranges::fill(running, 1);
  for (std::size_t arc = arcs.size(); arc-- > 0;) {
    multiply_by(fresh(arc), running.data());
    multiply_by(running, &upward_[arcs[arc]]);
    replace(std::span(downward_).subspan(arcs[arc], states), fresh(arc), id, update);
  }
}

void BeliefMessages::replace(std::span<WideNumber> message, std::span<WideNumber> fresh,
                             VariableId about, Update& update) {
  if (!normalize(fresh)) throw contradiction_at(network_->variable(about));
  if (update.loopy) {
    for (std::size_t state = 0; state < message.size(); ++state) {
      const double old = message[state].to_double();
      const double value = fresh[state].at_least(smallest_loopy_message);
      update.largest_change = std::max(update.largest_change, std::abs(value - old));
      fresh[state] = value == 0 ? 0 : update.damping * old + (1 - update.damping) * value;
    }
    if (update.damping > 0) normalize(fresh);
  }
  std::ranges::copy(fresh, message.begin());
}

}  // namespace bayes

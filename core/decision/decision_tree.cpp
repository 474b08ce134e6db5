#include "decision/decision_tree.hpp"

#include <algorithm>
#include <cmath>

#include <boost/container/small_vector.hpp>

namespace bayes {
namespace {

/// Each unknown variable and each decision is a level of recursion, even if it has only one state.
constexpr std::size_t deepest_tree = 200;

}  // namespace

DecisionTree::DecisionTree(const InfluenceDiagram& diagram, FillTools& tools)
    : diagram_(diagram),
      tools_(tools),
      ranks_(diagram.dag().size()),
      now_(diagram.network().size()),
      shared_(diagram.network().size()) {
  int rank = 0;
  for (const VariableId node : diagram.topological_order()) ranks_[node] = rank++;
}

void DecisionTree::add_unknowns(std::span<const VariableId> variables) {
  for (const VariableId id : variables) {
    if (now_.evidence.states[id] == unobserved && !is_known_[id] && !diagram_.is_decision(id) &&
        std::ranges::count(unknowns_.open(), id) == 0)
      unknowns_.push(id);
  }
}

double DecisionTree::close_unknowns() {
  std::ranges::sort(unknowns_.open(), {}, [&](VariableId id) {
    return std::pair<bool, int>((*consequences_)[id], ranks_[id]);
  });
  double combinations = 1;
  for (const VariableId id : unknowns_.open()) {
    predictions_ += combinations;
    combinations *= diagram_.network().states(id);
  }
  unknowns_.close();
  return combinations;
}

void DecisionTree::grow(const ObservedRow& row, std::span<const VariableId> open,
                        const std::vector<bool>& consequences) {
  now_ = row;
  open_ = open;
  consequences_ = &consequences;
  unknowns_.clear();
  predictions_ = HUGE_VAL;
  if (open.size() > deepest_tree) return;
  is_known_.assign(diagram_.network().size(), false);
  double nodes = 1;
  double total = 0;
  auto passed = diagram_.decisions().begin();
  for (const VariableId decision : open) {
    // The first decision is made at once, and what it could have known is left to the next.
    while (decision != open.front() && passed != diagram_.decisions().end() &&
           ranks_[*passed] <= ranks_[decision])
      add_unknowns(diagram_.dag().parents(*passed++));
    for (const VariableId id : unknowns_.open()) is_known_[id] = true;
    predictions_ = 0;
    const double outcomes = close_unknowns();
    total += nodes * predictions_;
    nodes *= outcomes * diagram_.network().states(decision);
  }
  predictions_ = 0;
  for (const VariableId node : diagram_.utilities()) {
    add_unknowns(diagram_.dag().parents(node));
    close_unknowns();
  }
  predictions_ = total + nodes * std::max(predictions_, 1.0);
  // A prediction ignores what the row says about its own variable.
  const auto is_predicted = [&](const Likelihood& each) {
    return std::ranges::count(predicted(), each.variable) > 0;
  };
  if (predicted().size() > deepest_tree ||
      std::ranges::any_of(row.evidence.likelihoods, is_predicted))
    predictions_ = HUGE_VAL;
}

/// What no decision can change is predicted without the choices. A regression that has one of them
/// as an input would otherwise take it for a sign of the case, as it was in the training rows.
Predictor* DecisionTree::predict(VariableId id, Predictor::Want want, Context& context) {
  Predictor& predictor = tools_.predictor(id, context);
  boost::container::small_vector<State, 8> choices;
  if (!(*consequences_)[id] && consequences_set_ == 0) {
    for (const VariableId decision : open_)
      choices.push_back(std::exchange(now_.evidence.states[decision], unobserved));
  }
  is_possible_ = is_possible_ && predictor.predict(now_, want, context);
  for (std::size_t at = 0; at < choices.size(); ++at) now_.evidence.states[open_[at]] = choices[at];
  return is_possible_ ? &predictor : nullptr;
}

template <class Value>
double DecisionTree::expect(std::span<const VariableId> variables, Context& context,
                            const Value& value) {
  context.poll();
  if (variables.empty()) return value();
  const VariableId id = variables.front();
  const bool is_consequence = (*consequences_)[id];
  const bool is_shared = !is_consequence && outcomes_set_ == 0;
  std::span<const double> found = shared_[id];
  if (!is_shared || found.empty()) {
    const Predictor* predictor = predict(id, Predictor::Want::states, context);
    if (predictor == nullptr) return 0;
    found = predictor->probabilities();
    if (is_shared) shared_[id].assign(found.begin(), found.end());
  }
  const boost::container::small_vector<double, 16> chances(found.begin(), found.end());
  ++outcomes_set_;
  consequences_set_ += is_consequence ? 1 : 0;
  double mean = 0;
  for (State state = 0; state < std::ssize(chances); ++state) {
    if (chances[state] == 0) continue;
    now_.evidence.states[id] = state;
    mean += chances[state] * expect(variables.subspan(1), context, value);
  }
  now_.evidence.states[id] = unobserved;
  --outcomes_set_;
  consequences_set_ -= is_consequence ? 1 : 0;
  return mean;
}

double DecisionTree::expected_multiple(VariableId utility, Context& context) {
  const VariableId id = diagram_.multiplier(utility);
  if (id == unobserved) return 1;
  if (now_.evidence.states[id] != unobserved)
    return diagram_.observed_multiple(utility, now_.evidence);
  const State null = diagram_.network().variable(id).domain.null_state;
  const Predictor* predictor =
      predict(id, null == unobserved ? Predictor::Want::mean : Predictor::Want::states, context);
  if (predictor == nullptr || std::isnan(predictor->mean())) return 0;
  return predictor->mean() * (null == unobserved ? 1 : 1 - predictor->probabilities()[null]);
}

double DecisionTree::value_of_utility(std::size_t index, Context& context) {
  const VariableId node = diagram_.utilities()[index];
  const std::span<const VariableId> parents = diagram_.value_parents(node);
  // The mean of a multiplier is better predicted as a number than over its bins.
  boost::container::small_vector<VariableId, 8> unknown;
  for (const VariableId id : unknowns_[static_cast<int>(open_.size() + index)]) {
    if (std::ranges::count(parents, id) > 0) unknown.push_back(id);
  }
  return expect({unknown.data(), unknown.size()}, context, [&] {
    const std::size_t cell = case_of(diagram_.network(), parents, now_.evidence.states);
    const double value = diagram_.utility(node).values[cell];
    return value == 0 ? 0 : value * expected_multiple(node, context);
  });
}

double DecisionTree::value_of_stage(std::size_t stage, Context& context) {
  if (stage == open_.size()) {
    double sum = 0;
    for (std::size_t index = 0; index < diagram_.utilities().size(); ++index)
      sum += value_of_utility(index, context);
    return sum;
  }
  const Variable& decision = diagram_.network().variable(open_[stage]);
  return expect(unknowns_[static_cast<int>(stage)], context, [&] {
    double best = -HUGE_VAL;
    for (State choice = 0; choice < decision.size(); ++choice) {
      if (diagram_.choices(open_[stage])[choice])
        best = std::max(best, value_of_choice(stage, choice, context));
    }
    return best;
  });
}

double DecisionTree::value_of_choice(std::size_t stage, State choice, Context& context) {
  now_.evidence.states[open_[stage]] = choice;
  const double value = value_of_stage(stage + 1, context);
  now_.evidence.states[open_[stage]] = unobserved;
  return value;
}

bool DecisionTree::roll_back(std::span<double> utilities, Context& context) {
  for (const VariableId id : predicted()) shared_[id].clear();
  outcomes_set_ = consequences_set_ = 0;
  // A prediction finds out by itself whether the row is possible.
  is_possible_ = !predicted().empty() ||
                 std::isfinite(tools_.inference().row_log_probability(now_.evidence, context));
  const Variable& decision = diagram_.network().variable(open_.front());
  for (State choice = 0; choice < decision.size() && is_possible_; ++choice) {
    if (diagram_.choices(open_.front())[choice])
      utilities[choice] = value_of_choice(0, choice, context);
  }
  return is_possible_;
}

}  // namespace bayes

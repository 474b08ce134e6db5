#include "decision/policies.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "graph/d_separation.hpp"

namespace bayes {
namespace {

/// Utilities that differ by less than this share of their size are equal.
constexpr double rounding_share = 1e-12;
/// Each sweep gains something, so only a freak needs more than a handful.
constexpr int most_sweeps = 200;

bool beats(double utility, double other) {
  return utility - other > rounding_share * std::max(std::abs(utility), std::abs(other));
}

double policy_cells(const Network& network, const PolicyScope& scope) {
  const double cells = count_cases(network, scope.parents) * network.states(scope.decision);
  if (cells <= max_policy_cells) return cells;
  std::vector<std::string> names;
  for (const VariableId parent : scope.parents) names.push_back(network.variable(parent).name);
  throw Error(
      ErrorKind::limit_exceeded,
      fmt::format("the policy of {} would have {:.3g} entries, and the limit is 10 million: it "
                  "depends on {}",
                  quote(network.variable(scope.decision).name), cells, list_names(names)),
      "Pass what is known to bn.decide, give the decision fewer parents, or limit its memory with "
      "\"remembers\": false.");
}

/// What the evidence on continuous variables says about the discrete parents that they have,
/// directly or through other continuous ones: the quotient of their distributions with and without
/// it.
std::vector<UtilityTable> likelihood_of_numbers(Inference& inference, const Evidence& evidence,
                                                Context& context) {
  const Network& network = inference.network();
  if (network.continuous().empty()) return {};
  std::vector<VariableId> numbers = variables_in(evidence);
  std::erase_if(numbers, [&](VariableId id) { return !network.is_continuous(id); });
  const std::vector<bool> is_above = ancestors(network.dag(), numbers);
  UtilityTable table;
  for (VariableId id = 0; id < network.size(); ++id) {
    const auto is_above_number = [&](VariableId child) {
      return is_above[child] && network.is_continuous(child);
    };
    if (!network.is_continuous(id) && evidence.states[id] == unobserved &&
        std::ranges::any_of(network.children(id), is_above_number))
      table.parents.push_back(id);
  }
  if (table.parents.empty()) return {};
  Evidence discrete = evidence;
  for (const VariableId id : numbers) discrete = without(std::move(discrete), id);
  table.values = inference.joint(evidence, table.parents, context);
  const std::vector<double> before = inference.joint(discrete, table.parents, context);
  for_each_step(before.size(), context, [&](std::size_t cell) {
    table.values[cell] = before[cell] > 0 ? table.values[cell] / before[cell] : 0;
  });
  return {std::move(table)};
}

class PolicyUpdater {
 public:
  PolicyUpdater(const InfluenceDiagram& diagram, ExpectedUtility& expected, Solution& solution,
                std::size_t most_cells)
      : diagram_(diagram),
        expected_(expected),
        solution_(solution),
        weights_(most_cells),
        sums_(most_cells) {}

  /// Returns whether the policy has changed.
  bool update(std::size_t index, Context& context) {
    Policy& policy = solution_.policies[index];
    const std::vector<bool>& choices = diagram_.choices(policy.decision);
    const std::size_t width = choices.size();
    expected_.weigh(index, weights_, sums_, context);
    solution_.utilities.assign(width, 0);
    double total_weight = 0;
    double total = 0;
    bool has_changed = false;
    for (std::size_t situation = 0; situation < policy.choices.size(); ++situation) {
      context.poll();
      // Nothing that is known lies below the decision, so the weight is the same for each state.
      const double weight = weights_[situation * width];
      if (weight == 0) continue;
      const std::span<const double> sums = std::span(sums_).subspan(situation * width, width);
      State& choice = policy.choices[situation];
      const State best = best_choice(choices, sums);
      if (choice == unobserved || beats(sums[best], sums[choice])) {
        choice = best;
        has_changed = true;
      }
      total_weight += weight;
      total += sums[choice];
      for (std::size_t state = 0; state < width; ++state) solution_.utilities[state] += sums[state];
    }
    if (total_weight == 0) throw_impossible_evidence();
    solution_.expected_utility = total / total_weight;
    for (double& utility : solution_.utilities) utility /= total_weight;
    expected_.choose(index, policy.choices, context);
    return has_changed;
  }

 private:
  const InfluenceDiagram& diagram_;
  ExpectedUtility& expected_;
  Solution& solution_;
  std::vector<double> weights_;
  std::vector<double> sums_;
};

}  // namespace

State best_choice(const std::vector<bool>& choices, std::span<const double> utilities) {
  State best = unobserved;
  for (State state = 0; state < std::ssize(choices); ++state) {
    if (choices[state] && (best == unobserved || beats(utilities[state], utilities[best])))
      best = state;
  }
  return best;
}

Solution solve(const InfluenceDiagram& diagram, Inference& inference, const Evidence& evidence,
               std::optional<std::span<const VariableId>> known_now, Context& context) {
  const Network& network = diagram.network();
  const Information information = requisite_information(diagram, evidence, known_now, context);
  Solution solution{.is_optimal = information.is_soluble, .memory = Reservation(context.memory())};
  double most_cells = 0;
  for (const PolicyScope& scope : information.policies)
    most_cells = std::max(most_cells, policy_cells(network, scope));
  double bytes = 0;
  for (const PolicyScope& scope : information.policies) {
    const double situations = count_cases(network, scope.parents);
    solution.memory.resize(bytes += sizeof(State) * situations, "the policies");
    solution.policies.push_back({scope.decision, scope.parents,
                                 std::vector(static_cast<std::size_t>(situations), unobserved)});
  }
  Reservation memory = context.reserve(2 * sizeof(double) * most_cells, "the policies");
  std::vector<UtilityTable> utilities;
  for (const VariableId node : diagram.utilities()) {
    const double cells = count_cases(network, diagram.dag().parents(node));
    memory.resize(static_cast<double>(memory.bytes()) + sizeof(double) * cells, "the utilities");
    utilities.push_back(diagram.table(node, evidence, context));
  }
  ExpectedUtility expected(inference.compiled(), information, evidence, utilities,
                           likelihood_of_numbers(inference, evidence, context), context);
  PolicyUpdater updater(diagram, expected, solution, static_cast<std::size_t>(most_cells));
  // A decision that is made now stays uniform, so that the others get better for each of its
  // states.
  const std::size_t swept = solution.policies.size() - (known_now ? 1 : 0);
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    bool has_changed = false;
    for (std::size_t index = 0; index < swept; ++index)
      has_changed |= updater.update(index, context);
    if (information.is_soluble || !has_changed) break;
  }
  if (known_now) updater.update(swept, context);
  return solution;
}

void announce_untried_choices(const InfluenceDiagram& diagram, Context& context) {
  for (const VariableId id : diagram.decisions()) {
    const Domain& domain = diagram.network().variable(id).domain;
    std::vector<std::string> untried;
    for (State state = 0; state < domain.size(); ++state) {
      if (!diagram.choices(id)[state] && state != domain.pooled_state)
        untried.push_back(domain.states[state]);
    }
    if (untried.empty()) continue;
    context.notice(fmt::format("{} does not choose {}, which too few rows have tried",
                               quote(diagram.name(id)), list_names(untried)));
  }
}

void announce_local_optimum(Context& context) {
  context.notice(
      "the diagram is not soluble with its limited memory, so the policy is a local optimum: no "
      "change to one decision improves it");
}

}  // namespace bayes

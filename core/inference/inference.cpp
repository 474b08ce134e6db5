#include "inference/inference.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace bayes {
namespace {

bool is_default_method(const InferenceMethod& method) {
  const auto* exact = std::get_if<ExactOptions>(&method);
  return exact != nullptr && exact->method == ExactMethod::automatic && !exact->order &&
         !exact->cache_cells && exact->max_operations == default_max_operations;
}

/// Runs `as_row` where that applies and fits, else `as_query`; false for an impossible row.
template <class AsRow, class AsQuery>
bool answer_row(const Evidence& row, const InferenceMethod& method, const AsRow& as_row,
                const AsQuery& as_query) {
  if (row.likelihoods.empty() && is_default_method(method)) {
    try {
      return as_row();
    } catch (const Error& error) {
      // A query rules out more states first, and can draw within any memory.
      if (error.kind() != ErrorKind::limit_exceeded && error.kind() != ErrorKind::out_of_memory) {
        throw;
      }
    }
  }
  return finds_possible(as_query);
}

/// The row, with the pooled and NULL states of `wanted` ruled out.
Evidence among_ordinary_states(Evidence row, std::span<const VariableId> wanted,
                               const Network& network) {
  for (const VariableId id : wanted) {
    const Variable& variable = network.variable(id);
    row.states[id] = unobserved;
    if (variable.ordinary_states() == variable.size()) continue;
    row.likelihoods.push_back({id, std::vector<double>(variable.size())});
    std::fill_n(row.likelihoods.back().weights.begin(), variable.ordinary_states(), 1);
  }
  return row;
}

void set_states(Evidence& row, std::span<const VariableId> variables,
                std::span<const State> states) {
  for (std::size_t index = 0; index < variables.size(); ++index) {
    row.states[variables[index]] = states[index];
  }
}

}  // namespace

Inference::Inference(CompiledNetwork compiled, Context& /*context*/)
    : compiled_(std::move(compiled)) {}

ExactInference& Inference::exact(Context& context) {
  if (!exact_) exact_ = std::make_unique<ExactInference>(compiled_, context);
  return *exact_;
}

ApproximateInference& Inference::approximate() {
  if (!approximate_) approximate_ = std::make_unique<ApproximateInference>(compiled_);
  return *approximate_;
}

/// Pearl's algorithm gives marginals only. On a polytree, a junction tree passes the same messages.
ExactOptions Inference::exact_options(const InferenceMethod& method) const {
  if (const auto* options = std::get_if<ExactOptions>(&method)) return *options;
  require_polytree(network());
  return {};
}

void Inference::keep_caveat(Caveat caveat) {
  if (!has_caveat()) caveat_ = std::move(caveat);
}

Estimate Inference::estimate(const Evidence& evidence, std::span<const VariableId> targets,
                             const InferenceMethod& method, Context& context) {
  if (involves_numbers(evidence, targets))
    return estimate_with_numbers(evidence, targets, method, context);
  return std::visit(
      Overloaded{[&](const ExactOptions& options) {
                   return Estimate{exact(context).posterior(evidence, targets, context, options)};
                 },
                 [&](const BeliefPropagation& /*pearl*/) {
                   return approximate().propagate(evidence, targets, context);
                 },
                 [&](const ApproximateOptions& options) {
                   return approximate().posterior(evidence, targets, options, context);
                 }},
      method);
}

double Inference::log_probability(const Evidence& evidence, Context& context,
                                  const ExactOptions& options) {
  if (!involves_numbers(evidence, {}))
    return exact(context).log_probability(evidence, context, options);
  return hybrid().solve(evidence, {}, Reach::all, options, context) ? hybrid().log_density(context)
                                                                    : -HUGE_VAL;
}

std::vector<double> Inference::joint(const Evidence& evidence,
                                     std::span<const VariableId> variables, Context& context,
                                     const ExactOptions& options) {
  if (!involves_numbers(evidence, variables))
    return exact(context).joint(evidence, variables, context, options);
  for (const VariableId id : variables)
    require_states(network().variable(id), "a joint table", "bn.probability takes ranges of it.");
  const Reservation memory =
      context.reserve(8 * count_cases(network(), variables), "a joint table");
  std::vector<double> table;
  solved(evidence, variables, options, context).cases().write_joint(variables, table, context);
  return table;
}

std::vector<Explanation> Inference::most_probable(const Evidence& evidence,
                                                  std::span<const VariableId> variables,
                                                  std::size_t count, Context& context,
                                                  const ExactOptions& options) {
  if (!involves_numbers(evidence, variables))
    return exact(context).most_probable(evidence, variables, count, context, options);
  for (const VariableId id : variables)
    require_states(network().variable(id), "bn.most_probable", "bn.moments gives its mean.");
  return solved(evidence, variables, options, context)
      .cases()
      .most_probable(variables, count, context);
}

Marginals Inference::estimate_for_row(const Evidence& row, std::span<const VariableId> targets,
                                      const InferenceMethod& method, Context& context) {
  Estimate found = estimate(row, targets, method, context);
  keep_caveat(std::move(found.caveat));
  return std::move(found.probabilities);
}

std::vector<VariableId> Inference::needed_for(VariableId target, const InferenceMethod& method,
                                              Context& context) {
  if (is_default_method(method)) return exact(context).needed_for(target, context);
  std::vector<VariableId> others(network().size());
  std::iota(others.begin(), others.end(), 0);
  std::erase(others, target);
  return others;
}

bool Inference::posterior(const Evidence& row, VariableId target, std::span<double> probabilities,
                          const InferenceMethod& method, Context& context) {
  if (involves_numbers(row, {})) {
    if (!solve_with_numbers(row_without(row, target), {&target, 1}, method, context)) return false;
    std::ranges::copy(marginal(0), probabilities.begin());
    return true;
  }
  return answer_row(
      row, method,
      [&] { return exact(context).posterior(row.states, target, probabilities, context); },
      [&] {
        const Marginals found =
            estimate_for_row(without(row, target), std::span(&target, 1), method, context);
        std::ranges::copy(found.front(), probabilities.begin());
      });
}

bool Inference::solve_marginals(const Evidence& row, std::span<const VariableId> wanted,
                                const InferenceMethod& method, Context& context) {
  if (involves_numbers(row, wanted)) return solve_with_numbers(row, wanted, method, context);
  marginals_.clear();
  return answer_row(
      row, method,
      [&] {
        if (!exact(context).solve_marginals(row.states, wanted, context)) return false;
        for (const VariableId id : wanted) marginals_.push_back(exact(context).marginal(id));
        return true;
      },
      [&] {
        estimated_marginals_ = estimate_for_row(row, wanted, method, context);
        marginals_.assign(estimated_marginals_.begin(), estimated_marginals_.end());
      });
}

bool Inference::fill_likeliest(Evidence& row, std::span<const VariableId> wanted,
                               const InferenceMethod& method, Context& context) {
  if (involves_numbers(row, wanted))
    return fill_with_numbers(row, among_ordinary_states(row, wanted, network()), wanted, method,
                             nullptr, context);
  return answer_row(
      row, method,
      [&] {
        return exact(context).fill_likeliest(row.states, wanted, FillStates::ordinary, context);
      },
      [&] {
        const Evidence evidence = among_ordinary_states(row, wanted, network());
        if (const auto* options = std::get_if<ApproximateOptions>(&method)) {
          Completions found = approximate().likeliest(evidence, wanted, *options, context);
          keep_caveat(std::move(found.caveat));
          set_states(row, wanted, found.states.front());
          return;
        }
        const std::vector<Explanation> best =
            exact(context).most_probable(evidence, wanted, 1, context, exact_options(method));
        set_states(row, wanted, best.front().states);
      });
}

bool Inference::fill_random(Evidence& row, std::span<const VariableId> wanted,
                            const InferenceMethod& method, Random& random, Context& context) {
  if (involves_numbers(row, wanted))
    return fill_with_numbers(row, among_ordinary_states(row, wanted, network()), wanted, method,
                             &random, context);
  return answer_row(
      row, method,
      [&] {
        return exact(context).fill_random(row.states, wanted, FillStates::ordinary, random,
                                          context);
      },
      [&] {
        Evidence evidence = among_ordinary_states(row, wanted, network());
        if (const auto* given = std::get_if<ApproximateOptions>(&method)) {
          ApproximateOptions options = *given;
          options.seed ^= random();
          Completions found = approximate().draw(evidence, wanted, 1, options, context);
          keep_caveat(std::move(found.caveat));
          set_states(row, wanted, found.states.front());
          return;
        }
        // By the chain rule, so that every method that gives marginals gives exact draws.
        for (const VariableId id : wanted) {
          const State state =
              random.choose(estimate_for_row(evidence, std::span(&id, 1), method, context).front());
          evidence = without(std::move(evidence), id);
          row.states[id] = evidence.states[id] = state;
        }
      });
}

double Inference::row_log_probability(const Evidence& row, Context& context) {
  if (involves_numbers(row, {})) return log_probability(row, context);
  double result = 0;
  answer_row(
      row, ExactOptions{},
      [&] {
        result = exact(context).log_probability(row.states, context);
        return true;
      },
      [&] { result = exact(context).log_probability(row, context); });
  return result;
}

}  // namespace bayes

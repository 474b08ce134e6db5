#include "analysis/row_inference.hpp"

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

/// Runs `by_solver` where it applies and fits, else `in_general`; false for an impossible row.
template <class BySolver, class InGeneral>
bool answer_row(const Evidence& row, const InferenceMethod& method, const BySolver& by_solver,
                const InGeneral& in_general) {
  if (row.likelihoods.empty() && is_default_method(method)) {
    try {
      return by_solver();
    } catch (const Error& error) {
      // The general engine can trade time for memory.
      if (error.kind() != ErrorKind::limit_exceeded && error.kind() != ErrorKind::out_of_memory) {
        throw;
      }
    }
  }
  try {
    in_general();
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::impossible_evidence) throw;
    return false;
  }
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

Evidence without(Evidence evidence, VariableId variable) {
  evidence.states[variable] = unobserved;
  std::erase_if(evidence.likelihoods,
                [&](const Likelihood& soft) { return soft.variable == variable; });
  return evidence;
}

RowInference::RowInference(const Network& network, Context& context)
    : network_(network), solver_(network, context) {}

Engine& RowInference::engine(Context& context) {
  if (!engine_) engine_ = std::make_unique<Engine>(network_, context);
  return *engine_;
}

ApproximateEngine& RowInference::approximate(Context& context) {
  if (!approximate_) approximate_ = std::make_unique<ApproximateEngine>(network_, context);
  return *approximate_;
}

/// Pearl's algorithm gives marginals only. On a polytree, a junction tree passes the same messages.
ExactOptions RowInference::exact_options(const InferenceMethod& method) const {
  if (const auto* exact = std::get_if<ExactOptions>(&method)) return *exact;
  require_polytree(network_);
  return {};
}

void RowInference::keep_caveat(Caveat caveat) {
  if (!has_caveat()) caveat_ = std::move(caveat);
}

Distributions RowInference::general_posterior(const Evidence& row,
                                              std::span<const VariableId> targets,
                                              const InferenceMethod& method, Context& context) {
  if (const auto* exact = std::get_if<ExactOptions>(&method)) {
    return engine(context).posterior(row, targets, context, *exact);
  }
  const auto* options = std::get_if<ApproximateOptions>(&method);
  Estimate estimate = options != nullptr
                          ? approximate(context).posterior(row, targets, *options, context)
                          : approximate(context).propagate(row, targets, context);
  keep_caveat(std::move(estimate.caveat));
  return std::move(estimate.probabilities);
}

std::vector<VariableId> RowInference::needed_for(VariableId target,
                                                 const InferenceMethod& method) const {
  if (is_default_method(method)) return solver_.needed_for(target);
  std::vector<VariableId> others(network_.size());
  std::iota(others.begin(), others.end(), 0);
  std::erase(others, target);
  return others;
}

bool RowInference::posterior(const Evidence& row, VariableId target,
                             std::span<double> probabilities, const InferenceMethod& method,
                             Context& context) {
  return answer_row(
      row, method, [&] { return solver_.posterior(row.states, target, probabilities, context); },
      [&] {
        const Distributions found =
            general_posterior(without(row, target), std::span(&target, 1), method, context);
        std::ranges::copy(found.front(), probabilities.begin());
      });
}

bool RowInference::solve_marginals(const Evidence& row, std::span<const VariableId> wanted,
                                   const InferenceMethod& method, Context& context) {
  marginals_.clear();
  return answer_row(
      row, method,
      [&] {
        if (!solver_.solve_marginals(row.states, wanted, context)) return false;
        for (const VariableId id : wanted) marginals_.push_back(solver_.marginal(id));
        return true;
      },
      [&] {
        general_marginals_ = general_posterior(row, wanted, method, context);
        marginals_.assign(general_marginals_.begin(), general_marginals_.end());
      });
}

bool RowInference::fill_likeliest(Evidence& row, std::span<const VariableId> wanted,
                                  const InferenceMethod& method, Context& context) {
  return answer_row(
      row, method,
      [&] { return solver_.fill_likeliest(row.states, wanted, FillStates::ordinary, context); },
      [&] {
        const Evidence evidence = among_ordinary_states(row, wanted, network_);
        if (const auto* options = std::get_if<ApproximateOptions>(&method)) {
          Completions found = approximate(context).likeliest(evidence, wanted, *options, context);
          keep_caveat(std::move(found.caveat));
          set_states(row, wanted, found.states.front());
          return;
        }
        const std::vector<Explanation> best =
            engine(context).most_probable(evidence, wanted, 1, context, exact_options(method));
        set_states(row, wanted, best.front().states);
      });
}

bool RowInference::fill_random(Evidence& row, std::span<const VariableId> wanted,
                               const InferenceMethod& method, Random& random, Context& context) {
  return answer_row(
      row, method,
      [&] {
        return solver_.fill_random(row.states, wanted, FillStates::ordinary, random, context);
      },
      [&] {
        Evidence evidence = among_ordinary_states(row, wanted, network_);
        if (const auto* given = std::get_if<ApproximateOptions>(&method)) {
          ApproximateOptions options = *given;
          options.seed ^= random();
          Completions found = approximate(context).draw(evidence, wanted, 1, options, context);
          keep_caveat(std::move(found.caveat));
          set_states(row, wanted, found.states.front());
          return;
        }
        // By the chain rule, so that every method that gives marginals gives exact draws.
        for (const VariableId id : wanted) {
          const State state = random.choose(
              general_posterior(evidence, std::span(&id, 1), method, context).front());
          evidence = without(std::move(evidence), id);
          row.states[id] = evidence.states[id] = state;
        }
      });
}

double RowInference::log_probability(const Evidence& row, Context& context) {
  double result = 0;
  answer_row(
      row, ExactOptions{},
      [&] {
        result = solver_.log_probability(row.states, context);
        return true;
      },
      [&] { result = engine(context).log_probability(row, context); });
  return result;
}

}  // namespace bayes

// The jobs of `ExactInference` on rows.

#include <algorithm>
#include <optional>

#include "graph/d_separation.hpp"
#include "inference/exact/exact_inference.hpp"
#include "inference/exact/query.hpp"

namespace bayes {
namespace {

/// Runs `solve` on each component that holds one of `variables`, then checks the rest of the row.
template <class Solve>
bool solve_around(ExactQuery& query, std::span<const VariableId> variables, Context& context,
                  Solve solve) {
  for (const VariableId variable : variables) {
    if (query.has_found(variable)) continue;
    query.rows.select(variable);
    if (solve() == log_zero) return false;
  }
  return query.rest_is_possible(context);
}

/// The posterior from look-ups alone, if the blanket and all families with zeros are complete.
std::optional<bool> look_up_posterior(ExactQuery& query, std::span<const State> row,
                                      VariableId target, std::span<double> probabilities,
                                      Context& context) {
  const FactorGraph& graph = query.graph;
  query.begin_whole_row(row);
  LogProduct total;
  if (!query.rows.weigh_alone(target, probabilities, total, context)) return std::nullopt;
  if (total.is_zero()) return false;
  const std::span<const int> own = graph.factors_with(target);
  for (const int factor : graph.factors_with_zeros()) {
    const std::int64_t cell = graph.cell_at(factor, row);
    if (cell != FactorGraph::incomplete && graph.value_at(graph.factor(factor), cell, row) != 0)
      continue;
    if (std::ranges::binary_search(own, factor)) continue;
    return cell == FactorGraph::incomplete ? std::nullopt : std::optional(false);
  }
  return true;
}

}  // namespace

std::vector<VariableId> ExactInference::needed_for(VariableId target, Context& context) {
  const FactorGraph& graph = driver(context).graph;
  const Network& network = graph.network();
  std::vector<VariableId> needed = markov_blanket(network.dag(), target);
  VariableId previous = -1;
  for (const int factor : graph.factors_with_zeros()) {
    const VariableId owner = graph.factor(factor).owner;
    if (owner == previous) continue;
    needed.push_back(previous = owner);
    needed.insert(needed.end(), network.parents(owner).begin(), network.parents(owner).end());
  }
  std::ranges::sort(needed);
  needed.erase(std::unique(needed.begin(), needed.end()), needed.end());
  std::erase(needed, target);
  return needed;
}

bool ExactInference::posterior(std::span<const State> row, VariableId target,
                               std::span<double> probabilities, Context& context) {
  ExactQuery& query = driver(context);
  probabilities = probabilities.first(query.graph.size(target));
  if (const auto possible = look_up_posterior(query, row, target, probabilities, context))
    return *possible;
  row_copy_.assign(row.begin(), row.end());
  row_copy_[target] = unobserved;
  if (!solve_marginals(row_copy_, {&target, 1}, context)) return false;
  std::ranges::copy(marginal(target), probabilities.begin());
  return true;
}

double ExactInference::log_probability(std::span<const State> row, Context& context) {
  ExactQuery& query = driver(context);
  query.begin_row(row, {});
  return query.log_evidence(context);
}

bool ExactInference::solve_marginals(std::span<const State> row, std::span<const VariableId> wanted,
                                     Context& context) {
  ExactQuery& query = driver(context);
  marginals_.resize(marginal_starts_.back());
  const auto clear_outputs = [&] {
    std::ranges::fill(outputs_, nullptr);
    for (const VariableId variable : wanted) {
      outputs_[variable] = &marginals_[marginal_starts_[variable]];
      std::fill_n(outputs_[variable], query.graph.size(variable), 0.0);
    }
  };
  clear_outputs();
  query.begin_row(row, wanted);
  bool is_costly = false;
  const bool possible = solve_around(query, wanted, context, [&] {
    is_costly = wanted.size() > 1 && query.rows.is_costly(context);
    return is_costly ? log_zero : query.rows.add_marginals(outputs_, context);
  });
  if (!is_costly) return possible;

  // The row leaves most of a large network open, so it repays the preparation of a query.
  Evidence evidence(0);
  evidence.states.assign(row.begin(), row.end());
  clear_outputs();
  const ExactQuery::Scope scope(query);
  return query.begin(evidence, wanted, {}, context) &&
         solve_posteriors(query, wanted, outputs_, context);
}

std::span<const double> ExactInference::marginal(VariableId variable) const {
  return {marginals_.data() + marginal_starts_[variable],
          marginals_.data() + marginal_starts_[variable + 1]};
}

bool ExactInference::fill_likeliest(std::span<State> row, std::span<const VariableId> wanted,
                                    FillStates allowed, Context& context) {
  ExactQuery& query = driver(context);
  query.begin_row(row, wanted);
  return solve_around(query, wanted, context, [&] {
    return query.rows.fill_likeliest(row, query.targets(), allowed, context);
  });
}

bool ExactInference::fill_random(std::span<State> row, std::span<const VariableId> wanted,
                                 FillStates allowed, Random& random, Context& context) {
  ExactQuery& query = driver(context);
  const Network& network = compiled_.network();
  // Ruling out a variable's pooled and NULL states acts as evidence on it. A variable with no
  // evidence at or below it is barren, and is simply drawn given its parents.
  seeds_.clear();
  for (const VariableId variable : wanted) {
    if (allowed == FillStates::ordinary &&
        network.variable(variable).ordinary_states() < network.states(variable)) {
      seeds_.push_back(variable);
    }
  }
  std::vector<State>& drawn = row_copy_;
  drawn.assign(row.begin(), row.end());
  query.begin_row(drawn, seeds_);
  seeds_.clear();
  for (VariableId node = 0; node < network.size(); ++node) {
    if (row[node] == unobserved && query.is_relevant(node)) seeds_.push_back(node);
  }
  const bool possible = solve_around(query, seeds_, context, [&] {
    return query.rows.fill_random(drawn, query.targets(), allowed, random, context);
  });
  if (!possible) return false;
  query.draw_barren(drawn, random);
  for (const VariableId variable : wanted) row[variable] = drawn[variable];
  return true;
}

double ExactInference::add_component_counts(std::span<const State> row, VariableId member,
                                            double weight, CountTables counts, Context& context) {
  ExactQuery& query = driver(context);
  query.begin_whole_row(row);
  for (const int factor : query.rows.select(member).factors) {
    const std::span<double> table = counts[query.graph.factor(factor).owner];
    counts_[factor] = table.empty() ? nullptr : table.data();
  }
  return query.rows.add_counts(counts_, weight, context);
}

double ExactInference::fill_component_likeliest(std::span<State> row, VariableId member,
                                                Context& context) {
  ExactQuery& query = driver(context);
  query.begin_whole_row(row);
  query.rows.select(member);
  return query.rows.fill_likeliest(row, query.all_nodes(), FillStates::all, context);
}

double ExactInference::fill_component_random(std::span<State> row, VariableId member,
                                             Random& random, Context& context) {
  ExactQuery& query = driver(context);
  query.begin_whole_row(row);
  query.rows.select(member);
  return query.rows.fill_random(row, query.all_nodes(), FillStates::all, random, context);
}

}  // namespace bayes

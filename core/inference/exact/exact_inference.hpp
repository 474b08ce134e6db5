#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "base/error.hpp"
#include "base/random.hpp"
#include "inference/compiled_network.hpp"
#include "inference/exact/exact_options.hpp"
#include "model/evidence.hpp"

// Exact inference. The network is a product of factors f (factor_graph.hpp), and every job is a sum
// or a maximum of that product over the unobserved variables u, given the evidence e:
//
//     P(e) = sum over u of  product of f(u, e)
//
// Evidence is used before any table is touched (query.hpp). A node with nothing observed or asked
// for at or below it is barren, sums to 1 and is dropped (Shachter, 1986). Observed variables are
// sliced out, which cuts the rest into components C that share no factor:
//
//     P(e) = (product of the complete factors)  product over C of  sum over u in C of  product of f
//
// Each component becomes a plan of bucket elimination (Dechter, 1996; component_plan.hpp), whose
// return pass gives all marginals as a junction tree does. A plan that would not fit in memory is
// run for each case of a cutset (component_solver.hpp).
//
// One driver does this with either of two preparations. For a query, zeros first rule out states
// throughout the network by arc consistency (domains.hpp), and plans are made for just the states
// that are left. A row is taken as it is, since its components are small and recur: their plans
// serve any states, and are cached (row_components.hpp).

namespace bayes {

class ExactQuery;

/// One vector per target, with one probability per state.
using Marginals = std::vector<std::vector<double>>;

struct Explanation {
  /// One per variable asked for.
  std::vector<State> states;
  /// Given the evidence.
  double log_probability = 0;
};

/// Which states a completion may use.
enum class FillStates : std::uint8_t { ordinary, all };

/// Per node, counts laid out like its `Table`; an empty span for a node that is not to be counted,
/// as every node must be whose distribution is not a table.
using CountTables = std::span<const std::span<double>>;

/// One thread at a time may use it. A job that fits neither the memory budget nor the operation
/// limit throws `limit_exceeded`.
class ExactInference {
 public:
  ExactInference(CompiledNetwork compiled, Context& context);
  ~ExactInference();

  // Queries throw `impossible_evidence` when the evidence has probability zero. Lists of variables
  // hold none twice; they may hold observed ones.

  Marginals posterior(const Evidence& evidence, std::span<const VariableId> targets,
                      Context& context, const ExactOptions& options = {});

  /// Minus infinity, and no error, for impossible evidence.
  double log_probability(const Evidence& evidence, Context& context,
                         const ExactOptions& options = {});

  /// One probability per combination of states, the last variable varying fastest.
  std::vector<double> joint(const Evidence& evidence, std::span<const VariableId> variables,
                            Context& context, const ExactOptions& options = {});

  /// Per node, the posterior probability that each parameter is used, laid out like `cells_of`.
  /// Empty for a node that is neither in the evidence nor an ancestor of it.
  std::vector<std::vector<double>> family_marginals(const Evidence& evidence, Context& context);

  /// The `count` likeliest combinations of `variables` with all others summed out, best first;
  /// fewer when fewer are possible.
  std::vector<Explanation> most_probable(const Evidence& evidence,
                                         std::span<const VariableId> variables, std::size_t count,
                                         Context& context, const ExactOptions& options = {});

  // A row has one state per variable, `unobserved` where it is missing. An impossible one gives
  // false or minus infinity, and leaves outputs and missing states undefined.

  /// The target's Markov blanket and the members of all families that have zeros, without the
  /// target, ascending. When all of them are observed, `posterior` reads no other state of the row.
  std::vector<VariableId> needed_for(VariableId target, Context& context);

  /// Writes one probability per state of `target`, whose own state in the row is ignored.
  bool posterior(std::span<const State> row, VariableId target, std::span<double> probabilities,
                 Context& context);

  double log_probability(std::span<const State> row, Context& context);

  /// Finds the posterior of each of `wanted`, which are missing, for `marginal` to return.
  bool solve_marginals(std::span<const State> row, std::span<const VariableId> wanted,
                       Context& context);
  std::span<const double> marginal(VariableId variable) const;

  /// Fills `wanted`, which are missing, with their likeliest combination; other missing variables
  /// are summed out. False also when no combination of the allowed states is possible.
  bool fill_likeliest(std::span<State> row, std::span<const VariableId> wanted, FillStates allowed,
                      Context& context);

  /// Fills `wanted`, which are missing, with one draw from their posterior.
  bool fill_random(std::span<State> row, std::span<const VariableId> wanted, FillStates allowed,
                   Random& random, Context& context);

  // These work on the component that holds the missing variable `member`, and read only the states
  // of its families' members. Each returns the log of the sum, over the component's completions, of
  // the product of its families; `fill_component_likeliest` returns the log of the largest term.

  /// Adds `weight` times each family's posterior. An impossible component adds nothing.
  double add_component_counts(std::span<const State> row, VariableId member, double weight,
                              CountTables counts, Context& context);
  double fill_component_likeliest(std::span<State> row, VariableId member, Context& context);
  double fill_component_random(std::span<State> row, VariableId member, Random& random,
                               Context& context);

 private:
  /// The driver, made anew if the factors' layout has changed.
  ExactQuery& driver(Context& context) {
    if (layout_ != compiled_.version().layout) renew_driver(context);
    return *query_;
  }
  void renew_driver(Context& context);

  CompiledNetwork compiled_;
  std::uint64_t layout_ = 0;
  std::unique_ptr<ExactQuery> query_;

  // Scratch space for rows.
  /// Per variable of the factor graph, and per factor.
  std::vector<double*> outputs_;
  std::vector<double*> counts_;
  std::vector<double> marginals_;
  std::vector<std::size_t> marginal_starts_{0};
  std::vector<State> row_copy_;
  std::vector<VariableId> seeds_;
};

[[noreturn]] void throw_impossible_evidence();

/// Runs a query, and returns false in place of its error for impossible evidence.
template <class Query>
bool finds_possible(const Query& query) {
  try {
    query();
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::impossible_evidence) throw;
    return false;
  }
}

}  // namespace bayes

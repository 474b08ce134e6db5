#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "inference/engine.hpp"
#include "inference/method.hpp"
#include "inference/row_solver.hpp"

namespace bayes {

/// Queries about one row after another, by any method. The default method goes to the row solver,
/// and to the general engine where that cannot serve. The network must outlive this.
///
/// An impossible row gives false, and leaves outputs undefined. `wanted` variables are unobserved.
class RowInference {
 public:
  RowInference(const Network& network, Context& context);

  const Network& network() const { return network_; }

  /// When all of these are observed, `posterior` reads no other state of the row.
  std::vector<VariableId> needed_for(VariableId target, const InferenceMethod& method) const;

  /// Ignores what the row says about `target` itself.
  bool posterior(const Evidence& row, VariableId target, std::span<double> probabilities,
                 const InferenceMethod& method, Context& context);

  /// Finds the posteriors that `marginal` returns until the next query.
  bool solve_marginals(const Evidence& row, std::span<const VariableId> wanted,
                       const InferenceMethod& method, Context& context);
  /// Of `wanted[index]`.
  std::span<const double> marginal(std::size_t index) const { return marginals_[index]; }

  /// Sets `wanted` to their likeliest combination of ordinary states.
  bool fill_likeliest(Evidence& row, std::span<const VariableId> wanted,
                      const InferenceMethod& method, Context& context);
  /// Sets `wanted` to one draw among the combinations of ordinary states.
  bool fill_random(Evidence& row, std::span<const VariableId> wanted, const InferenceMethod& method,
                   Random& random, Context& context);

  /// Minus infinity for an impossible row.
  double log_probability(const Evidence& row, Context& context);

  /// Why an approximate result since the last call is doubtful; usually empty.
  bool has_caveat() const { return !caveat_.message.empty(); }
  Caveat take_caveat() { return std::exchange(caveat_, {}); }

 private:
  Engine& engine(Context& context);
  ApproximateEngine& approximate(Context& context);
  Distributions general_posterior(const Evidence& row, std::span<const VariableId> targets,
                                  const InferenceMethod& method, Context& context);
  ExactOptions exact_options(const InferenceMethod& method) const;
  void keep_caveat(Caveat caveat);

  const Network& network_;
  RowSolver solver_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<ApproximateEngine> approximate_;
  std::vector<std::span<const double>> marginals_;
  Distributions general_marginals_;
  Caveat caveat_;
};

/// The evidence without what it says about one variable.
Evidence without(Evidence evidence, VariableId variable);

}  // namespace bayes

#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "inference/approximate/approximate.hpp"
#include "inference/approximate/forward_sampler.hpp"
#include "inference/compiled_network.hpp"
#include "inference/exact/exact_inference.hpp"
#include "inference/exact/posterior_sampler.hpp"
#include "inference/method.hpp"

// The door to inference: code outside this folder includes no other header of it.
//
//     Inference inference(network, context);
//     Marginals found = inference.posterior(evidence, targets, context);
//
// An `Inference` holds one `CompiledNetwork`, on which every method works, and the scratch space of
// one thread. Further threads make their own from `compiled()`. Behind it, exact/ sums and
// maximises over a factor graph, and approximate/ passes messages or samples.
//
// A query is asked once, and throws when it has no answer. Rows come by the million, most of their
// variables are observed, and an impossible one only gives false.

namespace bayes {

class Inference {
 public:
  Inference(CompiledNetwork compiled, Context& context);

  const Network& network() const { return compiled_.network(); }
  const CompiledNetwork& compiled() const { return compiled_; }
  /// For the jobs that no other method does.
  ExactInference& exact(Context& context);

  // Queries, as in `ExactInference`.

  Estimate estimate(const Evidence& evidence, std::span<const VariableId> targets,
                    const InferenceMethod& method, Context& context);
  Marginals posterior(const Evidence& evidence, std::span<const VariableId> targets,
                      Context& context, const ExactOptions& options = {}) {
    return exact(context).posterior(evidence, targets, context, options);
  }
  double log_probability(const Evidence& evidence, Context& context,
                         const ExactOptions& options = {}) {
    return exact(context).log_probability(evidence, context, options);
  }
  /// P(event | evidence). An event's likelihood gives, per state, the chance that the event holds.
  double probability(const Evidence& event, const Evidence& evidence, Context& context,
                     const ExactOptions& options = {});
  std::vector<double> joint(const Evidence& evidence, std::span<const VariableId> variables,
                            Context& context, const ExactOptions& options = {}) {
    return exact(context).joint(evidence, variables, context, options);
  }
  std::vector<Explanation> most_probable(const Evidence& evidence,
                                         std::span<const VariableId> variables, std::size_t count,
                                         Context& context, const ExactOptions& options = {}) {
    return exact(context).most_probable(evidence, variables, count, context, options);
  }

  // Rows. `wanted` variables are unobserved, and an impossible row leaves outputs undefined.

  /// When all of these are observed, `posterior` reads no other state of the row.
  std::vector<VariableId> needed_for(VariableId target, const InferenceMethod& method,
                                     Context& context);

  /// Ignores what the row says about `target` itself.
  bool posterior(const Evidence& row, VariableId target, std::span<double> probabilities,
                 const InferenceMethod& method, Context& context);

  /// Finds the posteriors that `marginal` returns until the next call.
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
  double row_log_probability(const Evidence& row, Context& context);

  /// Why an approximate result for a row since the last call is doubtful; usually empty.
  bool has_caveat() const { return !caveat_.message.empty(); }
  Caveat take_caveat() { return std::exchange(caveat_, {}); }

 private:
  ApproximateInference& approximate(Context& context);
  /// `estimate`, with its caveat kept for `take_caveat`.
  Marginals estimate_for_row(const Evidence& row, std::span<const VariableId> targets,
                             const InferenceMethod& method, Context& context);
  ExactOptions exact_options(const InferenceMethod& method) const;
  void keep_caveat(Caveat caveat);

  CompiledNetwork compiled_;
  std::unique_ptr<ExactInference> exact_;
  std::unique_ptr<ApproximateInference> approximate_;
  std::vector<std::span<const double>> marginals_;
  Marginals estimated_marginals_;
  Caveat caveat_;
};

}  // namespace bayes

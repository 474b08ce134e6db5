#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "inference/approximate/approximate.hpp"
#include "inference/approximate/forward_sampler.hpp"
#include "inference/compiled_network.hpp"
#include "inference/exact/exact_inference.hpp"
#include "inference/exact/expected_utility.hpp"
#include "inference/exact/posterior_sampler.hpp"
#include "inference/gaussian/hybrid_inference.hpp"
#include "inference/gaussian/hybrid_sampler.hpp"
#include "inference/gaussian/shown_bins.hpp"
#include "inference/method.hpp"

// The door to inference: code outside this folder includes no other header of it.
//
//     Inference inference(network, context);
//     Marginals found = inference.posterior(evidence, targets, context);
//
// An `Inference` holds one `CompiledNetwork`, on which every method works, and the scratch space of
// one thread. Further threads make their own from `compiled()`. Behind it, exact/ sums and
// maximises over a factor graph, and approximate/ passes messages or samples. Both see only states.
// A question that involves a continuous variable goes to gaussian/ instead, by way of numbers.cpp.
//
// A query is asked once, and throws when it has no answer. Rows come by the million, most of their
// variables are observed, and an impossible one only gives false.

namespace bayes {

class Inference {
 public:
  Inference(CompiledNetwork compiled, Context& context);

  const Network& network() const { return compiled_.network(); }
  const CompiledNetwork& compiled() const { return compiled_; }
  /// The variable whose states a posterior of `id` is over.
  const Variable& shown(VariableId id, Context& context) const {
    return compiled_.shown(id, context);
  }
  /// For the jobs that no other method does. The first sees only states.
  ExactInference& exact(Context& context);
  HybridInference& hybrid();

  // Queries, as in `ExactInference`.

  Estimate estimate(const Evidence& evidence, std::span<const VariableId> targets,
                    const InferenceMethod& method, Context& context);
  Marginals posterior(const Evidence& evidence, std::span<const VariableId> targets,
                      Context& context, const ExactOptions& options = {}) {
    return estimate(evidence, targets, options, context).probabilities;
  }
  /// A density, where the evidence has continuous values.
  double log_probability(const Evidence& evidence, Context& context,
                         const ExactOptions& options = {});
  /// P(event | evidence). An event's likelihood gives, per state, the chance that the event holds.
  /// It has continuous variables only as ranges. Sampling may leave a caveat.
  double probability(const Evidence& event, const Evidence& evidence, Context& context,
                     const InferenceMethod& method = ExactOptions());
  /// These two refuse to list a continuous variable.
  std::vector<double> joint(const Evidence& evidence, std::span<const VariableId> variables,
                            Context& context, const ExactOptions& options = {});
  std::vector<Explanation> most_probable(const Evidence& evidence,
                                         std::span<const VariableId> variables, std::size_t count,
                                         Context& context, const ExactOptions& options = {});
  /// Passes the posterior of each of some continuous variables in turn. Sampling may leave a
  /// caveat.
  void for_each_number(const Evidence& evidence, std::span<const VariableId> targets,
                       const InferenceMethod& method, Context& context,
                       const std::function<void(const NormalMixture&)>& visit);

  // Rows. `wanted` variables are unobserved, and an impossible row leaves outputs undefined.

  /// When all of these are observed, `posterior` reads no other state of the row.
  std::vector<VariableId> needed_for(VariableId target, const InferenceMethod& method,
                                     Context& context);

  /// Ignores what the row says about `target` itself.
  bool posterior(const Evidence& row, VariableId target, std::span<double> probabilities,
                 const InferenceMethod& method, Context& context);

  /// The same for a continuous target. Null for an impossible row, and valid until the next call.
  const NormalMixture* number_posterior(const Evidence& row, VariableId target,
                                        const InferenceMethod& method, Context& context);
  /// Finds the posteriors that `marginal` or `number` returns until the next call.
  bool solve_marginals(const Evidence& row, std::span<const VariableId> wanted,
                       const InferenceMethod& method, Context& context);
  /// These two are of `wanted[index]`.
  std::span<const double> marginal(std::size_t index) const { return marginals_[index]; }
  const NormalMixture& number(std::size_t index) const { return *numbers_[index]; }

  /// Sets `wanted`, which are discrete, to their likeliest combination of ordinary states.
  bool fill_likeliest(Evidence& row, std::span<const VariableId> wanted,
                      const InferenceMethod& method, Context& context);
  /// Sets `wanted` to one draw among the combinations of ordinary states.
  bool fill_random(Evidence& row, std::span<const VariableId> wanted, const InferenceMethod& method,
                   Random& random, Context& context);

  /// Minus infinity for an impossible row.
  double row_log_probability(const Evidence& row, Context& context);

  /// The first reason since the last `take_caveat` to doubt an approximate result; usually none.
  bool has_caveat() const { return !caveat_.message.empty(); }
  void keep_caveat(Caveat caveat);
  Caveat take_caveat() { return std::exchange(caveat_, {}); }

 private:
  ApproximateInference& approximate();
  /// `estimate`, with its caveat kept for `take_caveat`.
  Marginals estimate_for_row(const Evidence& row, std::span<const VariableId> targets,
                             const InferenceMethod& method, Context& context);
  ExactOptions exact_options(const InferenceMethod& method) const;

  // These serve questions that involve a continuous variable; see numbers.cpp.
  bool involves_numbers(const Evidence& evidence, std::span<const VariableId> targets) const {
    return !network().continuous().empty() && names_a_number(evidence, targets);
  }
  bool names_a_number(const Evidence& evidence, std::span<const VariableId> targets) const;
  /// Throws like a query.
  HybridInference& solved(const Evidence& evidence, std::span<const VariableId> wanted,
                          const ExactOptions& options, Context& context);
  /// Throws `unsupported` unless the method is likelihood weighting.
  WeightedSamples sampled(const Evidence& evidence, std::span<const VariableId> targets,
                          const InferenceMethod& method, Context& context,
                          std::uint64_t more_seed = 0);
  Estimate estimate_with_numbers(const Evidence& evidence, std::span<const VariableId> targets,
                                 const InferenceMethod& method, Context& context);
  bool solve_with_numbers(const Evidence& row, std::span<const VariableId> wanted,
                          const InferenceMethod& method, Context& context);
  /// Without `random`, it fills in the likeliest states.
  bool fill_with_numbers(Evidence& row, const Evidence& given, std::span<const VariableId> wanted,
                         const InferenceMethod& method, Random* random, Context& context);
  /// A copy in `row_`.
  const Evidence& row_without(const Evidence& row, VariableId target);
  double sampled_probability(const Evidence& event, const Evidence& evidence,
                             const InferenceMethod& method, Context& context);

  CompiledNetwork compiled_;
  std::unique_ptr<HybridInference> hybrid_;
  std::unique_ptr<ExactInference> exact_;
  std::unique_ptr<ApproximateInference> approximate_;
  std::vector<std::span<const double>> marginals_;
  Marginals estimated_marginals_;
  std::vector<const NormalMixture*> numbers_;
  std::vector<NormalMixture> estimated_numbers_;
  Evidence row_{0};
  std::vector<VariableId> discrete_;
  Caveat caveat_;
};

}  // namespace bayes

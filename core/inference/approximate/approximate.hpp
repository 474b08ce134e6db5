#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/context.hpp"
#include "base/options.hpp"
#include "inference/compiled_network.hpp"
#include "model/evidence.hpp"

// Message passing and sampling, whose cost does not grow with the treewidth.
//
// belief_propagation.hpp passes Pearl's (1988) messages, which are exact on a polytree and are
// repeated until they settle on a graph with loops. family_messages.hpp takes them through each
// kind of distribution, and loopy_completion.hpp turns beliefs into whole assignments.
//
// All samplers but logic sampling take one component at a time (sampling_components.hpp). Samples x
// are drawn in batches from a proposal Q (sampling_proposal.hpp), and weighted
// (weighted_sampling.hpp):
//
//     w(x) = P(x, evidence) / Q(x)
//     P(state | evidence) ~ (sum of w over the samples with that state) / (sum of all w)
//
// gibbs.hpp starts its chains from such samples. forward_sampler.hpp draws without evidence, and
// sampling_kernels.hpp has the vector loops. Long products are kept in a `WideNumber`
// (wide_number.hpp), so that unlikely evidence is not taken for impossible.

namespace bayes {

enum class Approximation : std::uint8_t {
  loopy,
  logic_sampling,
  likelihood_weighting,
  importance,
  gibbs,
};

struct ApproximateOptions {
  Approximation method = Approximation::likelihood_weighting;
  std::int64_t samples = 100'000;
  std::uint64_t seed = 0;
  /// Gibbs sampling: the sweeps that each chain discards.
  std::int64_t burn_in = 50;
  /// Loopy propagation stops once no message changes by more than `tolerance` in an iteration.
  int max_iterations = 200;
  double tolerance = 1e-8;
  /// Loopy propagation: the share of the old message in the new one.
  double damping = 0;
};

/// Reads the keys that `method` takes. Row functions pass a lower `default_samples`; 0 selects the
/// method's own.
ApproximateOptions read_approximate_options(Approximation method, Options& options,
                                            std::int64_t default_samples = 0);

/// A reason to distrust a result, for the caller to report; an empty message when there is none.
struct Caveat {
  std::string message;
  std::string hint;
};

struct Estimate {
  /// One distribution per target.
  std::vector<std::vector<double>> probabilities;
  /// Shaped like `probabilities`; empty unless the method samples.
  std::vector<std::vector<double>> std_errors;
  Caveat caveat;
};

struct Completions {
  /// Each has one state per target.
  std::vector<std::vector<State>> states;
  Caveat caveat;
};

/// Message passing and sampling on one network. Each query throws
/// `impossible_evidence` when the evidence has probability zero or no sample fits it.
class ApproximateInference {
 public:
  explicit ApproximateInference(CompiledNetwork compiled);
  ~ApproximateInference();

  /// Pearl's belief propagation: exact, and `unsupported` unless the graph is a polytree.
  Estimate propagate(const Evidence& evidence, std::span<const VariableId> targets,
                     Context& context);

  Estimate posterior(const Evidence& evidence, std::span<const VariableId> targets,
                     const ApproximateOptions& options, Context& context);

  /// `count` joint draws of the targets.
  Completions draw(const Evidence& evidence, std::span<const VariableId> targets, std::size_t count,
                   const ApproximateOptions& options, Context& context);

  /// The targets' states in the likeliest complete assignment that the method finds.
  Completions likeliest(const Evidence& evidence, std::span<const VariableId> targets,
                        const ApproximateOptions& options, Context& context);

 private:
  struct Messages;
  std::unique_ptr<Messages> messages_;
};

/// Throws `unsupported`, naming an arc on a loop, unless the graph is a polytree.
void require_polytree(const Network& network);

}  // namespace bayes

#include "inference/approximate/loopy_completion.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/random.hpp"

namespace bayes {

void propagate_loopy(BeliefMessages& messages, const LocalEvidence& evidence,
                     const ApproximateOptions& options, Caveat& caveat, Context& context) {
  const double change = messages.run_loopy(evidence, options, context);
  if (change <= options.tolerance) return;
  caveat = {fmt::format("loopy belief propagation has not converged after {} iterations: a message "
                        "still changes by {:.2g}",
                        options.max_iterations, change),
            "The result may be far off. Set the option damping to 0.5, raise max_iterations, or "
            "use another method."};
}

ComponentDraws decimate(BeliefMessages& messages, const LocalEvidence& evidence,
                        const SamplingComponent& component, std::size_t count, bool greedy,
                        const ApproximateOptions& options, Caveat& caveat, Context& context) {
  Random random(options.seed);
  const auto complete = [&](bool likeliest) {
    LocalEvidence fixed = evidence;
    std::vector<State> states;
    for (const VariableId id : component.variables) {
      propagate_loopy(messages, fixed, options, caveat, context);
      const std::vector<double> belief = messages.belief(id);
      states.push_back(likeliest
                           ? static_cast<State>(std::ranges::max_element(belief) - belief.begin())
                           : random.choose(belief));
      fixed.observe(id, states.back());
    }
    messages.run_loopy(fixed, options, context);
    return states;
  };

  // On a loop a belief can favour a state that leads to a dead end; then start again.
  constexpr int most_dead_ends = 50;
  propagate_loopy(messages, evidence, options, caveat, context);
  ComponentDraws draws;
  for (int dead_ends = 0; draws.size() < count;) {
    try {
      draws.push_back(complete(greedy && draws.empty() && dead_ends == 0));
      dead_ends = 0;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::impossible_evidence) throw;
      if (++dead_ends < most_dead_ends) continue;
      throw Error(ErrorKind::impossible_evidence,
                  "loopy belief propagation found no completion that fits the evidence",
                  "The evidence may be impossible. Use an exact method.");
    }
  }
  return draws;
}

}  // namespace bayes

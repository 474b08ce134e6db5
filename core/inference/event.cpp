// The probability of an event, as the ratio P(event and evidence) / P(evidence).

#include <algorithm>
#include <map>

#include "factor/semiring.hpp"
#include "inference/inference.hpp"

namespace bayes {

double Inference::probability(const Evidence& event, const Evidence& evidence, Context& context,
                              const ExactOptions& options) {
  const double log_evidence = log_probability(evidence, context, options);
  if (log_evidence == log_zero) throw_impossible_evidence();

  Evidence both(0);
  both.states = evidence.states;
  for (std::size_t variable = 0; variable < both.states.size(); ++variable) {
    const State asked = event.states[variable];
    if (asked == unobserved) continue;
    if (both.states[variable] != unobserved && both.states[variable] != asked) return 0;
    both.states[variable] = asked;
  }
  double log_weight = 0;
  std::map<VariableId, std::vector<double>> weights;
  for (const Evidence* source : {&evidence, &event}) {
    for (const Likelihood& likelihood : source->likelihoods) {
      if (const State state = both.states[likelihood.variable]; state != unobserved) {
        log_weight += std::log(likelihood.weights[state]);
        continue;
      }
      std::vector<double>& product = weights[likelihood.variable];
      product.resize(likelihood.weights.size(), 1);
      std::ranges::transform(product, likelihood.weights, product.begin(), std::multiplies());
    }
  }
  for (auto& [variable, product] : weights)
    both.likelihoods.push_back({variable, std::move(product)});
  const double log_both = log_weight + log_probability(both, context, options);
  return std::min(1.0, std::exp(log_both - log_evidence));
}

}  // namespace bayes

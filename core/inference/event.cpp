// The probability of an event, as the ratio P(event and evidence) / P(evidence). Its ranges of
// continuous variables then come in one at a time, by the chain rule.

#include <algorithm>
#include <map>
#include <numeric>

#include "factor/semiring.hpp"
#include "inference/inference.hpp"
#include "model/local_evidence.hpp"

namespace bayes {

namespace {

/// Adds a range to the evidence, or narrows the one that it has.
void confine(Evidence& evidence, const RangeEvidence& range) {
  if (evidence.states[range.variable] != unobserved) return;
  const auto known = std::ranges::find(evidence.ranges, range.variable, &RangeEvidence::variable);
  if (known == evidence.ranges.end()) return evidence.ranges.push_back(range);
  *known = {range.variable, std::max(known->low, range.low), std::min(known->high, range.high)};
}

}  // namespace

double Inference::sampled_probability(const Evidence& event, const Evidence& evidence,
                                      const InferenceMethod& method, Context& context) {
  const std::vector<VariableId> asked = variables_in(event);
  if (!involves_numbers(evidence, asked)) require_exact(method);
  const WeightedSamples samples = sampled(evidence, asked, method, context);
  const LocalEvidence chances(event);
  std::vector<double> weights = samples.weights();
  for (std::size_t index = 0; index < asked.size(); ++index) {
    const auto range = std::ranges::find(event.ranges, asked[index], &RangeEvidence::variable);
    for_each_step(weights.size(), context, [&](std::size_t sample) {
      const double value = samples.values(index)[sample];
      weights[sample] *= range == event.ranges.end()
                             ? chances.weight(asked[index], static_cast<State>(value))
                             : static_cast<double>(value >= range->low && value <= range->high);
    });
  }
  return std::min(1.0, std::accumulate(weights.begin(), weights.end(), 0.0));
}

double Inference::probability(const Evidence& event, const Evidence& evidence, Context& context,
                              const InferenceMethod& method) {
  if (!std::holds_alternative<ExactOptions>(method))
    return sampled_probability(event, evidence, method, context);
  const auto& options = std::get<ExactOptions>(method);
  // Point masses keep their weight here, so that they outweigh densities as in a posterior.
  const auto log_total = [&](const Evidence& given) {
    if (!involves_numbers(given, {})) return log_probability(given, context, options);
    return hybrid().solve(given, {}, Reach::all, options, context)
               ? hybrid().cases().log_probability()
               : log_zero;
  };
  const double log_evidence = log_total(evidence);
  if (log_evidence == log_zero) throw_impossible_evidence();

  Evidence both = evidence;
  both.likelihoods.clear();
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
  const double log_both = log_weight + log_total(both);
  double chance = std::min(1.0, std::exp(log_both - log_evidence));
  for (const RangeEvidence& range : event.ranges) {
    if (chance == 0) break;
    chance *= solved(both, {&range.variable, 1}, options, context)
                  .number(range.variable, context)
                  .probability(range.low, range.high, context);
    confine(both, range);
  }
  return chance;
}

}  // namespace bayes

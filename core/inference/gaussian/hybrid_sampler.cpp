#include "inference/gaussian/hybrid_sampler.hpp"

#include <algorithm>
#include <bit>

#include <boost/container/small_vector.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>

#include "base/error.hpp"
#include "graph/d_separation.hpp"
#include "model/local_evidence.hpp"

namespace bayes {
namespace {

constexpr std::size_t samples_per_stream = 1024;

struct Normal {
  double mean;
  double variance;
};

Normal normal_given_parents(const Network& network, VariableId id, const Evidence& sample) {
  const LinearGaussian& gaussian = network.gaussian(id);
  const std::size_t configuration = network.configuration_at(id, sample.states);
  double mean = gaussian.intercepts[configuration];
  const VariableId* parent = network.numbers_in_family(id).data();
  for (const double slope : gaussian.slopes_in(configuration))
    mean += slope * sample.numbers[*parent++];
  return {mean, gaussian.variances[configuration]};
}

/// Both draw a variable that has evidence, and return the logarithm of the evidence's weight.
double weigh_number(const Network& network, const RangeEvidence& range, Random& random,
                    Evidence& sample) {
  const auto [mean, variance] = normal_given_parents(network, range.variable, sample);
  double& number = sample.numbers[range.variable];
  sample.states[range.variable] = 0;
  number = range.low < range.high ? mean : range.low;
  const double slack = 1e-9 * std::abs(mean);
  if (variance == 0 && !(mean >= range.low - slack && mean <= range.high + slack)) return -HUGE_VAL;
  if (variance == 0) return range.low == range.high ? log_density_of_point_mass : 0;
  if (range.low == range.high) return log_normal_density(number - mean, variance);
  const double deviation = std::sqrt(variance);
  const TruncatedNormal within{(range.low - mean) / deviation, (range.high - mean) / deviation};
  const double log_mass = within.log_mass();
  if (log_mass > -HUGE_VAL) number += deviation * within.quantile(random.uniform());
  return log_mass;
}

double weigh_state(const Network& network, VariableId id, const LocalEvidence& evidence,
                   Random& random, Evidence& sample) {
  boost::container::small_vector<double, 32> weights(network.states(id));
  network.cpt_row_at(id, sample.states, {weights.data(), weights.size()});
  double total = 0;
  for (State state = 0; state < network.states(id); ++state)
    total += weights[state] *= evidence.weight(id, state);
  sample.states[id] = random.choose(weights, total);
  return std::log(total);
}

/// Where an observed number has no noise and follows an unobserved one, no draw of that one will
/// give its value. The samples then miss those cases altogether.
Caveat find_observed_formula(const Network& network, const LocalEvidence& evidence) {
  for (const VariableId id : network.continuous()) {
    if (!evidence.observed(id)) continue;
    const LinearGaussian& gaussian = network.gaussian(id);
    for (std::size_t slope = 0; slope < gaussian.slopes.size(); ++slope) {
      const VariableId parent = network.numbers_in_family(id)[slope % gaussian.inputs()];
      if (gaussian.variances[slope / gaussian.inputs()] > 0 || gaussian.slopes[slope] == 0 ||
          evidence.observed(parent))
        continue;
      return {fmt::format("the samples miss the cases in which {} is a formula of {}",
                          quote(network.variable(id).name), quote(network.variable(parent).name)),
              "The result may be far off. Use an exact method."};
    }
  }
  return {};
}

}  // namespace

void draw_given_parents(const Network& network, VariableId id, Random& random, Evidence& sample) {
  if (network.is_continuous(id)) {
    const auto [mean, variance] = normal_given_parents(network, id, sample);
    sample.states[id] = 0;
    sample.numbers[id] =
        mean + std::sqrt(variance) * boost::random::normal_distribution<double>()(random);
    if (std::isfinite(sample.numbers[id])) return;
    throw Error(ErrorKind::limit_exceeded, fmt::format("a draw of {} is too large for a number",
                                                       quote(network.variable(id).name)));
  }
  boost::container::small_vector<double, 32> cpt_row(network.states(id));
  network.cpt_row_at(id, sample.states, {cpt_row.data(), cpt_row.size()});
  sample.states[id] = random.choose(cpt_row);
}

WeightedSamples::WeightedSamples(const Network& network, const Evidence& evidence,
                                 std::span<const VariableId> targets,
                                 const ApproximateOptions& options, Context& context) {
  const auto samples = static_cast<std::size_t>(options.samples);
  memory_ = context.reserve(
      8.0 * static_cast<double>(samples) * static_cast<double>(targets.size() + 8), "the samples");
  std::vector<VariableId> sources = variables_in(evidence);
  sources.insert(sources.end(), targets.begin(), targets.end());
  const std::vector<bool> is_relevant = ancestors(network.dag(), sources);
  const LocalEvidence local(evidence);
  std::vector<std::optional<RangeEvidence>> ranges(network.size());
  for (const RangeEvidence& range : evidence.ranges) ranges[range.variable] = range;
  for (const VariableId id : network.continuous()) {
    if (local.observed(id)) ranges[id] = {id, evidence.numbers[id], evidence.numbers[id]};
  }
  weights_.resize(samples);
  for (const VariableId id : targets) {
    context.poll();
    values_.emplace_back(samples);
    is_number_.push_back(network.is_continuous(id));
  }
  context.parallel_for(
      (samples + samples_per_stream - 1) / samples_per_stream, [&](std::size_t stream, int) {
        Random random(options.seed, stream);
        Evidence sample(network.size());
        sample.numbers.resize(network.size());
        const std::size_t end = std::min(samples, (stream + 1) * samples_per_stream);
        for (std::size_t index = stream * samples_per_stream; index < end; ++index) {
          context.poll();
          for (const VariableId id : network.topological_order()) {
            if (!is_relevant[id]) continue;
            if (ranges[id]) {
              weights_[index] += weigh_number(network, *ranges[id], random, sample);
            } else if (local.touches(id)) {
              weights_[index] += weigh_state(network, id, local, random, sample);
            } else {
              draw_given_parents(network, id, random, sample);
            }
          }
          for (std::size_t target = 0; target < targets.size(); ++target) {
            const VariableId id = targets[target];
            values_[target][index] = is_number_[target] ? sample.numbers[id] : sample.states[id];
          }
        }
      });

  const double highest = std::ranges::max(weights_);
  if (!(highest > -HUGE_VAL)) {
    throw Error(
        ErrorKind::impossible_evidence, "no sample fits the evidence",
        "It is impossible, or it observes a variable of variance 0, which takes an exact method.");
  }
  double total = 0;
  double squares = 0;
  for (double& weight : weights_) total += weight = std::exp(weight - highest);
  for (double& weight : weights_) squares += std::pow(weight /= total, 2);
  caveat_ = find_observed_formula(network, local);
  if (caveat_.message.empty() &&
      1 / squares < std::min(100.0, 0.1 * static_cast<double>(samples))) {
    caveat_ = {fmt::format("the {} samples are worth only {:.0f}, so the estimate is rough",
                           samples, 1 / squares),
               "Raise the option \"samples\", or use an exact method."};
  }
}

/// The variance of a weighted share p is the sum of w^2 (indicator - p)^2.
void WeightedSamples::write_marginal(std::size_t target, const Variable& shown,
                                     std::vector<double>& probabilities,
                                     std::vector<double>& std_errors) const {
  probabilities.assign(shown.size(), 0);
  std_errors.assign(shown.size(), 0);
  double squares = 0;
  for (std::size_t index = 0; index < weights_.size(); ++index) {
    const double value = values_[target][index];
    const State state = is_number_[target]
                            ? shown.codec.bin_of(value + granularity(shown.codec.type) / 2)
                            : static_cast<State>(value);
    probabilities[state] += weights_[index];
    std_errors[state] += weights_[index] * weights_[index];
    squares += weights_[index] * weights_[index];
  }
  for (State state = 0; state < shown.size(); ++state) {
    const double share = probabilities[state] = std::min(probabilities[state], 1.0);
    std_errors[state] =
        std::sqrt(std::max(std_errors[state] * (1 - 2 * share) + squares * share * share, 0.0));
  }
}

NormalMixture WeightedSamples::number(std::size_t target) const {
  NormalMixture mixture;
  mixture.parts.reserve(weights_.size());
  for (std::size_t index = 0; index < weights_.size(); ++index) {
    if (weights_[index] > 0) mixture.parts.push_back({weights_[index], values_[target][index]});
  }
  return mixture;
}

std::size_t WeightedSamples::likeliest(Context& context) const {
  boost::unordered_flat_map<std::uint64_t, double> totals;
  std::pair<double, std::size_t> best{-1, 0};
  for (std::size_t index = 0; index < weights_.size(); ++index) {
    context.poll();
    std::uint64_t key = 0;
    for (const std::vector<double>& values : values_)
      key = scramble(key + 1) ^ std::bit_cast<std::uint64_t>(values[index]);
    best = std::max(best, {totals[key] += weights_[index], index});
  }
  return best.second;
}

}  // namespace bayes

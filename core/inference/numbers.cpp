// The jobs of `Inference` where a question involves a continuous variable.

#include <algorithm>

#include "base/error.hpp"
#include "inference/inference.hpp"

namespace bayes {

HybridInference& Inference::hybrid() {
  if (!hybrid_) hybrid_ = std::make_unique<HybridInference>(compiled_);
  return *hybrid_;
}

bool Inference::names_a_number(const Evidence& evidence,
                               std::span<const VariableId> targets) const {
  return !evidence.ranges.empty() ||
         std::ranges::any_of(targets, [&](VariableId id) { return network().is_continuous(id); }) ||
         std::ranges::any_of(network().continuous(),
                             [&](VariableId id) { return evidence.states[id] != unobserved; });
}

HybridInference& Inference::solved(const Evidence& evidence, std::span<const VariableId> wanted,
                                   const ExactOptions& options, Context& context) {
  if (!hybrid().solve(evidence, wanted, Reach::all, options, context)) throw_impossible_evidence();
  return hybrid();
}

WeightedSamples Inference::sampled(const Evidence& evidence, std::span<const VariableId> targets,
                                   const InferenceMethod& method, Context& context,
                                   std::uint64_t more_seed) {
  const auto* given = std::get_if<ApproximateOptions>(&method);
  if (given == nullptr || given->method != Approximation::likelihood_weighting) {
    throw Error(ErrorKind::unsupported, "this method does not apply to continuous variables",
                "Use an exact method, or \"likelihood_weighting\".");
  }
  ApproximateOptions options = *given;
  options.seed ^= more_seed;
  WeightedSamples samples(network(), evidence, targets, options, context);
  keep_caveat(samples.caveat());
  return samples;
}

Estimate Inference::estimate_with_numbers(const Evidence& evidence,
                                          std::span<const VariableId> targets,
                                          const InferenceMethod& method, Context& context) {
  Estimate found{Marginals(targets.size())};
  const auto* options = std::get_if<ExactOptions>(&method);
  if (options == nullptr) {
    const WeightedSamples samples = sampled(evidence, targets, method, context);
    found.std_errors.resize(targets.size());
    for (std::size_t index = 0; index < targets.size(); ++index) {
      context.poll();
      samples.write_marginal(index, shown(targets[index], context), found.probabilities[index],
                             found.std_errors[index]);
    }
    found.caveat = take_caveat();
    return found;
  }
  std::vector<VariableId> discrete(targets.begin(), targets.end());
  std::erase_if(discrete, [&](VariableId id) { return network().is_continuous(id); });
  Marginals marginals =
      solved(evidence, targets, *options, context).cases().marginals(discrete, context);
  auto next = marginals.begin();
  for (std::size_t index = 0; index < targets.size(); ++index) {
    context.poll();
    std::vector<double>& probabilities = found.probabilities[index];
    if (!network().is_continuous(targets[index])) {
      probabilities = std::move(*next++);
      continue;
    }
    const Variable& bins = shown(targets[index], context);
    probabilities.resize(bins.size());
    hybrid()
        .number(targets[index], context)
        .write_bins(unrounded_cuts(bins), probabilities, context);
  }
  return found;
}

void Inference::for_each_number(const Evidence& evidence, std::span<const VariableId> targets,
                                const InferenceMethod& method, Context& context,
                                const std::function<void(const NormalMixture&)>& visit) {
  std::optional<WeightedSamples> samples;
  if (const auto* options = std::get_if<ExactOptions>(&method)) {
    solved(evidence, targets, *options, context);
  } else {
    samples = sampled(evidence, targets, method, context);
  }
  for (std::size_t index = 0; index < targets.size(); ++index) {
    context.poll();
    samples ? visit(samples->number(index)) : visit(hybrid().number(targets[index], context));
  }
}

const Evidence& Inference::row_without(const Evidence& row, VariableId target) {
  row_ = row;
  return row_ = without(std::move(row_), target);
}

const NormalMixture* Inference::number_posterior(const Evidence& row, VariableId target,
                                                 const InferenceMethod& method, Context& context) {
  return solve_with_numbers(row_without(row, target), {&target, 1}, method, context) ? numbers_[0]
                                                                                     : nullptr;
}

bool Inference::solve_with_numbers(const Evidence& row, std::span<const VariableId> wanted,
                                   const InferenceMethod& method, Context& context) {
  marginals_.assign(wanted.size(), {});
  numbers_.assign(wanted.size(), nullptr);
  const auto* options = std::get_if<ExactOptions>(&method);
  if (options == nullptr) {
    return finds_possible([&] {
      const WeightedSamples samples = sampled(row, wanted, method, context);
      const Reservation memory = context.reserve(
          1.0 * sizeof(NormalMixture::Part) * wanted.size() * samples.weights().size(),
          "the samples");
      estimated_marginals_.resize(wanted.size());
      estimated_numbers_.resize(wanted.size());
      std::vector<double> std_errors;
      for (std::size_t index = 0; index < wanted.size(); ++index) {
        context.poll();
        if (network().is_continuous(wanted[index])) {
          numbers_[index] = &(estimated_numbers_[index] = samples.number(index));
          continue;
        }
        samples.write_marginal(index, network().variable(wanted[index]),
                               estimated_marginals_[index], std_errors);
        marginals_[index] = estimated_marginals_[index];
      }
    });
  }
  if (!hybrid().solve(row, wanted, Reach::wanted, *options, context)) return false;
  discrete_.assign(wanted.begin(), wanted.end());
  std::erase_if(discrete_, [&](VariableId id) { return network().is_continuous(id); });
  estimated_marginals_ = hybrid().cases().marginals(discrete_, context);
  auto next = estimated_marginals_.begin();
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (network().is_continuous(wanted[index])) {
      numbers_[index] = &hybrid().number(wanted[index], context);
    } else {
      marginals_[index] = *next++;
    }
  }
  return true;
}

bool Inference::fill_with_numbers(Evidence& row, const Evidence& given,
                                  std::span<const VariableId> wanted, const InferenceMethod& method,
                                  Random* random, Context& context) {
  row.numbers.resize(row.states.size(), Evidence::no_number);
  const auto* options = std::get_if<ExactOptions>(&method);
  if (options == nullptr) {
    return finds_possible([&] {
      const WeightedSamples samples =
          sampled(given, wanted, method, context, random != nullptr ? (*random)() : 0);
      const std::size_t chosen =
          random != nullptr ? random->choose(samples.weights()) : samples.likeliest(context);
      for (std::size_t index = 0; index < wanted.size(); ++index) {
        const double value = samples.values(index)[chosen];
        const bool is_number = network().is_continuous(wanted[index]);
        row.states[wanted[index]] = is_number ? 0 : static_cast<State>(value);
        row.numbers[wanted[index]] = is_number ? value : Evidence::no_number;
      }
    });
  }
  if (random == nullptr) {
    if (!hybrid().solve(given, wanted, Reach::wanted, *options, context)) return false;
    const std::vector<State> best =
        hybrid().cases().most_probable(wanted, 1, context).front().states;
    for (std::size_t index = 0; index < wanted.size(); ++index)
      row.states[wanted[index]] = best[index];
    return true;
  }
  if (!hybrid().solve(given, {}, Reach::all, *options, context)) return false;
  hybrid().draw(*random, row_, context);
  for (const VariableId id : wanted) {
    row.states[id] = row_.states[id];
    row.numbers[id] = row_.numbers[id];
  }
  return true;
}

}  // namespace bayes

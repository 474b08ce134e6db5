#include "inference/approximate.hpp"

#include <algorithm>
#include <optional>

#include "inference/approximate/gibbs.hpp"
#include "inference/approximate/loopy_completion.hpp"
#include "inference/approximate/weighted_sampling.hpp"

namespace bayes {
namespace {

/// EPIS-BN needs the messages only roughly.
constexpr ApproximateOptions guide_options{.max_iterations = 8, .tolerance = 1e-3};

Estimate beliefs_of(const BeliefMessages& messages, std::span<const VariableId> targets) {
  Estimate estimate;
  for (const VariableId id : targets) estimate.probabilities.push_back(messages.belief(id));
  return estimate;
}

/// Only sampling has an error: a state that the evidence settles has none.
void clear_settled_errors(const LocalEvidence& evidence, VariableId id, std::span<double> errors) {
  int possible = 0;
  for (State state = 0; state < std::ssize(errors); ++state) {
    if (evidence.weight(id, state) > 0) {
      ++possible;
    } else {
      errors[state] = 0;
    }
  }
  if (possible == 1) std::ranges::fill(errors, 0);
}

/// One query by a method that works part by part.
class PartwiseQuery {
 public:
  PartwiseQuery(const ForwardSampler& sampler, BeliefMessages* messages, const Evidence& evidence,
                std::span<const VariableId> targets, const ApproximateOptions& options,
                Context& context)
      : evidence_(evidence),
        targets_(targets),
        messages_(messages),
        query_{sampler, evidence_, options, messages, context},
        parts_(is(Approximation::logic_sampling) || is(Approximation::loopy)
                   ? std::vector{whole_part(sampler.network(), evidence_, targets)}
                   : independent_parts(sampler.network(), evidence_, targets, context)),
        gibbs_(query_, parts_) {
    query_.batches.resize(context.threads());
    if (is(Approximation::loopy)) return;
    if (messages != nullptr) messages->run_loopy(evidence_, guide_options, context);
    for (const SamplingPart& part : parts_) {
      if (part.targets.empty()) require_fitting_sample(query_, Proposal(query_, part));
    }
    std::erase_if(parts_, [](const SamplingPart& part) { return part.targets.empty(); });
  }

  Estimate estimate() {
    const Network& network = query_.network();
    std::vector<std::vector<double>> probabilities(network.size());
    std::vector<std::vector<double>> errors(network.size());
    for (const SamplingPart& part : parts_) {
      const Proposal proposal(query_, part);
      PartEstimate found = is(Approximation::gibbs) ? gibbs_.estimate(part, proposal)
                                                    : estimate_by_weights(query_, part, proposal);
      for (std::size_t index = 0; index < part.targets.size(); ++index) {
        probabilities[part.targets[index]] = std::move(found.probabilities[index]);
        errors[part.targets[index]] = std::move(found.std_errors[index]);
      }
    }
    Estimate estimate{.caveat = query_.caveat};
    for (const VariableId id : targets_) {
      probabilities[id].resize(network.states(id));
      errors[id].resize(network.states(id));
      if (evidence_.observed(id)) probabilities[id][evidence_.states()[id]] = 1;
      clear_settled_errors(evidence_, id, errors[id]);
      estimate.probabilities.push_back(probabilities[id]);
      estimate.std_errors.push_back(errors[id]);
    }
    return estimate;
  }

  Completions draw(std::size_t count) {
    const Reservation memory = reserve_draws(count);
    std::vector<PartDraws> draws;
    for (const SamplingPart& part : parts_) draws.push_back(draw_part(part, count, false));
    return assemble(draws, count);
  }

  /// Climbs from each of several draws, and keeps the highest point in every part.
  Completions likeliest() {
    const std::size_t starts = is(Approximation::loopy) ? 4 : 32;
    const Reservation memory = reserve_draws(starts);
    GibbsState state(query_.network(), evidence_, parts_, query_.context);
    std::vector<PartDraws> best;
    for (const SamplingPart& part : parts_) {
      PartDraws draws = draw_part(part, starts, true);
      std::ranges::sort(draws);
      draws.erase(std::unique(draws.begin(), draws.end()), draws.end());
      std::optional<double> highest;
      PartDraws& summit = best.emplace_back(1);
      for (const std::vector<State>& start : draws) {
        state.load(part, start);
        climb(state, part);
        if (const double height = state.log_probability(part); highest < height) {
          highest = height;
          summit[0] = state.states_of(part);
        }
      }
    }
    return assemble(best, 1);
  }

 private:
  bool is(Approximation method) const { return query_.options.method == method; }

  Reservation reserve_draws(std::size_t count) {
    constexpr double bytes_per_vector = 64;
    const double states = query_.network().size() + targets_.size();
    return query_.context.reserve(
        count * (states * sizeof(State) + (parts_.size() + 1) * bytes_per_vector), "the draws");
  }

  PartDraws draw_part(const SamplingPart& part, std::size_t count, bool greedy) {
    const ApproximateOptions& options = query_.options;
    if (is(Approximation::loopy)) {
      return decimate(*messages_, evidence_, part, count, greedy, options, query_.caveat,
                      query_.context);
    }
    const Proposal proposal(query_, part);
    if (is(Approximation::gibbs)) return gibbs_.draw(part, proposal, count);
    // A pool ten times the draws, and worth ten independent ones, keeps repeats rare.
    constexpr std::int64_t margin = 10;
    Resampled found = resample(query_, part, proposal,
                               std::max<std::int64_t>(options.samples, margin * count), count);
    doubt_effective_size(query_, found.effective_size, margin);
    return std::move(found.draws);
  }

  Completions assemble(std::span<const PartDraws> draws, std::size_t count) {
    Completions completions{.caveat = query_.caveat};
    std::vector<State> states = evidence_.states();
    for (std::size_t draw = 0; draw < count; ++draw) {
      query_.context.poll();
      for (std::size_t part = 0; part < parts_.size(); ++part) {
        const std::vector<VariableId>& variables = parts_[part].variables;
        for (std::size_t index = 0; index < variables.size(); ++index)
          states[variables[index]] = draws[part][draw][index];
      }
      auto& completion = completions.states.emplace_back();
      for (const VariableId id : targets_) completion.push_back(states[id]);
    }
    return completions;
  }

  LocalEvidence evidence_;
  std::span<const VariableId> targets_;
  BeliefMessages* messages_;
  SamplingQuery query_;
  std::vector<SamplingPart> parts_;
  GibbsSampler gibbs_;
};

}  // namespace

/// Each half is built when a method first needs it.
struct ApproximateEngine::Compiled {
  const Network& network;
  std::optional<BeliefMessages> propagation{};
  std::optional<ForwardSampler> sampler{};

  BeliefMessages& messages(Context& context) {
    return propagation ? *propagation : propagation.emplace(network, context);
  }

  PartwiseQuery query(const Evidence& evidence, std::span<const VariableId> targets,
                      const ApproximateOptions& options, Context& context) {
    const bool blind = options.method == Approximation::logic_sampling ||
                       options.method == Approximation::likelihood_weighting;
    return {sampler ? *sampler : sampler.emplace(network, context),
            blind ? nullptr : &messages(context),
            evidence,
            targets,
            options,
            context};
  }
};

ApproximateEngine::ApproximateEngine(const Network& network, Context& /*context*/)
    : compiled_(std::make_unique<Compiled>(Compiled{network})) {}

ApproximateEngine::~ApproximateEngine() = default;

Estimate ApproximateEngine::propagate(const Evidence& evidence, std::span<const VariableId> targets,
                                      Context& context) {
  BeliefMessages& messages = compiled_->messages(context);
  messages.run_on_polytree(LocalEvidence(evidence), context);
  return beliefs_of(messages, targets);
}

Estimate ApproximateEngine::posterior(const Evidence& evidence, std::span<const VariableId> targets,
                                      const ApproximateOptions& options, Context& context) {
  if (options.method != Approximation::loopy)
    return compiled_->query(evidence, targets, options, context).estimate();
  BeliefMessages& messages = compiled_->messages(context);
  Caveat caveat;
  propagate_loopy(messages, LocalEvidence(evidence), options, caveat, context);
  return {.probabilities = beliefs_of(messages, targets).probabilities, .caveat = caveat};
}

Completions ApproximateEngine::draw(const Evidence& evidence, std::span<const VariableId> targets,
                                    std::size_t count, const ApproximateOptions& options,
                                    Context& context) {
  if (count == 0) return {};
  return compiled_->query(evidence, targets, options, context).draw(count);
}

Completions ApproximateEngine::likeliest(const Evidence& evidence,
                                         std::span<const VariableId> targets,
                                         const ApproximateOptions& options, Context& context) {
  return compiled_->query(evidence, targets, options, context).likeliest();
}

}  // namespace bayes

#include "inference/approximate/approximate.hpp"

#include <algorithm>
#include <optional>

#include "inference/approximate/gibbs.hpp"
#include "inference/approximate/loopy_completion.hpp"
#include "inference/approximate/weighted_sampling.hpp"

namespace bayes {
namespace {

/// Importance sampling (EPIS-BN) takes the messages only as a guide, so rough ones will do.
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

/// One query by a method that works component by component.
class ComponentwiseQuery {
 public:
  ComponentwiseQuery(const ForwardSampler& sampler, BeliefMessages* messages,
                     const Evidence& evidence, std::span<const VariableId> targets,
                     const ApproximateOptions& options, Context& context)
      : evidence_(evidence),
        targets_(targets),
        messages_(messages),
        query_{sampler, evidence_, options, messages, context},
        components_(is(Approximation::logic_sampling) || is(Approximation::loopy)
                        ? std::vector{components_as_one(sampler.network(), evidence_, targets)}
                        : independent_components(sampler.network(), evidence_, targets, context)),
        gibbs_(query_, components_) {
    query_.batches.resize(context.threads());
    if (is(Approximation::loopy)) return;
    if (messages != nullptr) messages->run_loopy(evidence_, guide_options, context);
    for (const SamplingComponent& component : components_) {
      if (component.targets.empty()) require_fitting_sample(query_, Proposal(query_, component));
    }
    std::erase_if(components_,
                  [](const SamplingComponent& component) { return component.targets.empty(); });
  }

  Estimate estimate() {
    const Network& network = query_.network();
    std::vector<std::vector<double>> probabilities(network.size());
    std::vector<std::vector<double>> errors(network.size());
    for (const SamplingComponent& component : components_) {
      const Proposal proposal(query_, component);
      ComponentEstimate found = is(Approximation::gibbs)
                                    ? gibbs_.estimate(component, proposal)
                                    : estimate_by_weights(query_, component, proposal);
      for (std::size_t index = 0; index < component.targets.size(); ++index) {
        probabilities[component.targets[index]] = std::move(found.probabilities[index]);
        errors[component.targets[index]] = std::move(found.std_errors[index]);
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
    std::vector<ComponentDraws> draws;
    for (const SamplingComponent& component : components_)
      draws.push_back(draw_component(component, count, false));
    return assemble(draws, count);
  }

  /// Hill-climbs from each of several draws, and keeps the likeliest result in every component.
  Completions likeliest() {
    const std::size_t starts = is(Approximation::loopy) ? 4 : 32;
    const Reservation memory = reserve_draws(starts);
    GibbsState state(query_.network(), evidence_, components_, query_.context);
    std::vector<ComponentDraws> best;
    for (const SamplingComponent& component : components_) {
      ComponentDraws draws = draw_component(component, starts, true);
      std::ranges::sort(draws);
      draws.erase(std::unique(draws.begin(), draws.end()), draws.end());
      std::optional<double> highest;
      ComponentDraws& summit = best.emplace_back(1);
      for (const std::vector<State>& start : draws) {
        state.load(component, start);
        climb(state, component);
        if (const double height = state.log_probability(component); highest < height) {
          highest = height;
          summit[0] = state.states_of(component);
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
        count * (states * sizeof(State) + (components_.size() + 1) * bytes_per_vector),
        "the draws");
  }

  ComponentDraws draw_component(const SamplingComponent& component, std::size_t count,
                                bool greedy) {
    const ApproximateOptions& options = query_.options;
    if (is(Approximation::loopy)) {
      return decimate(*messages_, evidence_, component, count, greedy, options, query_.caveat,
                      query_.context);
    }
    const Proposal proposal(query_, component);
    if (is(Approximation::gibbs)) return gibbs_.draw(component, proposal, count);
    // A pool ten times the draws, and worth ten independent ones, keeps repeats rare.
    constexpr std::int64_t margin = 10;
    Resampled found = resample(query_, component, proposal,
                               std::max<std::int64_t>(options.samples, margin * count), count);
    doubt_effective_size(query_, found.effective_size, margin);
    return std::move(found.draws);
  }

  Completions assemble(std::span<const ComponentDraws> draws, std::size_t count) {
    Completions completions{.caveat = query_.caveat};
    std::vector<State> states = evidence_.states();
    for (std::size_t draw = 0; draw < count; ++draw) {
      query_.context.poll();
      for (std::size_t component = 0; component < components_.size(); ++component) {
        const std::vector<VariableId>& variables = components_[component].variables;
        for (std::size_t index = 0; index < variables.size(); ++index)
          states[variables[index]] = draws[component][draw][index];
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
  std::vector<SamplingComponent> components_;
  GibbsSampler gibbs_;
};

}  // namespace

/// The messages of belief propagation, made when a method first needs them.
struct ApproximateInference::Messages {
  CompiledNetwork compiled;
  std::optional<BeliefMessages> propagation{};
  std::uint64_t version = 0;

  BeliefMessages& get(Context& context) {
    if (std::exchange(version, compiled.version().values) != compiled.version().values)
      propagation.reset();
    return propagation ? *propagation : propagation.emplace(compiled.network(), context);
  }

  ComponentwiseQuery query(const Evidence& evidence, std::span<const VariableId> targets,
                           const ApproximateOptions& options, Context& context) {
    const bool blind = options.method == Approximation::logic_sampling ||
                       options.method == Approximation::likelihood_weighting;
    return {compiled.sampler(context),
            blind ? nullptr : &get(context),
            evidence,
            targets,
            options,
            context};
  }
};

ApproximateInference::ApproximateInference(CompiledNetwork compiled)
    : messages_(std::make_unique<Messages>(Messages{std::move(compiled)})) {}

ApproximateInference::~ApproximateInference() = default;

Estimate ApproximateInference::propagate(const Evidence& evidence,
                                         std::span<const VariableId> targets, Context& context) {
  BeliefMessages& messages = messages_->get(context);
  messages.run_on_polytree(LocalEvidence(evidence), context);
  return beliefs_of(messages, targets);
}

Estimate ApproximateInference::posterior(const Evidence& evidence,
                                         std::span<const VariableId> targets,
                                         const ApproximateOptions& options, Context& context) {
  if (options.method != Approximation::loopy)
    return messages_->query(evidence, targets, options, context).estimate();
  BeliefMessages& messages = messages_->get(context);
  Caveat caveat;
  propagate_loopy(messages, LocalEvidence(evidence), options, caveat, context);
  return {.probabilities = beliefs_of(messages, targets).probabilities, .caveat = caveat};
}

Completions ApproximateInference::draw(const Evidence& evidence,
                                       std::span<const VariableId> targets, std::size_t count,
                                       const ApproximateOptions& options, Context& context) {
  if (count == 0) return {};
  return messages_->query(evidence, targets, options, context).draw(count);
}

Completions ApproximateInference::likeliest(const Evidence& evidence,
                                            std::span<const VariableId> targets,
                                            const ApproximateOptions& options, Context& context) {
  return messages_->query(evidence, targets, options, context).likeliest();
}

}  // namespace bayes

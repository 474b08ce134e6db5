#include "causal/causal_effect.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "causal/causal_graph.hpp"
#include "causal/identification.hpp"
#include "causal/intervention.hpp"
#include "causal/soundness.hpp"
#include "graph/d_separation.hpp"
#include "graph/equivalence.hpp"
#include "model/local_evidence.hpp"

// Equivalent DAGs share their joint distribution, and under do(x) each divides it by P(x | the
// cause's parents). So only the possible sets of parents matter, not whole graphs.

namespace bayes {
namespace {

double sum_of(std::span<const double> numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

class EffectBounds {
 public:
  EffectBounds(const Model& model, Inference& inference, VariableId cause, VariableId effect,
               const Evidence& evidence, Context& context)
      : model_(model),
        network_(model.network),
        inference_(inference),
        cause_(cause),
        effect_(effect),
        evidence_(evidence),
        context_(context),
        causes_(network_.states(cause)),
        effects_(network_.states(effect)),
        findings_(LocalEvidence(evidence).variables()) {
    result_.memory =
        context.reserve(1.0 * causes_ * effects_ * sizeof(Bounds), "the causal effects");
    result_.bounds.resize(causes_ * effects_);
  }

  /// Widens the bounds to hold the effect in `graph`, which directs every edge at the cause.
  void cover(const Pdag& graph) {
    std::vector<VariableId> downstream = findings_;
    downstream.push_back(effect_);
    std::vector<VariableId> own_parents = network_.parents(cause_);
    std::ranges::sort(own_parents);
    const CausalQuestion question{{cause_}, findings_, {effect_}};
    const bool is_own = graph.parents(cause_) == own_parents;
    if (is_own) require_sound(question);
    // Evidence that no setting of the cause allows in one graph may be possible in another.
    finds_possible([&] {
      if (const std::optional<Dag> dag = unidentifying_graph(graph, question)) {
        cover_any_confounding(*dag, question);
      } else if (!may_reach(graph, cause_, downstream)) {
        if (!is_own) require_sound_joint({});
        cover_no_effect();
      } else if (is_own) {
        cover_own_graph();
      } else {
        require_sound_joint(graph.parents(cause_));
        cover_parents(graph.parents(cause_));
      }
    });
  }

  CausalEffect finish() && {
    if (std::ranges::all_of(result_.bounds, &Bounds::empty)) throw_impossible_evidence();
    return std::move(result_);
  }

 private:
  void require_sound(const CausalQuestion& question) const {
    if (const std::optional<Error> objection = find_unsound_family(model_, question, context_))
      throw Error(*objection);
  }

  /// Of the cause, the effect, the evidence and `others`, with nothing set.
  void require_sound_joint(std::vector<VariableId> others) const {
    others.insert(others.end(), {cause_, effect_});
    require_sound({{}, findings_, std::move(others)});
  }

  /// A DAG with these directions in which hidden variables leave the answer open, if they do.
  std::optional<Dag> unidentifying_graph(const Pdag& graph, const CausalQuestion& question) const {
    if (std::ranges::none_of(network_.topological_order(),
                             [&](VariableId id) { return is_latent(network_, id); }))
      return std::nullopt;
    Dag dag = extend_to_dag(graph, context_);
    if (is_identifiable(network_, dag, question, context_)) return std::nullopt;
    return dag;
  }

  /// The rows that have a state of the cause show what it does to them, and it might do anything to
  /// the others (Robins, 1989; Manski, 1990).
  void cover_any_confounding(const Dag& dag, const CausalQuestion& question) {
    const std::vector<bool> moved = descendants(dag, question.causes);
    const auto rules_bounds_out = [&](VariableId id) {
      return moved[id] || is_latent(network_, id);
    };
    if (is_latent(network_, cause_) || is_latent(network_, effect_) ||
        std::ranges::any_of(findings_, rules_bounds_out))
      throw not_identifiable(network_, question);
    require_sound_joint({});
    const std::vector<double> joint =
        inference_.joint(evidence_, std::array{cause_, effect_}, context_);
    for (std::size_t state = 0; state < causes_; ++state) {
      const auto seen = std::span(joint).subspan(state * effects_, effects_);
      widen(state, seen, std::max(1 - sum_of(seen), 0.0));
    }
  }

  /// `masses` are in proportion to the effect's probabilities, and `unknown` may go to any state.
  void widen(std::size_t cause_state, std::span<const double> masses, double unknown = 0) {
    context_.poll();
    const double total = sum_of(masses) + unknown;
    if (total == 0) return;
    for (std::size_t state = 0; state < effects_; ++state) {
      Bounds& bounds = result_.bounds[cause_state * effects_ + state];
      bounds.lower = std::min(bounds.lower, masses[state] / total);
      bounds.upper = std::max(bounds.upper, (masses[state] + unknown) / total);
    }
  }

  void cover_no_effect() {
    const Marginals posterior = inference_.posterior(evidence_, std::span(&effect_, 1), context_);
    for (std::size_t state = 0; state < causes_; ++state) widen(state, posterior.front());
  }

  /// As in a randomised trial: once the cause is uniform and has no parents, observing it is the
  /// same as setting it.
  void cover_own_graph() {
    const Table lot{std::vector<double>(causes_, 1.0 / causes_)};
    const IntervenedNetwork trial =
        detach(network_, std::span(&cause_, 1), std::array{Distribution(lot)}, context_);
    Inference inference(trial.network, context_);
    Evidence assigned = evidence_;
    for (std::size_t state = 0; state < causes_; ++state) {
      assigned.states[cause_] = static_cast<State>(state);
      if (std::isinf(inference.log_probability(assigned, context_))) continue;
      widen(state, inference.posterior(assigned, std::span(&effect_, 1), context_).front());
    }
  }

  /// Inverse probability weighting. Where the cause never takes a state under some parents' states,
  /// the model cannot say what setting it would do there, and the bounds allow for anything.
  void cover_parents(std::vector<VariableId> family) {
    // The effect goes first if it is a parent, so that a configuration's number tells its state.
    const bool effect_is_parent = std::erase(family, effect_) > 0;
    if (effect_is_parent) family.insert(family.begin(), effect_);
    family.push_back(cause_);
    const std::vector<double> prior = inference_.joint(Evidence(network_.size()), family, context_);
    if (!effect_is_parent) family.push_back(effect_);
    const std::vector<double> posterior = inference_.joint(evidence_, family, context_);

    const std::size_t configurations = prior.size() / causes_;
    std::vector<double> parent_masses(configurations);
    for (std::size_t configuration = 0; configuration < configurations; ++configuration)
      parent_masses[configuration] =
          sum_of(std::span(prior).subspan(configuration * causes_, causes_));
    for (std::size_t state = 0; state < causes_; ++state) {
      std::vector<double> masses(effects_);
      double unknown = 0;
      for (std::size_t configuration = 0; configuration < configurations; ++configuration) {
        context_.poll();
        const std::size_t cell = configuration * causes_ + state;
        if (prior[cell] == 0) {
          unknown += parent_masses[configuration];
        } else if (effect_is_parent) {
          masses[configuration / (configurations / effects_)] +=
              posterior[cell] / prior[cell] * parent_masses[configuration];
        } else {
          for (std::size_t outcome = 0; outcome < effects_; ++outcome) {
            masses[outcome] +=
                posterior[cell * effects_ + outcome] / prior[cell] * parent_masses[configuration];
          }
        }
      }
      // Given evidence, the unknown part may hold any share of the posterior.
      if (unknown > 0 && !findings_.empty()) std::ranges::fill(masses, 0);
      widen(state, masses, unknown);
    }
  }

  const Model& model_;
  const Network& network_;
  Inference& inference_;
  VariableId cause_;
  VariableId effect_;
  const Evidence& evidence_;
  Context& context_;
  /// The numbers of states of the cause and of the effect.
  std::size_t causes_;
  std::size_t effects_;
  std::vector<VariableId> findings_;
  CausalEffect result_;
};

}  // namespace

CausalEffect causal_effect(const Model& model, Inference& inference, VariableId cause,
                           VariableId effect, const Evidence& evidence, Context& context) {
  require_distinct(model.network, cause, effect);
  for (const VariableId id : {cause, effect}) {
    require_states(model.network.variable(id), "bn.causal_effect",
                   "bn.moments gives means under an intervention.");
  }
  if (LocalEvidence(evidence).touches(cause)) {
    throw Error(
        ErrorKind::invalid_argument,
        fmt::format("the evidence names the cause {}", quote(model.network.variable(cause).name)),
        "The cause is set to each of its states in turn; leave it out of the evidence.");
  }
  EffectBounds bounds(model, inference, cause, effect, evidence, context);
  for_each_orientation(causal_graph(model, context), std::span(&cause, 1), context,
                       [&](const Pdag& graph) { bounds.cover(graph); });
  return std::move(bounds).finish();
}

}  // namespace bayes

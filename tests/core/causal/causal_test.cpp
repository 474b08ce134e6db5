#include <algorithm>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.hpp"
#include "causal/adjustment.hpp"
#include "causal/causal_effect.hpp"
#include "causal/intervention.hpp"
#include "graph/d_separation.hpp"
#include "support/random_network.hpp"
#include "support/small_networks.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

using testing::binary_node;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using VariableSet = std::vector<VariableId>;

std::set<VariableSet> colliders_of(const Dag& dag) {
  std::set<VariableSet> colliders;
  for (const Arc& one : dag.arcs()) {
    for (const VariableId other : dag.parents(one.child)) {
      if (one.parent < other && !dag.adjacent(one.parent, other))
        colliders.insert({one.parent, one.child, other});
    }
  }
  return colliders;
}

/// By trying both directions of every arc.
std::vector<Dag> equivalent_dags(const Model& model) {
  const std::vector<Arc> arcs = model.network.dag().arcs();
  std::vector<Dag> dags;
  for (unsigned flips = 0; flips < 1U << arcs.size(); ++flips) {
    Dag dag(model.network.size());
    for (std::size_t index = 0; index < arcs.size(); ++index) {
      const auto [parent, child] = arcs[index];
      (flips >> index & 1) != 0 ? dag.add_arc(child, parent) : dag.add_arc(parent, child);
    }
    const auto kept = [&](const Arc& arc) { return dag.has_arc(arc.parent, arc.child); };
    if (std::ranges::all_of(model.provenance.fixed_arcs, kept) && dag.find_cycle().empty() &&
        colliders_of(dag) == colliders_of(model.network.dag())) {
      dags.push_back(dag);
    }
  }
  return dags;
}

/// P(effect = 0 | do(intervention), evidence) when `dag` is the causal graph, by enumeration.
double truncated_product(const Network& network, const Dag& dag, const Evidence& intervention,
                         VariableId effect, const Evidence& evidence) {
  std::vector<std::pair<std::vector<State>, double>> joint;
  testing::enumerate(network, Evidence(network.size()),
                     [&](std::span<const State> states, double mass) {
                       joint.emplace_back(std::vector(states.begin(), states.end()), mass);
                     });
  const auto conditional = [&](VariableId id, std::span<const State> at) {
    double masses[2] = {};
    for (const auto& entry : joint) {
      const auto agrees = [&](VariableId parent) { return entry.first[parent] == at[parent]; };
      if (std::ranges::all_of(dag.parents(id), agrees)) masses[entry.first[id]] += entry.second;
    }
    return masses[at[id]] / (masses[0] + masses[1]);
  };
  double masses[2] = {};
  testing::enumerate(network, evidence, [&](std::span<const State> states, double mass) {
    for (VariableId id = 0; id < network.size(); ++id) {
      if (intervention.states[id] == unobserved) continue;
      if (states[id] != intervention.states[id]) return;
      mass /= conditional(id, states);
    }
    masses[states[effect]] += mass;
  });
  return masses[0] / (masses[0] + masses[1]);
}

class Causes : public ::testing::Test {
 protected:
  static constexpr int size = 5;

  Model learned_model(int variables = size, double density = 0.5) {
    Model model{testing::random_network(
                    {.variables = variables, .max_states = 2, .arc_probability = density}, random),
                {.origin = GraphOrigin::learned}};
    for (const Arc& arc : model.network.dag().arcs()) {
      if (random.uniform() < 0.15) model.provenance.fixed_arcs.push_back(arc);
    }
    return model;
  }

  /// On neither variable 0 nor 1.
  Evidence other_evidence(const Network& network) {
    Evidence evidence = testing::random_evidence(network, 0.3, random);
    evidence.states[0] = evidence.states[1] = unobserved;
    std::erase_if(evidence.likelihoods, [](const Likelihood& soft) {
      return soft.variable < 2 || std::ranges::min(soft.weights) == 0;
    });
    return evidence;
  }

  static Bounds range_of(const Model& model, const Evidence& intervention,
                         const Evidence& evidence) {
    Bounds range;
    for (const Dag& dag : equivalent_dags(model)) {
      const double answer = truncated_product(model.network, dag, intervention, 1, evidence);
      range = {std::min(range.lower, answer), std::max(range.upper, answer)};
    }
    return range;
  }

  std::vector<Bounds> effect_of_first(const Model& model, const Evidence& evidence) {
    Inference engine(model.network, context);
    return causal_effect(model, engine, 0, 1, evidence, context).bounds;
  }

  Random random{11};
  testing::TestContext context;
};

TEST_F(Causes, BoundsAreTheRangeOverEquivalentGraphs) {
  int open = 0;
  for (int trial = 0; trial < 80; ++trial) {
    const Model model = learned_model();
    const Evidence evidence = other_evidence(model.network);
    Evidence intervention(size);
    intervention.states[0] = 1;
    const Bounds truth = range_of(model, intervention, evidence);
    const Bounds found = effect_of_first(model, evidence)[2];
    EXPECT_NEAR(found.lower, truth.lower, 1e-12) << trial;
    EXPECT_NEAR(found.upper, truth.upper, 1e-12) << trial;
    open += truth.upper - truth.lower > 1e-9 ? 1 : 0;

    const Bounds given = effect_of_first({model.network}, evidence)[2];
    EXPECT_EQ(given.lower, given.upper);
    EXPECT_NEAR(given.lower,
                truncated_product(model.network, model.network.dag(), intervention, 1, evidence),
                1e-12);
  }
  EXPECT_GT(open, 10);
}

TEST_F(Causes, AnInterventionIsRefusedExactlyWhenEquivalentGraphsDiffer) {
  int refused = 0;
  for (int trial = 0; trial < 150; ++trial) {
    const Model model = learned_model();
    Evidence evidence = other_evidence(model.network);
    evidence.likelihoods.clear();
    Evidence intervention(size);
    intervention.states[0] = 1;
    if (trial % 2 == 0) intervention.states[2] = evidence.states[2] = 0;
    const Bounds truth = range_of(model, intervention, evidence);
    const auto answer = [&] {
      require_answerable(model, variables_in(intervention), std::vector{1}, Outcomes::each,
                         evidence, context);
      const IntervenedNetwork changed = intervene(model.network, intervention, context);
      return testing::brute_force(changed.network, evidence).marginals[1][0];
    };
    if (truth.upper - truth.lower > 1e-12) {
      ++refused;
      EXPECT_THAT(answer, ThrowsMessage<Error>(HasSubstr("did not determine"))) << trial;
    } else {
      EXPECT_NEAR(answer(), truth.lower, 1e-12) << trial;
    }
  }
  EXPECT_GT(refused, 15);
}

TEST_F(Causes, WhereTheCauseNeverVariesTheBoundsAllowAnything) {
  // Only the ill are treated, so the data cannot show what treating the healthy would do.
  const Model model{Network({binary_node("treated", {}, {0.2}),
                             binary_node("cured", {0, 2}, {0.5, 0.5, 0.5, 0.75}),
                             binary_node("ill", {0}, {0.25, 1})}),
                    {.origin = GraphOrigin::learned, .fixed_arcs = {{0, 1}, {2, 1}}}};
  const Bounds cured_if_treated = effect_of_first(model, Evidence(3))[3];
  EXPECT_NEAR(cured_if_treated.lower, 0.4 * 0.75, 1e-12);
  EXPECT_NEAR(cured_if_treated.upper, 0.4 * 0.75 + 0.6, 1e-12);
}

bool blocks_back_doors(Dag dag, const VariableSet& set) {
  const std::vector<bool> below = descendants(dag, std::vector{0});
  for (const VariableId child : VariableSet(dag.children(0))) dag.remove_arc(0, child);
  return std::ranges::none_of(set, [&](VariableId id) { return below[id]; }) &&
         d_separated(dag, std::vector{0}, std::vector{1}, set);
}

std::set<VariableSet> minimal_back_door_sets(const Dag& dag) {
  std::set<VariableSet> minimal;
  for (unsigned members = 0; members < 1U << dag.size(); members += 4) {
    VariableSet set;
    for (VariableId id = 2; id < dag.size(); ++id) {
      if ((members >> id & 1) != 0) set.push_back(id);
    }
    const auto inside = [&](const VariableSet& smaller) {
      return std::ranges::includes(set, smaller);
    };
    if (std::ranges::none_of(minimal, inside) && blocks_back_doors(dag, set)) minimal.insert(set);
  }
  return minimal;
}

TEST_F(Causes, AdjustmentSetsAreAllTheMinimalOnes) {
  std::size_t most = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const Model model{learned_model(9, 0.35).network};
    const auto sets = adjustment_sets(model, 0, 1, context);
    EXPECT_THAT(sets,
                ::testing::UnorderedElementsAreArray(minimal_back_door_sets(model.network.dag())))
        << trial;
    most = std::max(most, sets.size());
  }
  EXPECT_GT(most, 2);
}

TEST_F(Causes, ALearnedModelsAdjustmentSetsServeEveryEquivalentGraph) {
  int checked = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const Model model = learned_model(6, 0.4);
    std::vector<VariableSet> sets;
    try {
      sets = adjustment_sets(model, 0, 1, context);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("did not determine"));
    }
    if (sets.empty() || sets.front().empty()) continue;
    for (const Dag& dag : equivalent_dags(model)) {
      for (const VariableSet& set : sets) EXPECT_TRUE(blocks_back_doors(dag, set)) << trial;
    }
    ++checked;
  }
  EXPECT_GT(checked, 10);
}

TEST_F(Causes, AHiddenVariableIsNoAdjustment) {
  std::vector nodes{binary_node("cause", {3}, {0.2, 0.7}),
                    binary_node("effect", {0, 2}, {0.1, 0.3, 0.5, 0.9}),
                    binary_node("trait", {}, {0.5}), binary_node("habit", {2}, {0.3, 0.6})};
  EXPECT_THAT(adjustment_sets({Network(nodes)}, 0, 1, context),
              ElementsAre(VariableSet{3}, VariableSet{2}));
  nodes[2].variable.set_kind(VariableKind::hidden);
  EXPECT_THAT(adjustment_sets({Network(nodes)}, 0, 1, context), ElementsAre(VariableSet{3}));
}

TEST_F(Causes, APredictiveGraphAnswersNoCausalQuestion) {
  const Model model{learned_model().network, {.target = "v1", .origin = GraphOrigin::predictive}};
  const Evidence none(size);
  const auto refusal = ThrowsMessage<Error>(HasSubstr("chosen to predict \"v1\""));
  EXPECT_THAT(
      [&] {
        require_answerable(model, std::vector{0}, std::vector{1}, Outcomes::each, none, context);
      },
      refusal);
  EXPECT_THAT([&] { adjustment_sets(model, 0, 1, context); }, refusal);
  EXPECT_THAT([&] { effect_of_first(model, none); }, refusal);
}

}  // namespace
}  // namespace bayes

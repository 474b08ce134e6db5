#include "analysis/sensitivity.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <gtest/gtest.h>

#include "analysis/information.hpp"
#include "parameters/cells.hpp"
#include "support/random_network.hpp"
#include "support/small_networks.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

/// The network with one parameter moved by `step`, and the rest of its row in proportion.
Network with_parameter_moved(Network network, VariableId id, std::size_t cell, double step) {
  Distribution distribution = network.node(id).distribution;
  std::vector<double> cells = cells_of(distribution);
  const std::size_t states = network.states(id);
  const double rest = 1 - cells[cell];
  for (std::size_t other = cell - cell % states; other < cell - cell % states + states; ++other) {
    cells[other] +=
        other == cell ? step : -step * (rest > 1e-12 ? cells[other] / rest : 1.0 / (states - 1));
  }
  set_cells(distribution, cells);
  std::vector<Node> nodes = std::move(network).release();
  nodes[id].distribution = distribution;
  return Network(std::move(nodes));
}

TEST(Sensitivity, EqualsFiniteDifferences) {
  Random random(21);
  testing::TestContext context;
  int moving_zeros = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const Network network = testing::random_network(
        {.variables = 4, .arc_probability = 0.6, .zeros = 0.2, .compact = true, .sparse = 0.15},
        random);
    const Evidence evidence = testing::random_evidence(network, 0.35, random);
    const auto truth = testing::brute_force(network, evidence);
    if (truth.evidence_probability < 0.01) continue;
    Inference engine(network, context);
    const Sensitivity found = sensitivity(network, engine, 0, 1, evidence, context);
    for (VariableId id = 0; id < network.size(); ++id) {
      const std::vector<double> cells = cells_of(network.node(id).distribution);
      for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        const double step = cells[cell] < 0.5 ? 1e-8 : -1e-8;
        const auto moved =
            testing::brute_force(with_parameter_moved(network, id, cell, step), evidence);
        const double slope = (moved.marginals[0][1] - truth.marginals[0][1]) / step;
        EXPECT_NEAR(found.derivatives[id][cell], slope, 1e-5 * (1 + std::abs(slope))) << trial;
        moving_zeros += cells[cell] == 0 && std::abs(slope) > 1e-3 ? 1 : 0;
      }
    }
  }
  EXPECT_GT(moving_zeros, 20);
}

TEST(Sensitivity, TakesANoisyOrOf200Parents) {
  const Network network = testing::noisy_or_network(200, 0.005, 0.8, 0);
  testing::TestContext context;
  Inference engine(network, context);
  const Sensitivity found = sensitivity(network, engine, 200, 1, Evidence(201), context);
  EXPECT_NEAR(found.derivatives[0][1], 0.8 * std::pow(0.996, 199), 1e-12);
  EXPECT_NEAR(found.derivatives[200].back(), std::pow(0.996, 200), 1e-12);
}

TEST(ParameterRows, EachRowIsWhatItsConditionsSelect) {
  Random random(22);
  testing::TestContext context;
  for (int trial = 0; trial < 50; ++trial) {
    const Network network = testing::random_network({.compact = true}, random);
    for (VariableId id = 0; id < network.size(); ++id) {
      const std::vector<double> cells = cells_of(network.node(id).distribution);
      for_each_stored_cpt_row(network.node(id).distribution, network.shape(id), context,
                              [&](const StoredCptRow& row) {
                                if (row.role != "table" && row.role != "leaf") return;
                                std::vector<State> states(network.size());
                                for (const auto& [parent, state] : row.given)
                                  states[network.parents(id)[parent]] = state;
                                EXPECT_EQ(network.probability_at(id, states),
                                          cells[row.index * network.states(id) + states[id]]);
                              });
    }
  }
}

TEST(ValueOfInformation, IsTheMutualInformationOfTheJointPosterior) {
  Random random(23);
  testing::TestContext context;
  for (int trial = 0; trial < 60; ++trial) {
    const Network network = testing::random_network(
        {.variables = 5, .min_states = 1, .zeros = 0.15, .compact = true, .sparse = 0.25}, random);
    const Evidence evidence = testing::random_evidence(network, 0.3, random);
    const auto truth = testing::brute_force(network, evidence);
    if (truth.evidence_probability == 0) continue;
    Inference engine(network, context);
    const auto values = value_of_information(network, engine, 0, evidence, context);
    EXPECT_EQ(values.size(),
              std::count(evidence.states.begin() + 1, evidence.states.end(), unobserved));
    EXPECT_TRUE(std::ranges::is_sorted(values, std::greater(), &InformationValue::bits));
    for (const InformationValue& value : values) {
      std::map<std::pair<State, State>, double> joint;
      testing::enumerate(network, evidence, [&](std::span<const State> states, double mass) {
        if (mass > 0)
          joint[{states[0], states[value.variable]}] += mass / truth.evidence_probability;
      });
      double bits = 0;
      for (const auto& [pair, mass] : joint) {
        bits += mass * std::log2(mass / truth.marginals[0][pair.first] /
                                 truth.marginals[value.variable][pair.second]);
      }
      EXPECT_NEAR(value.bits, bits, 1e-11);
    }
  }
}

}  // namespace
}  // namespace bayes

// Inference in conditional Gaussian networks, against enumeration with dense covariance matrices.

#include <cmath>
#include <numbers>
#include <numeric>

#include <gtest/gtest.h>

#include "inference/inference.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

/// Discrete variables first, and then continuous ones, each after its parents.
Network random_hybrid(int discrete, int continuous, double zero_variances, Random& random) {
  std::vector<Node> nodes;
  if (discrete > 0)
    nodes = random_network({.variables = discrete, .max_states = discrete > 6 ? 2 : 3}, random)
                .release();
  for (VariableId id = discrete; id < discrete + continuous; ++id) {
    Node node{continuous_variable("x" + std::to_string(id))};
    std::size_t configurations = 1;
    std::size_t inputs = 0;
    for (VariableId parent = 0; parent < id; ++parent) {
      if (random.uniform() > (parent < discrete ? 1.0 / discrete : 2.5 / continuous)) continue;
      node.parents.push_back(parent);
      configurations *= nodes[parent].variable.size();
      inputs += parent < discrete ? 0 : 1;
    }
    random.shuffle(node.parents);
    LinearGaussian gaussian = LinearGaussian::flat(configurations, inputs, 0, 0);
    const bool is_formula = random.uniform() < zero_variances;
    for (double& value : gaussian.intercepts) value = 4 * random.uniform() - 2;
    for (double& value : gaussian.slopes)
      value = (random.uniform() < 0.5 ? -1 : 1) * (0.3 + random.uniform());
    for (double& value : gaussian.variances) value = is_formula ? 0 : 0.2 + random.uniform();
    node.distribution = std::move(gaussian);
    nodes.push_back(std::move(node));
  }
  return Network(std::move(nodes));
}

/// Part of one draw, so that it is possible.
Evidence drawn_evidence(const Network& network, double share, Random& random) {
  Evidence evidence(network.size());
  evidence.numbers.resize(network.size());
  for (const VariableId id : network.topological_order())
    draw_given_parents(network, id, random, evidence);
  for (State& state : evidence.states) state = random.uniform() < share ? state : unobserved;
  return evidence;
}

/// The joint normal distribution in one case of the discrete variables.
struct DenseNormal {
  DenseNormal(const Network& network, std::span<const State> states)
      : means(network.size()), covariances(network.size(), means) {
    for (const VariableId id : network.continuous()) {
      const LinearGaussian& gaussian = network.gaussian(id);
      const std::size_t group = network.configuration_at(id, states);
      const auto sum_over_parents = [&](const std::vector<long double>& values) {
        long double sum = 0;
        for (std::size_t input = 0; input < gaussian.inputs(); ++input)
          sum += gaussian.slopes_in(group)[input] * values[network.numbers_in_family(id)[input]];
        return sum;
      };
      means[id] = gaussian.intercepts[group] + sum_over_parents(means);
      for (VariableId other = 0; other < id; ++other)
        covariances[id][other] = covariances[other][id] = sum_over_parents(covariances[other]);
      covariances[id][id] = gaussian.variances[group] + sum_over_parents(covariances[id]);
    }
  }

  void observe(VariableId id, long double value) {
    const std::vector<long double> column = covariances[id];
    const long double error = value - means[id];
    if (column[id] < 1e-13) {
      ++point_masses;
      if (std::abs(error) > 1e-7) density = 0;
      return;
    }
    density *=
        std::exp(-error * error / column[id] / 2) / std::sqrt(2 * std::numbers::pi * column[id]);
    for (std::size_t row = 0; row < means.size(); ++row) {
      means[row] += column[row] * error / column[id];
      for (std::size_t other = 0; other < means.size(); ++other)
        covariances[row][other] -= column[row] * column[other] / column[id];
    }
  }

  std::vector<long double> means;
  std::vector<std::vector<long double>> covariances;
  long double density = 1;
  int point_masses = 0;
};

/// Sums over the cases, and by Simpson's rule over a range.
struct DenseAnswer {
  DenseAnswer(const Network& network, const Evidence& evidence)
      : sums(network.size()),
        squares(sums),
        below_zero(sums),
        by_state(network.size(), std::vector<long double>(3)) {
    Evidence discrete = evidence;
    for (const VariableId id : network.continuous()) discrete.states[id] = 0;
    enumerate(network, discrete, [&](std::span<const State> states, double chance) {
      DenseNormal normal(network, states);
      normal.density = chance;
      for (const VariableId id : network.continuous()) {
        if (evidence.states[id] != unobserved) normal.observe(id, evidence.numbers[id]);
      }
      if (evidence.ranges.empty()) return add(states, normal);
      constexpr int steps = 400;
      const auto [id, low, high] = evidence.ranges.front();
      for (int step = 0; step <= steps; ++step) {
        DenseNormal slice = normal;
        slice.density *= (step % steps == 0 ? 1 : 2 + 2 * (step % 2)) * (high - low) / (3 * steps);
        slice.observe(id, low + (high - low) * step / steps);
        add(states, slice);
      }
    });
  }

  void add(std::span<const State> states, const DenseNormal& normal) {
    total += normal.density;
    for (std::size_t id = 0; id < sums.size(); ++id) {
      const long double variance = std::max(normal.covariances[id][id], 0.0L);
      by_state[id][states[id]] += normal.density;
      sums[id] += normal.density * normal.means[id];
      squares[id] += normal.density * (normal.means[id] * normal.means[id] + variance);
      below_zero[id] += normal.density * std::erfc(normal.means[id] / std::sqrt(2 * variance)) / 2;
    }
  }

  double mean(VariableId id) const { return static_cast<double>(sums[id] / total); }
  double variance(VariableId id) const {
    return static_cast<double>(squares[id] / total - std::pow(sums[id] / total, 2));
  }

  long double total = 0;
  std::vector<long double> sums;
  std::vector<long double> squares;
  std::vector<long double> below_zero;
  std::vector<std::vector<long double>> by_state;
};

void expect_dense_answers(const Network& network, const Evidence& evidence, double tolerance) {
  TestContext context;
  Inference inference(network, context);
  const DenseAnswer dense(network, evidence);
  auto next = network.continuous().begin();
  inference.for_each_number(evidence, network.continuous(), ExactOptions(), context,
                            [&](const NormalMixture& number) {
                              EXPECT_NEAR(number.mean(), dense.mean(*next),
                                          tolerance * (1 + std::abs(dense.mean(*next))));
                              EXPECT_NEAR(number.variance(), dense.variance(*next),
                                          tolerance * (1 + dense.variance(*next)));
                              ++next;
                            });
  for (VariableId id = 0; id < network.size(); ++id) {
    if (evidence.states[id] != unobserved ||
        (!evidence.ranges.empty() && evidence.ranges[0].variable == id))
      continue;
    if (network.is_continuous(id)) {
      EXPECT_NEAR(inference.number_posterior(evidence, id, ExactOptions(), context)->mean(),
                  dense.mean(id), tolerance * (1 + std::abs(dense.mean(id))));
      Evidence event(network.size());
      event.ranges = {{id, -HUGE_VAL, 0}};
      EXPECT_NEAR(inference.probability(event, evidence, context),
                  dense.below_zero[id] / dense.total, tolerance);
      continue;
    }
    std::vector<double> of_row(network.states(id));
    ASSERT_TRUE(inference.posterior(evidence, id, of_row, ExactOptions(), context));
    // A row's own evidence on the target does not count.
    if (id > 0) {
      EXPECT_NEAR(of_row[0], dense.by_state[id][0] / dense.total, tolerance);
    }
    EXPECT_NEAR(inference.posterior(evidence, {&id, 1}, context)[0][1],
                dense.by_state[id][1] / dense.total, tolerance);
  }
}

TEST(Hybrid, EqualsDenseAlgebra) {
  TestContext context;
  for (int seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    // Many discrete variables go to discrete inference, and many continuous ones are reordered.
    const Network network =
        random_hybrid(seed % 20 == 7 ? 12 : seed % 5, seed % 4 == 0 ? 30 : 8, 0, random);
    Evidence evidence =
        drawn_evidence(network, seed % 20 == 7 ? 0.1 + seed / 500.0 : 0.15 * (seed % 6), random);
    if (seed % 3 == 0 && !network.is_continuous(0) && evidence.states[0] == unobserved) {
      evidence.likelihoods.push_back({0, std::vector<double>(network.states(0), 0.3)});
      evidence.likelihoods[0].weights[0] = 2;
    }
    expect_dense_answers(network, evidence, 1e-9);
    EXPECT_NEAR(Inference(network, context).log_probability(evidence, context),
                std::log(DenseAnswer(network, evidence).total), 1e-9);
  }
}

TEST(Hybrid, TakesVariancesOfZero) {
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Network network = random_hybrid(seed % 3, seed % 4 == 0 ? 16 : 7, 0.5, random);
    expect_dense_answers(network, drawn_evidence(network, 0.4, random), 1e-9);
  }
}

TEST(Hybrid, TakesOneRange) {
  for (int seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Network network = random_hybrid(seed % 3, 6, 0, random);
    Evidence evidence = drawn_evidence(network, 0.2, random);
    const VariableId ranged = network.continuous()[seed % 6];
    evidence.states[ranged] = unobserved;
    evidence.ranges = {{ranged, evidence.numbers[ranged] - 0.5, evidence.numbers[ranged] + 1}};
    expect_dense_answers(network, evidence, 1e-8);
  }
}

TEST(Hybrid, DrawsAndSamplesAgreeWithExactMoments) {
  constexpr int draws = 20'000;
  TestContext context;
  for (int seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Network network = random_hybrid(seed == 0 ? 12 : 3, 5, 0, random);
    Evidence evidence = drawn_evidence(network, 0.15, random);
    const VariableId ranged = network.continuous()[seed % 5];
    evidence.states[ranged] = unobserved;
    evidence.ranges = {{ranged, evidence.numbers[ranged], HUGE_VAL}};
    Inference inference(network, context);
    std::vector<NormalMixture> drawn(network.size());
    ASSERT_TRUE(inference.hybrid().solve(evidence, {}, Reach::all, {}, context));
    Evidence sample(0);
    for (int draw = 0; draw < draws; ++draw) {
      inference.hybrid().draw(random, sample, context);
      for (const VariableId id : network.continuous())
        drawn[id].parts.push_back({1.0 / draws, sample.numbers[id]});
    }
    for (const VariableId id : network.continuous()) {
      NormalMixture exact;
      inference.for_each_number(evidence, {&id, 1}, ExactOptions(), context,
                                [&](const auto& number) { exact = number; });
      const double quantile = exact.quantile(0.9, context);
      const double slack = 0.15 * std::sqrt(exact.variance()) + 1e-9;
      const auto expect_near = [&](const NormalMixture& number) {
        EXPECT_NEAR(number.mean(), exact.mean(), 0.05 * std::sqrt(exact.variance()) + 1e-9);
        EXPECT_NEAR(number.variance(), exact.variance(), 0.1 * exact.variance() + 1e-9);
        // The samples' quantile lies between these two, which is quicker to check than to find.
        EXPECT_LT(number.probability(-HUGE_VAL, quantile - slack, context), 0.9);
        EXPECT_GE(number.probability(-HUGE_VAL, quantile + slack, context), 0.9);
      };
      if (seed == 0) {
        EXPECT_NEAR(drawn[id].quantile(0.9, context), quantile, slack);
      }
      expect_near(drawn[id]);
      inference.for_each_number(evidence, {&id, 1}, ApproximateOptions(), context, expect_near);
    }
  }
}

TEST(Hybrid, SamplesAdmitThatTheyMissAnObservedFormula) {
  const Network network(
      {{{"gauge", {"exact", "noisy"}}, {}, Table{{0.5, 0.5}}},
       {continuous_variable("x"), {}, LinearGaussian{{0}, {}, {1}}},
       {continuous_variable("reading"), {0, 1}, LinearGaussian{{0, 0}, {1, 1}, {0, 1}}}});
  TestContext context;
  Inference inference(network, context);
  Evidence evidence(network.size());
  const auto has_caveat_after_observing = [&](VariableId id) {
    evidence.states[id] = 0;
    evidence.set_number(id, 0.3);
    const ApproximateOptions options{.samples = 1000};
    return !inference.estimate(evidence, std::vector{0}, options, context).caveat.message.empty();
  };
  EXPECT_TRUE(has_caveat_after_observing(2));
  EXPECT_FALSE(has_caveat_after_observing(1));
}

TEST(Hybrid, EvidenceFadesAlongALongChain) {
  constexpr int length = 5000;
  std::vector<Node> nodes{{continuous_variable("0"), {}, LinearGaussian{{0}, {}, {1}}}};
  for (int id = 1; id < length; ++id)
    nodes.push_back(
        {continuous_variable(std::to_string(id)), {id - 1}, LinearGaussian{{0}, {0.6}, {0.64}}});
  const Network network(std::move(nodes));
  TestContext context;
  Evidence evidence(length);
  evidence.states.back() = 0;
  evidence.set_number(length - 1, 2);
  int steps = length;
  Inference inference(network, context);
  inference.for_each_number(evidence, network.continuous(), ExactOptions(), context,
                            [&](const NormalMixture& number) {
                              const double correlation = std::pow(0.6, --steps);
                              EXPECT_NEAR(number.mean(), 2 * correlation, 1e-12);
                              EXPECT_NEAR(number.variance(), 1 - correlation * correlation, 1e-12);
                            });
  EXPECT_NEAR(inference.log_probability(evidence, context), log_normal_density(2, 1), 1e-9);
}

TEST(TruncatedNormal, KeepsItsDigitsInTheTails) {
  // From tables of Mills's ratio: Q(10) = 7.619853024e-24, and log Q(40) = -804.608442014.
  EXPECT_NEAR((TruncatedNormal{10, HUGE_VAL}.log_mass()), std::log(7.619853024e-24), 1e-9);
  EXPECT_NEAR((TruncatedNormal{-HUGE_VAL, -40}.log_mass()), -804.608442014, 1e-8);
  EXPECT_NEAR((TruncatedNormal{0, HUGE_VAL}.mean()), std::sqrt(2 / std::numbers::pi), 1e-15);
  EXPECT_NEAR((TruncatedNormal{0, HUGE_VAL}.variance()), 1 - 2 / std::numbers::pi, 1e-15);
  EXPECT_NEAR((TruncatedNormal{100, HUGE_VAL}.mean()), 100.009998, 1e-6);
  EXPECT_NEAR(TruncatedNormal().quantile(0.975), 1.959963984540, 1e-11);
}

}  // namespace
}  // namespace bayes::testing

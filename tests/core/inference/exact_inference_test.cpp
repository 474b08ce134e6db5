#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "inference/inference.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

const ExactOptions every_exact_method[] = {
    {},
    {ExactMethod::shafer_shenoy},
    {ExactMethod::hugin},
    {ExactMethod::variable_elimination, Heuristic::min_degree},
    {ExactMethod::variable_elimination, Heuristic::min_fill},
    {ExactMethod::variable_elimination, Heuristic::weighted_min_fill},
    {ExactMethod::loop_cutset},
    {ExactMethod::recursive_conditioning},
    {.method = ExactMethod::recursive_conditioning, .cache_cells = 12}};

/// A seeded network and evidence, with brute-force answers.
struct ExactCase {
  explicit ExactCase(int seed)
      : random(seed),
        network(testing::random_network(recipe(seed), random)),
        evidence(testing::random_evidence(network, seed % 4 * 0.15, random)),
        all(network.size()) {
    std::iota(all.begin(), all.end(), 0);
    random.shuffle(all);
    testing::enumerate(network, evidence, [&](std::span<const State> states, double weight) {
      if (weight > 0) assignments.emplace_back(std::vector(states.begin(), states.end()), weight);
      total += weight;
    });
  }

  static testing::NetworkRecipe recipe(int seed) {
    // Tables with many states take the vector kernels.
    if (seed % 10 == 9)
      return {
          .variables = 4, .min_states = 3, .max_states = 11, .arc_probability = 0.9, .zeros = 0.2};
    return {.variables = 7,
            .min_states = seed % 5 == 0 ? 1 : 2,
            .max_states = 3,
            .max_parents = 4,
            .arc_probability = 0.2 + seed % 7 * 0.12,
            .zeros = seed % 3 * 0.2,
            .compact = seed % 2 == 0,
            .sparse = seed / 2 % 3 * 0.4};
  }

  std::vector<double> joint(std::span<const VariableId> variables) const {
    FamilyShape shape;
    for (const VariableId id : variables) shape.parent_states.push_back(network.states(id));
    std::vector<double> table(static_cast<std::size_t>(shape.configurations()));
    for (const auto& [states, weight] : assignments) {
      std::size_t cell = 0;
      for (const VariableId id : variables) cell = cell * network.states(id) + states[id];
      table[cell] += weight / total;
    }
    return table;
  }

  Random random;
  Network network;
  Evidence evidence;
  std::vector<VariableId> all;
  std::vector<std::pair<std::vector<State>, double>> assignments;
  double total = 0;
  testing::TestContext context;
  ExactInference engine{network, context};
};

template <class Check>
void for_possible_cases(int count, Check check) {
  for (int seed = 0; seed < count; ++seed) {
    SCOPED_TRACE(seed);
    ExactCase example(seed);
    if (example.total > 0) check(example);
  }
}

TEST(Exact, EveryMethodGivesBruteForceMarginals) {
  for_possible_cases(150, [](ExactCase& example) {
    Marginals expected;
    for (const VariableId id : example.all) expected.push_back(example.joint({&id, 1}));
    for (const ExactOptions& options : every_exact_method) {
      SCOPED_TRACE(static_cast<int>(options.method));
      const Marginals found =
          example.engine.posterior(example.evidence, example.all, example.context, options);
      ASSERT_NEAR(example.engine.log_probability(example.evidence, example.context, options),
                  std::log(example.total), 1e-11);
      for (std::size_t index = 0; index < expected.size(); ++index) {
        ASSERT_THAT(found[index], Pointwise(DoubleNear(1e-11), expected[index]));
      }
      const auto one = std::span(example.all).first(1);
      ASSERT_THAT(example.engine.posterior(example.evidence, one, example.context, options)[0],
                  Pointwise(DoubleNear(1e-11), expected[0]));
    }
  });
}

TEST(Exact, EveryMethodGivesBruteForceJoints) {
  for_possible_cases(80, [](ExactCase& example) {
    const auto some = std::span(example.all).first(example.random.below(4));
    const std::vector<double> expected = example.joint(some);
    for (const ExactOptions& options : every_exact_method) {
      ASSERT_THAT(example.engine.joint(example.evidence, some, example.context, options),
                  Pointwise(DoubleNear(1e-11), expected));
    }
  });
}

TEST(Exact, ImpossibleEvidenceIsAnErrorWhateverTheTarget) {
  int impossible = 0;
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const Network network = testing::random_network(
        {.variables = 6, .zeros = 0.5, .compact = seed % 2 == 0, .sparse = seed / 2 % 3 * 0.4},
        random);
    const Evidence evidence = testing::random_evidence(network, 0.5, random);
    if (testing::brute_force(network, evidence).evidence_probability > 0) continue;
    ++impossible;
    testing::TestContext context;
    ExactInference engine(network, context);
    const VariableId target = seed % network.size();
    for (const ExactOptions& options : every_exact_method) {
      EXPECT_EQ(engine.log_probability(evidence, context, options), -HUGE_VAL);
      EXPECT_THROW(engine.posterior(evidence, {&target, 1}, context, options), Error) << seed;
      EXPECT_THROW(engine.joint(evidence, {&target, 1}, context, options), Error) << seed;
    }
    EXPECT_THROW(engine.most_probable(evidence, {&target, 1}, 1, context), Error);
    EXPECT_THROW(PosteriorSampler(network, evidence, context), Error);
  }
  EXPECT_GT(impossible, 30);
}

TEST(Exact, RanksCombinationsLikeBruteForce) {
  for_possible_cases(120, [](ExactCase& example) {
    const auto some =
        std::span(example.all)
            .first(example.random.below(2) == 0 ? example.all.size() : example.random.below(5));
    const std::vector<double> table = example.joint(some);
    std::vector<double> sorted = table;
    std::erase(sorted, 0.0);
    std::ranges::sort(sorted, std::greater());
    for (const ExactMethod method : {ExactMethod::automatic, ExactMethod::loop_cutset}) {
      const std::size_t count = 1 + example.random.below(8);
      const auto found =
          example.engine.most_probable(example.evidence, some, count, example.context, {method});
      ASSERT_EQ(found.size(), std::min(count, sorted.size()));
      std::map<std::size_t, int> seen;
      for (std::size_t rank = 0; rank < found.size(); ++rank) {
        std::size_t cell = 0;
        for (std::size_t at = 0; at < some.size(); ++at)
          cell = cell * example.network.states(some[at]) + found[rank].states[at];
        EXPECT_EQ(++seen[cell], 1);
        EXPECT_NEAR(table[cell], sorted[rank], 1e-11);
        EXPECT_NEAR(std::exp(found[rank].log_probability), sorted[rank], 1e-11);
      }
    }
  });
}

TEST(Exact, FamilyMarginalsAreTheFamiliesJoints) {
  for_possible_cases(60, [](ExactCase& example) {
    const auto families = example.engine.family_marginals(example.evidence, example.context);
    for (const VariableId id : example.all) {
      if (families[id].empty()) continue;
      std::vector<VariableId> family = example.network.parents(id);
      family.push_back(id);
      const Distribution& distribution = example.network.node(id).distribution;
      if (std::holds_alternative<Table>(distribution)) {
        EXPECT_THAT(families[id], Pointwise(DoubleNear(1e-11), example.joint(family)));
      } else {  // A leaf is used once, and so is each cause and the leak.
        const double uses = std::holds_alternative<Noisy>(distribution) ? std::ssize(family) : 1;
        EXPECT_NEAR(std::accumulate(families[id].begin(), families[id].end(), 0.0), uses, 1e-11);
      }
    }
  });
}

TEST(Exact, EventsMayNameTheEvidencesVariables) {
  for_possible_cases(60, [](ExactCase& example) {
    Evidence event = testing::random_evidence(example.network, 0.3, example.random);
    for (Likelihood& likelihood : event.likelihoods) {
      for (double& weight : likelihood.weights) weight = std::min(weight, 1.0);
    }
    double expected = 0;
    for (auto [states, weight] : example.assignments) {
      for (const VariableId id : example.all) {
        if (event.states[id] != unobserved && event.states[id] != states[id]) weight = 0;
      }
      for (const Likelihood& likelihood : event.likelihoods)
        weight *= likelihood.weights[states[likelihood.variable]];
      expected += weight / example.total;
    }
    EXPECT_NEAR(Inference(example.network, example.context)
                    .probability(event, example.evidence, example.context),
                expected, 1e-11);
  });
}

TEST(PosteriorSampler, DrawsFollowThePosterior) {
  for_possible_cases(30, [](ExactCase& example) {
    constexpr int draws = 4000;
    const auto pair = std::span(example.all).first(2);
    const std::vector<double> expected = example.joint(pair);
    std::vector<double> shares(expected.size());
    PosteriorSampler sampler(example.network, example.evidence, example.context);
    for (int draw = 0; draw < draws; ++draw) {
      const std::span<const State> states = sampler.draw(example.random);
      shares[states[pair[0]] * example.network.states(pair[1]) + states[pair[1]]] += 1.0 / draws;
    }
    for (std::size_t cell = 0; cell < shares.size(); ++cell) {
      EXPECT_NEAR(shares[cell], expected[cell], 5 * std::sqrt(expected[cell] / draws));
    }
  });
}

}  // namespace
}  // namespace bayes

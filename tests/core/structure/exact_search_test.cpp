#include "structure/exact_search.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "structure/learn_structure.hpp"
#include "support/all_graphs.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

TEST(ExactSearch, EqualsEnumerationOnFiveVariables) {
  constexpr Score kinds[] = {Score::bic, Score::aic,  Score::bdeu,  Score::bds,
                             Score::k2,  Score::qnml, Score::loglik};
  TestContext context(2);
  for (int seed = 0; seed < 21; ++seed) {
    Random random(seed);
    const Network network =
        random_network({.variables = 5, .arc_probability = 0.7, .sharpness = 3}, random);
    const Dataset data = sample_rows(network, 40 << (seed % 5), 0, random, context);
    StructureOptions options{.algorithm = Algorithm::exact, .score = {.kind = kinds[seed % 7]}};
    if (seed >= 14) options.constraints = constraints_kept_by(any_dag(5, 0.6, random), random);
    const Dag found = learn_structure(data, options, context).dag;
    ASSERT_TRUE(satisfies(found, options.constraints)) << seed;

    const Counter counter(data, context);
    const auto scorer = make_discrete_scorer(counter, options.score, context);
    double best = scorer->score(found);
    for_each_dag(5, [&](const Dag& dag) {
      const double score = scorer->score(dag);
      if (score > best && satisfies(dag, options.constraints)) best = score;
    });
    EXPECT_NEAR(scorer->score(found), best, 1e-6) << seed;
  }
}

TEST(ExactSearch, IsNeverBeatenOnSixteenVariables) {
  TestContext context(2);
  for (int seed = 0; seed < 4; ++seed) {
    Random random(seed);
    const Network network = random_network({.variables = 16, .sharpness = 3}, random);
    const Dataset data = sample_rows(network, 300, 0, random, context);
    const auto score_of = [&](Algorithm algorithm) {
      return score_graph(data, learn_structure(data, {algorithm}, context).dag, {}, context);
    };
    const double best = score_of(Algorithm::exact);
    for (const Algorithm other : {Algorithm::automatic, Algorithm::tabu, Algorithm::ges}) {
      EXPECT_GE(best, score_of(other) - 1e-6) << seed;
    }
  }
}

TEST(ExactSearch, RefusesTooManyVariables) {
  TestContext context;
  Random random(0);
  const Network network = random_network({.variables = max_exact_search_variables + 1}, random);
  const Dataset data = sample_rows(network, 10, 0, random, context);
  EXPECT_THROW(learn_structure(data, {Algorithm::exact}, context), Error);
}

}  // namespace
}  // namespace bayes::testing

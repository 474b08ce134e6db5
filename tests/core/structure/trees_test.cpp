#include "structure/trees.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "graph/equivalence.hpp"
#include "score/gaussian.hpp"
#include "support/all_graphs.hpp"
#include "support/linear_network.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

class Trees : public ::testing::Test {
 protected:
  double likelihood(const Dag& dag) {
    return score_graph(data_, dag, {.kind = Score::loglik}, context_);
  }
  Dag learn(const StructureOptions& options) {
    return learn_structure(data_, options, context_).dag;
  }
  /// Exact search finds the likeliest graph within any constraints.
  double best_likelihood(Constraints constraints) {
    return likelihood(learn({Algorithm::exact, {.kind = Score::loglik}, std::move(constraints)}));
  }

  TestContext context_;
  Random random_{1};
  Dataset data_ = sample_rows(random_network({.sharpness = 2}, random_), 500, 0, random_, context_);
};

TEST_F(Trees, ChowLiuIsTheLikeliestTreeWithinTheConstraints) {
  EXPECT_EQ(learn({Algorithm::chow_liu}).arcs().size(), 6U);
  for (int round = 0; round < 30; ++round) {
    const Dag forest =
        numbered_constraints(7, {.max_parents = 1}).conform(any_dag(7, 0.5, random_));
    const Constraints constraints = constraints_kept_by(forest, random_);
    const Dag tree = learn({.algorithm = Algorithm::chow_liu, .constraints = constraints});
    EXPECT_TRUE(satisfies(tree, constraints));
    EXPECT_NEAR(likelihood(tree), best_likelihood(constraints), 1e-5) << round;
  }
}

TEST_F(Trees, TanIsTheLikeliestTreeUnderTheTarget) {
  const Dag star = learn({.algorithm = Algorithm::naive_bayes, .target = 3});
  EXPECT_EQ(star.children(3).size(), 6U);
  EXPECT_EQ(star.arcs().size(), 6U);
  const Constraints shape = numbered_constraints(7, {.required = star.arcs(), .max_parents = 2});
  const Dag augmented = learn({.algorithm = Algorithm::tan, .target = 3});
  EXPECT_TRUE(satisfies(augmented, shape));
  EXPECT_NEAR(likelihood(augmented), best_likelihood(shape), 1e-5);
}

TEST_F(Trees, ConstraintsOfAnotherShapeAreRefused) {
  const auto refused = [&](Algorithm algorithm, ConstraintList list) {
    const Constraints constraints = numbered_constraints(7, std::move(list));
    EXPECT_THROW(learn({.algorithm = algorithm, .constraints = constraints, .target = 3}), Error);
  };
  refused(Algorithm::chow_liu, {.required = {{0, 2}, {1, 2}}});
  refused(Algorithm::polytree, {.required = {{0, 1}, {0, 2}, {1, 2}}});
  refused(Algorithm::naive_bayes, {.required = {{0, 1}}});
  refused(Algorithm::naive_bayes, {.tiers = {{0}, {3}}});
  refused(Algorithm::tan, {.required = {{0, 3}}});
  refused(Algorithm::tan, {.max_parents = 1});
  EXPECT_THROW(learn({Algorithm::tan}), Error);
}

TEST_F(Trees, PolytreeRecoversCollidersAndWhatFollowsFromThem) {
  Dag truth(7);
  for (const Arc arc : {Arc{0, 1}, {1, 3}, {2, 3}, {3, 4}, {5, 4}, {4, 6}}) {
    truth.add_arc(arc.parent, arc.child);
  }
  const Dataset table = LinearNetwork(truth, random_).sample(5000, 0, random_);
  EXPECT_EQ(*polytree(*make_gaussian_tester(table, context_), {}, context_).pattern,
            equivalence_class(truth, context_));
}

}  // namespace
}  // namespace bayes::testing

#include "structure/ges.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "graph/equivalence.hpp"
#include "score/gaussian.hpp"
#include "structure/learn_structure.hpp"
#include "structure/moving_class.hpp"
#include "support/all_graphs.hpp"
#include "support/linear_network.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

/// The best score of a graph within the constraints that differs by one arc from a member of
/// `dag`'s class that is within them.
double best_neighboring_score(const Dag& dag, FamilyScorer& scorer, const Constraints& constraints,
                              Context& context) {
  const Pdag graph = equivalence_class(dag, context);
  double best = scorer.score(dag);
  for_each_orientation(dag.size(), dag.arcs(), false, [&](const Dag& member) {
    if (!satisfies(member, constraints) || equivalence_class(member, context) != graph) return;
    for (int pair = 0; pair < dag.size() * dag.size(); ++pair) {
      const Arc arc{pair / dag.size(), pair % dag.size()};
      Dag changed = member;
      if (member.has_arc(arc.parent, arc.child)) {
        changed.remove_arc(arc.parent, arc.child);
      } else if (!member.has_path(arc.child, arc.parent)) {
        changed.add_arc(arc.parent, arc.child);
      }
      if (satisfies(changed, constraints)) best = std::max(best, scorer.score(changed));
    }
  });
  return best;
}

TEST(Ges, RandomMovesKeepTheClassCompleteAndCanBeUndone) {
  TestContext context;
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    MovingClass moving(any_dag(9, 0.2, random), context);
    for (int step = 0; step < 150; ++step) {
      const Pdag before = moving.graph();
      const std::uint64_t fingerprint = moving.fingerprint();
      ClassMove move{ClassMove::Kind::insertion, random.below(9), random.below(9)};
      const auto cliques = neighbor_cliques(before, move.head, 9, context);
      move.clique = cliques[random.below(cliques.size())];
      if (before.has_arc(move.head, move.tail)) move.kind = ClassMove::Kind::reversal;
      if (std::erase(move.clique, move.tail) > 0 || before.has_arc(move.tail, move.head)) {
        move.kind = ClassMove::Kind::removal;
      } else if (move.tail == move.head || before.has_edge(move.tail, move.head) ||
                 !obstacles(before, move).empty()) {
        continue;
      }
      moving.apply(move);
      const std::optional<Dag> member = consistent_extension(moving.graph(), context);
      ASSERT_TRUE(member) << seed;
      ASSERT_EQ(equivalence_class(*member, context), moving.graph()) << seed;
      ASSERT_NE(moving.fingerprint(), fingerprint) << seed;
      if (step % 3 != 0) continue;
      moving.undo();
      ASSERT_EQ(moving.graph(), before) << seed;
      ASSERT_EQ(moving.fingerprint(), fingerprint) << seed;
    }
  }
}

TEST(Ges, FindsTheTrueClassInTheLimit) {
  TestContext context(2);
  for (int seed = 0; seed < 150; ++seed) {
    Random random(seed);
    const Dag dag = any_dag(4 + seed % 7, 0.3, random);
    const auto scorer =
        make_gaussian_scorer(LinearNetwork(dag, random).covariance(1e11, context), {}, context);
    const Dag found = learn_structure(*scorer, {.algorithm = Algorithm::ges}, context).dag;
    EXPECT_EQ(equivalence_class(found, context), equivalence_class(dag, context)) << seed;
  }
}

TEST(Ges, StopsOnlyWhereNoNeighboringClassWithinTheConstraintsIsBetter) {
  TestContext context;
  for (int seed = 0; seed < 150; ++seed) {
    Random random(seed);
    const LinearNetwork network(any_dag(6, 0.45, random), random);
    const auto scorer = make_gaussian_scorer(network.covariance(100, context), {}, context);
    StructureOptions options{.algorithm = Algorithm::ges};
    if (seed % 3 != 0) options.constraints = constraints_kept_by(any_dag(6, 0.4, random), random);
    const Dag found = learn_structure(*scorer, options, context).dag;
    ASSERT_TRUE(satisfies(found, options.constraints)) << seed;
    EXPECT_NEAR(best_neighboring_score(found, *scorer, options.constraints, context),
                scorer->score(found), 1e-6)
        << seed;
  }
}

TEST(Ges, RecoversSmallDiscreteGraphsFromLargeSamples) {
  TestContext context;
  for (int seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const Network network =
        random_network({.variables = 6, .min_states = 3, .max_parents = 2, .sharpness = 2}, random);
    const Dataset data = sample_rows(network, 50'000, 0, random, context);
    const Dag found = learn_structure(data, {.algorithm = Algorithm::ges}, context).dag;
    EXPECT_EQ(equivalence_class(found, context), equivalence_class(network.dag(), context)) << seed;
  }
}

TEST(Ges, RefusesAScoreThatDiffersWithinAClass) {
  TestContext context;
  Random random(0);
  const Dataset data = sample_rows(random_network({}, random), 100, 0, random, context);
  EXPECT_THROW(
      learn_structure(data, {.algorithm = Algorithm::ges, .score = {.kind = Score::k2}}, context),
      Error);
}

}  // namespace
}  // namespace bayes::testing

#include "structure/search.hpp"

#include <array>
#include <map>
#include <numeric>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "structure/learn_structure.hpp"
#include "support/all_graphs.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

constexpr Algorithm local_searches[] = {Algorithm::hill_climbing, Algorithm::tabu,
                                        Algorithm::annealing,     Algorithm::genetic,
                                        Algorithm::order_search,  Algorithm::automatic};

struct SearchSample {
  SearchSample(int variables, std::size_t rows, int seed, Context& context)
      : random(seed),
        network(random_network(
            {.variables = variables, .arc_probability = 3.5 / variables, .sharpness = 3}, random)),
        data(sample_rows(network, rows, 0, random, context)) {}

  Random random;
  Network network;
  Dataset data;
};

StructureOptions brief_search(Algorithm algorithm) {
  return {.algorithm = algorithm,
          .climb = {.restarts = 3},
          .annealing = {.steps = 5000},
          .genetic = {.population = 6, .generations = 4}};
}

/// Brute force: the most that one legal addition, removal or reversal gains.
double best_single_gain(const Dag& dag, FamilyScorer& scorer, const Constraints& constraints) {
  double best = scorer.score(dag);
  for (int pair = 0; pair < dag.size() * dag.size(); ++pair) {
    Arc arc{pair / dag.size(), pair % dag.size()};
    if (arc.parent == arc.child) continue;
    Dag changed = dag;
    if (dag.has_arc(arc.parent, arc.child)) {
      changed.remove_arc(arc.parent, arc.child);
      if (satisfies(changed, constraints)) best = std::max(best, scorer.score(changed));
      std::swap(arc.parent, arc.child);
    }
    changed.add_arc(arc.parent, arc.child);
    if (satisfies(changed, constraints)) best = std::max(best, scorer.score(changed));
  }
  return best - scorer.score(dag);
}

TEST(Searches, EndAtALocalOptimumWithinTheConstraints) {
  TestContext context;
  for (int seed = 0; seed < 14; ++seed) {
    SearchSample sample(seed == 0 ? 36 : 2 + seed, 500, seed, context);
    const Counter counter(sample.data, context);
    const Score kind = std::array{Score::bic, Score::k2, Score::aic, Score::bdeu}[seed % 4];
    const auto scorer = make_discrete_scorer(counter, {.kind = kind}, context);
    const int size = sample.data.size();
    const Constraints constraints =
        seed % 3 == 2
            ? Constraints()
            : constraints_kept_by(any_dag(size, 2.0 / size, sample.random), sample.random);
    const Dag start = any_dag(size, 1.0 / size, sample.random);
    for (const Algorithm algorithm : local_searches) {
      SCOPED_TRACE(std::string(name_of(algorithm, algorithms)) + std::to_string(seed));
      StructureOptions options = brief_search(algorithm);
      options.constraints = constraints;
      const Dag dag = learn_structure(*scorer, options, context, &start).dag;
      ASSERT_TRUE(satisfies(dag, constraints));
      EXPECT_GE(scorer->score(dag), scorer->score(constraints.conform(start)));
      EXPECT_LE(best_single_gain(dag, *scorer, constraints), 2 * scorer->tolerance());
    }
  }
}

TEST(Searches, DoNotDependOnThreadsOrRowOrder) {
  TestContext alone;
  TestContext together(3);
  SearchSample sample(40, 600, 1, alone);
  for (std::size_t row = 0; row < sample.data.rows; ++row) {
    sample.data.weights.push_back(0.5 + sample.random.uniform());
  }
  std::vector<std::uint32_t> order(sample.data.rows);
  std::iota(order.begin(), order.end(), 0);
  sample.random.shuffle(order);
  const Dataset shuffled = select_rows(sample.data, order, alone);
  for (const Algorithm algorithm : local_searches) {
    EXPECT_EQ(learn_structure(sample.data, brief_search(algorithm), alone).dag.arcs(),
              learn_structure(shuffled, brief_search(algorithm), together).dag.arcs())
        << name_of(algorithm, algorithms);
  }
}

TEST(Searches, ReachTheProvenOptimumMoreOftenThanOneClimb) {
  TestContext context;
  constexpr int samples = 20;
  std::map<Algorithm, int> optima;
  int plain_optima = 0;
  for (int seed = 0; seed < samples; ++seed) {
    const SearchSample sample(9, 1500, seed, context);
    const Counter counter(sample.data, context);
    const auto scorer = make_discrete_scorer(counter, {}, context);
    const auto score_of = [&](const StructureOptions& options) {
      return scorer->score(learn_structure(*scorer, options, context).dag);
    };
    const double optimum = score_of({.algorithm = Algorithm::exact}) - scorer->tolerance();
    plain_optima += score_of({.algorithm = Algorithm::hill_climbing}) >= optimum ? 1 : 0;
    for (const Algorithm algorithm : local_searches) {
      const double score = score_of({.algorithm = algorithm, .climb = {.restarts = 30}});
      optima[algorithm] += score >= optimum ? 1 : 0;
    }
  }
  for (const Algorithm algorithm : local_searches) {
    EXPECT_GT(optima[algorithm], plain_optima) << name_of(algorithm, algorithms);
  }
  EXPECT_GE(optima[Algorithm::automatic], samples - 1);
}

TEST(Searches, FindTheSameGraphWhenEqualRowsAreMerged) {
  TestContext context;
  const SearchSample sample(7, 50'000, 3, context);
  const Counter unmerged(sample.data, context);
  EXPECT_EQ(learn_structure(sample.data, {}, context).dag.arcs(),
            learn_structure(*make_discrete_scorer(unmerged, {}, context), {}, context).dag.arcs());
}

TEST(Searches, StopWhenCancelled) {
  struct ImpatientHost : Host {
    void check_interrupts() override {
      if (++polls > 2000) throw Error(ErrorKind::cancelled, "cancelled");
    }
    int polls = 0;
  };
  TestContext plain;
  const SearchSample sample(40, 300, 1, plain);
  for (const Algorithm algorithm : local_searches) {
    ImpatientHost host;
    MemoryBudget budget(1 << 30);
    Context context(host, budget, 2);
    const StructureOptions options{.algorithm = algorithm, .climb = {.restarts = 1000}};
    EXPECT_THROW(learn_structure(sample.data, options, context), Error);
    EXPECT_EQ(budget.used(), 0U);
  }
}

TEST(AutomaticSearch, KeepsInferenceWithinTheBudget) {
  TestContext context;
  const SearchSample sample(30, 3000, 2, context);
  const auto cells_of = [&](const Dag& dag) {
    double cells = 0;
    for (VariableId child = 0; child < dag.size(); ++child) cells += 1 << dag.parents(child).size();
    return cells;
  };
  const Dag free = learn_structure(sample.data, {}, context).dag;
  StructureOptions options{.budget = {cells_of(free), cells_of}};
  EXPECT_EQ(learn_structure(sample.data, options, context).dag.arcs(), free.arcs());

  options.budget.max_cells = cells_of(free) * 0.6;
  const Dag thinned = learn_structure(sample.data, options, context).dag;
  EXPECT_LE(cells_of(thinned), options.budget.max_cells);
  const auto gain_per_arc = [&](const Dag& dag) {
    const double bare = score_graph(sample.data, Dag(30), {}, context);
    return (score_graph(sample.data, dag, {}, context) - bare) / dag.arcs().size();
  };
  EXPECT_GT(gain_per_arc(thinned), gain_per_arc(free));
  EXPECT_GT(cells_of(thinned), options.budget.max_cells - 8);

  options.budget.max_cells = 1;
  options.constraints = numbered_constraints(30, {.required = {{3, 4}}});
  EXPECT_TRUE(learn_structure(sample.data, options, context).dag.has_arc(3, 4));
}

TEST(SearchOptions, AreReadOnlyWhereTheyMatter) {
  StructureOptions structure{.algorithm = Algorithm::tabu, .score = {.kind = Score::bdeu}};
  Options fitting(Settings{{"tabu_length", 7.0}, {"sample_size", 4.0}});
  read_search_options(fitting, structure);
  fitting.reject_unknown();
  EXPECT_EQ(structure.tabu.length, 7);
  EXPECT_EQ(structure.score.sample_size, 4);

  Options foreign(Settings{{"effort", 2.0}});
  read_search_options(foreign, structure);
  EXPECT_THROW(foreign.reject_unknown(), Error);
}

}  // namespace
}  // namespace bayes::testing

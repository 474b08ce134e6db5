#include "score/discrete_scorer.hpp"

#include <cmath>
#include <map>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "score/parent_set.hpp"
#include "score/regret.hpp"
#include "support/random_network.hpp"
#include "support/small_networks.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

constexpr Score plain_scores[] = {Score::loglik, Score::aic, Score::bic, Score::bdeu,
                                  Score::bds,    Score::k2,  Score::qnml};

Dataset rows_to_score(int variables, std::size_t rows, Context& context) {
  Random random(7);
  const NetworkRecipe recipe{.variables = variables, .max_states = 5, .sharpness = 3};
  return sample_rows(random_network(recipe, random), rows, 0, random, context);
}

/// The definitions, term by term.
double textbook_score(const Dataset& data, VariableId child, const ParentSet& parents,
                      const ScoreOptions& options) {
  std::map<std::vector<State>, std::map<State, double>> counts;
  for (std::size_t row = 0; row < data.rows; ++row) {
    std::vector<State> given;
    for (const VariableId parent : parents) given.push_back(data.columns[parent].at(row));
    counts[given][data.columns[child].at(row)] += data.weight(row);
  }
  const double states = data.states(child);
  double configurations = 1;
  for (const VariableId parent : parents) configurations *= data.states(parent);
  const double spread = options.kind == Score::bds ? counts.size() : configurations;
  const double prior = options.kind == Score::k2 ? 1 : options.sample_size / (spread * states);

  double likelihood = 0;
  double evidence = 0;
  for (const auto& [given, row] : counts) {
    double total = 0;
    for (const auto& [state, count] : row) total += count;
    evidence += std::lgamma(prior * states) - std::lgamma(prior * states + total);
    for (const auto& [state, count] : row) {
      likelihood += count * std::log(count / total);
      evidence += std::lgamma(prior + count) - std::lgamma(prior);
    }
  }
  const double rows = data.total_weight();
  const double parameters = configurations * (states - 1);
  const std::map<Score, double> penalties{
      {Score::loglik, 0},
      {Score::aic, parameters},
      {Score::bic, parameters * std::log(rows) / 2},
      {Score::qnml, multinomial_regret(rows, configurations * states) -
                        multinomial_regret(rows, configurations)}};
  return (penalties.contains(options.kind) ? likelihood - penalties.at(options.kind) : evidence) -
         options.arc_penalty * parents.size();
}

TEST(DiscreteScorer, FollowsTheDefinitionsForSmallAndHugeFamilies) {
  TestContext context;
  Dataset data = rows_to_score(41, 200, context);
  for (const double weight_step : {0.0, 1.0, 0.37, 500.0}) {
    for (std::size_t row = 0; weight_step > 0 && row < data.rows; ++row) {
      data.weights.resize(data.rows);
      data.weights[row] = weight_step * (1 + row % 3);
    }
    const Counter counter(data, context);
    for (const Score kind : plain_scores) {
      const ScoreOptions options{.kind = kind, .sample_size = 2.5, .arc_penalty = 0.75};
      const auto scorer = make_discrete_scorer(counter, options, context);
      for (const int parents : {0, 1, 3, 8, 40}) {
        const double expected = textbook_score(data, 40, ids_below(parents), options);
        EXPECT_NEAR(scorer->score(40, ids_below(parents)), expected, 1e-8 * std::abs(expected))
            << name_of(kind, scores) << parents;
      }
    }
  }
}

TEST(DiscreteScorer, BatchesAndBoundsAgreeWithSingleFamilies) {
  TestContext context;
  const Dataset data = rows_to_score(9, 150, context);
  const Counter counter(data, context);
  const std::vector<VariableId> candidates{0, 2, 4, 6, 7};
  int pruned = 0;
  for (const Score kind : plain_scores) {
    const auto scorer = make_discrete_scorer(counter, {.kind = kind, .arc_penalty = 1}, context);
    for (const ParentSet& parents : {ParentSet{}, {3}, {1, 5}, {1, 3, 5}}) {
      std::vector<double> batch(candidates.size());
      scorer->score_additions(8, parents, candidates, batch);
      for (std::size_t index = 0; index < batch.size(); ++index) {
        const double single = scorer->score(8, with_parent(parents, candidates[index]));
        EXPECT_LE(single, scorer->upper_bound(8, parents));
        if (std::isinf(batch[index])) {
          ++pruned;
          EXPECT_LE(single, scorer->score(8, parents));
        } else {
          EXPECT_EQ(batch[index], single);
        }
      }
    }
  }
  EXPECT_GT(pruned, 0);
}

TEST(DiscreteScorer, EquivalentGraphsTieToTheLastBit) {
  TestContext context;
  const Dataset data = rows_to_score(3, 3000, context);
  const Counter counter(data, context);
  for (const Score kind : plain_scores) {
    const auto scorer = make_discrete_scorer(counter, {.kind = kind}, context);
    const double forward = scorer->score(1, std::vector{0}) + scorer->score(2, std::vector{0, 1});
    const double backward = scorer->score(2, std::vector{0}) + scorer->score(1, std::vector{0, 2});
    if (scorer->is_score_equivalent()) {
      EXPECT_EQ(forward, backward) << name_of(kind, scores);
    }
    EXPECT_EQ(scorer->is_score_equivalent(), kind != Score::k2 && kind != Score::bds);
  }
}

TEST(DiscreteScorer, BdeIsTheProbabilityOfTheRowsOneAfterAnother) {
  TestContext context;
  Dataset data = make_dataset(std::vector{2, 2}, 3, false, context);
  for (std::size_t row = 0; row < 3; ++row) {
    data.columns[0].set(row, row == 2 ? 1 : 0);
    data.columns[1].set(row, 1);
  }
  Dag dag(2);
  dag.add_arc(0, 1);
  ScoreOptions options{.kind = Score::bde, .sample_size = 10};
  EXPECT_THROW(score_graph(data, dag, options, context), Error);

  options.prior = [](std::span<const VariableId> variables) {
    return variables.size() == 1 ? std::vector{0.3, 0.7} : std::vector{0.1, 0.2, 0.3, 0.4};
  };
  const double expected = std::log(2.0 / 10 * 3 / 11 * 4 / 12);
  EXPECT_NEAR(score_graph(data, dag, options, context), expected, 1e-9);

  options.prior = [](std::span<const VariableId> variables) {
    return variables.size() == 1 ? std::vector{1.0, 0.0} : std::vector{1.0, 0.0, 0.0, 0.0};
  };
  EXPECT_TRUE(std::isfinite(score_graph(data, dag, options, context)));
}

TEST(Regret, MatchesBnlearn) {
  EXPECT_NEAR(multinomial_regret(2, 2), std::log(2.5), 1e-12);
  EXPECT_NEAR(multinomial_regret(20, 11), 10.595638877, 1e-8);
  EXPECT_NEAR(multinomial_regret(20, 121) - multinomial_regret(20, 11), 29.455131278, 1e-8);
  EXPECT_NEAR(multinomial_regret(1000, 3), 6.947267501, 1e-8);
  EXPECT_NEAR(multinomial_regret(1001, 3), 6.948249638, 1e-8);
  EXPECT_NEAR(multinomial_regret(5000, 1331) - multinomial_regret(5000, 121), 1482.890454295, 1e-8);
  EXPECT_NEAR(multinomial_regret(50, 1e100), 50 * std::log(1e100 / 50), 1e-6);
}

}  // namespace
}  // namespace bayes::testing

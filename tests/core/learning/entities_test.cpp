#include "learning/entities/entities.hpp"

#include <map>
#include <set>

#include <gtest/gtest.h>

#include "data/ingest/stored_rows.hpp"
#include "data/kinship.hpp"
#include "drawn_tables.hpp"
#include "learning/evaluation/folds.hpp"
#include "learning/prepare/prepare.hpp"
#include "parameters/row_counts.hpp"
#include "score/clustered.hpp"
#include "support/all_graphs.hpp"

namespace bayes::testing {
namespace {

/// Five rows for each owner. `kind` and `big` are the owner's, and `paid` is the row's.
std::vector<TextColumn> owned_columns(int owners) {
  return drawn_columns(
      {"owner", "kind", "big", "paid", "tick"}, 5 * owners, [](int row, Random& random) {
        Random own(row / 5);
        return Cells{"o" + std::to_string(row / 5), "k" + std::to_string(own.below(3)),
                     flag(own.below(2) > 0), random.below(9) == 0 ? "" : flag(random.below(2) > 0),
                     std::to_string(random.below(100'000))};
      });
}

std::set<std::string> owners_in(const RawTable& table) {
  const RawColumn& column = table.columns[table.require("owner")];
  std::set<std::string> owners;
  for (std::size_t row = 0; row < table.rows; ++row)
    owners.insert(std::to_string(column.codes.at(row)));
  return owners;
}

TEST(Entities, CorrelationsTellAnEntitysFactsFromItsRows) {
  TestContext context;
  RawTable table = table_of(owned_columns(400), context);
  find_entities(table, {.group_by = "owner"}, context);
  const Prepared prepared = prepare(table, {}, context);
  const DesignEffects& design = prepared.data.design;
  EXPECT_DOUBLE_EQ(design.mean.design_effect(1), 5);
  EXPECT_NEAR(design.correlation(prepared.names.find("kind").value()), 1, 0.01);
  EXPECT_NEAR(design.correlation(prepared.names.find("paid").value()), 0, 0.05);
}

TEST(Entities, FoldsKeepThemWholeAndTestEachRowOnce) {
  TestContext context;
  RawTable table = table_of(owned_columns(203), context);
  find_entities(table, {.group_by = "owner"}, context);
  const Folds folds(table, 4, "big", {}, 1, context);
  std::size_t tested = 0;
  for (int fold = 0; fold < 4; ++fold) {
    const RawTable training = folds.training_rows(fold, context);
    const RawTable test = folds.test_rows(fold, context);
    EXPECT_EQ(5 * owners_in(test).size(), test.rows);
    EXPECT_EQ(owners_in(training).size() + owners_in(test).size(), 203);
    EXPECT_NEAR(test.rows, table.rows / 4.0, 10);
    tested += test.rows;
  }
  EXPECT_EQ(tested, table.rows);
}

TEST(Entities, OrderedFoldsTrainOnlyOnThePast) {
  TestContext context;
  RawTable table = table_of(owned_columns(200), context);
  find_entities(table, {.order_by = "tick", .finds = false}, context);
  const Folds folds(table, 3, {}, "tick", 1, context);
  const auto ticks_of = [](const RawTable& rows) {
    std::set<double> ticks;
    for (std::size_t row = 0; row < rows.rows; ++row)
      ticks.insert(rows.columns.back().number_at(row));
    return ticks;
  };
  for (int fold = 0; fold < 3; ++fold) {
    const RawTable training = folds.training_rows(fold, context);
    EXPECT_NEAR(training.rows, 250 * (fold + 1), 3);
    EXPECT_LT(*ticks_of(training).rbegin(), *ticks_of(folds.test_rows(fold, context)).begin());
  }
}

/// Each graph's BIC over the three columns that are no keys.
std::vector<double> graph_scores(const std::vector<TextColumn>& columns) {
  TestContext context;
  RawTable table = table_of(columns, context);
  find_entities(table, {.group_by = "owner"}, context);
  const Prepared prepared = prepare(table, {}, context);
  const Dataset& data = prepared.data;
  const Counter counter(data, context);
  const auto scorer =
      score_by_entities(make_discrete_scorer(counter, {Score::bic}, context), data.design,
                        data.total_weight(), {Score::bic}, false, context);
  std::vector<double> scores;
  for_each_dag(data.size(), [&](const Dag& dag) {
    scores.push_back(0);
    for (VariableId id = 0; id < data.size(); ++id)
      scores.back() += scorer->score(id, dag.parents(id));
  });
  return scores;
}

TEST(Entities, CopiesOfRowsRankGraphsAsTheRowsDo) {
  const auto columns = drawn_columns({"owner", "a", "b", "c"}, 300, [](int row, Random& random) {
    const auto a = random.below(3);
    return Cells{"o" + std::to_string(row), "a" + std::to_string(a), flag(random.below(4) > a),
                 flag(random.below(2) > 0)};
  });
  const std::vector<double> once = graph_scores(columns);
  const std::vector<double> copied = graph_scores(repeated(columns, 4));
  ASSERT_EQ(once.size(), 25);
  for (std::size_t graph = 0; graph < once.size(); ++graph)
    EXPECT_NEAR((copied[graph] - copied[0]) / 4, once[graph] - once[0], 1e-6);
}

TEST(Entities, SpilledBlocksCountAsRowsInMemoryDo) {
  const std::vector<TextColumn> columns = owned_columns(30'000);
  for (const Missing missing : {Missing::em, Missing::mode, Missing::drop_rows}) {
    TestContext context;
    RawTable table = table_of(columns, context);
    const Prepared prepared = prepare(table, {.ignored = {{"owner", "a key"}}}, context);
    Dag dag(prepared.data.size());
    for (VariableId id = 1; id < dag.size(); ++id) dag.add_arc(id - 1, id);
    const ParameterOptions options{.missing = missing};
    const FitProblem plan = make_problem(prepared.variables, dag, options, context);
    const RowCounts held = count_rows(plan, prepared.data, context);
    StoredRows source(store_of(columns, context, 0));
    TestContext cramped(1, 8 << 20);
    const RawTable sample = source.sample(RowSource::Need::marginals, 0, cramped);
    ASSERT_TRUE(sample.sampling);
    const RowCounts spilled = count_rows(plan, source, sample, context);
    EXPECT_EQ(spilled.total_weight, held.total_weight);
    EXPECT_EQ(spilled.known_weights, held.known_weights);
    for (VariableId id = 0; id < dag.size(); ++id)
      EXPECT_EQ(spilled.observed[id].table, held.observed[id].table);
  }
}

}  // namespace
}  // namespace bayes::testing

// Which rows travel from the shards, and what happens where they cannot count.

#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/shards.hpp"

namespace bayes::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(Shards, WhatTravelsDoesNotGrowWithTheTable) {
  // This makes the sample, and so the table that needs one, small.
  session.run("SET bn.memory_limit = '4MB'; SET bn.threads = 1");
  const std::string calls[] = {
      "SELECT bn.fit('fitted', 'far', 'plan -> age, age -> paid', replace => true)",
      "SELECT bn.learn('learned', 'far', columns => '{plan, age, paid, noise}', "
      "algorithm => 'hill_climbing', replace => true)",
      "SELECT bn.add_rows('learned', 'far')"};
  add_visits(1, 30'000, true);
  std::vector<double> before;
  for (const std::string& call : calls) before.push_back(rows_sent_for(call));
  add_visits(30'001, 120'000, true);
  // Statistics must not talk the planner into grouping locally.
  session.run("ANALYZE far0, far1");
  for (std::size_t call = 0; call < before.size(); ++call) {
    EXPECT_GT(before[call], 0);
    EXPECT_LT(rows_sent_for(calls[call]), 1.5 * before[call]) << calls[call];
  }
}

TEST_F(Shards, RowsAreFetchedOnceAndQuietlyUnlessCountingPays) {
  use_route("auto");
  const std::string few_kinds = "SELECT bn.fit('m', 'far', 'plan -> paid', replace => true)";
  add_visits(1, 2000);
  EXPECT_EQ(rows_sent_for(few_kinds), 2000);
  add_visits(2001, 200'000);
  EXPECT_LT(rows_sent_for(few_kinds), 60'000);
  EXPECT_EQ(session.number("SELECT training_rows FROM bn.model_summary('m')"), 200'000);
  const std::string many_kinds = "SELECT bn.fit('n', 'far', " + visit_arcs + ", replace => true)";
  EXPECT_NEAR(rows_sent_for(many_kinds), 202'000, 1000);
  session.run(many_kinds);
  EXPECT_THAT(session.take_notices(), Not(Contains(HasSubstr("shards"))));
  EXPECT_EQ(session.number("SELECT training_rows FROM bn.model_summary('n')"), 200'000);
  use_route("rows");
  EXPECT_EQ(rows_sent_for(few_kinds), 200'000);
}

TEST_F(Shards, GrantsAndRowSecurityOfTheParentHold) {
  add_visits(1, 1000);
  session.run(
      "CREATE ROLE analyst LOGIN; GRANT ALL ON SCHEMA public TO analyst;"
      "GRANT SELECT ON far0, far1 TO analyst");
  Connection analyst = connect("analyst");
  const std::string fit = "SELECT bn.fit('m', 'far', 'plan -> paid')";
  const auto refusal = analyst.error_of(fit);
  ASSERT_TRUE(refusal);
  EXPECT_EQ(refusal->sqlstate, "42501");

  session.run(
      "GRANT SELECT ON far TO analyst; ALTER TABLE far ENABLE ROW LEVEL SECURITY;"
      "CREATE POLICY one_shard ON far USING (shard = 0)");
  analyst.run("SET bn.shard_transfer = counts; " + fit);
  EXPECT_EQ(analyst.number("SELECT training_rows FROM bn.model_summary('m')"), 500);
  EXPECT_THAT(analyst.take_notices(), Contains(HasSubstr("has row security")));
}

TEST_F(Shards, ALooseCollationMergesNoMoreThanCase) {
  if (session.number("SELECT count(*) FROM pg_collation WHERE collprovider = 'i'") == 0)
    GTEST_SKIP() << "the server has no ICU";
  add_visits(1, 100);
  session.run(R"(
      CREATE COLLATION caseless (provider = icu, locale = '@colStrength=primary', deterministic = false);
      UPDATE far SET plan = CASE WHEN paid THEN 'Aa' ELSE 'Äa' END;
      ALTER TABLE far ALTER plan TYPE text COLLATE caseless;
      SELECT bn.fit('m', 'far', 'plan'))");
  EXPECT_EQ(session.value("SELECT states FROM bn.variables('m')"), "{Aa,Äa}");
  EXPECT_THAT(session.take_notices(), Contains(HasSubstr("nondeterministic collation")));
}

TEST_F(Shards, ARemoteViewIsFetchedWithANotice) {
  use_table("a % 3 AS x", 90'000, "ALTER TABLE odd RENAME TO base; CREATE VIEW odd AS TABLE base");
  use_route("auto");
  run_on_both("bn.fit({0}, {1}, 'x')");
  EXPECT_THAT(session.take_notices(), Contains(HasSubstr("cannot be sampled there")));
  expect_same_models(1e-12);
  use_route("distinct_rows");
  EXPECT_EQ(rows_sent_for("SELECT bn.fit('m', 'far', 'x')"), 6);
}

TEST_F(Shards, RemoteGrantsOnColumnsAreEnough) {
  use_table("a % 3 AS x", 100,
            "CREATE ROLE reader LOGIN; GRANT USAGE ON SCHEMA other TO reader;"
            "GRANT SELECT (x) ON odd TO reader");
  session.run(
      "ALTER USER MAPPING FOR PUBLIC SERVER s0 OPTIONS (SET user 'reader');"
      "ALTER USER MAPPING FOR PUBLIC SERVER s1 OPTIONS (SET user 'reader')");
  run_on_both("bn.fit({0}, {1}, 'x')");
  EXPECT_THAT(session.take_notices(), Contains(HasSubstr("cannot be sampled there")));
  expect_same_models(1e-12);
}

TEST_F(Shards, AWrongWeightIsTheUsualError) {
  add_visits(1, 100);
  session.run("UPDATE far SET weight = -1 WHERE age = 20");
  for (const char* route : {"distinct_rows", "counts"}) {
    use_route(route);
    const auto error =
        session.error_of("SELECT bn.fit('m', 'far', 'plan -> paid', weight => 'weight')");
    ASSERT_TRUE(error);
    EXPECT_THAT(error->what(), HasSubstr("weight column \"weight\" holds -1"));
  }
}

TEST_F(Shards, AnErrorOnAShardLeavesTheSessionUsable) {
  use_table("a % 3 AS x", 10, "DROP TABLE odd");
  const auto error = session.error_of("SELECT bn.fit('m', 'far', 'x')");
  ASSERT_TRUE(error);
  EXPECT_EQ(error->sqlstate, "42P01");
  EXPECT_EQ(session.value("SELECT bn.fit('m', 'near', 'x')"), "m");
}

}  // namespace
}  // namespace bayes::testing

// Training on shards gives the model that a local table gives.

#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/shards.hpp"

namespace bayes::testing {
namespace {

using ::testing::HasSubstr;

TEST_F(Shards, FitEqualsTheLocalFit) {
  add_visits(1, 6000);
  session.run(
      "SET DateStyle = 'SQL, DMY'; SET TimeZone = 'Asia/Kolkata'; SET extra_float_digits = -3");
  run_on_both("bn.fit({0}, {1}, " + visit_arcs +
              R"(, variables => '{{"score": {{"cuts": [0.7, 1.3]}}}}'))");
  session.run("RESET extra_float_digits");
  expect_same_models(1e-12);
  run_on_both("bn.fit({0}, {1}, template => 'near_model', weight => 'weight', replace => true)");
  expect_same_models(1e-12);
}

TEST_F(Shards, RowsWithNullsCountAsTheyDoLocally) {
  add_visits(1, 6000, true);
  const std::string fit = "bn.fit({0}, {1}, " + visit_arcs + ", replace => true, ";
  run_on_both(fit + R"(prior => 'laplace', options => '{{"tolerance": 1e-14}}'))");
  expect_same_models(1e-5);
  run_on_both(fit + "prior => 'auto')");
  expect_same_models(0.02);
  run_on_both(fit + "missing => 'drop_rows')");
  expect_same_models(1e-12);
  run_on_both(fit +
              R"(variables => '{{"plan": {{"null": "state"}}, "score": {{"null": "state"}}}}'))");
  expect_same_models(1e-12);
  run_on_both(fit + "missing => 'mode')");
  expect_same_models(1e-12);
}

TEST_F(Shards, AddedRowsEqualLocalOnesAndBringNewStates) {
  add_visits(1, 4000);
  session.run(
      "UPDATE far SET plan = 'new' WHERE age = 20; UPDATE near SET plan = 'new' WHERE age = 20;"
      "CREATE TABLE earlier AS SELECT * FROM near WHERE age <> 20 AND paid");
  run_on_both("bn.fit({0}, 'earlier', " + visit_arcs + ")");
  run_on_both("bn.add_rows({0}, {1}, decay => 0.5)");
  expect_same_models(1e-12);
  EXPECT_THAT(session.value("SELECT states FROM bn.variables('far_model') WHERE variable = 'plan'"),
              HasSubstr("new"));
}

TEST_F(Shards, LearnEqualsTheLocalOneWhileDistinctRowsAreFew) {
  add_visits(1, 6000);
  expect_same_on_every_route(
      "bn.learn({0}, {1}, columns => '{{plan, age, paid}}', algorithm => 'hill_climbing')", 1e-12);
}

TEST_F(Shards, EveryMethodForNullsMeansTheSame) {
  add_visits(1, 3000, true);
  for (const char* method : {"em", "gradient", "drop_rows", "mode", "hard_em"}) {
    expect_same_on_every_route(
        "bn.fit({0}, {1}, 'plan -> age, age -> score, score -> paid', prior => 'laplace', "
        "missing => '" +
            std::string(method) + "')",
        1e-4);
  }
}

TEST_F(Shards, NoRowsAndNoCompleteRowsAddNothing) {
  add_visits(1, 500);
  run_on_both("bn.fit({0}, {1}, 'plan -> paid', missing => 'drop_rows')");
  session.run("UPDATE far SET plan = NULL");
  session.run("SELECT bn.add_rows('far_model', 'far'); DELETE FROM far");
  session.run("SELECT bn.add_rows('far_model', 'far')");
  EXPECT_EQ(session.number("SELECT training_rows FROM bn.model_summary('far_model')"), 500);
  const auto error = session.error_of("SELECT bn.fit('m', 'far', 'plan')");
  ASSERT_TRUE(error);
  EXPECT_THAT(error->what(), HasSubstr("no rows"));
}

TEST_F(Shards, VariablesWithoutAColumnAreInferred) {
  add_visits(1, 2000);
  session.run(
      "SELECT bn.fit('t', 'SELECT *, age > 40 AS old FROM near', 'plan -> old, old -> paid')");
  expect_same_on_every_route("bn.fit({0}, {1}, template => 't', prior => 'template')");
  expect_same_on_every_route(
      R"(bn.fit({0}, {1}, 'h -> plan, h -> paid', variables => '{{"h": {{"hidden": 2}}}}'))", 1e-6);
}

TEST_F(Shards, EntitiesCountAsTheyDoLocally) {
  use_table(
      "n / 6 AS customer, n / 6 AS week, abs(hashint4(n / 6)) % 40 AS kind, "
      "abs(hashint4(n / 6 + 9999)) % 9 AS region, abs(hashint4(-n / 6)) % 2 = 0 AS y",
      24'000);
  for (const std::string argument : {"group_by => 'customer'", "order_by => 'week'"})
    expect_same_on_every_route("bn.fit({0}, {1}, 'kind -> y, region -> y', " + argument + ")",
                               1e-3);
  expect_same_on_every_route("bn.learn({0}, {1}, exclude => '{{shard, week}}')", 1e-3);
  EXPECT_EQ(session.value("SELECT settings->>'group_by' FROM bn.model_summary('far_model')"),
            "customer");

  const std::string fit = ", 'kind -> y', group_by => 'customer', replace => true)";
  session.run("SELECT bn.fit('near_model', 'near'" + fit);
  limit_memory();
  session.run("SELECT bn.fit('far_model', 'far'" + fit);
  EXPECT_NEAR(session.number(R"(
      SELECT sum(far.upper - far.lower) / sum(near.upper - near.lower)
      FROM bn.probabilities('near_model') near
      JOIN bn.probabilities('far_model') far USING (variable, state, given))"),
              1, 0.1);
}

TEST_F(Shards, CompactFamiliesTakeThirtyParents) {
  std::string columns = "(a & 7) = 7 OR (a & 48) = 48 OR b % 20 = 0 AS y";
  std::string arcs;
  for (int parent = 0; parent < 30; ++parent) {
    columns += fmt::format(", (a >> {0}) & 1 = 1 AS p{0}", parent);
    arcs += fmt::format("{}p{} -> y", parent == 0 ? "" : ", ", parent);
  }
  use_table(columns, 3000);
  for (const char* kind : {"noisy_or", "tree"}) {
    const std::string fit = "bn.fit({0}, {1}, '" + arcs +
                            R"(', replace => true, variables => '{{"y": {{"distribution": ")" +
                            kind + R"("}}}}'))";
    run_on_both(fit);
    EXPECT_LT(session.number(R"(
        SELECT max(abs(bn.predict_probability('near_model', 'y', 'true', near)
                       - bn.predict_probability('far_model', 'y', 'true', near))) FROM near)"),
              1e-6)
        << kind;
  }
}

TEST_F(Shards, LargeCategoriesKeepTheirDependence) {
  use_table("'z' || a % 2000 AS zip, CASE WHEN b % 50 > 0 THEN 'c' || a % 1000 END AS city",
            30'000);
  run_on_both(
      R"(bn.fit({0}, {1}, 'zip -> city', variables => '{{"city": {{"distribution": "sparse"}}}}'))");
  const auto score = [&](const char* model) {
    return session.number(
        fmt::format("SELECT avg(bn.log_likelihood('{}', near)) FROM near", model));
  };
  EXPECT_GT(score("far_model"), -8);
  EXPECT_NEAR(score("far_model"), score("near_model"), 1e-3);
}

}  // namespace
}  // namespace bayes::testing

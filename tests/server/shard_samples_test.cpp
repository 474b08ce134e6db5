// Training on shards that hold more rows than a sample.

#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/shards.hpp"

namespace bayes::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

TEST_F(Shards, ASampleGivesTheArcsAndAllRowsGiveTheProbabilities) {
  add_visits(1, 40'000);
  session.run(
      "UPDATE far SET plan = 'rare' WHERE noise = (SELECT min(noise) FROM near);"
      "UPDATE near SET plan = 'rare' WHERE noise = (SELECT min(noise) FROM near);"
      "SET bn.memory_limit = '4MB'; SET bn.threads = 1");
  session.run(
      "SELECT bn.learn('far_model', 'far', columns => '{plan, age, paid, noise}', "
      "algorithm => 'hill_climbing'); RESET bn.memory_limit");
  EXPECT_THAT(session.take_notices(), Contains(HasSubstr("from all 40000 rows on the shards")));
  EXPECT_EQ(session.value("SELECT count(*) FROM bn.variables('far_model') WHERE variable IN "
                          "('plan', 'age') AND parents && '{plan, age}'"),
            "1");
  EXPECT_THAT(session.value("SELECT states FROM bn.variables('far_model') WHERE variable = 'plan'"),
              HasSubstr("rare"));
  session.run("SELECT bn.fit('near_model', 'near', template => 'far_model')");
  expect_same_models(1e-12);
}

TEST_F(Shards, ASampleStandsForTooManyRowsWithNulls) {
  add_visits(1, 30'000);
  session.run("UPDATE near SET paid = NULL WHERE age > 30");
  for (const auto& server : servers)
    server->connect().run("UPDATE visits SET paid = NULL WHERE age > 30");
  session.run(
      R"(SELECT bn.fit('near_model', 'near', 'plan -> paid, age, score, day, amount, noise');
                 SET bn.memory_limit = '3MB'; SET bn.threads = 1;
                 SELECT bn.fit('far_model', 'far', template => 'near_model'); RESET bn.memory_limit)");
  EXPECT_THAT(session.take_notices(), Contains(HasSubstr("with NULLs on the shards")));
  expect_same_models(0.03);
}

TEST_F(Shards, BinsAndIntervalsComeFromAllRowsBeyondASample) {
  use_table(
      "exp(a % 100000 / 9000.0::float8) AS x, b % 50000 AS i, (c % 90000 / 3.0)::numeric AS m, "
      "date '2020-01-01' + a % 80000 AS t, b % 2 = 0 AS y, "
      "CASE WHEN n % 5000 = 0 THEN 1e5 ELSE c % 3 END::float8 AS w",
      30'000);
  session.run("SELECT bn.fit('t', 'near', 'x -> y, i, m, t')");
  for (const std::string weight : {"NULL", "'w'"}) {
    const std::string arguments =
        fmt::format(", template => 't', replace => true, {}weight => {})", plain_weights, weight);
    session.run("RESET bn.memory_limit; SELECT bn.fit('near_model', 'near'" + arguments);
    limit_memory();
    session.run("SELECT bn.fit('far_model', 'far'" + arguments);
    EXPECT_NEAR(session.number("SELECT settings->'sample_rows' FROM bn.model_summary('far_model')"),
                9000, 2000);
    expect_same_models(1e-9);
    expect_same_bins(1e-9);
    EXPECT_LT(session.number(R"(
        SELECT max(abs(far.upper - near.upper)) FROM bn.probabilities('near_model') near
        JOIN bn.probabilities('far_model') far USING (variable, state, given))"),
              1e-9);
  }
}

TEST_F(Shards, ColumnsHaveTheirRolesBeyondASample) {
  use_table(
      "n AS serial, md5(n::text) AS token, 'same' AS constant, (a % 7)::text AS digit, "
      "CASE WHEN n = 77 THEN 'x' ELSE '0' || a % 3 END AS code, (b % 90000)::text AS spelt, "
      "a % 7 > 3 AS y",
      70'000);
  session.run("SELECT bn.learn('near_model', 'near'); SET bn.memory_limit = '32MB'");
  session.run("SELECT bn.learn('far_model', 'far')");
  const auto roles = [&](const char* model) {
    return session.run(
        "SELECT variable, kind, CASE WHEN cuts IS NULL THEN states END FROM bn.variables($1)",
        {model});
  };
  EXPECT_EQ(roles("near_model"), roles("far_model"));
  EXPECT_LT(session.number("SELECT settings->'sample_rows' FROM bn.model_summary('far_model')"),
            70'000);
}

}  // namespace
}  // namespace bayes::testing

#include <gmock/gmock.h>

#include "support/server_test.hpp"

namespace bayes::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class RowFunctions : public ServerTest {
 protected:
  void SetUp() override {
    session.run(R"(
      SELECT test.sprinkler();
      CREATE TABLE lawns AS
      SELECT NULL::text AS cloudy, 'no' AS sprinkler, 'drizzle' || i AS rain, 'yes' AS wet
      FROM generate_series(1, 50000) i;
      ANALYZE lawns)");
    session.take_notices();
  }

  const std::string predict_all =
      "SELECT count(bn.predict('sprinkler', 'cloudy', l.*)) FROM lawns l";
};

TEST_F(RowFunctions, WarnOncePerStatement) {
  const auto names_the_column = HasSubstr("column \"rain\" has the value \"drizzle1\"");
  session.run(
      "SELECT count(bn.predict('sprinkler', 'cloudy', l.*)), count(bn.impute('sprinkler', l.*)) "
      "FROM lawns l");
  EXPECT_THAT(session.take_notices(), ElementsAre(names_the_column));
  session.run(predict_all + "; " + predict_all);
  EXPECT_THAT(session.take_notices(), ElementsAre(names_the_column, names_the_column));
}

TEST_F(RowFunctions, WarnOfAnImpossibleRowEachTime) {
  for (int repeat = 0; repeat < 2; ++repeat) {
    session.run("SELECT (bn.impute('sprinkler', (NULL, 'no', 'no', 'yes')::lawns)).*");
    EXPECT_THAT(session.take_notices(), ElementsAre(HasSubstr("impossible")));
  }
}

TEST_F(RowFunctions, WarnOnceUnderParallelQuery) {
  session.run(
      "SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;"
      "SET max_parallel_workers_per_gather = 3");
  ASSERT_THAT(session.run("EXPLAIN " + predict_all)[1][0], HasSubstr("Gather"));
  for (const char* leader : {"on", "off"}) {
    session.run(std::string("SET parallel_leader_participation = ") + leader);
    EXPECT_EQ(session.value(predict_all), "50000");
    EXPECT_THAT(session.take_notices(), ElementsAre(HasSubstr("\"rain\"")));
  }
}

TEST_F(RowFunctions, WarnOfALackingColumnOnlyWhereItMatters) {
  session.run(R"(
    CREATE TABLE renamed AS
    SELECT NULL::text AS cloudy, 'no' AS sprinkler, 'yes' AS rained, 'yes' AS wet
    FROM generate_series(1, 100);
    CREATE TABLE enough AS SELECT NULL::text AS cloudy, 'no' AS sprinkler, 'yes' AS rain;
    CREATE TABLE no_target AS SELECT 'no' AS sprinkler, 'yes' AS rain)");
  const auto notices_of = [&](const std::string& call, const std::string& table) {
    session.run("SELECT bn." + call + " FROM " + table + " r");
    return session.take_notices();
  };
  for (const char* call :
       {"predict('sprinkler', 'cloudy', r.*)", "predict_distribution('sprinkler', 'cloudy', r.*)",
        "explain('sprinkler', 'cloudy', 'yes', r.*)", "impute('sprinkler', r.*)",
        "impute('sprinkler', r.*)", "impute_draws('sprinkler', r.*)"}) {
    EXPECT_THAT(notices_of(call, "renamed"),
                ElementsAre(HasSubstr(R"(no column "rain", on which the prediction of "cloudy")")))
        << call;
    EXPECT_THAT(notices_of(call, "enough"), ElementsAre()) << call;
    EXPECT_THAT(notices_of(call, "no_target"), ElementsAre()) << call;
  }
  EXPECT_THAT(notices_of("predict('sprinkler', 'cloudy', to_jsonb(r.*) - 'rained')", "renamed"),
              ElementsAre());
  EXPECT_THAT(notices_of("log_likelihood('sprinkler', r.*)", "renamed"), ElementsAre());
}

TEST_F(RowFunctions, DoNotWarnOfAHiddenVariableOrANewCount) {
  session.run(R"(
    CREATE TABLE visits AS SELECT i % 3 AS calls, i % 3 = 0 AS quiet FROM generate_series(1, 90) i;
    SELECT bn.fit('visitors', 'visits', 'kind -> calls, kind -> quiet',
                  variables => '{"kind": {"hidden": 2}}'))");
  session.take_notices();
  session.run("SELECT bn.predict('visitors', 'quiet', ROW(3, NULL)::visits)");
  session.run("SELECT bn.evaluate('visitors', 'SELECT 3 AS calls, false AS quiet', 'quiet')");
  EXPECT_THAT(session.take_notices(), ElementsAre());
}

TEST_F(RowFunctions, NameTheColumnOfAByteThatIsNoUtf8) {
  session.run("DROP DATABASE IF EXISTS rows_ascii");
  session.run("CREATE DATABASE rows_ascii ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0");
  Connection ascii("dbname=rows_ascii user=postgres client_encoding=SQL_ASCII");
  ascii.run(R"(
    CREATE EXTENSION pg_bayes;
    CREATE TABLE clean AS SELECT 'c' || i % 2 AS city, i % 2 = 0 AS y FROM generate_series(1, 100) i;
    CREATE TABLE odd AS SELECT E'K\xF6ln' AS city, true AS y UNION ALL TABLE clean;
    SELECT bn.fit('cities', 'clean', 'city -> y'))");
  for (const char* statement :
       {"SELECT bn.learn('odd_model', 'odd')",
        "SELECT bn.add_rows('cities', 'SELECT city || city AS city, y FROM odd')",
        "SELECT bn.predict('cities', 'y', o.*) FROM odd o",
        "SELECT bn.impute('cities', o.*) FROM odd o",
        "SELECT bn.predict('cities', 'y', to_jsonb(o.*)) FROM odd o"}) {
    const auto error = ascii.error_of(statement);
    ASSERT_TRUE(error) << statement;
    EXPECT_EQ(error->sqlstate, "22021");
    EXPECT_THAT(error->what(), HasSubstr(R"(column "city": invalid byte sequence)"));
  }
  EXPECT_EQ(ascii.value(R"(SELECT bn.predict('cities', 'y',
                                            jsonb_build_object('city', 'c0', 'note', E'\xF6')))"),
            "true");
}

TEST_F(RowFunctions, KeepMemoryFlatOverEndlessNewValues) {
  const auto impute = [&](int rows) {
    session.run(
        "SELECT count(bn.impute('sprinkler', (NULL, NULL, md5(i::text), 'yes')::lawns)) "
        "FROM (SELECT generate_series(1, " +
        std::to_string(rows) + ") i) numbers");
    return session.backend_status("VmHWM");
  };
  session.run("SET jit = off");
  const long after_few = impute(10'000);
  EXPECT_LT(impute(300'000) - after_few, 2000);
}

TEST_F(RowFunctions, DrawingCanBeCancelled) {
  session.run("SET statement_timeout = '50ms'");
  for (const char* call :
       {"bn.sample('sprinkler', NULL::lawns, 1e11::bigint)",
        "bn.impute_draws('sprinkler', (NULL, NULL, NULL, 'no')::lawns, 2e9::int)"}) {
    const auto error = session.error_of(std::string("SELECT count(*) FROM ") + call);
    ASSERT_TRUE(error);
    EXPECT_EQ(error->sqlstate, "57014");
  }
}

}  // namespace
}  // namespace bayes::testing

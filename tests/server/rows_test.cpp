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

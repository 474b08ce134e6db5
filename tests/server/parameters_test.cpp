#include <vector>

#include <gtest/gtest.h>

#include "support/server_test.hpp"

namespace bayes::testing {
namespace {

using AddRows = ServerTest;

TEST_F(AddRows, AWaitingCallBuildsOnTheOneBeforeIt) {
  session.run("SELECT bn.fit('m', $$SELECT 'a' AS x$$, 'x')");
  Connection second = connect();
  session.run("BEGIN; SELECT bn.add_rows('m', $$SELECT 'c' AS x$$)");
  second.start("SELECT bn.add_rows('m', $$SELECT unnest('{b,c}'::text[]) AS x$$)");
  wait_until(
      [&] { return session.value("SELECT count(*) FROM pg_locks WHERE NOT granted") == "1"; });
  session.run("COMMIT");
  second.finish();
  EXPECT_EQ(session.run("SELECT state, count FROM bn.probabilities('m')"),
            (Rows{{"a", "1"}, {"b", "1"}, {"c", "2"}}));
}

TEST_F(AddRows, ConcurrentCallsLoseNothing) {
  session.run("SELECT bn.fit('m', 'SELECT true AS x', 'x')");
  std::vector<Connection> writers;
  for (int writer = 0; writer < 3; ++writer) {
    writers.push_back(connect());
    writers.back().start(
        "DO $$ BEGIN FOR i IN 1..20 LOOP "
        "PERFORM bn.add_rows('m', 'SELECT false AS x'); COMMIT; END LOOP; END $$");
  }
  for (Connection& writer : writers) writer.finish();
  EXPECT_EQ(session.value("SELECT sum(count) FROM bn.probabilities('m')"), "61");
}

}  // namespace
}  // namespace bayes::testing

#include <gtest/gtest.h>

#include "support/server_test.hpp"

namespace bayes::testing {
namespace {

/// The model `lawn`, counted from the 100 rows of `lawns`.
class Snapshots : public ServerTest {
 protected:
  Snapshots() {
    session.run(R"(
      SELECT test.sprinkler_rows('lawns', 100);
      SELECT bn.fit('lawn', 'lawns', 'rain -> wet'))");
  }

  /// The value of `query`, which has had to wait for another session to commit `change`.
  std::string value_after_waiting_for(const std::string& change, const std::string& query) {
    Connection other = connect();
    other.run("BEGIN; " + change);
    session.start(query);
    wait_until([&] { return other.number("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0; });
    other.run("COMMIT");
    return session.finish().at(0).at(0);
  }

  static std::string rows_after_adding(const std::string& source) {
    return "SELECT training_rows FROM bn.model_summary(bn.add_rows('lawn', '" + source + "'))";
  }
};

TEST_F(Snapshots, AStatementReadsTheVersionThatItBuiltOnAConcurrentOne) {
  EXPECT_EQ(
      value_after_waiting_for("SELECT bn.add_rows('lawn', 'lawns')", rows_after_adding("lawns")),
      "300");
}

TEST_F(Snapshots, ASourceThatWaitsForAReloadHasTheNewRows) {
  session.run(R"(
    CREATE TABLE batches (LIKE lawns) PARTITION BY LIST (rain);
    CREATE TABLE batch PARTITION OF batches DEFAULT;
    CREATE VIEW latest AS TABLE batches)");
  int rows = 100;
  for (const char* source : {"batch", "batches", "latest", "SELECT * FROM latest"}) {
    rows += 100;
    EXPECT_EQ(value_after_waiting_for("TRUNCATE batch; INSERT INTO batch TABLE lawns",
                                      rows_after_adding(source)),
              std::to_string(rows))
        << source;
  }
}

TEST_F(Snapshots, UnderRepeatableReadASourceKeepsToTheTransactionsSnapshot) {
  session.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  connect().run("INSERT INTO lawns TABLE lawns");
  EXPECT_EQ(session.value(rows_after_adding("lawns")), "200");
}

TEST_F(Snapshots, ListingKeepsNoLockAndWaitsForNoTableThatItCannotRead) {
  session.run("BEGIN; TABLE bn.models");
  Connection other = connect();
  other.run("BEGIN; LOCK lawn, lawns NOWAIT");
  session.run("SET lock_timeout = 1; SET ROLE pg_monitor");
  EXPECT_EQ(session.number("SELECT count(*) FROM bn.models"), 0);
  EXPECT_EQ(session.number("SELECT count(*) FROM bn.model_summary('lawns')"), 0);
}

}  // namespace
}  // namespace bayes::testing

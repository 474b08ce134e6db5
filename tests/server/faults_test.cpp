#include <csignal>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/server_test.hpp"

namespace bayes::testing {
namespace {

using ::testing::AnyOf;
using ::testing::ContainsRegex;

class Faults : public ServerTest {
 protected:
  void expect_nothing_left() {
    EXPECT_EQ(session.value("SELECT to_regclass('made')"), "NULL");
    EXPECT_EQ(session.backend_status("Threads"), 1);
  }

  /// Returns once the worker's second thread runs.
  static void start_threaded_work(Connection& worker) {
    worker.run("SET bn.max_threads = 2");
    worker.start(
        R"(SELECT bn.posterior('sprinkler', method => 'importance', options => '{"samples": 1e10}'))");
    wait_until([&] { return worker.backend_status("Threads") > 1; });
  }

  static std::string sqlstate_at_end(Connection& worker) {
    try {
      worker.finish();
      return "none";
    } catch (const ServerError& error) {
      return error.sqlstate;
    }
  }

  /// Has the backend lower one of its own soft limits, which needs no privilege of the test's.
  void limit_backend(const std::string& limit) {
    session.run("COPY (SELECT WHERE false) TO PROGRAM 'prlimit --pid " +
                std::to_string(session.backend_pid()) + " --" + limit + ":'");
  }
};

TEST_F(Faults, EveryLongCallStopsCleanlyAndKeepsToASmallMemoryLimit) {
  session.run(read_file("tests/server/long_calls.sql"));
  EXPECT_EQ(session.run(R"(
      SELECT function FROM test.arguments EXCEPT TABLE quick_functions
      EXCEPT SELECT (regexp_match(statement, 'bn\.(\w+)'))[1] FROM long_calls)"),
            Rows());
  const std::string model = session.value("SELECT md5(bn.network_send(network)) FROM square");
  for (const auto& call : session.run("TABLE long_calls")) {
    SCOPED_TRACE(call[0]);
    const auto timeout = session.error_of("SET LOCAL statement_timeout = 5; " + call[1]);
    ASSERT_TRUE(timeout);
    EXPECT_EQ(timeout->sqlstate, "57014") << timeout->what();
    expect_nothing_left();

    session.run("BEGIN; SET LOCAL statement_timeout = 100; SET LOCAL bn.memory_limit = '1MB'");
    if (const auto refusal = session.error_of(call[1])) {
      EXPECT_THAT(refusal->sqlstate, AnyOf("53200", "54000", "57014")) << refusal->what();
      if (refusal->sqlstate == "53200") {
        EXPECT_THAT(refusal->what(), ContainsRegex("B is needed and 1 MB is allowed"));
      }
    }
    session.run("ROLLBACK");
    expect_nothing_left();
  }
  EXPECT_EQ(session.value("SELECT md5(bn.network_send(network)) FROM square"), model);
  // Had any of them kept a reservation, this would not fit.
  session.run(
      "SET bn.memory_limit = '1MB'; SELECT test.sprinkler(); SELECT bn.posterior('sprinkler')");
}

TEST_F(Faults, ACancelJoinsTheThreads) {
  session.run("SELECT test.sprinkler()");
  start_threaded_work(session);
  session.cancel();
  EXPECT_EQ(sqlstate_at_end(session), "57014");
  expect_nothing_left();
}

TEST_F(Faults, TerminatingABusyBackendEndsOnlyItsSession) {
  session.run("SELECT test.sprinkler()");
  Connection worker = connect();
  start_threaded_work(worker);
  const std::string pid = std::to_string(worker.backend_pid());
  EXPECT_EQ(session.value("SELECT pg_terminate_backend(" + pid + ", 60000)"), "t");
  EXPECT_THAT(sqlstate_at_end(worker), AnyOf("57P01", ""));
  // A backend that crashed on its way out would take this session with it.
  EXPECT_EQ(session.value("SELECT pg_sleep(0.1) IS NULL"), "f");
}

TEST_F(Faults, AThreadThatCannotStartIsAnError) {
  const std::string query = R"(SELECT bn.posterior('sprinkler', method => 'importance'))";
  session.run("SELECT test.sprinkler(); SET bn.max_threads = 4");
  limit_backend("nproc=1");
  const auto error = session.error_of(query);
  ASSERT_TRUE(error);
  EXPECT_EQ(error->sqlstate, "53000") << error->what();
  session.run("SET bn.threads = 1; " + query);
}

TEST_F(Faults, AFailedAllocationIsAnError) {
  session.run(R"(SELECT test.sprinkler(); SET bn.threads = 1; SET jit = off)");
  limit_backend("as=" + std::to_string((session.backend_status("VmSize") + 20'000) * 1024));
  const auto error =
      session.error_of("SELECT bn.discretize('SELECT sin(generate_series(1, 100000000)) AS x')");
  ASSERT_TRUE(error);
  EXPECT_EQ(error->sqlstate, "53200") << error->what();
  EXPECT_EQ(session.number("SELECT count(*) FROM bn.posterior('sprinkler')"), 8);
}

TEST_F(Faults, ACrashDuringTrainingLeavesTheOldModelWhole) {
  session.run("SELECT test.sprinkler_rows(); SELECT bn.learn('lawn', 'lawns'); CHECKPOINT");
  const std::string fingerprint = "SELECT md5(bn.network_send(network)) FROM lawn";
  const std::string before = session.value(fingerprint);
  // It dies in the middle of one call, with two others written but not committed.
  session.run("BEGIN; SELECT bn.add_rows('lawn', 'lawns')");
  session.run("SELECT bn.learn('lawn', 'SELECT rain, wet FROM lawns', replace => true)");
  Connection witness = connect();
  witness.run("CHECKPOINT");
  session.start(
      "SELECT bn.add_rows('lawn', 'SELECT rain, wet FROM lawns WHERE pg_sleep(1) IS NOT NULL')");
  wait_until([&] {
    return witness.number("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") > 0;
  });
  ASSERT_EQ(kill(session.backend_pid(), SIGKILL), 0);
  wait_until([&] { return witness.error_of("SELECT 1").has_value(); });
  EXPECT_EQ(connect().value(fingerprint), before);
}

TEST_F(Faults, MemoryIsFlatOver100000CallsAnd10000Errors) {
  session.run(R"(
    CALL test.prepare_specimen();
    CREATE PROCEDURE work(rounds int) LANGUAGE plpgsql AS $$
    DECLARE
      failing text[] := ARRAY['{"level": 9}', '{"nothing": 1}', '{"level": []}', '[]'];
    BEGIN
      FOR round IN 1..rounds LOOP
        PERFORM bn.predict('specimen', 'level', s.*), bn.impute('specimen', s.*),
                (SELECT count(*) FROM bn.posterior('specimen', NULL, to_jsonb(s) - 'heavy')),
                bn.probability('specimen', to_jsonb(s)), bn.markov_blanket('specimen', 'level')
        FROM specimens s LIMIT 2;
        BEGIN
          PERFORM bn.posterior('specimen', 'colour', failing[1 + round % 4]::jsonb);
        EXCEPTION WHEN OTHERS THEN
        END;
      END LOOP;
    END $$;
    CALL work(1000))");
  const long warm = session.backend_status("RssAnon");
  for (int batch = 0; batch < 10; ++batch) session.run("CALL work(1000)");
  EXPECT_LT(session.backend_status("RssAnon") - warm, 512);
}

}  // namespace
}  // namespace bayes::testing

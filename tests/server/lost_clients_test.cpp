#include <gtest/gtest.h>

#include "support/server_test.hpp"

namespace bayes::testing {
namespace {

class LostClients : public ServerTest {
 protected:
  bool backend_shows(int pid, const std::string& condition) {
    return session.number("SELECT count(*) FROM pg_stat_activity WHERE pid = " +
                          std::to_string(pid) + " AND " + condition) > 0;
  }
};

TEST_F(LostClients, ABackendWhoseNoticesAreNotReadCanBeTerminated) {
  Connection deaf = connect();
  deaf.start(R"(
    DO $$ BEGIN LOOP
      PERFORM bn.discover('SELECT *, 0 AS constant FROM (VALUES (1, 1), (2, 2)) pairs');
    END LOOP; END $$)");
  wait_until([&] { return backend_shows(deaf.backend_pid(), "wait_event = 'ClientWrite'"); });
  EXPECT_EQ(session.value("SELECT pg_terminate_backend(" + std::to_string(deaf.backend_pid()) +
                          ", 20000)"),
            "t");
}

TEST_F(LostClients, ThreadedWorkEndsWhenTheServerFindsItsClientGone) {
  session.run("SELECT test.sprinkler()");
  int pid = 0;
  {
    Connection leaver = connect();
    pid = leaver.backend_pid();
    leaver.run("SET bn.max_threads = 2; SET bn.progress = off");
    leaver.run("SET client_connection_check_interval = 10");
    leaver.start(
        R"(SELECT bn.posterior('sprinkler', method => 'importance', options => '{"samples": 1e10}'))");
    wait_until([&] { return leaver.backend_status("Threads") > 1; });
  }
  wait_until([&] { return !backend_shows(pid, "true"); });
  // A backend that crashed on its way out would take this session with it.
  EXPECT_EQ(session.value("SELECT pg_sleep(0.1) IS NULL"), "f");
}

}  // namespace
}  // namespace bayes::testing

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/server_test.hpp"

namespace bayes::testing {
namespace {

using Formats = ServerTest;

TEST_F(Formats, ANameOutsideTheDatabaseEncodingNeverStopsADump) {
  session.run("DROP DATABASE IF EXISTS formats_latin1");
  session.run("CREATE DATABASE formats_latin1 ENCODING LATIN1 LOCALE 'C' TEMPLATE template0");
  Connection latin1("dbname=formats_latin1 user=postgres client_encoding=UTF8");
  latin1.run("CREATE EXTENSION pg_bayes");
  latin1.run(R"(SELECT bn.import('held', '{"variables": [
                         {"name": "Größe", "states": ["é"], "table": [1]}]}'),
                       bn.import('foreign_name', '{"variables": [
                         {"name": "\u540d", "states": ["a"], "table": [1]}]}'))");

  EXPECT_THAT(latin1.value("SELECT bn.export('held', 'xmlbif')"), ::testing::HasSubstr("Größe"));
  EXPECT_EQ(latin1.value("SELECT bn.network_send(network::text::bn.network) = "
                         "bn.network_send(network) FROM foreign_name"),
            "t");
}

TEST_F(Formats, ConcurrentEditsAreBothKept) {
  session.run("SELECT test.sprinkler()");
  Connection other = connect();
  session.run(
      R"(BEGIN; SELECT bn.set_variable('sprinkler', 'a', '{"states": [1], "table": [1]}'))");
  other.start(R"(SELECT bn.set_variable('sprinkler', 'b', '{"states": [1], "table": [1]}'))");
  wait_until([&] { return session.number("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0; });
  session.run("COMMIT");
  other.finish();
  EXPECT_EQ(session.number("SELECT count(*) FROM bn.variables('sprinkler')"), 6);
}

TEST_F(Formats, ATimeoutStopsALongExport) {
  // The noisy variable expands to 16 million probabilities.
  session.run(R"(
    SELECT bn.import('wide', jsonb_build_object('variables',
      jsonb_agg(jsonb_build_object('name', 'c' || n, 'states', '[0, 1]'::jsonb,
                                   'table', '[0.5, 0.5]'::jsonb)) ||
      jsonb_build_object('name', 'effect', 'states', '[0, 1]'::jsonb, 'noisy_or',
                         jsonb_build_object('effects', jsonb_object_agg('c' || n, 0.1))))::text)
    FROM generate_series(1, 23) n)");
  session.run("SET statement_timeout = 100");
  const auto error = session.error_of("SELECT length(bn.export('wide', 'net'))");
  ASSERT_TRUE(error);
  EXPECT_EQ(error->sqlstate, "57014");
}

}  // namespace
}  // namespace bayes::testing

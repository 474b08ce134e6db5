#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/server_test.hpp"

namespace bayes::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* denied = "42501";

/// `keeper` makes the tables and models; `guest` starts with no grant.
class TwoRoles : public ServerTest {
 protected:
  Connection as_new_role(const std::string& role) {
    session.run("CREATE ROLE " + role + " LOGIN; GRANT CREATE ON SCHEMA public TO " + role);
    return connect(role);
  }

  static std::string outcome(Connection& role, const std::string& sql) {
    const auto error = role.error_of(sql);
    return error ? error->sqlstate : "done";
  }

  Connection keeper = as_new_role("keeper");
  Connection guest = as_new_role("guest");
};

/// With the table `specimens` and the model `specimen`.
class Tenants : public TwoRoles {
 protected:
  Tenants() { keeper.run("CALL test.prepare_specimen()"); }
};

/// With all that the example calls need, and every right to it.
class EveryFunction : public TwoRoles {
 protected:
  EveryFunction() {
    keeper.run("CALL test.prepare_calls(); GRANT ALL ON ALL TABLES IN SCHEMA public TO guest");
  }

  /// For the guest's example calls that meet a condition, which some must. The outcome is "done"
  /// or a SQLSTATE, and each call is undone.
  void expect_outcome(const std::string& condition, const std::string& expected) {
    const Rows calls = guest.run(
        "SELECT coalesce(left(test.attempt(query), 5), 'done'), query "
        "FROM test.examples, test.query(function, arguments) query WHERE " +
        condition);
    EXPECT_FALSE(calls.empty()) << condition;
    for (const auto& call : calls) EXPECT_EQ(call[0], expected) << call[1];
  }

  static std::string names(const std::string& table) {
    return "arguments::text ~ quote_literal('" + table + "')";
  }
};

TEST_F(EveryFunction, NeedsSelectOnEachTableThatItNames) {
  // This also leaves every model in the guest's cache.
  expect_outcome("true", "done");
  for (const auto& row :
       session.run("SELECT tablename FROM pg_tables WHERE tableowner = 'keeper'")) {
    const std::string& table = row[0];
    keeper.run("REVOKE SELECT ON " + table + " FROM guest");
    // bn.models calls model_summary on every model, so that one gives no row instead.
    expect_outcome("function <> 'model_summary' AND " + names(table), denied);
    EXPECT_EQ(guest.number("SELECT count(*) FROM bn.model_summary('" + table + "')"), 0);
    keeper.run("GRANT SELECT ON " + table + " TO guest");
  }
}

TEST_F(EveryFunction, NeedsTheRightToChangeWhatItWrites) {
  keeper.run("REVOKE UPDATE ON ALL TABLES IN SCHEMA public FROM guest");
  expect_outcome("function IN ('add_rows', 'set_variable')", denied);
  session.run("REVOKE CREATE ON SCHEMA public FROM guest, PUBLIC");
  expect_outcome(names("made"), denied);
}

TEST_F(EveryFunction, ReadsItsSourcesUnderRowSecurityAndCannotWriteThere) {
  keeper.run(R"(
    CREATE TABLE written (n int);
    GRANT INSERT ON written TO guest;
    CREATE FUNCTION writes() RETURNS boolean LANGUAGE sql AS 'INSERT INTO written VALUES (1) RETURNING true';
    CREATE VIEW sources AS
    SELECT function, arguments, key, btrim(value, '''') AS source FROM test.examples, jsonb_each_text(arguments)
    WHERE key IN ('source', 'before', 'after', 'future'))");
  const Rows calls = keeper.run(R"(
    SELECT test.query(function, arguments || jsonb_build_object(key, quote_literal(format(query, source))))
    FROM sources, unnest(ARRAY['SELECT * FROM %s WHERE writes()',
                               'SELECT * FROM %s; INSERT INTO written VALUES (1)',
                               'WITH w AS (INSERT INTO written VALUES (1)) SELECT * FROM %s',
                               'SELECT * FROM %1$s) s; INSERT INTO written VALUES (1); SELECT * FROM (TABLE %1$s',
                               'SELECT * INTO made FROM %s', 'DELETE FROM %s RETURNING *']) query)");
  ASSERT_GE(calls.size(), 300);
  for (const auto& call : calls) EXPECT_NE(outcome(guest, call[0]), "done") << call[0];
  EXPECT_EQ(keeper.number("SELECT count(*) FROM written"), 0);

  // A call that obeys this policy ends in its division by zero.
  for (const auto& row : keeper.run("SELECT DISTINCT source FROM sources")) {
    keeper.run("ALTER TABLE " + row[0] + " ENABLE ROW LEVEL SECURITY; CREATE POLICY fails ON " +
               row[0] + " USING (1 / floor(random()) > 0)");
    expect_outcome(names(row[0]), "22012");
    keeper.run("ALTER TABLE " + row[0] + " DISABLE ROW LEVEL SECURITY");
  }
}

TEST_F(Tenants, AnOrdinaryRoleInstallsAndUsesTheExtension) {
  session.run(
      "CREATE DATABASE guest_home OWNER guest ENCODING LATIN1 LOCALE 'C' TEMPLATE template0");
  Connection home("dbname=guest_home user=guest client_encoding=UTF8");
  home.run(R"(
    CREATE EXTENSION pg_bayes;
    CREATE TABLE "Bäume" AS
    SELECT (ARRAY['groß', 'petit été'])[1 + n % 2] AS "Größe", n % 2 = 0 AS "âgé" FROM generate_series(1, 60) n;
    SELECT bn.learn('"Modèle"', '"Bäume"'))");
  EXPECT_EQ(home.value(R"(SELECT bn.predict('"Modèle"', 'größe', '{"âgé": true}'::jsonb))"),
            "groß");
  EXPECT_EQ(home.value(R"(SELECT "Größe" FROM bn.impute('"Modèle"', ROW(NULL, false)::"Bäume"))"),
            "petit été");
  EXPECT_THAT(home.value(R"(SELECT bn.draw('"Modèle"', evidence => '{"Größe": "GROß"}'))"),
              HasSubstr("Größe [observed]"));
  const auto error = home.error_of(R"(SELECT bn.posterior('"Modèle"', 'Größen'))");
  ASSERT_TRUE(error);
  EXPECT_THAT(error->hint, HasSubstr("Größe"));
  EXPECT_EQ(outcome(home, "SET bn.memory_limit = '1TB'"), denied);
  EXPECT_EQ(outcome(home, "SET bn.max_threads = 200"), denied);
}

TEST_F(Tenants, ALimitSetBeforeTheLibraryLoadsDoesNotCount) {
  guest.error_of("SET bn.memory_limit = '1TB'");
  guest.run("SELECT bn.bin(1, '{1}')");
  EXPECT_EQ(guest.value("SHOW bn.memory_limit"), "2GB");
}

TEST_F(Tenants, NoOtherArgumentReadsAModelWithoutSelect) {
  keeper.run("GRANT SELECT ON specimens TO guest; GRANT INSERT, UPDATE ON specimen TO guest");
  guest.run("SELECT bn.fit('own', 'specimens', 'level')");
  for (const std::string call :
       {"fit('made', 'specimens', template => 'specimen')", "compare('own', 'specimen')",
        "effect('specimens', 'colour', 'level', model => 'specimen')",
        R"(score('own', 'specimens', 'bde', options => '{"prior_model": "specimen"}'))"})
    EXPECT_EQ(outcome(guest, "SELECT bn." + call), denied) << call;
  EXPECT_EQ(guest.value("SELECT name FROM bn.models"), "own");
  const auto error = guest.error_of("SELECT bn.posterior('specimen', 'colou')");
  ASSERT_TRUE(error);
  EXPECT_THAT(error->what() + error->hint + error->detail, Not(HasSubstr("colour")));
}

TEST_F(Tenants, AWarmCacheOutlivesNeitherRevokeNorSetRole) {
  guest.run(R"(
    CREATE FUNCTION kept() RETURNS text LANGUAGE plpgsql AS $$
    BEGIN RETURN bn.predict('specimen', 'level', '{}'::jsonb); END $$)");
  keeper.run("GRANT SELECT ON specimens, specimen TO guest");
  guest.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT kept(); COMMIT");
  keeper.run("REVOKE SELECT ON specimen FROM guest");
  EXPECT_EQ(outcome(guest, "SELECT kept()"), denied);

  session.run("BEGIN; SELECT kept(); SET LOCAL ROLE guest");
  EXPECT_EQ(outcome(session, "SELECT kept()"), denied);
  session.run("ROLLBACK");
  // The role changes between two rows of one statement.
  EXPECT_EQ(
      outcome(
          session,
          R"(SELECT bn.predict('specimen', 'level', s.*), set_config('role', 'guest', true) FROM specimens s)"),
      denied);
}

TEST_F(Tenants, RowSecurityHidesAModel) {
  keeper.run("GRANT SELECT ON specimen TO guest");
  guest.run("SELECT bn.export('specimen')");
  keeper.run("ALTER TABLE specimen ENABLE ROW LEVEL SECURITY");
  EXPECT_EQ(outcome(guest, "SELECT bn.export('specimen')"), "42809");
  EXPECT_EQ(guest.number("SELECT count(*) FROM bn.models"), 0);
}

TEST_F(Tenants, ReadingAModelGivesNoRightToChangeIt) {
  keeper.run("GRANT SELECT ON specimens, specimen TO guest");
  EXPECT_EQ(outcome(guest, "SELECT bn.learn('specimen', 'specimens', replace => true)"), denied);
}

TEST_F(Tenants, ColumnGrantsAndRowSecurityHoldForSources) {
  keeper.run(R"(
    GRANT SELECT (colour, level) ON specimens TO guest;
    ALTER TABLE specimens ENABLE ROW LEVEL SECURITY;
    CREATE POLICY only_red ON specimens USING (colour = 'red'))");
  EXPECT_EQ(outcome(guest, "SELECT bn.learn('made', 'specimens')"), denied);
  guest.run("SELECT bn.learn('made', 'specimens', columns => '{colour,level}')");
  EXPECT_EQ(guest.number("SELECT training_rows FROM bn.models"), 20);
  EXPECT_THAT(guest.value("SELECT bn.export('made')"), Not(HasSubstr("blue")));
  guest.run("SELECT bn.fit('fitted', 'specimens', 'colour -> level')");
  EXPECT_THAT(guest.value("SELECT bn.export('fitted')"), Not(HasSubstr("blue")));
}

TEST_F(Tenants, AForgedValueIsRefused) {
  const std::string hex =
      keeper.value("SELECT encode(bn.network_send(network), 'hex') FROM specimen");
  std::string stored;
  for (std::size_t digit = 0; digit < hex.size(); digit += 2) {
    stored += static_cast<char>(std::stoi(hex.substr(digit, 2), nullptr, 16));
  }
  const auto accepted = [&](const std::string& bytes) {
    const char* value = bytes.data();
    const auto length = static_cast<int>(bytes.size());
    const int binary = 1;
    PGresult* result = PQexecParams(keeper.raw(), "SELECT $1::bn.network IS NULL", 1, nullptr,
                                    &value, &length, &binary, 0);
    const bool succeeded = PQresultStatus(result) == PGRES_TUPLES_OK;
    PQclear(result);
    return succeeded;
  };
  // With the true model in the cache, a value that only claims its digest must still fail.
  keeper.run("SELECT bn.posterior('specimen')");
  EXPECT_TRUE(accepted(stored));
  for (std::size_t position = 0; position < stored.size(); ++position) {
    std::string forged = stored;
    forged[position] ^= 1;
    EXPECT_FALSE(accepted(forged)) << position;
    EXPECT_FALSE(accepted(stored.substr(0, position))) << position;
  }
  EXPECT_EQ(outcome(keeper, "SELECT '\\x00'::bytea::bn.network"), "42846");
  EXPECT_EQ(outcome(keeper, "CREATE CAST (bytea AS bn.network) WITHOUT FUNCTION"), denied);
}

}  // namespace
}  // namespace bayes::testing

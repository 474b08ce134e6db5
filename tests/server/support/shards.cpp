#include "support/shards.hpp"

#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace bayes::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* visit_columns =
    "shard int, plan text, age int, score real, day date, seen timestamptz, paid bool, "
    "amount numeric, noise float8, weight real";

/// Visits `first` to `last`, the same on any server. `plan` has padded, blank and NULL values, and
/// `score` NaN, where `gaps` is true.
std::string visits(int first, int last, bool gaps) {
  return fmt::format(R"(
    SELECT n % 2, CASE WHEN {2} AND a % 11 = 0 THEN (ARRAY['', E'\t', NULL])[1 + b % 3]
                       ELSE (ARRAY['gold', 'it''s', ' gold ', 'free'])[1 + a % 4] END,
           18 + b % 30 + 10 * (a % 4),
           CASE WHEN {2} AND c % 13 = 0 THEN 'NaN' ELSE (c % 20 + b % 30 / 10) / 10.0 END,
           date '2024-01-01' + c % 40, timestamptz '2024-01-01 UTC' + c % 40 * interval '90.5 s',
           b % 30 + a % 7 > 20, b % 25 / 4.0, a / 7.0, n % 4 / 2.0
    FROM generate_series({0}, {1}) n, abs(hashint4(n)) a, abs(hashint4(a)) b, abs(hashint4(b)) c)",
                     first, last, gaps);
}

}  // namespace

void Shards::SetUpTestSuite() {
  for (int shard = 0; shard < 2; ++shard) {
    servers[shard] = std::make_unique<OtherServer>(fmt::format("shard{}", shard));
  }
}

void Shards::TearDownTestSuite() {
  servers = {};
}

Shards::Shards() {
  session.run(
      fmt::format("CREATE EXTENSION postgres_fdw; CREATE TABLE near ({0});"
                  "CREATE TABLE far ({0}) PARTITION BY LIST (shard)",
                  visit_columns));
  for (int shard = 0; shard < 2; ++shard) {
    servers[shard]->connect().run(fmt::format(
        "DROP TABLE IF EXISTS visits; CREATE UNLOGGED TABLE visits ({})", visit_columns));
    session.run(fmt::format(R"(
      CREATE SERVER s{0} FOREIGN DATA WRAPPER postgres_fdw
        OPTIONS (host '{1}', dbname 'bayes', fetch_size '1000');
      CREATE USER MAPPING FOR PUBLIC SERVER s{0} OPTIONS (user 'postgres', password_required 'false');
      CREATE FOREIGN TABLE far{0} PARTITION OF far FOR VALUES IN ({0})
        SERVER s{0} OPTIONS (table_name 'visits'))",
                            shard, servers[shard]->host()));
  }
  // Tables of this size would simply be fetched.
  use_route("counts");
}

void Shards::use_route(const std::string& route) {
  session.run("SET bn.shard_transfer = " + route);
}

void Shards::use_table(const std::string& columns, int rows, const std::string& remote_change) {
  const std::string query = fmt::format(
      "SELECT n % 2 AS shard, {} FROM generate_series(1, {}) n, abs(hashint4(n)) a, "
      "abs(hashint4(a)) b, abs(hashint4(b)) c",
      columns, rows);
  session.run("DROP TABLE near, far; CREATE TABLE near AS " + query +
              "; CREATE TABLE far (LIKE near) PARTITION BY LIST (shard)");
  for (int shard = 0; shard < 2; ++shard) {
    servers[shard]->connect().run(
        fmt::format("SET client_min_messages = warning; DROP SCHEMA IF EXISTS other CASCADE;"
                    "CREATE SCHEMA other; SET search_path = other;"
                    "CREATE UNLOGGED TABLE odd AS {} WHERE n % 2 = {}; {}",
                    query, shard, remote_change));
    session.run(
        fmt::format("CREATE FOREIGN TABLE far{0} PARTITION OF far FOR VALUES IN ({0}) SERVER s{0} "
                    "OPTIONS (schema_name 'other', table_name 'odd')",
                    shard));
  }
}

void Shards::expect_same_on_every_route(const std::string& call, double tolerance) {
  for (const char* route : {"distinct_rows", "counts"}) {
    SCOPED_TRACE(fmt::format("{} by {}", call, route));
    use_route(route);
    session.run("DROP TABLE IF EXISTS near_model, far_model");
    run_on_both(call);
    EXPECT_THAT(session.take_notices(), Not(Contains(HasSubstr("all rows travel"))));
    expect_same_models(tolerance);
  }
}

void Shards::expect_same_bins(double tolerance) {
  const auto bins = [&](const char* model) {
    return session.run(R"(
      SELECT bin->'quantiles'->>0, bin->'quantiles'->>-1, bin->>'mean'
      FROM jsonb_path_query(bn.export($1, 'json')::jsonb, '$.variables[*].bins[*]') bin)",
                       {model});
  };
  const Rows near = bins("near_model");
  const Rows far = bins("far_model");
  ASSERT_FALSE(near.empty());
  ASSERT_EQ(near.size(), far.size());
  for (std::size_t bin = 0; bin < near.size(); ++bin) {
    if (near[bin] == far[bin]) continue;
    EXPECT_EQ(near[bin][0], far[bin][0]);
    EXPECT_EQ(near[bin][1], far[bin][1]);
    EXPECT_LE(std::abs(std::stold(far[bin][2]) - std::stold(near[bin][2])),
              tolerance * (std::stold(near[bin][1]) - std::stold(near[bin][0])));
  }
}

void Shards::limit_memory() {
  session.run("SET bn.memory_limit = '4MB'; SET bn.threads = 1");
}

void Shards::add_visits(int first, int last, bool gaps) {
  const std::string rows = visits(first, last, gaps);
  session.run("INSERT INTO near " + rows);
  for (int shard = 0; shard < 2; ++shard) {
    servers[shard]->connect().run(
        fmt::format("INSERT INTO visits {} WHERE n % 2 = {}", rows, shard));
  }
}

void Shards::run_on_both(const std::string& call) {
  for (const char* table : {"near", "far"}) {
    session.run(fmt::format(fmt::runtime("SELECT " + call), fmt::format("'{}_model'", table),
                            fmt::format("'{}'", table)));
  }
}

void Shards::expect_same_models(double tolerance) {
  const auto variables = [&](const char* model) {
    return session.run(
        "SELECT variable, kind, states, parents, cuts, round(null_fraction::numeric, 9) "
        "FROM bn.variables($1)",
        {model});
  };
  EXPECT_EQ(variables("near_model"), variables("far_model"));
  EXPECT_LE(session.number(R"(
    SELECT max(abs(near.probability - far.probability)) FROM bn.probabilities('near_model') near
    JOIN bn.probabilities('far_model') far USING (variable, state, given))"),
            tolerance);
  EXPECT_EQ(session.value("SELECT round(training_rows) FROM bn.model_summary('near_model')"),
            session.value("SELECT round(training_rows) FROM bn.model_summary('far_model')"));
}

double Shards::rows_sent_for(const std::string& statement) {
  session.take_notices();
  session.run(
      "LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0;"
      "SET auto_explain.log_nested_statements = on; SET auto_explain.log_analyze = on;"
      "SET auto_explain.log_timing = off; SET auto_explain.log_level = notice");
  session.run(statement);
  session.run("RESET auto_explain.log_min_duration");
  double rows = 0;
  for (const std::string& plan : session.take_notices()) {
    constexpr std::string_view actual = "actual rows=";
    for (std::size_t at = 0; (at = plan.find("Foreign Scan", at)) != std::string::npos; ++at) {
      const std::string line = plan.substr(at, plan.find('\n', at) - at);
      const std::size_t count = line.find(actual);
      if (count != std::string::npos) rows += std::stod(line.substr(count + actual.size()));
    }
  }
  return rows;
}

}  // namespace bayes::testing

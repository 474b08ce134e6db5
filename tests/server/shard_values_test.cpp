// Odd types and extreme values survive the queries that shards run.

#include <string>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/shards.hpp"

namespace bayes::testing {
namespace {

const std::string drop_rows_on_x = "bn.fit({0}, {1}, 'x -> y', missing => 'drop_rows'";

TEST_F(Shards, ARemoteEnumMayBeDeclaredAsText) {
  use_table("(ARRAY['low', 'high', '', NULL])[1 + a % 4] AS x, b % 3 AS y", 400,
            "CREATE TYPE level AS ENUM ('low', 'high', '');"
            "ALTER TABLE odd ALTER x TYPE level USING x::level");
  expect_same_on_every_route("bn.fit({0}, {1}, 'x -> y', prior => 'laplace')", 1e-4);
  expect_same_on_every_route(drop_rows_on_x + ")");
}

TEST_F(Shards, OddTextStaysText) {
  for (const char* type : {"text", "varchar(3000)", "char(2100)"}) {
    session.run("DROP TABLE IF EXISTS t");
    use_table(
        fmt::format(R"((ARRAY['a', ' a', 'it''s', E'b\\', '{{"c",}}', 'NULL', 'NaN', E'\t', '',
                                    U&'\00A0', repeat('long', 500), NULL])[1 + a % 12]::{} AS x,
                             b % 3 AS y)",
                    type),
        600);
    expect_same_on_every_route(drop_rows_on_x + ")");
    session.run("SELECT bn.fit('t', $$SELECT * FROM near WHERE x IN ('a', 'NULL')$$, 'x -> y')");
    expect_same_on_every_route("bn.fit({0}, {1}, template => 't', missing => 'drop_rows')");
  }
}

TEST_F(Shards, ExtremeValuesAreCountedAsCategoriesAndInBins) {
  struct Kind {
    const char* type;
    const char* extremes;
    const char* spread;
  };
  const Kind kinds[] = {
      {"date", "0044-03-15 BC, 4714-11-24 BC, 5874897-12-31, infinity, -infinity",
       "date '0100-01-01 BC' + c % 70000"},
      {"timestamp", "4714-11-24 BC, 9999-12-31 23:59:59.999999, 294276-12-31 23:59:59.9, infinity",
       "timestamp '0100-01-01 BC' + c % 70000 * interval '25:00:00.1'"},
      {"timestamptz", "0044-03-15 01:00 BC, 250000-01-01 00:00:00.000001, -infinity",
       "timestamptz '200000-01-01 UTC' + c % 70000 * interval '1.000001 s'"},
      {"float8", "1.7e308, -1.7e308, 5e-324, Infinity, NaN", "c % 70000 * 1e-300::float8"},
      {"float8", "0, 1e149, 1e151, -Infinity", "c % 70000 * 1e146::float8"},
      {"real", "3.4e38, -3.4e38, 1e-45, Infinity, NaN", "c % 70000 / 10.0"},
      {"numeric", "1e400, -1e400, 1e-400, 0.33333333333333333333333, NaN", "c % 70000 / 3.0"},
      {"int8", "9223372036854775807, -9223372036854775808, 0", "c::int8 * 4000000"}};
  for (const auto& [type, extremes, spread] : kinds) {
    SCOPED_TRACE(extremes);
    const std::string extreme = fmt::format("('{{{}}}'::{}[])[1 + a % 6]", extremes, type);
    use_table(extreme + " AS x, b % 3 AS y", 300);
    expect_same_on_every_route(drop_rows_on_x + ")");
    session.run(
        "SELECT bn.fit('t', 'SELECT * FROM near WHERE x = (SELECT min(x) FROM near)', 'x -> y', "
        "replace => true)");
    expect_same_on_every_route("bn.fit({0}, {1}, template => 't', missing => 'drop_rows')");

    use_table(fmt::format("CASE WHEN b % 50 = 0 THEN {} ELSE ({})::{} END AS x, b % 3 AS y, "
                          "(ARRAY[1e-15, 1, 1e9])[1 + c % 3]::float8 AS w",
                          extreme, spread, type),
              14'000);
    expect_same_on_every_route(drop_rows_on_x + ")");
    expect_same_bins(0.01);
    session.run("SELECT bn.import('t', bn.export('near_model'), replace => true)");
    limit_memory();
    run_on_both("bn.fit({0}, {1}, template => 't', replace => true, " + plain_weights +
                "weight => 'w', missing => 'drop_rows')");
    session.run("RESET bn.memory_limit");
    expect_same_models(1e-9);
  }
}

}  // namespace
}  // namespace bayes::testing

#pragma once

#include <array>
#include <memory>
#include <string>

#include "support/server_test.hpp"

namespace bayes::testing {

/// Arcs over most columns of the visits, as an SQL literal.
inline const std::string visit_arcs =
    "'plan -> age, age -> paid, plan -> paid, age -> score, score -> day, day -> seen, "
    "age -> amount'";

/// An argument that keeps weights from being read as entities, with its comma.
inline const std::string plain_weights =
    R"(options => jsonb_build_object('find_entities', false), )";

/// Gives each test two empty tables of visits: the local `near`, and `far`, which is partitioned
/// over two further servers. It begins on the route `counts`.
class Shards : public ServerTest {
 protected:
  static void SetUpTestSuite();
  static void TearDownTestSuite();
  Shards();
  void use_route(const std::string& route);

  /// Replaces `near` and `far` by tables of other columns, from a select list over `n` and the
  /// random numbers `a`, `b` and `c`. On the shards, `remote_change` alters the table `odd`.
  void use_table(const std::string& columns, int rows, const std::string& remote_change = "");

  /// Runs `call` as `run_on_both` does, for each way of reading the shards.
  void expect_same_on_every_route(const std::string& call, double tolerance = 1e-9);

  /// Each bin has the same lowest and highest value, and a mean that is off by at most that share
  /// of their distance.
  void expect_same_bins(double tolerance);

  /// So small that a sample has a few thousand rows.
  void limit_memory();
  void add_visits(int first, int last, bool gaps = false);

  /// Runs `call`, with {0} for the model and {1} for the source, on the local and the sharded
  /// table.
  void run_on_both(const std::string& call);
  void expect_same_models(double tolerance);

  /// The rows that the shards send during a statement, by the plans of the queries that it runs.
  double rows_sent_for(const std::string& statement);

  inline static std::array<std::unique_ptr<OtherServer>, 2> servers;
};

}  // namespace bayes::testing

#include "format/json/authoring.hpp"

#include <numeric>

#include "format/format_support.hpp"
#include "model/state_order.hpp"
#include "support/random_network.hpp"

namespace bayes::testing {
namespace {

using Rows = std::vector<WrittenProbability>;

Model defined(const Rows& rows) {
  TestContext context;
  NetworkDefinition definition(context);
  for (const WrittenProbability& row : rows) definition.add(row);
  return {std::move(definition).finish()};
}

Rows lawn_rows() {
  return {{"lawn", "green", R"({"rain": "no"})", 0.4},
          {"rain", "yes", "{}", 0.2},
          {"lawn", "brown", R"({"rain": "yes"})", 0.1},
          {"lawn", "green", R"({"rain": true})", 0.9},
          {"rain", "no", "{}", 0.8},
          {"lawn", "brown", R"({"rain":"no"})", 0.6}};
}

std::string define_error(const std::function<void(Rows&)>& change) {
  Rows rows = lawn_rows();
  change(rows);
  return error_from([&] { defined(rows); });
}

Model with_variable(const Model& model, std::string_view name, std::string_view definition) {
  TestContext context;
  return set_variable(model, name, definition, context);
}

TEST(Define, PlacesRowsByLabel) {
  EXPECT_THAT(table_of(defined(lawn_rows()), "lawn"), ElementsAre(0.9, 0.1, 0.4, 0.6));
  Rows rows = lawn_rows();
  rows[1].ordinal = 2;
  rows[4].ordinal = 1;
  EXPECT_THAT(defined(rows).network.variable(1).domain.states, ElementsAre("no", "yes"));
  EXPECT_THAT(table_of(defined(rows), "lawn"), ElementsAre(0.4, 0.6, 0.9, 0.1));
}

TEST(Define, NamesThePlaceOfEachFault) {
  const std::string row = R"(variable "lawn": the row for "rain" = "no" )";
  EXPECT_THAT(define_error([](Rows& rows) { rows.pop_back(); }),
              HasSubstr(row + R"(has no probability for "brown")"));
  EXPECT_THAT(define_error([](Rows& rows) { rows.push_back(rows[0]); }),
              HasSubstr(row + R"(has two probabilities for "green")"));
  EXPECT_THAT(define_error([](Rows& rows) { rows[0].probability = -0.4; }),
              HasSubstr(row + "holds -0.4"));
  EXPECT_THAT(define_error([](Rows& rows) { rows[0].probability = 0.5; }),
              HasSubstr(row + "sums to 1.1"));
  EXPECT_THAT(
      define_error([](Rows& rows) { rows[0].given = R"({"rian": "no"})"; }),
      ::testing::ContainsRegex(R"(variable "lawn": in the row given .* "rian" is not declared)"));
  EXPECT_THAT(define_error([](Rows& rows) { rows[0].given = "[]"; }),
              HasSubstr("expected an object"));
  EXPECT_THAT(define_error([](Rows& rows) { rows[1].ordinal = rows[4].ordinal = 1; }),
              HasSubstr("the same ordinal"));
  EXPECT_THAT(define_error([](Rows& rows) {
                rows[1].given = rows[4].given = R"({"lawn": ["green", "brown"]})";
              }),
              HasSubstr(R"("lawn" -> "rain")"));
}

TEST(SetVariable, AddsAndReplaces) {
  Model model = parse(fixture("formats/garden.json"));
  model = with_variable(model, "mud",
                        R"({"states": ["no", "yes"], "noisy_or": {"effects": {"rain": 0.75}}})");
  EXPECT_THAT(table_of(model, "mud"), ElementsAre(0.25, 0.75, 1, 0));
  model = with_variable(model, "RAIN", R"({"table": ["yes", "no", "no"]})");
  EXPECT_THAT(table_of(model, "rain"), ElementsAre(1, 0, 0, 1, 0, 1));
  model = with_variable(model, "rain", R"({"states": ["no", "yes"], "table": [0.3, 0.7]})");
  EXPECT_TRUE(model.network.parents(1).empty());
  EXPECT_THAT(table_of(model, "mud"), ElementsAre(1, 0, 0.25, 0.75));
}

TEST(SetVariable, KeepsWhatWasLearnedAboutTheRest) {
  const Model learned = parse(fixture("version_1/annotated.json"));
  const Model model =
      with_variable(learned, "town", R"({"parents": ["segment"], "table": [1, 0, 0, 1]})");
  EXPECT_EQ(model.network.node(0), learned.network.node(0));
  EXPECT_EQ(model.network.variable(1), learned.network.variable(1));
  EXPECT_THAT(model.provenance.fixed_arcs, ElementsAre(Arc{2, 1}));
  EXPECT_TRUE(
      with_variable(learned, "id", R"({"states": [1], "table": [1]})").provenance.ignored.empty());
}

TEST(SetVariable, RefusesWhatWouldBreakTheModel) {
  const Model model = parse(fixture("formats/garden.json"));
  const auto error = [&](std::string_view name, std::string_view definition) {
    return error_from([&] { with_variable(model, name, definition); });
  };
  EXPECT_THAT(error("season", R"({"parents": ["rain"], "table": ["dry", "wet"]})"),
              HasSubstr("cycle"));
  EXPECT_THAT(error("rain", R"({"states": ["a", "b"], "table": "a"})"),
              HasSubstr(R"(cannot change while it is a parent of "lawn")"));
  EXPECT_THAT(error("new", R"({"table": [1]})"), HasSubstr(R"(a new one needs "states")"));
  EXPECT_THAT(error("coin", R"({"name": "die", "table": "heads"})"),
              HasSubstr(R"(has the name "die")"));
}

TEST(StateOrder, KeepsEachProbabilityAndCountWithItsLabels) {
  TestContext context;
  Random random(13);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<Node> nodes =
        random_network({.variables = 5, .compact = true, .sparse = 0.25}, random).nodes();
    // With counts that equal the probabilities, both must move alike.
    const auto cells_of = [](const Node& node) {
      if (const auto* table = std::get_if<Table>(&node.distribution)) return table->probabilities;
      if (const auto* graph = std::get_if<DecisionGraph>(&node.distribution)) return graph->leaves;
      if (const auto* table = std::get_if<SparseTable>(&node.distribution)) return table->own;
      std::vector<double> cells;
      if (const auto* noisy = std::get_if<Noisy>(&node.distribution)) {
        for (const auto& effect : noisy->effects)
          cells.insert(cells.end(), effect.begin(), effect.end());
        cells.insert(cells.end(), noisy->leak.begin(), noisy->leak.end());
      }
      return cells;
    };
    StateOrders orders;
    for (Node& node : nodes) {
      node.statistics.counts = cells_of(node);
      std::vector<State>& order = orders.emplace_back(node.variable.size());
      std::iota(order.begin(), order.end(), 0);
      random.shuffle(order);
    }
    const Network before(nodes);
    reorder_states(nodes, orders, context);
    for (const Node& node : nodes) ASSERT_EQ(node.statistics.counts, cells_of(node));
    enumerate(Network(nodes), Evidence(5), [&](std::span<const State> states, double probability) {
      std::vector<State> old_states;
      for (VariableId id = 0; id < 5; ++id) old_states.push_back(orders[id][states[id]]);
      double expected = 1;
      for (VariableId id = 0; id < 5; ++id) expected *= before.probability_at(id, old_states);
      ASSERT_NEAR(probability, expected, 1e-15);
    });
  }
}

}  // namespace
}  // namespace bayes::testing

#include "learning/tuning/tuning.hpp"

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "drawn_tables.hpp"
#include "graph/triangulation.hpp"
#include "learning/entities/entities.hpp"
#include "learning/tuning/held_out.hpp"

namespace bayes::testing {
namespace {

/// What default learning chooses for some columns.
class Tuned {
 public:
  Tuned(const std::vector<TextColumn>& columns, const std::optional<std::string>& target,
        int threads = 1, const CellBudget& budget = {})
      : context_(threads), table_(table_of(columns, context_)) {
    find_entities(table_, {.target = target}, context_);
    const PrepareOptions options{.target = target};
    prepared_.emplace(prepare(table_, options, context_));
    const StructureOptions structure{.constraints = Constraints({}, prepared_->names),
                                     .budget = budget};
    dag_ = tune(table_, *prepared_, options, structure, {}, context_);
  }

  const Dag& dag() const { return dag_; }
  const std::vector<Variable>& variables() const { return prepared_->variables; }
  const Variable& variable(const std::string& name) const { return variables()[id(name)]; }
  bool joins(const std::string& first, const std::string& second) const {
    return dag_.adjacent(id(first), id(second));
  }
  double cells() { return junction_tree_cells(dag_, prepared_->data.state_counts(), context_); }

 private:
  VariableId id(const std::string& name) const { return prepared_->names.find(name).value(); }

  TestContext context_;
  RawTable table_;
  std::optional<Prepared> prepared_;
  Dag dag_{0};
};

/// y steps at x = 0.37, and follows whether `note` is NULL. `idle` and `shade` say nothing.
std::vector<TextColumn> stepped_columns(int rows) {
  return drawn_columns({"x", "idle", "shade", "note", "y"}, rows, [](int, Random& random) {
    const double x = random.uniform();
    const bool has_note = random.below(3) > 0;
    return Cells{std::to_string(x), std::to_string(random.uniform()),
                 "s" + std::to_string(random.below(9)), has_note ? flag(random.below(2) == 0) : "",
                 flag(random.uniform() < (x > 0.37 ? 0.7 : 0.05) + (has_note ? 0 : 0.25))};
  });
}

TEST(Tuning, CutsWhereTheTargetChanges) {
  const Tuned tuned(stepped_columns(4000), "y");
  const std::vector<double>& cuts = tuned.variable("x").codec.cuts;
  EXPECT_TRUE(std::ranges::any_of(cuts, [](double cut) { return std::abs(cut - 0.37) < 0.01; }));
  EXPECT_TRUE(tuned.joins("x", "y"));
}

TEST(Tuning, GivesNullAStateWhereItPredicts) {
  const Tuned tuned(stepped_columns(4000), "y");
  EXPECT_NE(tuned.variable("note").domain.null_state, unobserved);
  EXPECT_TRUE(tuned.joins("note", "y"));
}

TEST(Tuning, LeavesIdleColumnsAloneHoweverOftenRowsRepeat) {
  for (const int times : {1, 2, 7}) {
    for (const auto& target : {std::optional<std::string>("y"), std::optional<std::string>()}) {
      const Tuned tuned(repeated(stepped_columns(1500), times), target);
      EXPECT_TRUE(tuned.joins("x", "y")) << times;
      for (const char* other : {"x", "y", "note"}) {
        EXPECT_FALSE(tuned.joins("idle", other) || tuned.joins("shade", other)) << times << other;
      }
    }
  }
}

TEST(Tuning, FindsColumnsThatMatterOnlyTogether) {
  const Tuned tuned(drawn_columns({"a", "b", "c", "y"}, 2000,
                                  [](int, Random& random) {
                                    const auto a = random.below(2);
                                    const auto b = random.below(2);
                                    return Cells{flag(a > 0), flag(b > 0),
                                                 flag(random.below(2) > 0),
                                                 flag((a != b) == (random.uniform() < 0.9))};
                                  }),
                    "y");
  EXPECT_EQ(tuned.joins("a", "y") + tuned.joins("b", "y") + tuned.joins("a", "b"), 2);
  EXPECT_FALSE(tuned.joins("c", "y"));
}

std::vector<TextColumn> twin_columns() {
  return drawn_columns({"a", "b", "c"}, 20'000, [](int, Random& random) {
    const double a = random.uniform();
    return Cells{std::to_string(a), std::to_string(a + 0.02 * random.uniform()),
                 std::to_string(random.uniform())};
  });
}

TEST(Tuning, RefinesBinsThatPayAndKeepsToTheBudget) {
  Tuned free(twin_columns(), {});
  EXPECT_GT(free.variable("a").size(), 2 * free.variable("c").size());
  Tuned bound(twin_columns(), {}, 1, {.max_cells = 300});
  EXPECT_GT(free.cells(), 300);
  EXPECT_LE(bound.cells(), 300);
}

TEST(Tuning, DependsOnNoOrderAndNoThreadCount) {
  std::vector<TextColumn> columns = stepped_columns(30'000);
  const Tuned forward(columns, "y");
  std::ranges::reverse(columns);
  for (TextColumn& column : columns) std::ranges::reverse(column.cells);
  const Tuned backward(columns, "y", 3);
  EXPECT_EQ(forward.dag().arcs(), backward.dag().arcs());
  for (const Variable& variable : forward.variables()) {
    EXPECT_EQ(variable.domain.states, backward.variable(variable.name).domain.states);
  }
}

}  // namespace
}  // namespace bayes::testing

#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include "fixtures.hpp"
#include "parameters/compact/sparse_learning.hpp"
#include "parameters/priors/back_off.hpp"
#include "parameters/priors/rounded_table.hpp"

namespace bayes::testing {
namespace {

SmoothedTable smoothed(const std::vector<Variable>& variables, const std::vector<double>& counts,
                       std::optional<double> strength = {},
                       const std::vector<double>& effect_sums = {}) {
  TestContext context;
  std::vector<const Variable*> family;
  for (const Variable& variable : variables) family.push_back(&variable);
  return smooth_table(counts, effect_sums, family, strength, context);
}

/// `rows` draws from each row of `truth`.
std::vector<double> drawn_counts(const std::vector<double>& truth, std::size_t states, int rows,
                                 Random& random) {
  std::vector<double> counts(truth.size());
  for (std::size_t row = 0; row < truth.size(); row += states) {
    for (int draw = 0; draw < rows; ++draw)
      ++counts[row + random.choose(std::span(truth).subspan(row, states), 1)];
  }
  return counts;
}

double mean_gap(std::span<const double> first, std::span<const double> second) {
  double sum = 0;
  for (std::size_t cell = 0; cell < first.size(); ++cell)
    sum += std::abs(first[cell] - second[cell]);
  return sum / static_cast<double>(first.size());
}

std::vector<double> times(std::vector<double> numbers, double factor) {
  for (double& number : numbers) number *= factor;
  return numbers;
}

TEST(Smoothing, AFixedStrengthIsADirichletPrior) {
  const SmoothedTable table = smoothed({category("child", 3)}, {7, 2, 0}, 3);
  EXPECT_LT(mean_gap(table.estimate, std::vector{8. / 12, 3. / 12, 1. / 12}), 1e-15);
  EXPECT_LT(mean_gap(table.left_out, std::vector{7. / 11, 2. / 11, 0.}), 1e-15);
}

TEST(Smoothing, EstimatesArePositiveAndFollowFromThePrior) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const int states = 2 + seed % 4;
    std::vector<double> counts(12UL * states);
    for (double& count : counts) count = std::floor(50 * std::pow(random.uniform(), 6));
    const SmoothedTable table =
        smoothed({category("a", 3), category("b", 4), category("child", states)}, counts);
    for (std::size_t cell = 0; cell < counts.size(); ++cell) {
      const std::size_t row = cell - cell % states;
      const double total = std::accumulate(&counts[row], &counts[row] + states, 0.0) +
                           std::accumulate(&table.prior[row], &table.prior[row] + states, 0.0);
      EXPECT_GT(table.prior[cell], 0);
      EXPECT_NEAR(table.estimate[cell], (counts[cell] + table.prior[cell]) / total, 1e-12);
    }
  }
}

TEST(Smoothing, LeavingOutIsCloseToSmoothingWithoutTheRow) {
  Random random(1);
  std::vector<double> counts(24);
  for (double& count : counts) count = 1 + random.below(12);
  const std::vector family{category("a", 3), category("b", 4), category("child", 2)};
  const SmoothedTable table = smoothed(family, counts, 4);
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    std::vector<double> without = counts;
    --without[cell];
    EXPECT_NEAR(table.left_out[cell], smoothed(family, without, 4).estimate[cell], 0.01);
  }
}

TEST(Smoothing, AnIdleParentIsSmoothedAwayAndADecisiveOneIsNot) {
  Random random(2);
  std::vector<double> idle;
  std::vector<double> decisive;
  for (int row = 0; row < 60; ++row) {
    idle.insert(idle.end(), {0.7, 0.3});
    decisive.insert(decisive.end(), {1.0 * (row % 2), 1.0 - row % 2});
  }
  const std::vector family{category("parent", 60), category("child", 2)};
  const std::vector<double> counts = drawn_counts(idle, 2, 8, random);
  EXPECT_LT(mean_gap(smoothed(family, counts).estimate, idle),
            mean_gap(times(counts, 1. / 8), idle) / 3);
  EXPECT_LT(mean_gap(smoothed(family, times(decisive, 8)).estimate, decisive), 0.01);
}

TEST(Smoothing, AdjacentBinsLendEachOtherRows) {
  Random random(3);
  std::vector<double> truth;
  for (int bin = 0; bin < 50; ++bin) truth.insert(truth.end(), {bin / 49., 1 - bin / 49.});
  const std::vector<double> counts = drawn_counts(truth, 2, 6, random);
  Variable scale = category("parent", 50);
  const double unordered =
      mean_gap(smoothed({scale, category("child", 2)}, counts).estimate, truth);
  scale.codec.type = ValueType::integer;
  EXPECT_LT(mean_gap(smoothed({scale, category("child", 2)}, counts).estimate, truth),
            0.8 * unordered);
}

TEST(Smoothing, AnEmptyRowCombinesTheEffectsOfItsParents) {
  // Each parent triples the odds, which are 1 : 3 with neither.
  const SmoothedTable table = smoothed({category("a", 2), category("b", 2), category("child", 2)},
                                       {750, 250, 500, 500, 500, 500, 0, 0});
  EXPECT_GT(table.estimate[7], 0.6);
  EXPECT_LT(table.estimate[7], 0.75);
}

TEST(Smoothing, CopiesOfRowsChangeNothingOnceTheyAreKnown) {
  const std::vector<double> counts{5, 1, 0, 2, 3, 3, 1, 0};
  const std::vector family{category("parent", 4), category("child", 2)};
  const SmoothedTable once = smoothed(family, counts);
  const SmoothedTable copied = smoothed(family, times(counts, 6), {}, times(counts, 36));
  EXPECT_LT(mean_gap(copied.estimate, once.estimate), 1e-12);
  EXPECT_LT(mean_gap(copied.left_out, once.left_out), 1e-12);
}

TEST(Smoothing, ACommonStateKeepsItsShareAmongManyEvenOnes) {
  std::vector<double> counts(151, 20);
  counts[0] = 1000;
  EXPECT_NEAR(smoothed({category("child", 151)}, counts).estimate[0], 0.25, 0.001);
}

TEST(Smoothing, RoundingKeepsSumsAndMovesNoCellFar) {
  constexpr std::size_t states = 40;
  Random random(4);
  std::vector<double> counts(states * 300);
  for (double& count : counts) count = random.below(30) == 0 ? 1 + random.below(9) : 0;
  const std::vector<double> exact =
      smoothed({category("a", 20), category("b", 15), category("child", states)}, counts).estimate;
  std::vector<double> rounded = exact;
  TestContext context;
  round_empty_cells(rounded, counts, states, context);
  EXPECT_NE(rounded, exact);
  for (std::size_t cell = 0; cell < exact.size(); ++cell) {
    EXPECT_NEAR(rounded[cell] / exact[cell], 1, 1. / 16);
    if (cell % states > 0) continue;
    EXPECT_NEAR(std::accumulate(&rounded[cell], &rounded[cell] + states, 0.0), 1, 1e-12);
  }
}

/// 300 parent states of 30 rows each. A row has its parent's own child, or with `noise` any.
SparseEstimate sparse_estimate(double noise, Context& context) {
  Random random(5);
  FamilyCombinations rows(2, context.memory());
  for (int row = 0; row < 9000; ++row) {
    const State parent = row % 300;
    rows.add({&parent, 1},
             random.uniform() < noise ? static_cast<State>(random.below(300)) : parent, 1);
  }
  return estimate_sparse_table(rows, {{300}, 300}, category("child", 300), std::nullopt, context);
}

TEST(Smoothing, ASparseTableFindsTheShareOfExceptions) {
  for (const double noise : {0.0, 0.1, 0.5, 1.0}) {
    TestContext context;
    const SparseEstimate estimate = sparse_estimate(noise, context);
    const SparseTable& table = estimate.table;
    double own_child = 0;
    for (State parent = 0; parent < 300; ++parent) {
      const auto cell = find_cell(table, parent, parent);
      own_child +=
          ((cell ? table.own[*cell] : 0) + table.spare[parent] * table.fallback[parent]) / 300;
    }
    EXPECT_NEAR(own_child, 1 - noise + noise / 300, 0.04) << noise;
    EXPECT_EQ(estimate.held_out > estimate.held_out_alone + 100, noise < 1) << noise;
  }
}

}  // namespace
}  // namespace bayes::testing

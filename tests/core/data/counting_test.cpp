#include "data/counting/counting.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "support/small_networks.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

enum class Weighting { none, whole, thirds, fractional };

/// Low states are the likelier, so that some cells are large and some empty.
Dataset skewed_rows(const std::vector<int>& states, std::size_t rows, Weighting weighting,
                    Random& random, Context& context) {
  Dataset data = make_dataset(states, rows, weighting != Weighting::none, context);
  for (Column& column : data.columns) {
    for (std::size_t row = 0; row < rows; ++row) {
      column.set(row, random.below(1 + random.below(column.states())));
    }
  }
  for (double& weight : data.weights) {
    weight = weighting == Weighting::fractional ? 0.01 + random.uniform() : 1 + random.below(11);
    if (weighting == Weighting::thirds) weight /= 3;
  }
  return data;
}

using Tallies = std::map<std::vector<State>, double>;

Tallies tally_rows(const Dataset& data, const std::vector<VariableId>& variables) {
  Tallies tallies;
  std::vector<State> states(variables.size());
  for (std::size_t row = 0; row < data.rows; ++row) {
    for (std::size_t index = 0; index < states.size(); ++index) {
      states[index] = data.columns[variables[index]].at(row);
    }
    if (std::ranges::find(states, unobserved) == states.end()) tallies[states] += data.weight(row);
  }
  return tallies;
}

/// The variables are the given ones, the candidate and the target.
void expect_table(const Contingency& table, const Dataset& data,
                  const std::vector<VariableId>& variables) {
  std::map<std::uint64_t, double> found;
  for (std::size_t position = 0; position < table.counts.size(); ++position) {
    if (table.counts[position] != 0) found[table.cell(position)] = table.counts[position];
  }
  const Tallies tallies = tally_rows(data, variables);
  ASSERT_EQ(found.size(), tallies.size());
  std::map<std::vector<State>, std::uint64_t> ranks;
  for (const auto& [states, count] : tallies) {
    const std::size_t given = table.is_dense() ? 0 : states.size() - 2;
    const std::vector<State> configuration(states.begin(), states.begin() + given);
    std::uint64_t cell = ranks.emplace(configuration, ranks.size()).first->second;
    for (std::size_t index = given; index < states.size(); ++index) {
      cell = cell * data.states(variables[index]) + states[index];
    }
    ASSERT_NEAR(found[cell], count, 1e-6);
  }
}

void expect_all_tables(const Counter& counter, const std::vector<VariableId>& given,
                       VariableId target, const std::vector<VariableId>& candidates) {
  std::vector<int> visits(candidates.size());
  counter.count_each(given, target, candidates, [&](std::size_t index, const Contingency& table) {
    ++visits[index];
    std::vector<VariableId> variables = given;
    variables.insert(variables.end(), {candidates[index], target});
    expect_table(table, counter.data(), variables);
  });
  EXPECT_EQ(visits, std::vector(candidates.size(), 1));
}

TEST(Counter, AgreesWithATallyOfTheRows) {
  TestContext context(2);
  Random random(1);
  const std::vector<int> states{2, 2, 3, 3, 4, 1, 7, 32, 33, 300};
  for (const auto weighting :
       {Weighting::none, Weighting::whole, Weighting::thirds, Weighting::fractional}) {
    for (const std::size_t rows : {1, 63, 513}) {
      const Dataset data = skewed_rows(states, rows, weighting, random, context);
      const Counter counter(data, context);
      EXPECT_NEAR(counter.total_weight(), data.total_weight(), 1e-6);
      for (int round = 0; round < 8; ++round) {
        std::vector<VariableId> ids = ids_below(data.size());
        random.shuffle(ids);
        const auto split = ids.begin() + 1 + round % 4;
        expect_all_tables(counter, {ids.begin() + 1, split}, ids[0], {split, ids.end()});
      }
    }
  }
}

TEST(Counter, AddsUpSeveralBlocksOfRows) {
  TestContext context(2);
  Random random(2);
  Dataset data = skewed_rows({3, 2, 3}, 33'000, Weighting::none, random, context);
  // A state that the first block lacks, and a cell that fills a block.
  for (std::size_t row = 0; row < 32'768; ++row) {
    for (Column& column : data.columns) column.set(row, 1);
  }
  expect_all_tables(Counter(data, context), {0}, 1, {2});
}

TEST(Counter, CountsFortyParentsAndHugeVariablesSparsely) {
  TestContext context;
  Random random(3);
  const Dataset narrow = skewed_rows(std::vector(42, 20), 200, Weighting::none, random, context);
  expect_all_tables(Counter(narrow, context), ids_below(40), 40, {41});
  const Dataset wide = skewed_rows(std::vector(3, 65'000), 200, Weighting::whole, random, context);
  expect_all_tables(Counter(wide, context), {0}, 1, {2});
}

TEST(Counter, FractionalSumsDoNotDependOnRowOrder) {
  TestContext context;
  Random random(4);
  const Dataset data = skewed_rows({3, 4}, 2000, Weighting::fractional, random, context);
  std::vector<std::uint32_t> order(data.rows);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  const auto counts_of = [&](const Dataset& rows) {
    std::vector<double> counts;
    Counter(rows, context).count_each({}, 0, std::vector{1}, [&](auto, const Contingency& table) {
      counts.assign(table.counts.begin(), table.counts.end());
    });
    return counts;
  };
  EXPECT_EQ(counts_of(data), counts_of(select_rows(data, order, context)));
}

TEST(Counter, DoesWithoutBitmapsWhenMemoryIsShort) {
  TestContext context(1, 12'000);
  Random random(5);
  const Dataset data = skewed_rows({2, 3, 32}, 2000, Weighting::none, random, context);
  expect_all_tables(Counter(data, context), {}, 0, {1, 2});
}

TEST(Counter, RefusesNulls) {
  TestContext context;
  const Dataset nulls = make_dataset(std::vector{2}, 3, false, context);
  EXPECT_THROW(const Counter counter(nulls, context), Error);
}

TEST(CountTable, SkipsRowsWithANullInTheTable) {
  TestContext context;
  Random random(6);
  for (const auto weighting : {Weighting::none, Weighting::fractional}) {
    Dataset data = skewed_rows({3, 255, 256, 2}, 2100, weighting, random, context);
    for (int hidden = 0; hidden < 900; ++hidden) {
      data.columns[random.below(4)].set(random.below(data.rows), unobserved);
    }
    for (const std::vector<VariableId>& pair : {std::vector{0, 3}, {1, 0}, {3, 2}}) {
      const std::vector<double> counts = count_table(data, pair, context);
      expect_table({data.states(pair[0]), data.states(pair[1]), counts}, data, pair);
    }
    EXPECT_NEAR(count_table(data, {}, context).at(0), data.total_weight(), 1e-9);
  }
}

TEST(CountTable, RefusesATableThatWouldOverflow) {
  TestContext context;
  const Dataset data = make_dataset(std::vector(40, 20), 1, false, context);
  EXPECT_THROW(count_table(data, ids_below(40), context), Error);
}

}  // namespace
}  // namespace bayes::testing

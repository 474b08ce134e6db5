#pragma once

#include <span>
#include <vector>

#include "learning/entities/row_groups.hpp"

// Do rows repeat by chance? Where they do, they also nearly repeat: a combination of values that is
// likely enough to come twice has neighbours that differ from it in one column j. Those tell how
// often to expect it,
//
//     expected = sum over j of  weight(neighbours in j) p(its value of j) / (1 - p(its value of j))
//
// whatever the columns' dependence elsewhere. A combination that is hardly expected at all is
// isolated. Chance seldom repeats an isolated combination, while a join, a second load or a weight
// repeats it like any other.
//
// That settles it where nearly all combinations are isolated. Otherwise a number off any grid is
// taken to be as rare as the other combinations show it, which isolates more. Popular prices are
// isolated then too, so the repeats must also be as even as a join makes them. Where a few
// entities have most of the rows, the sign is instead that many wide combinations come ten times
// more often than expected.

namespace bayes {

/// How rows repeat in some columns, as a block of them shows it.
struct Repeats {
  /// Whether isolated combinations repeat.
  bool are_beyond_chance = false;
  /// Whether a few of them have most of the rows, so that their mean says little of the others.
  bool are_uneven = false;
  /// Whether a few come far too often, but may as well be popular choices.
  bool are_doubtful = false;
  /// The columns whose numbers lie on no regular grid, as measurements do.
  int measurements = 0;
  /// The combinations in the whole table, and the weight of each on average.
  double combinations = 0;
  double mean_weight = 1;
  /// The share of the combinations that have as many rows as any has.
  double fullest_share = 1;
  /// The most rows that an isolated combination has.
  std::size_t most_isolated_rows = 1;
  /// What all the combinations' weights are a multiple of, as after loading a table twice; or 1.
  int common_multiple = 1;
  /// Categories, and numbers on a grid, that tell nearly all the combinations apart on their own.
  /// Their repeats are just those of their values, so the test leaves them out.
  std::vector<int> keys{};
};

/// With `weighted`, a row repeats as often as it weighs.
Repeats judge_repeats(const RawTable& table, std::span<const int> columns, bool weighted,
                      Context& context);

/// The columns by descending number of values, and then by name.
std::vector<int> most_varied_first(const RawTable& table, std::span<const int> columns);

}  // namespace bayes

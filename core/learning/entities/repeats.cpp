#include "learning/entities/repeats.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "base/sort.hpp"
#include "data/row_source.hpp"
#include "discretize/sorted_values.hpp"

namespace bayes {

namespace {

/// A combination that is expected less often is isolated.
constexpr double isolation = 0.05;
/// Repeats are beyond chance only with this share of the isolated weight.
constexpr double least_repeated_weight = 0.25;
/// With this share of the combinations isolated, nothing more is asked.
constexpr double decisive_isolated_share = 0.85;
/// With a smaller share isolated, down to the first of these, the second is the share of them that
/// must repeat. The third bounds the standard deviation of all weights, over their mean.
constexpr double least_isolated_share = 0.1;
constexpr double least_repeated_share = 0.45;
constexpr double most_variation = 1.1;
/// Repeats that are far from even count only over this many plain categories, since popular prices
/// that a formula ties together have no neighbours either.
constexpr int fewest_uneven_columns = 6;
/// They also need this many excessive combinations, which hold this share of the weight.
constexpr int fewest_excessive = 15;
constexpr double least_excessive_weight = 0.2;
/// A combination is excessive if it comes this often, and this many times as often as expected.
constexpr double least_excessive_rows = 5;
constexpr double excess = 10;
/// A join also has many entities of one row, and many of a few. Where the share of the isolated
/// combinations that repeat lies outside this range, the heavy ones look like a catalogue's.
constexpr double least_uneven_share = 0.25;
constexpr double most_uneven_share = 0.8;
/// Fewer combinations show nothing.
constexpr std::size_t fewest_combinations = 30;
/// A block with fewer is drawn again, larger.
constexpr std::size_t ample_combinations = 100;
/// A column with this share as many values as there are combinations tells them apart.
constexpr double key_share = 0.9;
/// A column that tells only the heaviest combinations apart is a key from this many values on.
constexpr int fewest_values_beside_exceptions = 200;
/// Larger multiples are more likely counts that were rounded, or a generated table.
constexpr std::int64_t largest_common_multiple = 9;
/// A number lies on a grid if its nearer gap is within this many of the column's smallest, or its
/// two gaps are within this ratio of each other.
constexpr double most_smallest_gaps = 1.5;
constexpr double most_gap_ratio = 1.05;
/// A column that multiplies the distinct combinations by less follows from the columns before it.
constexpr double least_refinement = 1.02;
/// Fewer isolated combinations may repeat by chance.
constexpr int fewest_repeated = 3;

/// The distinct combinations of a block, each represented by one of its rows.
struct Combinations {
  Rows rows;
  std::vector<std::uint64_t> hashes;
  std::vector<double> weights;
  std::vector<std::size_t> copies;

  std::size_t size() const { return rows.size(); }
};

std::uint64_t hash_at(const RawColumn& column, std::uint64_t salt, std::uint32_t row) {
  return scramble(value_key_at(column, row) + salt);
}

Combinations combinations_in(const RawTable& table, const Rows& block, std::span<const int> columns,
                             bool weighted, Context& context) {
  std::vector<std::pair<std::uint64_t, std::uint32_t>> hashed;
  for (const std::uint32_t row : block) hashed.emplace_back(0, row);
  for (const int position : columns) {
    context.poll();
    const RawColumn& column = table.columns[position];
    const std::uint64_t salt = hash_text(column.info.name);
    for (auto& [hash, row] : hashed) hash += hash_at(column, salt, row);
  }
  cancellable_sort(
      hashed, [&](const auto& first, const auto& second) { return first.first < second.first; },
      context);
  Combinations found;
  for (const auto& [hash, row] : hashed) {
    if (found.hashes.empty() || found.hashes.back() != hash) {
      found.rows.push_back(row);
      found.hashes.push_back(hash);
      found.weights.push_back(0);
      found.copies.push_back(0);
    }
    found.weights.back() += weighted ? table.weight(row) : 1;
    ++found.copies.back();
  }
  return found;
}

/// For each item, the weight of all that have its key.
std::vector<double> weights_by_key(std::span<const std::uint64_t> keys,
                                   std::span<const double> weights) {
  const std::size_t mask = std::bit_ceil(2 * keys.size()) - 1;
  std::vector<std::pair<std::uint64_t, double>> slots(mask + 1);
  std::vector<std::size_t> places(keys.size());
  for (std::size_t item = 0; item < keys.size(); ++item) {
    std::size_t slot = keys[item] & mask;
    while (slots[slot].second > 0 && slots[slot].first != keys[item]) slot = (slot + 1) & mask;
    slots[slot] = {keys[item], slots[slot].second + weights[item]};
    places[item] = slot;
  }
  std::vector<double> totals(keys.size());
  std::ranges::transform(places, totals.begin(), [&](auto slot) { return slots[slot].second; });
  return totals;
}

std::size_t count_distinct(std::vector<std::uint64_t> keys) {
  std::ranges::sort(keys);
  return std::unique(keys.begin(), keys.end()) - keys.begin();
}

/// Tells the values that lie on a grid, where the next row could well have had the same one, from
/// those that stand alone.
class Grid {
 public:
  Grid(const RawColumn& column, Context& context) : column_(column) {
    const bool is_text = !is_quantity(column.info.type);
    if (distinct_values(column) < fewest_entities || (is_text && !column.dense)) return;
    sorted_ = sort_values(column, {}, nullptr, context);
    for (std::size_t index = 1; index < sorted_.size(); ++index) {
      smallest_gap_ = std::min(smallest_gap_, gap_below(index));
    }
  }

  std::size_t values() const { return column_.dense ? sorted_.size() : distinct_values(column_); }

  bool holds(std::uint32_t row) const {
    if (sorted_.size() < 3 || !is_quantity(column_.info.type))
      return distinct_values(column_) < fewest_entities;
    const double number = column_.number_at(row);
    if (!std::isfinite(number)) return true;
    const std::size_t index =
        std::clamp<std::size_t>(sorted_.boundary_of(number), 1, sorted_.size() - 2);
    const auto [near, far] = std::minmax({gap_below(index), gap_below(index + 1)});
    // Equal gaps also show a grid that a smooth function, such as a logarithm, has bent.
    return near <= most_smallest_gaps * smallest_gap_ || far <= most_gap_ratio * near;
  }

  bool holds_most(const Rows& rows) const {
    return 2 * std::ranges::count_if(rows, [&](auto row) { return holds(row); }) > std::ssize(rows);
  }

 private:
  double gap_below(std::size_t index) const {
    return sorted_.values[index] - sorted_.values[index - 1];
  }

  const RawColumn& column_;
  SortedValues sorted_;
  double smallest_gap_ = HUGE_VAL;
};

/// What the test needs of one column, for each row of a block.
struct TestedColumn {
  int position;
  bool holds_measurements;
  /// Ascending.
  Rows rows_on_grid;
};

std::vector<std::uint64_t> hashes_of(const RawColumn& column, const Combinations& found) {
  const std::uint64_t salt = hash_text(column.info.name);
  std::vector<std::uint64_t> hashes;
  for (const std::uint32_t row : found.rows) hashes.push_back(hash_at(column, salt, row));
  return hashes;
}

/// Whether a few of the columns take most combinations of their values, and the others follow from
/// those. Such rows have no neighbours either, but nothing else to be.
bool fill_a_grid(const RawTable& table, std::span<const TestedColumn> columns,
                 const Combinations& found, Context& context) {
  constexpr double most_points_per_combination = 3;
  const auto combinations = static_cast<double>(found.size());
  std::vector<std::uint64_t> basis(found.size());
  double distinct = 1;
  double grid_points = 1;
  for (const TestedColumn& column : columns) {
    context.poll();
    const std::vector<std::uint64_t> own = hashes_of(table.columns[column.position], found);
    std::vector<std::uint64_t> finer(found.size());
    std::ranges::transform(basis, own, finer.begin(), std::plus());
    const auto now = static_cast<double>(count_distinct(finer));
    if (now < least_refinement * distinct) continue;
    grid_points *= static_cast<double>(count_distinct(own));
    if (column.holds_measurements || grid_points > most_points_per_combination * combinations)
      return false;
    if (now >= key_share * combinations) break;
    basis = std::move(finer);
    distinct = now;
  }
  return true;
}

/// With `trusts_grids`, a value off its column's grid is only as likely as other combinations show.
std::vector<double> expected_repeats(const RawTable& table, std::span<const TestedColumn> columns,
                                     const Combinations& found, bool trusts_grids,
                                     Context& context) {
  const double total = std::accumulate(found.weights.begin(), found.weights.end(), 0.0);
  std::vector<double> expected(found.size());
  for (const TestedColumn& column : columns) {
    context.poll();
    std::vector<std::uint64_t> keys = hashes_of(table.columns[column.position], found);
    const std::vector<double> with_value = weights_by_key(keys, found.weights);
    std::ranges::transform(found.hashes, keys, keys.begin(), std::minus());
    const std::vector<double> with_rest = weights_by_key(keys, found.weights);
    for (std::size_t index = 0; index < found.size(); ++index) {
      const double own = found.weights[index];
      if (with_rest[index] <= own || with_value[index] >= total) continue;
      const bool on_grid =
          !trusts_grids || std::ranges::binary_search(column.rows_on_grid, found.rows[index]);
      expected[index] += (with_rest[index] - own) * (with_value[index] - (on_grid ? 0 : own)) /
                         (total - with_value[index]);
    }
  }
  return expected;
}

/// The combinations that are hardly expected to repeat.
struct Isolated {
  Isolated(const Combinations& found, std::span<const double> expected) {
    for (std::size_t index = 0; index < found.size(); ++index) {
      if (expected[index] >= isolation) continue;
      ++count;
      weight += found.weights[index];
      if (found.weights[index] == 1) continue;
      ++repeated;
      repeated_weight += found.weights[index];
      most_rows = std::max(most_rows, found.copies[index]);
    }
  }

  bool do_repeat(double least_count) const {
    return count >= std::max<double>(least_count, fewest_combinations) &&
           repeated >= fewest_repeated && repeated_weight >= least_repeated_weight * weight;
  }

  double count = 0;
  double weight = 0;
  double repeated = 0;
  double repeated_weight = 0;
  std::size_t most_rows = 1;
};

/// Weights for classes or strata take few values, or fractions. Counts of popular values take many.
bool look_assigned(std::vector<double> weights) {
  std::ranges::sort(weights);
  weights.erase(std::unique(weights.begin(), weights.end()), weights.end());
  return weights.size() <= few_values / 2 ||
         std::ranges::any_of(weights, [](double weight) { return weight != std::floor(weight); });
}

bool are_even(std::span<const double> weights) {
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double squares = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  return static_cast<double>(weights.size()) * squares <=
         (1 + most_variation * most_variation) * sum * sum;
}

/// Whether much of the weight lies on combinations that their neighbours cannot explain.
bool are_excessive(const Combinations& found, std::span<const double> expected) {
  int count = 0;
  double weight = 0;
  for (std::size_t index = 0; index < found.size(); ++index) {
    if (found.weights[index] < std::max(least_excessive_rows, excess * expected[index])) continue;
    ++count;
    weight += found.weights[index];
  }
  return count >= fewest_excessive &&
         weight >= least_excessive_weight * std::reduce(found.weights.begin(), found.weights.end());
}

void test_repeats(const RawTable& table, std::span<const TestedColumn> columns,
                  const Combinations& found, bool weighted, Repeats& repeats, Context& context) {
  const auto combinations = static_cast<double>(found.size());
  const Isolated isolated(found, expected_repeats(table, columns, found, true, context));
  const bool do_isolated_repeat = isolated.do_repeat(least_isolated_share * combinations);
  const bool is_wide = std::ranges::count_if(columns, [&](const TestedColumn& column) {
                         return distinct_values(table.columns[column.position]) < fewest_entities;
                       }) >= fewest_uneven_columns;
  const bool is_even = are_even(found.weights);
  if (!do_isolated_repeat && (is_even || !is_wide)) return;

  const std::vector<double> expected = expected_repeats(table, columns, found, false, context);
  const double repeated_share = isolated.repeated / std::max(isolated.count, 1.0);
  const bool look_joined =
      do_isolated_repeat && ((repeated_share >= least_repeated_share && is_even) ||
                             (weighted && look_assigned(found.weights)));
  const bool are_decisive =
      do_isolated_repeat &&
      Isolated(found, expected).do_repeat(decisive_isolated_share * combinations);
  const bool are_heavy = !weighted && !is_even && is_wide && are_excessive(found, expected);
  if (!(look_joined || are_decisive || are_heavy) || fill_a_grid(table, columns, found, context))
    return;

  const bool are_few_and_popular =
      !is_even && repeats.measurements == 0 && repeated_share < least_uneven_share;
  repeats.are_uneven =
      are_heavy && repeated_share >= least_uneven_share && repeated_share <= most_uneven_share;
  repeats.are_beyond_chance =
      look_joined || repeats.are_uneven || (are_decisive && !are_few_and_popular);
  repeats.are_doubtful = !repeats.are_beyond_chance;
  repeats.most_isolated_rows = isolated.most_rows;
}

/// Chance leaves some combinations with an odd weight. A generated table may give all the same one,
/// which is no sign of copies.
int common_multiple_of(std::span<const double> weights) {
  std::int64_t multiple = 0;
  for (const double weight : weights) {
    if (weight != std::floor(weight) || weight > 0x1p53) return 1;
    multiple = std::gcd(multiple, static_cast<std::int64_t>(weight));
  }
  const auto once = std::ranges::count(weights, static_cast<double>(multiple));
  const bool are_copies = multiple <= largest_common_multiple && once < std::ssize(weights) &&
                          4 * once >= std::ssize(weights);
  return are_copies ? static_cast<int>(multiple) : 1;
}

/// How many of the heaviest combinations it takes to hold nearly all the repeats.
double count_heaviest(std::vector<double> weights) {
  std::ranges::sort(weights, std::greater());
  double left = key_share * (std::accumulate(weights.begin(), weights.end(), 0.0) - weights.size());
  std::size_t count = 0;
  while (count < weights.size() && left > 0) left -= weights[count++] - 1;
  return static_cast<double>(count);
}

}  // namespace

std::vector<int> most_varied_first(const RawTable& table, std::span<const int> columns) {
  std::vector<int> sorted(columns.begin(), columns.end());
  std::ranges::sort(sorted, {}, [&](int position) {
    const RawColumn& column = table.columns[position];
    return std::pair(~distinct_values(column), std::string_view(column.info.name));
  });
  return sorted;
}

Repeats judge_repeats(const RawTable& table, std::span<const int> columns, bool weighted,
                      Context& context) {
  const std::vector<int> varied = most_varied_first(table, columns);
  Rows block = block_by_columns(table, varied, context);
  Reservation memory = context.reserve(64.0 * block.size(), "finding entities");
  Combinations found = combinations_in(table, block, varied, weighted, context);
  // Entities of many rows fill a block with too few of them.
  if (found.size() < ample_combinations && block.size() < table.rows &&
      distinct_values(table.columns[varied.front()]) >= fewest_entities) {
    const std::size_t size =
        std::min(2 * ample_combinations * block.size() / found.size(), table.rows);
    block = block_by_columns(table, varied, context, size);
    memory.resize(64.0 * block.size(), "finding entities");
    found = combinations_in(table, block, varied, weighted, context);
  }
  const auto rows = static_cast<double>(block.size());
  const double weight = std::accumulate(found.weights.begin(), found.weights.end(), 0.0);
  const auto combinations = static_cast<double>(found.size());
  Repeats repeats{.combinations = combinations * static_cast<double>(table.rows) / rows,
                  .mean_weight = weight / combinations,
                  .fullest_share = static_cast<double>(std::ranges::count(
                                       found.copies, std::ranges::max(found.copies))) /
                                   combinations};
  const double single = static_cast<double>(std::ranges::count(found.weights, 1.0));
  if (found.size() < fewest_combinations || weight - single < least_repeated_weight / 2 * weight) {
    return repeats;
  }

  // A large category with its usual partners is a key too, whatever rare exceptions it has.
  const double heaviest = count_heaviest(found.weights) * repeats.combinations / combinations;
  const double key_values = std::min(key_share * repeats.combinations,
                                     std::max(heaviest, double{fewest_values_beside_exceptions}));
  std::ranges::sort(block);
  std::vector<TestedColumn> tested;
  std::vector<int> positions;
  for (const int position : varied) {
    const RawColumn& column = table.columns[position];
    const Grid grid(column, context);
    const bool holds_measurements = is_quantity(column.info.type) && !grid.holds_most(found.rows);
    if (!holds_measurements && static_cast<double>(grid.values()) >= key_values) {
      repeats.keys.push_back(position);
      continue;
    }
    repeats.measurements += holds_measurements ? 1 : 0;
    positions.push_back(position);
    tested.push_back({position, holds_measurements});
    std::ranges::copy_if(block, std::back_inserter(tested.back().rows_on_grid),
                         [&](std::uint32_t row) { return grid.holds(row); });
  }
  if (repeats.keys.empty()) {
    repeats.common_multiple = common_multiple_of(found.weights);
  } else {
    found = combinations_in(table, block, positions, weighted, context);
  }
  if (2 * static_cast<double>(found.size()) >= combinations) {
    test_repeats(table, tested, found, weighted, repeats, context);
  }
  return repeats;
}

}  // namespace bayes

#include "learning/entities/row_groups.hpp"

#include <algorithm>
#include <numeric>

#include "base/random.hpp"
#include "base/sort.hpp"

namespace bayes {

namespace {

/// A block of large groups has more rows, so that it has this many of them.
constexpr std::size_t fewest_block_groups = 64;
/// A block with too few groups is drawn again with this many times the share of the numbers.
constexpr int block_growth = 8;

/// Counters that fit in one register.
constexpr std::size_t packed_counters = 6;
constexpr unsigned counter_bits = 10;

/// Calls `visit` with each of `rows`, or with all the table's when that is null.
template <class Visit>
void for_each_row(const RawTable& table, const Rows* rows, Context& context, Visit visit) {
  if (rows != nullptr)
    return for_each_step(rows->size(), context, [&](auto index) { visit((*rows)[index]); });
  for_each_step(table.rows, context, [&](std::uint32_t row) { visit(row); });
}

/// The rows of codes taken in an arbitrary order, until there are enough of both.
Rows rows_of_some_codes(const RawTable& table, const Rows* rows, const RawColumn& column,
                        std::size_t size, bool as_groups, Context& context) {
  const std::size_t total = rows != nullptr ? rows->size() : table.rows;
  Rows counts(column.codes.states() + 1);
  column.codes.visit([&](auto codes) {
    for_each_row(table, rows, context, [&](std::uint32_t row) { ++counts[codes[row]]; });
  });
  Rows order(counts.size() - (as_groups ? 1 : 0));
  std::iota(order.begin(), order.end(), 0);
  Random random(hash_text(column.info.name));
  random.shuffle(order);
  std::vector<std::uint8_t> is_taken(counts.size());
  std::size_t taken_rows = 0;
  std::size_t groups = 0;
  for (const std::uint32_t code : order) {
    if (taken_rows >= size && (!as_groups || groups >= fewest_block_groups)) break;
    if (counts[code] == 0 || (as_groups && counts[code] > total / 4)) continue;
    is_taken[code] = 1;
    taken_rows += counts[code];
    ++groups;
  }
  Rows taken(taken_rows + 1);
  std::size_t next = 0;
  column.codes.visit([&](auto codes) {
    for_each_row(table, rows, context, [&](std::uint32_t row) {
      taken[next] = row;
      next += is_taken[codes[row]];
    });
  });
  taken.pop_back();
  return taken;
}

/// The rows of a share of the numbers, chosen by a hash; NULL is not among them.
Rows rows_of_some_numbers(const RawTable& table, const Rows* rows, const RawColumn& column,
                          double share, Context& context) {
  const auto last = static_cast<std::uint64_t>(std::min(share, 1 - 0x1p-53) * 0x1p64);
  Rows taken;
  for_each_row(table, rows, context, [&](std::uint32_t row) {
    // The offset keeps 0, the commonest of numbers, from always being chosen.
    const std::uint64_t lot = scramble(std::bit_cast<std::uint64_t>(column.numbers[row] + 0.0) + 1);
    if (lot <= last && !is_null_at(column, row)) taken.push_back(row);
  });
  return taken;
}

}  // namespace

RowGroups one_group(std::span<const std::uint32_t> rows) {
  RowGroups group;
  group.add(rows);
  return group;
}

RowGroups block_by_value(const RawTable& table, const RawColumn& column, Context& context) {
  if (!column.dense) {
    const Rows rows = rows_of_some_codes(table, nullptr, column, block_rows, true, context);
    return split_groups(one_group(rows), column, 1, context);
  }
  double share = static_cast<double>(block_rows) / static_cast<double>(table.rows);
  while (true) {
    const Rows rows = rows_of_some_numbers(table, nullptr, column, share, context);
    const RowGroups all = split_groups(one_group(rows), column, 1, context);
    RowGroups groups;
    for (int group = 0; group < all.size(); ++group) {
      if (all[group].size() <= table.rows / 4) groups.add(all[group]);
    }
    if (share >= 1 || groups.size() >= static_cast<int>(fewest_block_groups)) return groups;
    share *= block_growth;
  }
}

Rows block_by_columns(const RawTable& table, std::span<const int> columns, Context& context,
                      std::size_t size) {
  std::optional<Rows> block;
  for (const int position : columns) {
    const std::size_t rows = block ? block->size() : table.rows;
    if (rows <= 2 * size) break;
    const RawColumn& column = table.columns[position];
    const Rows* from = block ? &*block : nullptr;
    Rows narrowed = column.dense
                        ? rows_of_some_numbers(table, from, column, 1.0 * size / rows, context)
                        : rows_of_some_codes(table, from, column, size, false, context);
    // A column that is mostly NULL or 0 leaves too few.
    if (narrowed.size() >= size / 2) block = std::move(narrowed);
  }
  if (block) return std::move(*block);
  Rows all(table.rows);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

RowGroups split_groups(const RowGroups& groups, const RawColumn& column, std::size_t fewest,
                       Context& context) {
  RowGroups parts;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> sorted;
  for (int group = 0; group < groups.size(); ++group) {
    sorted.clear();
    for (const std::uint32_t row : groups[group])
      sorted.emplace_back(value_key_at(column, row), row);
    cancellable_sort(
        sorted, [&](const auto& first, const auto& second) { return first.first < second.first; },
        context);
    for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
      while (end < sorted.size() && sorted[end].first == sorted[first].first) ++end;
      if (end - first < fewest) continue;
      for (std::size_t index = first; index < end; ++index) parts.push(sorted[index].second);
      parts.close();
    }
  }
  context.poll();
  return parts;
}

bool is_constant_within(const RowGroups& groups, const RawColumn& column, Context& context) {
  // Details change now and then, as when a customer moves.
  constexpr double mixed_share = 0.05;
  constexpr std::size_t fewest_telling_groups = 5;
  std::vector<std::uint64_t> constants;
  std::size_t mixed = 0;
  for (int group = 0; group < groups.size(); ++group) {
    const std::span<const std::uint32_t> rows = groups[group];
    if (rows.size() < 2) continue;
    context.poll();
    const std::uint64_t value = value_key_at(column, rows.front());
    if (std::ranges::all_of(rows, [&](auto row) { return value_key_at(column, row) == value; })) {
      constants.push_back(value);
    } else if (static_cast<double>(++mixed) > mixed_share * groups.size()) {
      return false;
    }
  }
  std::ranges::sort(constants);
  std::size_t commonest = 0;
  for (auto first = constants.begin(); first != constants.end();) {
    const auto end = std::upper_bound(first, constants.end(), *first);
    commonest = std::max<std::size_t>(commonest, end - std::exchange(first, end));
  }
  const std::size_t telling = constants.size() - commonest;
  return telling >= fewest_telling_groups &&
         static_cast<double>(mixed) <= 2 * mixed_share * static_cast<double>(telling);
}

Agreement agreement_within(const RowGroups& groups, std::span<const std::uint32_t> codes,
                           std::size_t count, Context& context) {
  Agreement agreement;
  std::vector<std::uint32_t> in_group(count);
  std::vector<std::uint32_t> in_all(count);
  double agreeing_pairs = 0;
  double pairs = 0;
  for (int group = 0; group < groups.size(); ++group) {
    const std::span<const std::uint32_t> rows = groups[group];
    if (rows.size() < 2) continue;
    context.poll_every(group, 256);
    std::uint64_t agreeing = 0;
    if (count <= packed_counters && rows.size() >= count && rows.size() < 1U << counter_bits) {
      // Counters in memory would wait for each other, as the same few codes keep coming.
      std::uint64_t packed = 0;
      for (const std::uint32_t row : rows) packed += std::uint64_t{1} << counter_bits * codes[row];
      for (std::size_t code = 0; code < count; ++code, packed >>= counter_bits) {
        const std::uint32_t same = packed % (1U << counter_bits);
        agreeing += same * (same - 1) / 2;
        in_all[code] += same;
      }
    } else {
      for (const std::uint32_t row : rows) agreeing += in_group[codes[row]]++;
      for (const std::uint32_t row : rows)
        in_all[codes[row]] += std::exchange(in_group[codes[row]], 0);
    }
    // Each row has one say, whatever the size of its group.
    const auto size = static_cast<double>(rows.size());
    agreement.within += 2 * static_cast<double>(agreeing) / (size - 1);
    agreement.rows += size;
    agreeing_pairs += static_cast<double>(agreeing);
    pairs += size * (size - 1) / 2;
  }
  if (agreement.rows == 0) return agreement;
  agreement.within /= agreement.rows;
  double all_agreeing = 0;
  for (const double rows : in_all) all_agreeing += rows * (rows - 1) / 2;
  const double other_pairs = agreement.rows * (agreement.rows - 1) / 2 - pairs;
  agreement.by_chance =
      other_pairs > 0 ? (all_agreeing - agreeing_pairs) / other_pairs : agreement.within;
  return agreement;
}

}  // namespace bayes

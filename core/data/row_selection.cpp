#include "data/row_selection.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/random.hpp"

namespace bayes {
namespace {

std::uint64_t hash_number(double number, std::uint64_t seed) {
  return scramble(seed ^ bits_of(number));
}

void add_column_hashes(const RawColumn& column, std::uint64_t seed, std::span<std::uint64_t> sums) {
  seed = hash_text(column.info.name, seed);
  if (column.dense) {
    for (std::size_t row = 0; row < sums.size(); ++row) {
      sums[row] += hash_number(column.numbers[row], seed);
    }
    return;
  }
  std::vector<std::uint64_t> by_code;
  for (const std::string& label : column.labels) by_code.push_back(hash_text(label, seed));
  for (const double number : column.numbers) by_code.push_back(hash_number(number, seed));
  by_code.push_back(seed);
  column.codes.visit([&](auto codes) {
    for (std::size_t row = 0; row < codes.size(); ++row) sums[row] += by_code[codes[row]];
  });
}

/// Drops the values that no row holds from a column's dictionary.
void forget_unused_values(RawColumn& column) {
  const std::size_t rows = column.codes.rows();
  std::vector<State> renumbered(column.codes.states(), unobserved);
  for (std::size_t row = 0; row < rows; ++row) {
    if (column.codes.at(row) != unobserved) renumbered[column.codes.at(row)] = 0;
  }
  RawColumn kept;
  State used = 0;
  for (std::size_t code = 0; code < renumbered.size(); ++code) {
    if (renumbered[code] == unobserved) continue;
    renumbered[code] = used++;
    if (column.labels.empty()) {
      kept.numbers.push_back(column.numbers[code]);
    } else {
      kept.labels.push_back(column.labels[code]);
    }
  }
  kept.codes = Column(used, rows);
  for (std::size_t row = 0; row < rows; ++row) {
    if (column.codes.at(row) != unobserved) kept.codes.set(row, renumbered[column.codes.at(row)]);
  }
  column.labels = std::move(kept.labels);
  column.numbers = std::move(kept.numbers);
  column.codes = std::move(kept.codes);
}

}  // namespace

std::vector<std::uint64_t> hash_columns(const RawTable& table, std::span<const int> columns,
                                        std::uint64_t seed, Context& context) {
  std::vector<std::uint64_t> hashes(table.rows);
  for (const int position : columns) {
    context.poll();
    add_column_hashes(table.columns[position], seed, hashes);
  }
  return hashes;
}

std::vector<std::uint64_t> hash_contents(const RawTable& table, std::uint64_t seed,
                                         Context& context) {
  std::vector<int> all(table.columns.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::uint64_t> hashes = hash_columns(table, all, seed, context);
  for (std::size_t row = 0; row < table.rows; ++row) {
    hashes[row] =
        hash_number(table.weights.empty() ? 1 : table.weights[row], scramble(hashes[row]));
  }
  return hashes;
}

std::uint64_t lot_of(std::uint64_t content, std::uint64_t occurrence) {
  return scramble(content + scramble(occurrence + 1));
}

std::vector<std::uint32_t> shuffled_rows(const RawTable& table, std::uint64_t seed,
                                         Context& context) {
  const Reservation memory = context.reserve(
      2.0 * sizeof(KeyedRow) * static_cast<double>(table.rows), "shuffling the rows");
  std::vector<KeyedRow> keyed;
  keyed.reserve(table.rows);
  for (const std::uint64_t content : hash_contents(table, seed, context)) {
    keyed.emplace_back(content, keyed.size());
  }
  sort_by_hash(keyed, context);
  std::uint64_t previous = 0;
  std::uint64_t occurrence = 0;
  for (KeyedRow& row : keyed) {
    occurrence = row.first == previous ? occurrence + 1 : 0;
    previous = row.first;
    row.first = lot_of(row.first, occurrence);
  }
  sort_by_hash(keyed, context);
  std::vector<std::uint32_t> rows(keyed.size());
  std::ranges::transform(keyed, rows.begin(), &KeyedRow::second);
  return rows;
}

RawColumn blank_like(const RawColumn& model, std::size_t rows, Context& context) {
  RawColumn column{.info = model.info,
                   .labels = model.labels,
                   .dense = model.dense,
                   .unreadable = model.unreadable,
                   .had_long_values = model.had_long_values,
                   .evidence = model.evidence};
  if (!model.unreadable.empty() && !model.dense) return column;
  const std::size_t bytes =
      model.dense ? sizeof(double) : Column::bytes_per_row(model.codes.states());
  column.memory = context.reserve(static_cast<double>(rows * bytes), "the source's rows");
  if (model.dense) {
    column.numbers.resize(rows);
  } else {
    column.numbers = model.numbers;
    column.codes = Column(model.codes.states(), rows);
  }
  return column;
}

RawColumn recode_like(const RawColumn& model, const RawColumn& column, std::size_t rows,
                      Context& context) {
  const auto position_in = [](const auto& sorted, const auto& value) {
    const auto found = std::ranges::lower_bound(sorted, value);
    return found != sorted.end() && *found == value ? static_cast<State>(found - sorted.begin())
                                                    : unobserved;
  };
  std::vector<State> codes{unobserved};
  for (State code = 0; code < column.codes.states(); ++code) {
    if (!model.labels.empty()) {
      codes.push_back(position_in(model.labels, column.label_at(code)));
    } else {
      const auto number = column.labels.empty() ? column.numbers[code]
                                                : parse_value(column.labels[code], model.info.type);
      codes.push_back(number ? position_in(model.numbers, *number) : unobserved);
    }
  }
  RawColumn recoded = blank_like(model, rows, context);
  recoded.source_weights = model.source_weights;
  for (std::size_t row = 0; row < column.codes.rows(); ++row)
    recoded.codes.set(row, codes[column.codes.at(row) + 1]);
  return recoded;
}

void copy_rows(const RawTable& from, std::span<const std::uint32_t> rows, RawTable& to,
               std::size_t first_row, Context& context) {
  const auto gather = [&](const auto& source, auto&& target) {
    for (std::size_t index = 0; index < rows.size(); ++index) {
      context.poll_every(index);
      target[first_row + index] = source[rows[index]];
    }
  };
  for (std::size_t position = 0; position < from.columns.size(); ++position) {
    const RawColumn& column = from.columns[position];
    if (column.dense) {
      gather(column.numbers, to.columns[position].numbers);
    } else if (column.unreadable.empty()) {
      column.codes.visit([&](auto source) {
        to.columns[position].codes.edit([&](auto target) { gather(source, target); });
      });
    }
  }
  if (!from.weights.empty()) gather(from.weights, to.weights);
}

RawTable select_rows(const RawTable& table, std::span<const std::uint32_t> rows, Context& context) {
  const auto count = static_cast<double>(rows.size());
  const bool weighted = !table.weights.empty();
  const Entities& entities = table.entities;
  const double row_bytes = (weighted ? 8 : 0) + (entities.keys.empty() ? 0 : 8);
  RawTable selected{
      .rows = rows.size(),
      .entities = {{}, entities.observation_weight, entities.source_kinship, entities.are_periods},
      .memory = context.reserve(row_bytes * count, "some rows")};
  if (!entities.keys.empty()) {
    selected.entities.keys.reserve(rows.size());
    for (const std::uint32_t row : rows) selected.entities.keys.push_back(entities.keys[row]);
  }
  selected.weights.resize(weighted ? rows.size() : 0);
  for (const RawColumn& column : table.columns)
    selected.columns.push_back(blank_like(column, rows.size(), context));
  copy_rows(table, rows, selected, 0, context);
  for (RawColumn& column : selected.columns) {
    context.poll();
    if (!column.dense && column.unreadable.empty()) forget_unused_values(column);
  }
  return selected;
}

}  // namespace bayes

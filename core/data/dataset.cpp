#include "data/dataset.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/random.hpp"
#include "base/sort.hpp"
#include "base/tasks.hpp"
#include "data/counting/product_kernels.hpp"

namespace bayes {
namespace {

/// A hash of each row's values.
std::vector<KeyedRow> hash_rows(const Dataset& data, Context& context) {
  std::vector<KeyedRow> rows(data.rows);
  const bool has_codes = data.has_states();
  constexpr std::size_t block = 2048;
  context.parallel_for((data.rows + block - 1) / block, [&](std::size_t index, int) {
    const std::size_t first = index * block;
    const std::size_t end = std::min(data.rows, first + block);
    for (const Column& column : data.columns) {
      if (column.is_continuous()) {
        for (std::size_t row = first; row < end; ++row) {
          rows[row].first = scramble(rows[row].first + 1) ^ column.bits_at(row);
        }
        continue;
      }
      // Codes are small and many, so they are mixed cheaply, and scrambled once at the end.
      column.visit([&](auto codes) {
        for (std::size_t row = first; row < end; ++row) {
          const std::uint64_t mixed = (rows[row].first + codes[row] + 1) * 0x9e3779b97f4a7c15;
          rows[row].first = mixed ^ (mixed >> 29);
        }
      });
    }
    for (std::size_t row = first; row < end; ++row) {
      rows[row] = {has_codes ? scramble(rows[row].first) : rows[row].first, row};
    }
  });
  return rows;
}

void copy_selected(const Column& column, std::span<const std::uint32_t> rows, Column& selected,
                   Context& context) {
  column.visit_with(selected, [&](auto from, auto to) {
    for (std::size_t index = 0; index < rows.size(); ++index) {
      context.poll_every(index);
      to[index] = from[rows[index]];
    }
  });
}

}  // namespace

Column::Column(int states, std::size_t rows) : states_(states) {
  if (is_continuous()) {
    numbers_.assign(rows, std::numeric_limits<double>::quiet_NaN());
  } else if (is_narrow()) {
    narrow_.assign(rows, static_cast<std::uint8_t>(states));
  } else {
    wide_.assign(rows, static_cast<std::uint16_t>(states));
  }
}

bool Column::has_nulls() const {
  if (is_continuous()) return product_kernels::has_nan(numbers_);
  if (is_narrow()) {
    const std::string_view bytes(reinterpret_cast<const char*>(narrow_.data()), narrow_.size());
    return bytes.find(static_cast<char>(states_)) != std::string_view::npos;
  }
  return std::ranges::find(wide_, states_) != wide_.end();
}

double Dataset::total_weight() const {
  if (weights.empty()) return static_cast<double>(rows);
  return static_cast<double>(std::accumulate(weights.begin(), weights.end(), 0.0L));
}

bool Dataset::has_nulls() const {
  return std::ranges::any_of(columns, &Column::has_nulls);
}

bool Dataset::has_states() const {
  return !std::ranges::all_of(columns, &Column::is_continuous);
}

bool Dataset::has_numbers() const {
  return std::ranges::any_of(columns, &Column::is_continuous);
}

std::vector<int> Dataset::state_counts() const {
  std::vector<int> counts(columns.size());
  std::ranges::transform(columns, counts.begin(), &Column::states);
  return counts;
}

void Dataset::read_row(std::size_t row, std::span<State> states) const {
  for (std::size_t id = 0; id < columns.size(); ++id) states[id] = columns[id].at(row);
}

void Dataset::read_row(std::size_t row, std::span<State> states, std::span<double> numbers) const {
  for (std::size_t id = 0; id < columns.size(); ++id) {
    if (columns[id].is_continuous()) {
      numbers[id] = columns[id].numbers()[row];
      states[id] = std::isnan(numbers[id]) ? unobserved : 0;
    } else {
      states[id] = columns[id].at(row);
    }
  }
}

Dataset make_dataset(std::span<const int> states, std::size_t rows, bool weighted,
                     Context& context) {
  std::size_t row_bytes = weighted ? sizeof(double) : 0;
  for (const int count : states) row_bytes += Column::bytes_per_row(count);
  Dataset data{.rows = rows,
               .memory = context.reserve(static_cast<double>(row_bytes) * static_cast<double>(rows),
                                         "the coded rows")};
  data.columns.resize(states.size(), Column(0, 0));
  // Fresh pages cost more than what is written into them.
  run_tasks(states.size(), static_cast<double>(row_bytes * rows) / 4, context,
            [&](std::size_t id, int /*worker*/) { data.columns[id] = Column(states[id], rows); });
  if (weighted) data.weights.assign(rows, 1);
  return data;
}

Dataset make_dataset_like(const Dataset& model, std::size_t rows, bool weighted, Context& context) {
  Dataset data = make_dataset(model.state_counts(), rows, weighted, context);
  data.design = model.design;
  if (model.kinships.empty()) return data;
  data.memory.resize(static_cast<double>(data.memory.bytes() + sizeof(Kinship) * rows),
                     "the coded rows");
  data.kinships.resize(rows);
  return data;
}

Dataset select_columns(const Dataset& data, std::span<const VariableId> columns, Context& context) {
  std::vector<int> states;
  for (const VariableId id : columns) states.push_back(data.states(id));
  Dataset selected = make_dataset(states, data.rows, !data.weights.empty(), context);
  selected.weights = data.weights;
  for (std::size_t position = 0; position < columns.size(); ++position) {
    context.poll();
    selected.columns[position] = data.columns[columns[position]];
  }
  return selected;
}

Dataset concatenate(const Dataset& first, const Dataset& second, Context& context) {
  Dataset joined = make_dataset(first.state_counts(), first.rows + second.rows, true, context);
  std::size_t start = 0;
  for (const Dataset* part : {&first, &second}) {
    for (VariableId id = 0; id < joined.size(); ++id) {
      context.poll();
      part->columns[id].visit_with(joined.columns[id], [&](auto from, auto to) {
        std::ranges::copy(from, to.begin() + start);
      });
    }
    std::ranges::copy(part->weights, joined.weights.data() + start);
    start += part->rows;
  }
  return joined;
}

Dataset in_observations(const Dataset& data, Context& context) {
  Dataset scaled = make_dataset(data.state_counts(), data.rows, true, context);
  scaled.columns = data.columns;
  for (std::size_t row = 0; row < data.rows; ++row)
    scaled.weights[row] = data.weight(row) / data.design.mean.own;
  const auto [own, kin] = data.design.mean;
  scaled.design = {{1, kin / own}, data.design.correlations};
  return scaled;
}

Column select_rows(const Column& column, std::span<const std::uint32_t> rows, Context& context) {
  Column selected(column.states(), rows.size());
  copy_selected(column, rows, selected, context);
  return selected;
}

Dataset select_rows(const Dataset& data, std::span<const std::uint32_t> rows, Context& context) {
  Dataset selected = make_dataset_like(data, rows.size(), !data.weights.empty(), context);
  context.parallel_for(data.columns.size(), [&](std::size_t id, int) {
    copy_selected(data.columns[id], rows, selected.columns[id], context);
  });
  for (std::size_t index = 0; index < selected.weights.size(); ++index) {
    selected.weights[index] = data.weights[rows[index]];
  }
  for (std::size_t index = 0; index < selected.kinships.size(); ++index) {
    selected.kinships[index] = data.kinships[rows[index]];
  }
  return selected;
}

Dataset with_null_states(const Dataset& data, Context& context) {
  std::vector<int> states;
  for (const Column& column : data.columns) {
    context.poll();
    states.push_back(column.states() + (column.has_nulls() ? 1 : 0));
  }
  Dataset result = make_dataset(states, data.rows, !data.weights.empty(), context);
  result.weights = data.weights;
  context.parallel_for(states.size(), [&](std::size_t id, int /*worker*/) {
    data.columns[id].visit([&](auto codes) {
      result.columns[id].edit([&](auto copy) { std::ranges::copy(codes, copy.begin()); });
    });
  });
  return result;
}

Dataset without_numbers(const Dataset& data, Context& context) {
  std::vector<int> states = data.state_counts();
  std::ranges::replace(states, Column::continuous, 1);
  Dataset result = make_dataset(states, data.rows, !data.weights.empty(), context);
  result.weights = data.weights;
  result.design = data.design;
  result.memory.resize(
      static_cast<double>(result.memory.bytes() + sizeof(Kinship) * data.kinships.size()),
      "the coded rows");
  result.kinships = data.kinships;
  for (VariableId id = 0; id < data.size(); ++id) {
    context.poll();
    if (data.columns[id].is_continuous()) {
      result.columns[id].edit([](auto codes) { std::ranges::fill(codes, 0); });
    } else {
      result.columns[id] = data.columns[id];
    }
  }
  return result;
}

Dataset complete_rows(const Dataset& data, Context& context, bool are_complete) {
  const Reservation memory = context.reserve(
      2.0 * sizeof(std::uint32_t) * static_cast<double>(data.rows), "the complete rows");
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < data.rows; ++row) {
    context.poll();
    const auto is_null = [&](const Column& column) { return column.is_null(row); };
    if (std::ranges::none_of(data.columns, is_null) == are_complete) kept.push_back(row);
  }
  return select_rows(data, kept, context);
}

Dataset sample_by_content(const Dataset& data, std::size_t size, Context& context) {
  Dataset merged = data.design.mean.own == 1
                       ? merge_equal_rows(data, context)
                       : merge_equal_rows(in_observations(data, context), context);
  const double rate = static_cast<double>(size) / merged.total_weight();
  if (rate >= 1) return merged;
  std::vector<std::uint32_t> rows;
  Random random(0);
  for_each_step(merged.rows, context, [&](std::size_t row) {
    rows.insert(rows.end(), static_cast<std::size_t>(rate * merged.weight(row) + random.uniform()),
                row);
  });
  Dataset sample = select_rows(merged, rows, context);
  sample.weights.clear();
  return sample;
}

Dataset merge_equal_rows(const Dataset& data, Context& context) {
  const auto working = context.reserve(
      2.0 * sizeof(KeyedRow) * static_cast<double>(data.rows + data.kinships.size()),
      "finding equal rows");
  std::vector<KeyedRow> sorted = hash_rows(data, context);
  // Equal rows go by weight, so that sums of fractional weights are repeatable.
  sort_by_hash(sorted, context,
               [&](auto left, auto right) { return data.weight(left) < data.weight(right); });
  const auto equal = [&](std::size_t left, std::size_t right) {
    return std::ranges::all_of(data.columns, [&](const Column& column) {
      return column.bits_at(left) == column.bits_at(right);
    });
  };
  std::vector<std::uint32_t> kept;
  std::vector<double> weights;
  std::vector<Kinship> kinships;
  for (std::size_t index = 0; index < sorted.size(); ++index) {
    context.poll_every(index, 256);
    const auto [hash, row] = sorted[index];
    if (index == 0 || hash != sorted[index - 1].first || !equal(row, kept.back())) {
      kept.push_back(row);
      weights.push_back(0);
      if (!data.kinships.empty()) kinships.push_back({0, 0});
    }
    weights.back() += data.weight(row);
    if (kinships.empty()) continue;
    kinships.back().own += data.weight(row) * data.kinships[row].own;
    kinships.back().kin += data.weight(row) * data.kinships[row].kin;
  }
  Dataset merged = select_rows(data, kept, context);
  if (data.weights.empty()) {
    merged.memory.resize(static_cast<double>(merged.memory.bytes() + sizeof(double) * merged.rows),
                         "the coded rows");
  }
  for (std::size_t row = 0; row < kinships.size(); ++row) {
    // Rounded, so that the order of the sums leaves no trace.
    merged.kinships[row] = {static_cast<float>(kinships[row].own / weights[row]),
                            static_cast<float>(kinships[row].kin / weights[row])};
  }
  merged.weights = std::move(weights);
  return merged;
}

}  // namespace bayes

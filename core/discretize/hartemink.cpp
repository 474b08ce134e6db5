#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/options.hpp"
#include "data/counting/histogram.hpp"
#include "discretize/binned_variable.hpp"
#include "discretize/cuts.hpp"

namespace bayes {
namespace {

/// Merging starts from this many bins, or from twice those wanted if that is more.
constexpr int hartemink_start_bins = 20;
/// The most bins that can be asked for, and the most categories of a column that guides merging.
constexpr int hartemink_max_states = 100;

/// A column during merging. Its states are the runs of fine states that begin at `starts`.
struct MergingColumn {
  int position;
  Column fine{0, 0};
  std::vector<double> fine_cuts{};
  std::vector<int> starts{};
  /// 0 for a column that only guides the others.
  int wanted_bins = 0;

  int states() const { return static_cast<int>(starts.size()) - 1; }
  bool unfinished() const { return wanted_bins > 0 && states() > wanted_bins; }
};

/// The weights of two columns' fine states, summed so that any rectangle takes four look-ups.
class SummedTable {
 public:
  SummedTable() = default;
  SummedTable(const Column& rows, const Column& columns, std::span<const double> weights,
              Context& context)
      : width_(columns.states() + 1) {
    // The first line and column stay 0, and one more cell takes the rows with a NULL.
    const auto cells = static_cast<std::uint32_t>((rows.states() + 1) * width_);
    std::uint32_t numbers[histogram_stretch];
    const auto cells_of = [&](std::size_t first, std::size_t count) {
      context.poll();
      const auto number = [&](auto lines, auto places) {
        for (std::size_t index = 0; index < count; ++index) {
          const int line = lines[first + index];
          const int place = places[first + index];
          const bool is_null = line == rows.states() || place == columns.states();
          numbers[index] = is_null ? cells : (line + 1) * width_ + place + 1;
        }
      };
      rows.visit([&](auto lines) { columns.visit([&](auto places) { number(lines, places); }); });
      return &numbers[0];
    };
    sums_ = histogram(rows.rows(), cells + 1, cells_of, weights);
    sums_.pop_back();
    for (auto line = sums_.begin(); line != sums_.end(); line += width_) {
      std::partial_sum(line, line + width_, line);
    }
    for (std::size_t cell = width_; cell < sums_.size(); ++cell)
      sums_[cell] += sums_[cell - width_];
  }

  double weight(int top, int bottom, int left, int right) const {
    return (sums_[bottom * width_ + right] - sums_[bottom * width_ + left]) -
           (sums_[top * width_ + right] - sums_[top * width_ + left]);
  }

 private:
  std::ptrdiff_t width_ = 0;
  std::vector<double> sums_;
};

/// The information, in nats times weight, that is lost by merging two weights into one.
double mixing_information(double first, double second) {
  if (first <= 0 || second <= 0) return 0;
  const double sum = first + second;
  return -first * std::log(first / sum) - second * std::log(second / sum);
}

/// The state that loses the least mutual information when merged into the one before it.
/// `tables[i]` counts this column against column i.
int cheapest_merge(const MergingColumn& column, const std::vector<MergingColumn>& columns,
                   std::span<const SummedTable> tables, Context& context) {
  std::tuple<double, int, int> best{HUGE_VAL, 0, 0};
  for (int state = 1; state < column.states(); ++state) {
    const int top = column.starts[state - 1];
    const int middle = column.starts[state];
    const int bottom = column.starts[state + 1];
    double loss = 0;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      context.poll();
      if (&columns[index] == &column) continue;
      const std::vector<int>& starts = columns[index].starts;
      const auto information = [&](int left, int right) {
        return mixing_information(tables[index].weight(top, middle, left, right),
                                  tables[index].weight(middle, bottom, left, right));
      };
      loss += information(0, starts.back());
      for (int other = 0; other < columns[index].states(); ++other) {
        loss -= information(starts[other], starts[other + 1]);
      }
    }
    // Among merges that lose nothing, the narrowest keeps the bins even.
    best = std::min(best, {std::max(loss, 1e-9), bottom - top, state});
  }
  return std::get<2>(best);
}

MergingColumn start_merging(const RawTable& table, int position, bool listed,
                            std::optional<int> bins, Context& context) {
  const RawColumn& raw = table.columns[position];
  MergingColumn column{position};
  if (is_quantity(raw.info.type)) {
    const SortedValues sorted = sort_values(raw, table.weights, nullptr, context);
    if (listed) column.wanted_bins = bins.value_or(default_bins(sorted.total()));
    const int fine_bins = std::max(hartemink_start_bins, 2 * column.wanted_bins);
    column.fine_cuts = choose_cuts(sorted, {.bins = fine_bins}, context);
    column.fine = encode(raw, binned_variable(raw.info.name, sorted, column.fine_cuts), table.rows);
  } else {
    column.fine = raw.codes;
  }
  column.starts.resize(column.fine.states() + 1);
  std::iota(column.starts.begin(), column.starts.end(), 0);
  return column;
}

/// In order of name, so that sums do not depend on the order of the table's columns.
std::vector<MergingColumn> merging_columns(const RawTable& table, std::span<const int> listed,
                                           std::optional<int> bins, Context& context) {
  std::vector<MergingColumn> columns;
  for (int position = 0; position < std::ssize(table.columns); ++position) {
    const RawColumn& raw = table.columns[position];
    const bool usable = is_quantity(raw.info.type) || raw.codes.states() <= hartemink_max_states;
    if (!usable || !raw.unreadable.empty()) continue;
    const bool is_listed = std::ranges::count(listed, position) > 0;
    columns.push_back(start_merging(table, position, is_listed, bins, context));
  }
  std::ranges::sort(columns, {}, [&](const MergingColumn& column) -> const std::string& {
    return table.columns[column.position].info.name;
  });
  return columns;
}

/// All columns choose their merge before any makes it, so that none goes first.
void merge_bins(std::vector<MergingColumn>& columns, const RawTable& table, Context& context) {
  double all_states = 0;
  double merged_states = 0;
  for (const MergingColumn& column : columns) {
    all_states += column.states() + 4;
    merged_states += column.unfinished() ? column.states() + 1 : 0;
  }
  const Reservation memory = context.reserve(8 * all_states * merged_states, "Hartemink's method");
  std::vector<std::vector<SummedTable>> tables(columns.size());
  context.parallel_for(columns.size(), [&](std::size_t index, int /*worker*/) {
    if (!columns[index].unfinished()) return;
    context.progress("counting pairs", static_cast<double>(index) / std::ssize(columns));
    for (const MergingColumn& other : columns) {
      tables[index].push_back(
          &other == &columns[index]
              ? SummedTable()
              : SummedTable(columns[index].fine, other.fine, table.weights, context));
    }
  });
  std::vector<int> merges(columns.size());
  while (std::ranges::any_of(columns, &MergingColumn::unfinished)) {
    context.parallel_for(columns.size(), [&](std::size_t index, int /*worker*/) {
      if (!columns[index].unfinished()) return;
      merges[index] = cheapest_merge(columns[index], columns, tables[index], context);
    });
    for (std::size_t index = 0; index < columns.size(); ++index) {
      std::vector<int>& starts = columns[index].starts;
      if (columns[index].unfinished()) starts.erase(starts.begin() + merges[index]);
    }
  }
}

}  // namespace

std::vector<std::vector<double>> hartemink_cuts(const RawTable& table, std::span<const int> columns,
                                                std::optional<int> bins, Context& context) {
  if (bins) require_range("bins", *bins, 1, hartemink_max_states);
  const Reservation memory =
      context.reserve(static_cast<double>(table.rows * table.columns.size()), "Hartemink's method");
  std::vector<MergingColumn> merging = merging_columns(table, columns, bins, context);
  merge_bins(merging, table, context);

  std::vector<std::vector<double>> cuts(columns.size());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const auto column = std::ranges::find(merging, columns[index], &MergingColumn::position);
    if (column == merging.end() || column->wanted_bins == 0) continue;
    for (int state = 1; state < column->states(); ++state) {
      cuts[index].push_back(column->fine_cuts[column->starts[state] - 1]);
    }
  }
  return cuts;
}

}  // namespace bayes

#include "score/independence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include <boost/math/special_functions/gamma.hpp>

#include "base/error.hpp"

namespace bayes {
namespace {

constexpr double rows_per_degree_of_freedom = 5;

double chi_squared_tail(double statistic, double degrees) {
  if (degrees <= 0 || statistic <= 0) return 1;
  // Laurent and Massart's bounds: past them the tail rounds to 1 or to 0.
  if (statistic <= degrees - 2 * std::sqrt(40 * degrees) || std::isinf(degrees)) return 1;
  if (statistic >= degrees + 2 * std::sqrt(750 * degrees) + 1500) return 0;
  if (degrees > 1e9) {
    // Wilson and Hilferty's form is exact to ten digits here, where the series take long.
    const double variance = 2 / (9 * degrees);
    const double deviation = std::cbrt(statistic / degrees) - 1 + variance;
    return std::erfc(deviation / std::sqrt(2 * variance)) / 2;
  }
  namespace policies = boost::math::policies;
  using Policy = policies::policy<policies::promote_double<false>,
                                  policies::overflow_error<policies::ignore_error>>;
  return boost::math::gamma_q(degrees / 2, statistic / 2, Policy());
}

/// Sums the statistics of a table over its strata, the configurations of the given variables.
class StrataSums {
 public:
  /// A cell past these many rows or columns is ignored.
  void start(int rows, int columns) {
    row_sums_.assign(rows, 0);
    column_sums_.assign(columns, 0);
    weight = log_ratio = pearson = occupied_degrees = 0;
  }

  void add(std::size_t row, std::size_t column, double count) {
    if (count <= 0 || row >= row_sums_.size() || column >= column_sums_.size()) return;
    occupied_rows_ += row_sums_[row] == 0 ? 1 : 0;
    occupied_columns_ += column_sums_[column] == 0 ? 1 : 0;
    row_sums_[row] += count;
    column_sums_[column] += count;
    total_ += count;
    cells_.push_back({row, column, count});
  }

  void finish_stratum() {
    if (occupied_rows_ > 1 && occupied_columns_ > 1) {
      occupied_degrees += (occupied_rows_ - 1.0) * (occupied_columns_ - 1.0);
      for (const auto& [row, column, count] : cells_) {
        const double ratio = count / row_sums_[row] * (total_ / column_sums_[column]);
        log_ratio += count * std::log(ratio);
        pearson += count * (ratio - 1);
      }
    }
    for (const Cell& cell : cells_) row_sums_[cell.row] = column_sums_[cell.column] = 0;
    weight += total_;
    cells_.clear();
    total_ = occupied_rows_ = occupied_columns_ = 0;
  }

  double weight = 0;
  double log_ratio = 0;
  double pearson = 0;
  /// The degrees of freedom left when empty rows and columns do not count.
  double occupied_degrees = 0;

 private:
  struct Cell {
    std::size_t row;
    std::size_t column;
    double count;
  };

  std::vector<Cell> cells_;
  std::vector<double> row_sums_;
  std::vector<double> column_sums_;
  double total_ = 0;
  int occupied_rows_ = 0;
  int occupied_columns_ = 0;
};

/// The rows with one more state in each column that has NULLs: the code that NULL already has.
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

class DiscreteTester final : public IndependenceTester {
 public:
  DiscreteTester(const Dataset& data, const Counter* counter, TestKind kind, Context& context)
      : IndependenceTester(data.size()),
        data_(data),
        counter_(counter),
        kind_(kind),
        context_(context) {
    if (kind == TestKind::fisher_z) {
      throw Error(ErrorKind::invalid_argument, "the test fisher_z needs unbinned numbers",
                  "Use g2, x2 or g2_adjusted, or call bn.discover with data => 'gaussian'.");
    }
    if (counter != nullptr) return;
    if (data.has_nulls()) completed_ = with_null_states(data, context);
    counter_ = &own_counter_.emplace(completed_ ? *completed_ : data, context);
  }

  void test_each(VariableId variable, std::span<const VariableId> others,
                 std::span<const VariableId> given, std::span<TestResult> results) const override {
    const bool given_nulls = any_nulls(given);
    StrataSums sums;
    std::vector<std::size_t> postponed;
    counter_->count_each(given, variable, others, [&](std::size_t index, const Contingency& table) {
      // A sparse table does not tell which of its strata stand for NULL.
      if (given_nulls && !table.is_dense()) return postponed.push_back(index);
      sums.start(data_.states(others[index]), data_.states(variable));
      if (table.is_dense()) {
        add_dense(table, given_nulls ? given : std::span<const VariableId>(), sums);
      } else {
        add_sparse(table, sums);
      }
      results[index] = conclude(sums, nominal_degrees(variable, others[index], given));
    });
    for (const std::size_t index : postponed) {
      results[index] = test_complete_rows(variable, others[index], given);
    }
  }

  double highest_p_value(VariableId first, VariableId second, std::span<const VariableId> given,
                         double information) const override {
    // With NULLs, the tests that gave the bound ran on different rows.
    if (kind_ == TestKind::x2 || any_nulls(given) || has_nulls(first) || has_nulls(second))
      return 1;
    return chi_squared_tail(2 * counter_->total_weight() * information,
                            nominal_degrees(first, second, given));
  }

 private:
  bool has_nulls(VariableId id) const { return counter_->data().states(id) > data_.states(id); }
  bool any_nulls(std::span<const VariableId> ids) const {
    return std::ranges::any_of(ids, [&](VariableId id) { return has_nulls(id); });
  }

  double nominal_degrees(VariableId first, VariableId second,
                         std::span<const VariableId> given) const {
    double degrees = std::max(data_.states(first) - 1.0, 0.0) * (data_.states(second) - 1);
    for (const VariableId id : given) degrees *= data_.states(id);
    return degrees;
  }

  bool stands_for_null(std::size_t stratum, std::span<const VariableId> given) const {
    for (std::size_t position = given.size(); position-- > 0;) {
      const std::size_t states = counter_->data().states(given[position]);
      if (static_cast<int>(stratum % states) == data_.states(given[position])) return true;
      stratum /= states;
    }
    return false;
  }

  void add_dense(const Contingency& table, std::span<const VariableId> nullable,
                 StrataSums& sums) const {
    const std::size_t rows = table.candidate_states;
    const std::size_t columns = table.target_states;
    for (std::size_t stratum = 0; stratum * rows * columns < table.counts.size(); ++stratum) {
      context_.poll();
      if (stands_for_null(stratum, nullable)) continue;
      const double* count = &table.counts[stratum * rows * columns];
      for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t column = 0; column < columns; ++column) sums.add(row, column, *count++);
      }
      sums.finish_stratum();
    }
  }

  void add_sparse(const Contingency& table, StrataSums& sums) const {
    const std::uint64_t columns = table.target_states;
    const std::uint64_t stratum_cells = columns * table.candidate_states;
    std::uint64_t first_cell = 0;
    for (std::size_t position = 0; position < table.cells.size(); ++position) {
      const std::uint64_t cell = table.cells[position];
      if (cell >= first_cell + stratum_cells) {
        context_.poll();
        sums.finish_stratum();
        first_cell = cell - cell % stratum_cells;
      }
      sums.add((cell - first_cell) / columns, (cell - first_cell) % columns,
               table.counts[position]);
    }
    sums.finish_stratum();
  }

  TestResult conclude(const StrataSums& sums, double degrees) const {
    if (kind_ == TestKind::g2_adjusted) degrees = sums.occupied_degrees;
    const double log_ratio = std::max(sums.log_ratio, 0.0);
    const double statistic = kind_ == TestKind::x2 ? std::max(sums.pearson, 0.0) : 2 * log_ratio;
    return {.statistic = statistic,
            .degrees_of_freedom = degrees,
            .p_value = chi_squared_tail(statistic, degrees),
            .information = sums.weight > 0 ? log_ratio / sums.weight : 0,
            .has_power = sums.weight >= rows_per_degree_of_freedom * degrees};
  }

  /// Copies the rows that are complete in these variables, and tests the copy.
  TestResult test_complete_rows(VariableId first, VariableId second,
                                std::span<const VariableId> given) const {
    std::vector<VariableId> ids(given.begin(), given.end());
    ids.insert(ids.end(), {first, second});
    const Reservation memory = context_.reserve(8.0 * data_.rows, "the rows of a test");
    std::vector<std::size_t> rows(data_.rows);
    std::iota(rows.begin(), rows.end(), 0);
    std::vector<int> states;
    for (const VariableId id : ids) {
      context_.poll();
      std::erase_if(rows, [&](std::size_t row) { return data_.columns[id].at(row) == unobserved; });
      states.push_back(data_.states(id));
    }
    if (rows.empty()) return conclude({}, nominal_degrees(first, second, given));
    Dataset copy = make_dataset(states, rows.size(), !data_.weights.empty(), context_);
    for (std::size_t row = 0; row < copy.weights.size(); ++row) {
      copy.weights[row] = data_.weights[rows[row]];
    }
    for (VariableId position = 0; position < copy.size(); ++position) {
      context_.poll();
      const Column& column = data_.columns[ids[position]];
      for (std::size_t row = 0; row < rows.size(); ++row) {
        copy.columns[position].set(row, column.at(rows[row]));
      }
      ids[position] = position;
    }
    return DiscreteTester(copy, nullptr, kind_, context_)
        .test(copy.size() - 2, copy.size() - 1, std::span(ids).first(given.size()));
  }

  const Dataset& data_;
  std::optional<Dataset> completed_;
  std::optional<Counter> own_counter_;
  const Counter* counter_;
  TestKind kind_;
  Context& context_;
};

}  // namespace

std::unique_ptr<IndependenceTester> make_discrete_tester(const Dataset& data, TestKind kind,
                                                         Context& context) {
  return std::make_unique<DiscreteTester>(data, nullptr, kind, context);
}

std::unique_ptr<IndependenceTester> make_discrete_tester(const Counter& counter, TestKind kind,
                                                         Context& context) {
  return std::make_unique<DiscreteTester>(counter.data(), &counter, kind, context);
}

}  // namespace bayes

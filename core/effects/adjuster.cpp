#include "effects/adjuster.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/sort.hpp"
#include "data/row_selection.hpp"
#include "effects/product_terms.hpp"
#include "learning/prepare/column_judgement.hpp"

namespace bayes {
namespace {

/// Past this many, a regression's error is small beside the noise of far more rows.
constexpr std::size_t most_learned_cases = 300'000;
constexpr std::size_t rows_for_two_folds = 100'000;
constexpr int usual_folds = 4;
constexpr double fewest_adjusted_rows = 40;
constexpr std::size_t most_knots = 5;
constexpr std::size_t most_hinges = 60;
constexpr std::size_t most_products = 16;
constexpr std::size_t cases_per_term = 50;

/// The means of a column with more levels are removed. With fewer rows than this in each, a
/// regression learns too little of them to be worth asking.
constexpr std::size_t many_levels = 30;
constexpr double rows_of_thick_level = 30;
/// Whole numbers and dates may be levels too, if they repeat this often.
constexpr double rows_of_repeated_number = 8;
constexpr std::size_t cases_per_slice = 25;
constexpr std::size_t most_sliced_numbers = 4;

enum class LevelSize : std::uint8_t { few, thick, thin };

LevelSize level_size_of(const RawTable& table, int position) {
  const RawColumn& column = table.columns[position];
  if (table.entities.key_columns == std::vector{position} && column.evidence.names_entities)
    return LevelSize::thin;
  if (column.dense || distinct_values(column) <= many_levels || column.info.type == ValueType::real)
    return LevelSize::few;
  const double rows = table.total_weight() * column.evidence.values_per_weight /
                      static_cast<double>(distinct_values(column));
  if (column.labels.empty() && !holds_codes(column.info))
    return rows >= rows_of_repeated_number ? LevelSize::thick : LevelSize::few;
  if (static_cast<double>(table.rows) < 1.5 * static_cast<double>(distinct_values(column)))
    return LevelSize::few;
  return rows >= rows_of_thick_level ? LevelSize::thick : LevelSize::thin;
}

/// Codes and labels are levels, with NULL as one more. All else is a number.
InputColumn read_input(const RawColumn& column, const RawTable& table,
                       std::span<const std::uint32_t> rows, Context& context) {
  const ColumnJudgement judgement = judge_column(column, table, context);
  const bool has_levels = !column.dense && judgement.kind == VariableKind::category &&
                          (!is_quantity(column.info.type) || holds_codes(column.info) ||
                           distinct_values(column) > few_values);
  if (!column.unreadable.empty() ||
      (!column.labels.empty() && judgement.objection == "identifier")) {
    throw Error(ErrorKind::unusable_data,
                fmt::format("column {} cannot be adjusted for: {}", quote(column.info.name),
                            judgement.objection),
                "Leave it out. If it tells entities apart, pass it as group_by.");
  }
  InputColumn input{{column.info.name}, column.info.type};
  for (std::size_t code = 0; has_levels && code < distinct_values(column); ++code)
    input.input.levels.push_back(column.label_at(code));
  if (has_levels && column.codes.has_nulls()) input.input.levels.emplace_back("(null)");
  input.values.resize(rows.size());
  input.guesses.resize(rows.size());
  for_each_step(rows.size(), context, [&](std::size_t index) {
    const State code = has_levels ? column.codes.at(rows[index]) : unobserved;
    input.values[index] = !has_levels          ? column.number_at(rows[index])
                          : code == unobserved ? column.codes.states()
                                               : code;
  });
  return input;
}

/// A number's excess over each of its knots. With these as inputs, the linear terms are a spline,
/// which follows a smooth bend with less bias than trees do.
std::vector<InputColumn> hinges_of(const InputColumn& input, std::size_t knots) {
  constexpr std::size_t most_sampled = 2000;
  if (!input.input.levels.empty() || is_moment(input.type)) return {};
  std::vector<double> sorted;
  for (std::size_t index = 0; index < input.values.size();
       index += input.values.size() / most_sampled + 1) {
    if (std::isfinite(input.values[index])) sorted.push_back(input.values[index]);
  }
  std::ranges::sort(sorted);
  std::vector<InputColumn> hinges;
  double last = sorted.empty() ? 0 : sorted.front();
  for (std::size_t knot = 0; knot < knots && !sorted.empty(); ++knot) {
    const double start = sorted[sorted.size() * (2 * knot + 1) / (2 * knots)];
    if (start == std::exchange(last, start) || start == sorted.back()) continue;
    InputColumn& hinge = hinges.emplace_back(
        InputColumn{.is_linear_only = true, .values = input.values, .guesses = input.guesses});
    for (double& value : hinge.values) value = std::max(value - start, 0.0);
  }
  return hinges;
}

}  // namespace

Adjuster::Adjuster(const RawTable& table, std::vector<int> inputs, std::span<const int> needed,
                   std::optional<int> segments, std::uint64_t seed, Context& context)
    : table_(table), seed_(seed), context_(context) {
  std::ranges::sort(inputs, {},
                    [&](int column) { return hash_text(table.columns[column].info.name); });
  std::vector<int> columns = inputs;
  columns.insert(columns.end(), needed.begin(), needed.end());
  if (segments && std::ranges::count(columns, *segments) == 0) columns.push_back(*segments);
  std::vector<int> with_levels = inputs;
  std::erase_if(with_levels,
                [&](int column) { return level_size_of(table, column) == LevelSize::few; });
  std::erase_if(inputs,
                [&](int column) { return level_size_of(table, column) == LevelSize::thin; });
  inputs_ = inputs.size();
  const int folds = inputs.empty() ? 1 : table.rows < rows_for_two_folds ? usual_folds : 2;
  std::optional<TableCases> dealt =
      deal_rows(table, columns, {.most_cases = folds * table.rows, .folds = folds, .seed = seed},
                context, needed);
  if (!dealt || (!inputs.empty() &&
                 std::accumulate(dealt->table_weights.begin(), dealt->table_weights.end(), 0.0) <
                     fewest_adjusted_rows &&
                 static_cast<double>(dealt->rows.size()) < fewest_adjusted_rows)) {
    throw Error(ErrorKind::unusable_data,
                "too few rows or entities have the values that are needed",
                fmt::format("Adjusting for columns takes {} rows, of {} entities.",
                            fewest_adjusted_rows, usual_folds));
  }
  dealt_ = *std::move(dealt);
  const std::size_t knots = std::min(most_knots, std::min(size() / cases_per_term, most_hinges) /
                                                     std::max<std::size_t>(inputs.size(), 1));
  memory_ = context.reserve(static_cast<double>(size() * (9 * (1 + knots) * inputs.size() +
                                                          4 * with_levels.size() + 128)),
                            "adjusting for the columns");
  if (!table.entities.weights_are_counts()) count_copies(columns);
  for (const int column : with_levels) add_levels(table.columns[column]);
  dealt_.cases.inputs.resize(inputs.size());
  context.parallel_for(inputs.size(), [&](std::size_t input, int) {
    dealt_.cases.inputs[input] =
        read_input(table.columns[inputs[input]], table, dealt_.rows, context);
  });
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    context.poll();
    std::ranges::move(hinges_of(dealt_.cases.inputs[input], knots),
                      std::back_inserter(dealt_.cases.inputs));
  }
}

/// Equal rows of unequal weights are worth (sum of w)^2 / (sum of w^2) equal ones (Kish, 1965).
void Adjuster::count_copies(std::span<const int> columns) {
  const Reservation memory =
      context_.reserve(48.0 * static_cast<double>(table_.rows), "adjusting for the columns");
  const std::vector<std::uint64_t> hashes = hash_columns(table_, columns, 0, context_);
  boost::unordered_flat_map<std::uint64_t, std::pair<double, double>> sums;
  for_each_step(table_.rows, context_, [&](std::size_t row) {
    auto& [weight, squares] = sums[hashes[row]];
    weight += table_.weight(row);
    squares += table_.weight(row) * table_.weight(row);
  });
  copies_ = by_case([&](std::size_t row) {
    const auto [weight, squares] = sums[hashes[row]];
    return squares > 0 ? weight * weight / squares : 1;
  });
}

void Adjuster::add_levels(const RawColumn& column) {
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> numbers;
  std::vector<std::uint32_t> levels(size());
  for_each_step(size(), context_, [&](std::size_t index) {
    const std::uint64_t value =
        column.dense ? bits_of(column.numbers[row(index)]) : column.codes.at(row(index));
    levels[index] = numbers.emplace(value, numbers.size()).first->second;
  });
  levels_.add_column(std::move(levels));
}

void Adjuster::slice_numbers() {
  const auto is_number = [](const InputColumn& input) { return input.input.levels.empty(); };
  if (std::ranges::count_if(inputs(), is_number) > std::ptrdiff_t{most_sliced_numbers}) return;
  for (const InputColumn& input : inputs()) {
    if (!is_number(input)) continue;
    std::vector<std::pair<double, std::uint32_t>> order;
    for (std::uint32_t index = 0; index < size(); ++index)
      order.emplace_back(std::fmin(input.values[index], HUGE_VAL), index);
    cancellable_sort(order, std::less(), context_);
    std::vector<std::uint32_t> levels(size());
    std::uint32_t slice = 0;
    for (std::size_t place = 0, first = 0; place < size(); ++place) {
      // A slice is narrower towards either end, where the values lie far apart.
      const std::size_t width =
          std::clamp<std::size_t>(std::min(first, size() - first) / 4, 3, cases_per_slice);
      if (place - first >= width && order[place].first != order[place - 1].first) {
        ++slice;
        first = place;
      }
      levels[order[place].second] = slice;
    }
    levels_.add_column(std::move(levels));
  }
}

void Adjuster::add_products(std::span<const double> values) {
  const std::size_t before = dealt_.cases.inputs.size();
  const std::size_t most = std::min(most_products, size() / cases_per_term) - products_;
  add_product_terms(dealt_.cases, inputs_, values, most, context_);
  products_ += dealt_.cases.inputs.size() - before;
}

CrossFit Adjuster::fit(std::span<const double> targets, bool are_classes) const {
  if (inputs_ == 0) return {};
  const std::size_t count = dealt_.cases.inputs.size();
  std::vector<int> inputs(count);
  std::iota(inputs.begin(), inputs.end(), 0);
  const std::size_t most =
      std::min(most_learned_cases,
               cases_that_fit(
                   count, are_classes ? static_cast<std::size_t>(std::ranges::max(targets)) + 1 : 0,
                   context_));
  std::vector<double> thinned(size(), no_value);
  const std::size_t learned = std::min(most, size());
  for (std::size_t place = 0; place < learned; ++place) {
    const std::size_t index = place * size() / learned;
    thinned[index] = targets[index];
  }
  return cross_fit(dealt_.cases, inputs, thinned, are_classes, seed_, context_, Effort::nuisance);
}

std::vector<double> Adjuster::means_by(const CrossFit& fit, std::span<const double> values,
                                       bool is_rate) const {
  std::vector<double> means = held_out_scores(fit, dealt_.cases, context_).outputs;
  if (is_rate)
    std::ranges::transform(means, means.begin(),
                           [](double odds) { return 1 / (1 + std::exp(-odds)); });
  const std::vector<double>& weights = dealt_.table_weights;
  means.resize(size(), std::inner_product(weights.begin(), weights.end(), values.begin(), 0.0) /
                           std::accumulate(weights.begin(), weights.end(), 0.0));
  return means;
}

std::vector<double> Adjuster::means(std::span<const double> values, bool is_rate) {
  add_products(values);
  return means_by(fit(values, is_rate), values, is_rate);
}

std::vector<std::vector<double>> Adjuster::means_in_arms(std::span<const double> values,
                                                         bool is_rate, std::span<const double> arms,
                                                         int arm_count) {
  add_products(values);
  std::vector<InputColumn>& inputs = dealt_.cases.inputs;
  InputColumn& arm =
      inputs.emplace_back(InputColumn{.input = {.levels = std::vector<std::string>(arm_count)},
                                      .values = {arms.begin(), arms.end()},
                                      .guesses = std::vector<std::uint8_t>(size())});
  const CrossFit fitted = fit(values, is_rate);
  std::vector<std::vector<double>> means;
  for (int level = 0; level < arm_count; ++level) {
    std::ranges::fill(arm.values, level);
    means.push_back(means_by(fitted, values, is_rate));
  }
  inputs.pop_back();
  return means;
}

std::vector<std::vector<double>> Adjuster::chances(std::span<const double> classes,
                                                   int class_count) {
  std::vector<double> shares(class_count);
  for (std::size_t index = 0; index < size(); ++index)
    shares[static_cast<std::size_t>(classes[index])] += weight(index);
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  std::vector<std::vector<double>> chances;
  chances.reserve(shares.size());
  for (const double share : shares) chances.emplace_back(size(), share / total);
  std::vector<double> indicator(size());
  for (int level = 1; level < class_count; ++level) {
    std::ranges::transform(classes, indicator.begin(),
                           [&](double own) { return own == level ? 1 : 0; });
    add_products(indicator);
  }
  const CrossFit fitted = fit(classes, true);
  const std::vector<double> scores = held_out_scores(fitted, dealt_.cases, context_).outputs;
  const std::size_t outputs = scores.size() / size();
  std::vector<double> own;
  for_each_step(outputs > 0 ? size() : 0, context_, [&](std::size_t index) {
    write_chances(std::span(scores).subspan(index * outputs, outputs), own);
    for (std::size_t place = 0; place < own.size(); ++place)
      chances[static_cast<std::size_t>(fitted.class_values[place])][index] = own[place];
  });
  return chances;
}

}  // namespace bayes

#include "learning/columns/cross_fitting.hpp"

#include <algorithm>
#include <numeric>

#include "data/row_selection.hpp"
#include "learning/regressions/table_cases.hpp"

namespace bayes {
namespace {

constexpr std::size_t most_folded_cases = 24'000;
/// Fewer rows need more folds, so that each regression sees most of them.
constexpr std::size_t rows_for_two_folds = 12'000;
constexpr std::size_t fewest_cases = 20;
constexpr std::size_t cases_per_task = 4096;

/// With the values of just the inputs that the features read.
Cases stretch_of(const Cases& cases, std::size_t first, std::size_t count,
                 std::span<const Feature> features) {
  Cases own{.inputs = std::vector<InputColumn>(cases.inputs.size()),
            .targets = std::vector<double>(count),
            .weights = std::vector<double>(count, 1),
            .fold_starts = {0, count}};
  for (const Feature& feature : features) {
    for (const int input :
         {feature.input, feature.kind == FeatureKind::difference ? feature.other : feature.input}) {
      const InputColumn& from = cases.inputs[input];
      if (!own.inputs[input].values.empty()) continue;
      own.inputs[input] = {from.input,
                           from.type,
                           from.is_ordered,
                           from.is_linear_only,
                           {&from.values[first], &from.values[first] + count},
                           {&from.guesses[first], &from.guesses[first] + count}};
    }
  }
  return own;
}

}  // namespace

FoldedRows fold_rows(const RawTable& table, std::span<const int> columns, std::uint64_t seed,
                     Context& context) {
  const std::size_t most_cases =
      std::min(most_folded_cases,
               cases_that_fit(columns.size() + 2 * std::min(columns.size(), most_companions),
                              most_cross_fitted_classes / 2, context));
  FoldedRows folded;
  folded.memory = context.reserve(8.0 * static_cast<double>(table.rows) +
                                      static_cast<double>(most_cases * (18 * columns.size() + 32)),
                                  "dividing the rows");
  const Reservation memory =
      context.reserve(40.0 * static_cast<double>(table.rows), "dividing the rows");
  const std::vector<std::uint64_t> contents = hash_columns(table, columns, seed, context);
  const std::vector<std::uint64_t>& keys = table.entities.keys;
  std::vector<KeyedRow> order(table.rows);
  for_each_step(table.rows, context, [&](std::size_t row) {
    order[row] = {scramble(keys.empty() ? contents[row] : keys[row] + seed), row};
  });
  sort_by_hash(order, context, [&](std::uint32_t left, std::uint32_t right) {
    return contents[left] < contents[right];
  });
  folded.all.resize(std::min(table.rows, most_cases) < rows_for_two_folds ? 4 : 2);
  std::size_t groups = 0;
  for_each_step(order.size(), context, [&](std::size_t place) {
    groups += place > 0 && order[place].first != order[place - 1].first ? 1 : 0;
    folded.all[groups % folded.all.size()].push_back(order[place].second);
  });
  std::erase_if(folded.all, [](const auto& rows) { return rows.empty(); });
  double values_per_weight = 0;
  for (const int column : columns)
    values_per_weight =
        std::max(values_per_weight, table.columns[column].evidence.values_per_weight);
  folded.cases.fold_starts = {0};
  for (const std::vector<std::uint32_t>& rows : folded.all) {
    // Evenly spaced, so that a few large entities cannot fill the sample.
    const std::size_t count =
        std::clamp<std::size_t>(most_cases / folded.all.size(), 1, rows.size());
    for (std::size_t place = 0; place < count; ++place)
      folded.sampled.push_back(rows[place * rows.size() / count]);
    folded.cases.fold_starts.push_back(folded.sampled.size());
  }
  folded.cases.targets.resize(folded.sampled.size());
  folded.cases.weights.assign(folded.sampled.size(),
                              std::clamp(values_per_weight, least_case_weight, 1.0));
  return folded;
}

InputColumn input_like(const RawColumn& column) {
  return {{column.info.name, column.labels}, column.info.type};
}

CrossFit cross_fit(const Cases& all, std::span<const int> inputs, std::span<const double> targets,
                   bool are_classes, std::uint64_t seed, Context& context, Effort effort) {
  CrossFit fit;
  std::vector<double> coded(targets.begin(), targets.end());
  std::vector<std::string> classes;
  if (are_classes) {
    std::ranges::copy_if(targets, std::back_inserter(fit.class_values),
                         [](double value) { return !std::isnan(value); });
    std::ranges::sort(fit.class_values);
    fit.class_values.erase(std::unique(fit.class_values.begin(), fit.class_values.end()),
                           fit.class_values.end());
    if (fit.class_values.size() < 2 || fit.class_values.size() > most_cross_fitted_classes)
      return fit;
    for (double& target : coded) {
      if (!std::isnan(target))
        target = static_cast<double>(std::ranges::lower_bound(fit.class_values, target) -
                                     fit.class_values.begin());
    }
    for (std::size_t index = 0; index < fit.class_values.size(); ++index)
      classes.push_back(std::to_string(index));
  }
  const Cases cases = select_cases(all, inputs, coded, classes, nullptr, context);
  if (inputs.empty() || (cases.size() < fewest_cases && effort != Effort::nuisance) ||
      cases.folds() < std::max(all.folds(), 2))
    return fit;
  std::optional<FittedRegression> fitted = fit_regression(cases, effort, seed, context);
  if (!fitted) return fit;
  fit.bags = std::move(fitted->held_out);
  for (Regression& bag : fit.bags) {
    bag.inputs.clear();
    for (Feature& feature : bag.features) {
      feature.input = inputs[feature.input];
      if (feature.kind == FeatureKind::difference) feature.other = inputs[feature.other];
    }
  }
  fit.memory = std::move(fitted->memory);
  return fit;
}

CaseScores held_out_scores(const CrossFit& fit, const Cases& cases, Context& context) {
  if (fit.bags.empty()) return {};
  const std::size_t outputs = fit.bags.front().outputs();
  CaseScores all{std::vector<double>(cases.size() * outputs),
                 std::vector<double>(fit.bags.front().spread ? cases.size() : 0)};
  for (std::size_t fold = 0; fold < fit.bags.size(); ++fold) {
    const Regression& bag = fit.bags[fold];
    const std::size_t end = cases.fold_starts[fold + 1];
    context.parallel_for(
        (end - cases.fold_starts[fold] - 1) / cases_per_task + 1, [&](std::size_t task, int) {
          const std::size_t first = cases.fold_starts[fold] + task * cases_per_task;
          const CaseScores own = score_cases(
              bag, stretch_of(cases, first, std::min(cases_per_task, end - first), bag.features),
              true, context);
          std::ranges::copy(own.outputs, &all.outputs[first * outputs]);
          if (bag.spread) std::ranges::copy(own.error_scales, &all.error_scales[first]);
        });
  }
  return all;
}

void write_chances(std::span<const double> outputs, std::vector<double>& chances) {
  chances.assign(outputs.size() == 1 ? 1 : 0, 0);
  chances.insert(chances.end(), outputs.begin(), outputs.end());
  const double highest = std::ranges::max(chances);
  double total = 0;
  for (double& chance : chances) total += chance = std::exp(chance - highest);
  for (double& chance : chances) chance /= total;
}

}  // namespace bayes

#include "repair/synthesis.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "learning/columns/rule_search.hpp"
#include "learning/prepare/column_judgement.hpp"
#include "repair/people.hpp"
#include "schema/code_names.hpp"

namespace bayes {

using Kind = SyntheticColumn::Kind;

/// One input. That of a category is a level: the position of a common value, then `other_label`,
/// then NULL.
struct Synthesizer::Step {
  /// Its place in `columns_`.
  std::size_t place;
  /// Whether it only says that the column has a value.
  bool is_presence = false;
  bool follows_presence = false;
  InputColumn input{};
  std::unique_ptr<InputSynthesizer> method{};
};

namespace {

bool has_nulls(const RawColumn& column) {
  return column.dense
             ? std::ranges::any_of(column.numbers, [](double number) { return std::isnan(number); })
             : column.codes.has_nulls();
}

bool has_values(const RawColumn& column) {
  return column.dense || column.unreadable.empty();
}

/// Of a category's value; NaN for a rare one that has no stand-in.
double level_of(double value, const SyntheticColumn& column, const Disclosure& disclosure) {
  const std::vector<double>& common = disclosure.common_values();
  if (std::isnan(value)) return static_cast<double>(common.size() + 1);
  const auto found = std::ranges::lower_bound(common, value);
  if (found != common.end() && *found == value) return static_cast<double>(found - common.begin());
  return column.takes_any_label ? static_cast<double>(common.size()) : no_value;
}

}  // namespace

Synthesizer::Synthesizer(const RawTable& table, std::vector<SyntheticColumn> columns,
                         std::size_t min_count, std::uint64_t seed, Context& context)
    : table_(table), columns_(std::move(columns)), seed_(seed), disclosures_(columns_.size()) {
  std::vector<const RawColumn*> people;
  for (const RawColumn& raw : table.columns) {
    if (is_personal(raw)) people.push_back(&raw);
  }
  context.parallel_for(columns_.size(), [&](std::size_t place, int) {
    SyntheticColumn& column = columns_[place];
    const RawColumn& raw = table.columns[column.column];
    const ColumnJudgement judgement = judge_column(raw, table, context);
    if (!judgement.objection.empty() && !judgement.objection.starts_with("constant") &&
        judgement.objection != "all NULL")
      return;
    if (std::ranges::count(people, &raw) > 0) return;
    const Disclosure& disclosure = disclosures_[place].emplace(
        raw, owner_of(raw, people, table.rows, context), table, min_count, context);
    column.takes_any_label = column.takes_any_label && !raw.labels.empty();
    // A few numbers that are all rare are measurements from a small table.
    const bool is_number = judgement.kind == VariableKind::binned ||
                           (disclosure.common_values().empty() && is_quantity(raw.info.type) &&
                            !holds_codes(raw.info));
    if (is_number && disclosure.range()) column.kind = Kind::number;
    column.is_withheld_number = is_number && !disclosure.range();
    if (!is_number && (!disclosure.common_values().empty() || disclosure.rare_values() == 0))
      column.kind = Kind::category;
    if (column.kind != Kind::category) return;
    column.rare_values = disclosure.rare_values();
    for (std::size_t level = 0; !raw.labels.empty() && level < disclosure.common_values().size();
         ++level)
      column.labels.push_back(plain_text_of(raw, disclosure.common_values()[level]));
    if (column.takes_any_label) column.labels.emplace_back(other_label);
  });
  std::vector<int> shown;
  for (const SyntheticColumn& column : columns_) {
    if (column.kind != Kind::placeholder) shown.push_back(column.column);
  }
  folded_ = fold_rows(table, shown, 0, context);
  rules_ = find_rules(table, shown, context);
  drop_rare_keys();
  keeper_.emplace(keeper_for(rules_, table, context));
  plan_steps(context);
  if (steps_.empty()) return;
  const Cases cases = real_cases(context);
  const std::vector<std::vector<int>> companions =
      find_companions(cases.inputs, 2 * most_companions, context);
  context.parallel_for(steps_.size(), [&](std::size_t task, int) {
    context.progress("learning regressions",
                     static_cast<double>(task) / static_cast<double>(steps_.size()));
    const std::size_t index = steps_.size() - 1 - task;
    learn_step(index, cases, companions[index], context);
  });
}

Synthesizer::~Synthesizer() = default;

/// A look-up would write a rare key, or tell what goes with one. Where most numbers are rare, the
/// common ones could not stand for the column, and the look-up goes.
void Synthesizer::drop_rare_keys() {
  for (Rule& rule : rules_) {
    if (rule.form != RuleForm::determines) continue;
    const int position = table_.require(rule.variables.front());
    const auto column = std::ranges::find(columns_, position, &SyntheticColumn::column);
    const Disclosure& disclosure = disclosures_[column - columns_.begin()].value();
    std::set<std::string> common;
    if (column->kind == Kind::category ||
        disclosure.rare_values() <= disclosure.common_values().size()) {
      for (const double value : disclosure.common_values())
        common.insert(plain_text_of(table_.columns[position], value));
    }
    const std::vector<std::string> keys = std::exchange(rule.keys, {});
    const std::vector<std::string> values = std::exchange(rule.values, {});
    for (std::size_t key = 0; key < keys.size(); ++key) {
      if (!common.contains(keys[key])) continue;
      rule.keys.push_back(keys[key]);
      rule.values.push_back(values[key]);
    }
  }
  std::erase_if(rules_, [](const Rule& rule) {
    return rule.form == RuleForm::determines && rule.keys.empty();
  });
}

void Synthesizer::plan_steps(Context& context) {
  std::vector<std::size_t> order(columns_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t place) {
    const SyntheticColumn& column = columns_[place];
    const RawColumn& raw = table_.columns[column.column];
    const std::size_t levels =
        column.kind == Kind::category ? disclosures_[place].value().common_values().size() : 0;
    // What a look-up determines is a good input for the rest, so it follows its key closely.
    const bool is_result = keeper_->rank(column.column) == RuleKeeper::result_rank;
    const int stage = column.kind == Kind::category && !is_quantity(raw.info.type)
                          ? 0
                          : keeper_->rank(column.column);
    return std::tuple(levels + 2 <= most_cross_fitted_classes, stage, is_result, column.kind,
                      !is_moment(raw.info.type), -static_cast<double>(levels),
                      hash_text(raw.info.name));
  });
  for (const std::size_t place : order) {
    context.poll();
    const SyntheticColumn& column = columns_[place];
    const RawColumn& raw = table_.columns[column.column];
    const bool has_presence = column.kind != Kind::category && has_values(raw) && has_nulls(raw);
    if (has_presence) steps_.push_back({.place = place, .is_presence = true});
    if (column.kind == Kind::placeholder) continue;
    Step& step = steps_.emplace_back(
        Step{.place = place, .follows_presence = has_presence, .input = {.type = raw.info.type}});
    // A few numbers keep their order as inputs.
    step.input.is_ordered = is_quantity(raw.info.type) && !names_codes(raw.info.name);
    if (column.kind == Kind::category)
      step.input.input.levels.resize(disclosures_[place].value().common_values().size() + 2);
  }
}

Cases Synthesizer::blank_cases(std::size_t rows) const {
  Cases cases{.targets = std::vector<double>(rows),
              .weights = std::vector<double>(rows, 1),
              .fold_starts = {0, rows}};
  for (const Step& step : steps_) {
    InputColumn& input = cases.inputs.emplace_back(step.input);
    input.values.assign(rows, no_value);
    input.guesses.assign(rows, 0);
  }
  return cases;
}

Cases Synthesizer::real_cases(Context& context) const {
  Cases cases = blank_cases(folded_.sampled.size());
  cases.weights = folded_.cases.weights;
  cases.fold_starts = folded_.cases.fold_starts;
  context.parallel_for(steps_.size(), [&](std::size_t index, int) {
    const Step& step = steps_[index];
    const SyntheticColumn& column = columns_[step.place];
    for (std::size_t row = 0; row < cases.size(); ++row) {
      double value = value_at(table_.columns[column.column], folded_.sampled[row]);
      if (step.is_presence) {
        value = std::isnan(value) ? 0 : 1;
      } else if (const Disclosure& disclosure = disclosures_[step.place].value();
                 column.kind == Kind::category) {
        value = level_of(value, column, disclosure);
      } else if (!std::isnan(value) && !disclosure.is_common(value)) {
        value = std::clamp(value, disclosure.range().value().low, disclosure.range().value().high);
      }
      cases.inputs[index].values[row] = value;
    }
  });
  return cases;
}

void Synthesizer::learn_step(std::size_t index, const Cases& cases, std::span<const int> companions,
                             Context& context) {
  Step& step = steps_[index];
  const SyntheticColumn& column = columns_[step.place];
  const RawColumn& raw = table_.columns[column.column];
  SynthesisTask task{cases, static_cast<int>(index)};
  std::ranges::copy_if(companions, std::back_inserter(task.predictors),
                       [&](int other) { return other < task.input; });
  if (step.is_presence || column.kind == Kind::category) {
    const bool follows_large =
        index > 0 && cases.inputs[index - 1].input.levels.size() > most_cross_fitted_classes;
    step.method = category_synthesizer(task, follows_large ? task.input - 1 : -1, context);
    return;
  }
  // A moment that follows another is mostly a delay after it.
  int base = -1;
  for (int other = 0; other < task.input && is_moment(raw.info.type); ++other) {
    const SyntheticColumn& earlier = columns_[steps_[other].place];
    const std::string& name = table_.columns[earlier.column].info.name;
    const auto orders_both = [&](const Rule& rule) {
      return rule.is_order() && std::ranges::count(rule.variables, name) > 0 &&
             std::ranges::count(rule.variables, raw.info.name) > 0;
    };
    if (earlier.kind == Kind::number && earlier.column != column.column &&
        !steps_[other].is_presence && std::ranges::any_of(rules_, orders_both))
      base = other;
  }
  step.method =
      number_synthesizer(task, base, disclosures_[step.place].value(), precision_of(raw), context);
}

/// `values` are by row and column of the table, as the rules take them.
void Synthesizer::draw_step(std::size_t index, SyntheticBatch& batch, std::vector<double>& values,
                            Context& context) const {
  const Step& step = steps_[index];
  const SyntheticColumn& column = columns_[step.place];
  const std::size_t width = table_.columns.size();
  const std::size_t rows = batch.cases.size();
  std::vector<double>& drawn = batch.cases.inputs[index].values;
  if (step.is_presence) {
    step.method->draw(batch, {}, context);
    for (std::size_t row = 0; column.kind == Kind::placeholder && row < rows; ++row)
      values[row * width + column.column] = drawn[row] == 1 ? 0 : no_value;
    return;
  }
  const Disclosure& disclosure = disclosures_[step.place].value();
  const std::vector<double>& common = disclosure.common_values();
  const bool is_category = column.kind == Kind::category;
  std::vector<NumberRange> ranges;
  std::vector<double> fixed;
  for (std::size_t row = 0; keeper_->has_rules(column.column) && row < rows; ++row) {
    const std::span<const double> known = std::span(values).subspan(row * width, width);
    RuleKeeper::Constraint constraint = keeper_->on(column.column, known);
    if (constraint.is_key_of_known && std::isnan(constraint.fixed) && !is_category) {
      const std::vector<double> keys = keeper_->fitting_keys(column.column, known);
      if (!keys.empty()) constraint.fixed = keys[batch.random.below(keys.size())];
    }
    fixed.push_back(constraint.fixed);
    // The levels of a category ascend as its numbers do, and NULL lies beyond them.
    if (is_category) {
      const auto low = std::ranges::lower_bound(common, constraint.range.low);
      const auto high = std::ranges::upper_bound(common, constraint.range.high);
      constraint.range = {
          static_cast<double>(low - common.begin()),
          high == common.end() ? HUGE_VAL : static_cast<double>(high - common.begin() - 1),
          std::isnan(constraint.range.exception)
              ? no_value
              : level_of(constraint.range.exception, column, disclosure)};
    }
    ranges.push_back(constraint.range);
  }
  step.method->draw(batch, ranges, context);
  const auto null_level = static_cast<double>(common.size() + 1);
  for (std::size_t row = 0; row < rows; ++row) {
    if (step.follows_presence && batch.cases.inputs[index - 1].values[row] != 1)
      drawn[row] = no_value;
    const bool is_null = std::isnan(drawn[row]) || (is_category && drawn[row] == null_level);
    if (!is_null && !fixed.empty() && !std::isnan(fixed[row])) {
      const double ruled = is_category ? level_of(fixed[row], column, disclosure) : fixed[row];
      if (!std::isnan(ruled)) drawn[row] = ruled;
    }
    double& value = values[row * width + column.column];
    value = is_null ? no_value : drawn[row];
    if (is_category && !is_null)
      value = drawn[row] < static_cast<double>(common.size())
                  ? common[static_cast<std::size_t>(drawn[row])]
                  : -1;
  }
}

std::vector<double> Synthesizer::draw(std::size_t number, std::size_t rows,
                                      Context& context) const {
  const std::size_t width = table_.columns.size();
  const Reservation memory =
      context.reserve(static_cast<double>(rows * (9 * steps_.size() + 1024)), "making rows");
  std::vector<double> values(rows * width, no_value);
  for (const SyntheticColumn& column : columns_) {
    for (std::size_t row = 0; column.kind == Kind::placeholder && row < rows; ++row)
      values[row * width + column.column] = 0;
  }
  SyntheticBatch batch{blank_cases(rows), number % folded_.all.size(), Random(seed_, number)};
  for (std::size_t index = 0; index < steps_.size(); ++index)
    draw_step(index, batch, values, context);
  // Labels are given by their levels.
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const SyntheticColumn& column = columns_[steps_[index].place];
    for (std::size_t row = 0; !column.labels.empty() && row < rows; ++row) {
      double& value = values[row * width + column.column];
      if (!std::isnan(value)) value = batch.cases.inputs[index].values[row];
    }
  }
  return values;
}

}  // namespace bayes

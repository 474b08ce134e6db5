#include "predict/rule_keeper.hpp"

#include <algorithm>

namespace bayes {

RuleKeeper::RuleKeeper(std::span<const Rule> rules, int slots,
                       const std::function<Slot(const std::string&)>& slot_of, Context& context)
    : by_slot_(slots), ranks_(slots, usual_rank) {
  std::size_t bytes = 0;
  for (const Rule& rule : rules) bytes += 80 * rule.keys.size() + 128 * rule.variables.size();
  memory_ = context.reserve(static_cast<double>(bytes), "the rules");
  for (const Rule& rule : rules) {
    CompiledRule& compiled = rules_.emplace_back(CompiledRule{rule.form});
    for (std::size_t place = 0; place < rule.variables.size(); ++place) {
      const Slot& slot = compiled.slots.emplace_back(slot_of(rule.variables[place]));
      by_slot_[slot.index].emplace_back(rules_.size() - 1, place);
      const bool is_subtracted = place == 0 || place + rule.subtracted >= rule.variables.size();
      compiled.factors.push_back((is_subtracted ? -1 : 1) / unit_in_sums(slot.type));
      int& rank = ranks_[slot.index];
      if (rule.is_formula() ? place == 0 : rule.form == RuleForm::determines && place == 1) {
        rank = result_rank;
      } else if (rule.is_formula() && slot.precision.step() >= 1 && rank == usual_rank) {
        rank = whole_operand_rank;
      }
    }
    for (std::size_t key = 0; key < rule.keys.size(); ++key) {
      context.poll();
      const double from = compiled.slots[0].value_of(rule.keys[key]);
      if (rule.is_order()) {
        compiled.exception = from;
        continue;
      }
      if (rule.values[key].empty()) {
        if (!std::isnan(from)) compiled.free_keys.push_back(from);
        continue;
      }
      const double to = compiled.slots[1].value_of(rule.values[key]);
      if (!std::isnan(from) && !std::isnan(to)) compiled.lookup.emplace(from, to);
    }
    for (const auto& [from, to] : compiled.lookup) compiled.values.push_back(to);
    std::ranges::sort(compiled.values);
  }
}

double RuleKeeper::solve(const CompiledRule& rule, std::size_t place, std::span<const double> row) {
  const auto value = [&](std::size_t other) { return row[rule.slots[other].index]; };
  double found = NAN;
  if (rule.form == RuleForm::determines) {
    const auto entry =
        place == 1 && !std::isnan(value(0)) ? rule.lookup.find(value(0)) : rule.lookup.end();
    return entry == rule.lookup.end() ? NAN : entry->second;
  }
  if (rule.form == RuleForm::product) {
    found = place == 0 ? value(1) * value(2) : value(0) / value(3 - place);
  } else if (rule.form == RuleForm::sum) {
    found = 0;
    for (std::size_t other = 0; other < rule.slots.size(); ++other)
      found -= other == place ? 0 : rule.factors[other] * value(other);
    found /= rule.factors[place];
  }
  return std::isfinite(found) ? found : NAN;
}

void RuleKeeper::bound(const CompiledRule& rule, std::size_t place, std::span<const double> row,
                       NumberRange& range) {
  double other = row[rule.slots[1 - place].index];
  if (!std::isfinite(other) || (place == 1 && other == rule.exception)) return;
  if (rule.form == RuleForm::greater) {
    // A column may round what is written into it, so one double is too little.
    constexpr double least_share = 1e-6;
    const Slot& slot = rule.slots[place];
    const double least =
        is_moment(slot.type) ? 1 : least_share * std::max(std::abs(other), least_share);
    other +=
        (place == 0 ? 1 : -1) * (slot.precision.step() > 0 ? slot.precision.step() / 2 : least);
  }
  const NumberRange own =
      place == 0 ? NumberRange{other, HUGE_VAL, rule.exception} : NumberRange{-HUGE_VAL, other};
  const double exception = std::isnan(range.exception) ? own.exception : range.exception;
  range = {std::max(range.low, own.low), std::min(range.high, own.high),
           range.contains(exception) && own.contains(exception) ? exception : NAN};
}

bool RuleKeeper::Constraint::allows(double value) const {
  if (!range.contains(value)) return false;
  if (std::isnan(product + value)) return true;
  const double partner = value == 0 ? 0 : partner_precision->round(product / value);
  return equals_rounded(product, partner * value, product_precision->step());
}

RuleKeeper::Constraint RuleKeeper::on(int slot, std::span<const double> row) const {
  Constraint constraint;
  for (const auto& [index, place] : by_slot_[slot]) {
    const CompiledRule& rule = rules_[index];
    if (rule.form == RuleForm::greater || rule.form == RuleForm::at_least) {
      bound(rule, place, row, constraint.range);
    } else if (rule.form == RuleForm::determines && place == 0) {
      constraint.is_key_of_known |= !std::isnan(row[rule.slots[1].index]);
    } else if (std::isnan(constraint.fixed)) {
      const double value = solve(rule, place, row);
      if (rule.form == RuleForm::product && place > 0 &&
          std::isnan(row[rule.slots[3 - place].index])) {
        constraint.product = row[rule.slots[0].index];
        constraint.product_precision = &rule.slots[0].precision;
        constraint.partner_precision = &rule.slots[3 - place].precision;
      }
      constraint.fixed = rule.form == RuleForm::determines || std::isnan(value)
                             ? value
                             : rule.slots[place].precision.round(value);
    }
  }
  return constraint;
}

std::vector<double> RuleKeeper::fitting_keys(int slot, std::span<const double> row) const {
  const bool has_known_value = on(slot, row).is_key_of_known;
  std::optional<std::vector<double>> keys;
  for (const auto& [index, place] : by_slot_[slot]) {
    const CompiledRule& rule = rules_[index];
    const double known = row[rule.slots[1].index];
    if (rule.form != RuleForm::determines || place != 0) continue;
    if (std::isnan(known) && has_known_value) continue;
    std::vector<double> fitting = rule.free_keys;
    for (const auto& [key, value] : rule.lookup) {
      if (value == known || std::isnan(known)) fitting.push_back(key);
    }
    if (!rule.free_keys.empty()) std::ranges::sort(fitting);
    if (keys)
      std::erase_if(fitting, [&](double key) { return !std::ranges::binary_search(*keys, key); });
    keys = std::move(fitting);
  }
  return keys.value_or(std::vector<double>());
}

bool RuleKeeper::is_key(int slot) const {
  return std::ranges::any_of(by_slot_[slot], [&](const auto& use) {
    return rules_[use.first].form == RuleForm::determines && use.second == 0;
  });
}

bool RuleKeeper::can_follow(int slot, double value, std::vector<double> row) const {
  row[slot] = value;
  for (std::vector<int> news{slot}; !news.empty();) {
    const int known = news.back();
    news.pop_back();
    for (const auto& [index, place] : by_slot_[known]) {
      const CompiledRule& rule = rules_[index];
      for (const Slot& other : rule.slots) {
        if (!std::isnan(row[other.index])) continue;
        row[other.index] = on(other.index, row).fixed;
        if (!std::isnan(row[other.index])) news.push_back(other.index);
      }
      const bool has_no_key = rule.form == RuleForm::determines && place == 1 &&
                              std::isnan(row[rule.slots[0].index]) && rule.free_keys.empty() &&
                              !std::ranges::binary_search(rule.values, row[known]);
      if (has_no_key || is_kept(index, row) == false) return false;
    }
  }
  return true;
}

std::optional<bool> RuleKeeper::is_kept(std::size_t index, std::span<const double> row) const {
  const CompiledRule& rule = rules_[index];
  if (std::ranges::any_of(rule.slots,
                          [&](const Slot& slot) { return std::isnan(row[slot.index]); }))
    return std::nullopt;
  const double first = row[rule.slots[0].index];
  const double second = row[rule.slots[1].index];
  if (first == rule.exception) return std::nullopt;
  if (rule.form == RuleForm::greater) return first > second;
  if (rule.form == RuleForm::at_least) return first >= second;
  if (rule.form != RuleForm::determines)
    return equals_rounded(first, solve(rule, 0, row), rule.slots[0].precision.step());
  const double expected = solve(rule, 1, row);
  return std::isnan(expected) ? std::nullopt : std::optional(second == expected);
}

int RuleKeeper::count_broken(std::span<const double> row) const {
  int count = 0;
  for (std::size_t rule = 0; rule < rules_.size(); ++rule)
    count += is_kept(rule, row) == false ? 1 : 0;
  return count;
}

}  // namespace bayes

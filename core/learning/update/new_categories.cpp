#include "learning/update/new_categories.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "base/error.hpp"
#include "data/ingest/text_profile.hpp"
#include "learning/prepare/bin_summaries.hpp"
#include "learning/prepare/column_judgement.hpp"
#include "schema/state_matcher.hpp"
#include "schema/value_scale.hpp"

namespace bayes {

namespace {

/// Whether a column of text holds a value that no column of that type would be taken to hold.
bool has_words(const RawColumn& column, ValueType type) {
  return std::ranges::any_of(column.labels, [&](const std::string& label) {
    TextProfile profile;
    return !means_null(label, type) && (!profile.read(label) || !comparable(profile.type(), type));
  });
}

void bins_to_text(MovedVariable& moved) {
  const Variable& old = moved.variable;
  std::map<std::string, StateShare> origins;
  for (State bin = 0; bin < std::ssize(old.codec.bins); ++bin) {
    if (old.codec.bins[bin].weights.empty() || old.codec.bins[bin].infinite_share > 0) return;
    const Knots knots = knots_in_bin(old, bin, 0);
    for (const Knot& knot : knots) {
      if (knot.weight_before > 0) return;
      origins[format_value(knot.value, old.codec.type)] = {bin, knot.weight / total_weight(knots)};
    }
  }
  Variable text{.name = old.name,
                .codec = {.follows_values = true, .null_fraction = old.codec.null_fraction}};
  StateMoves moves(old.size());
  for (const auto& [label, origin] : origins) {
    moves[origin.state].push_back({text.size(), origin.share});
    text.domain.states.push_back(label);
  }
  if (old.domain.null_state != unobserved) {
    add_null_state(text);
    moves.back() = {{text.domain.null_state}};
  }
  moved.move(std::move(text), moves);
}

/// Finds the states and pooled values that a column's values are.
class ValueFinder {
 public:
  ValueFinder(const Variable& variable, const RawColumn& column)
      : variable_(variable),
        column_(column),
        matcher_(variable),
        states_(variable.domain.states),
        pooled_(variable.codec.pooled_values),
        // Learning keeps spellings apart, so they are kept apart here.
        is_exact_(variable.codec.follows_values && variable.codec.type == ValueType::text &&
                  column.info.type == ValueType::text && !column.info.ignores_case) {}

  std::optional<int> pooled_position(std::size_t code) const {
    const std::string label = column_.label_at(code);
    if (is_exact_) return pooled_.find_exact(label);
    return match(code).state == variable_.domain.pooled_state ? pooled_.find(label) : std::nullopt;
  }

  /// The label under which a value would be new, if it is and can be one.
  std::optional<std::string> new_label(std::size_t code) const {
    std::string label = column_.label_at(code);
    if (is_exact_ ? states_.find_exact(label) || pooled_.find_exact(label)
                  : !match(code).unseen()) {
      return std::nullopt;
    }
    if (variable_.codec.type == ValueType::text) return label;
    const std::optional<double> number = parse_value(label, variable_.codec.type);
    if (!number) return std::nullopt;
    const bool says_more = is_interval(variable_.codec.type) || !column_.info.spellings.empty();
    return says_more ? label : format_value(*number, variable_.codec.type);
  }

 private:
  Match match(std::size_t code) const {
    return column_.labels.empty() ? matcher_.value(column_.numbers[code], column_.info.type)
                                  : matcher_.text(column_.labels[code]);
  }

  const Variable& variable_;
  const RawColumn& column_;
  StateMatcher matcher_;
  NameIndex states_;
  NameIndex pooled_;
  bool is_exact_;
};

/// Puts `labels` among the ordinary states: in order if those are, and else after them.
void insert_states(Variable& variable, std::vector<std::string> labels) {
  const auto precedes = [&](const std::string& first, const std::string& second) {
    if (variable.codec.type == ValueType::text) return first < second;
    return parse_value(first, variable.codec.type) < parse_value(second, variable.codec.type);
  };
  std::ranges::sort(labels, precedes);
  const int known = variable.ordinary_states();
  const auto added = static_cast<int>(labels.size());
  if (variable.size() + added > max_states) {
    throw Error(ErrorKind::limit_exceeded,
                fmt::format("{} would have over {} states", quote(variable.name), max_states),
                "Fit the model again, which pools rare values.");
  }
  variable.domain.states.insert(variable.domain.states.begin() + known, labels.begin(),
                                labels.end());
  const auto first = variable.domain.states.begin();
  if (std::is_sorted(first, first + known, precedes)) {
    std::inplace_merge(first, first + known, first + known + added, precedes);
  }
  if (variable.domain.pooled_state != unobserved) variable.domain.pooled_state += added;
  if (variable.domain.null_state != unobserved) variable.domain.null_state += added;
}

/// A value without a state of its own.
struct Candidate {
  std::string label;
  double old_weight = 0;
  double new_weight = 0;
};

/// The pooled values, then the new ones.
std::vector<Candidate> candidates_of(const MovedVariable& moved, const RawColumn& column,
                                     const RawTable& table, Context& context) {
  const Variable& old = moved.variable;
  std::vector<Candidate> candidates;
  for (std::size_t value = 0; value < old.codec.pooled_values.size(); ++value) {
    candidates.push_back(
        {old.codec.pooled_values[value], pooled_weight(old, value, moved.weights)});
  }
  const ValueFinder finder(old, column);
  const std::vector<double> weights = source_code_weights(column, table);
  std::map<std::string, double> new_weights;
  for (std::size_t code = 0; code + 1 < weights.size(); ++code) {
    context.poll();
    if (weights[code] == 0) continue;
    if (const auto position = finder.pooled_position(code)) {
      candidates[*position].new_weight += weights[code];
    } else if (auto label = finder.new_label(code)) {
      new_weights[*std::move(label)] += weights[code];
    }
  }
  for (const auto& [label, weight] : new_weights) candidates.push_back({label, 0, weight});
  return candidates;
}

/// Each state keeps its label. The pool's rows divide among its values by their weights.
StateMoves moves_by_label(const Variable& old, const Variable& grown,
                          std::span<const Candidate> pooled) {
  const NameIndex positions(grown.domain.states);
  const auto state_of = [&](const std::string& label) {
    return positions.find_exact(label).value_or(grown.domain.pooled_state);
  };
  StateMoves moves;
  for (const std::string& label : old.domain.states) moves.push_back({{state_of(label)}});
  if (pooled.empty()) return moves;
  double total = 0;
  for (const Candidate& value : pooled) total += value.old_weight;
  std::map<State, double> shares;
  for (const Candidate& value : pooled) {
    shares[state_of(value.label)] += total > 0 ? value.old_weight / total : 1.0 / pooled.size();
  }
  moves[old.domain.pooled_state].clear();
  for (const auto& [state, share] : shares)
    moves[old.domain.pooled_state].push_back({state, share});
  return moves;
}

}  // namespace

void widen_type(MovedVariable& moved, const RawColumn& column) {
  Variable& variable = moved.variable;
  if (!is_quantity(variable.codec.type)) return;
  constexpr std::pair<ValueType, ValueType> widenings[] = {
      {ValueType::integer, ValueType::real},
      {ValueType::date, ValueType::timestamp},
      {ValueType::interval, ValueType::calendar_interval}};
  const double grain = granularity(variable.codec.type);
  const auto is_between = [&](double number) {
    return std::isfinite(number) && std::fmod(number, grain) != 0;
  };
  if (std::ranges::count(widenings, std::pair(variable.codec.type, column.info.type)) > 0 &&
      (grain == 0 || std::ranges::any_of(column.numbers, is_between))) {
    variable.codec.type = column.info.type;
  } else if (has_words(column, variable.codec.type) && variable.kind() == VariableKind::category) {
    variable.codec.type = ValueType::text;
  } else if (has_words(column, variable.codec.type) && variable.codec.follows_values) {
    bins_to_text(moved);
  }
}

bool outgrows_categories(const Variable& variable, const RawColumn& column) {
  if (variable.kind() != VariableKind::category || !is_quantity(variable.codec.type) ||
      !is_quantity(column.info.type) || !comparable(variable.codec.type, column.info.type) ||
      variable.domain.pooled_state != unobserved ||
      !(variable.codec.follows_values || column.dense)) {
    return false;
  }
  if (column.dense) return true;
  const StateMatcher matcher(variable);
  const auto is_new = [&](double number) {
    return matcher.value(number, column.info.type).unseen();
  };
  return variable.ordinary_states() + std::ranges::count_if(column.numbers, is_new) >
         std::ptrdiff_t{few_values};
}

void add_categories(MovedVariable& moved, const RawColumn& column, const RawTable& table,
                    double decay, Context& context) {
  const Variable& old = moved.variable;
  const std::vector<Candidate> candidates = candidates_of(moved, column, table, context);
  const std::size_t values = old.ordinary_states() + candidates.size();
  const auto is_rare_weight = [&](double weight) {
    return is_rare(weight * column.evidence.values_per_weight, values);
  };
  const auto is_rare_value = [&](const Candidate& value) {
    return is_rare_weight(decay * value.old_weight + value.new_weight);
  };
  const bool pools =
      old.domain.pooled_state != unobserved ||
      (old.codec.follows_values && std::ranges::count_if(candidates, is_rare_value) +
                                           std::ranges::count_if(moved.weights, is_rare_weight) >
                                       1);

  Variable grown = old;
  grown.codec.pooled_values.clear();
  grown.codec.pooled_weights.clear();
  std::vector<std::string> labels;
  for (const Candidate& value : candidates) {
    if (pools && (value.new_weight == 0 || is_rare_value(value))) {
      grown.codec.pooled_values.push_back(value.label);
      grown.codec.pooled_weights.push_back(value.old_weight);
    } else {
      labels.push_back(value.label);
    }
  }
  if (labels.empty() && grown.codec.pooled_values.size() == old.codec.pooled_values.size()) return;
  insert_states(grown, std::move(labels));
  update_pooled_state(grown);
  const StateMoves moves =
      moves_by_label(old, grown, std::span(candidates).first(old.codec.pooled_values.size()));
  moved.move(std::move(grown), moves);
}

}  // namespace bayes

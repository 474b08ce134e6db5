#include "learning/columns/rule_search.hpp"

#include <algorithm>
#include <map>

#include "data/row_selection.hpp"
#include "learning/columns/column_values.hpp"
#include "learning/columns/formula_search.hpp"
#include "schema/value_scale.hpp"

namespace bayes {
namespace {

constexpr std::size_t most_sampled_rows = 4096;
/// Rows that are put together at random must break a rule this many times as often as real ones.
constexpr double least_contrast = 20;
/// Where keys hardly repeat, those that do are rather copies of one row.
constexpr double least_repeats_per_row = 0.1;
/// A table of many like columns has orders without end, of which the most telling are kept.
constexpr std::size_t most_pair_rules_per_column = 8;

struct Candidate {
  Rule rule;
  /// The sampled rows that would break it by chance.
  double chance_breaks;
};

/// The commonest value of a measurement, and the share of the rows that have another.
struct PointMass {
  double value;
  double other_share;
  /// Whether it lies far below all the others, as a 0 that stands for "never" does.
  bool is_apart;
};

std::optional<PointMass> point_mass_of(std::vector<double> values) {
  constexpr std::size_t fewest_values = 12;
  constexpr double most_other_share = 0.99;
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  std::pair<std::ptrdiff_t, double> commonest{0, 0};
  std::size_t distinct = 0;
  for (auto first = values.begin(); first != values.end(); ++distinct) {
    const auto end = std::upper_bound(first, values.end(), *first);
    commonest = std::max(commonest, {end - first, *first});
    first = end;
  }
  const double other_share =
      1 - static_cast<double>(commonest.first) / static_cast<double>(values.size());
  if (distinct < fewest_values || other_share > most_other_share) return std::nullopt;
  const double next = *std::upper_bound(values.begin(), values.end() - 1, values.front());
  return PointMass{
      commonest.second, other_share,
      commonest.second == values.front() && next - values.front() > values.back() - next};
}

/// Finds orders and look-ups. The numbers come first among `columns`, and `values` has theirs.
class PairSearch {
 public:
  PairSearch(const RawTable& table, std::span<const int> columns,
             std::span<const std::uint32_t> rows, std::span<const InputColumn> values,
             Context& context)
      : table_(table),
        columns_(columns),
        rows_(rows),
        values_(values),
        // Among so many pairs, one would otherwise hold by luck.
        least_chance_breaks_(5 + 2 * std::log(static_cast<double>(columns.size()))) {
    for (std::size_t place = 0; place < columns.size(); ++place) {
      context.poll();
      if (place < values.size()) point_masses_.push_back(point_mass_of(values[place].values));
      changes_.push_back(count_changes(place));
    }
  }

  void find_for(std::size_t first, std::vector<Candidate>& found, Context& context) const {
    std::vector<int> seen(raw(first).dense ? 0 : raw(first).codes.states(), unobserved);
    const bool is_key = keys_repeat(first);
    for (std::size_t second = 0; second < columns_.size(); ++second) {
      context.poll();
      if (second == first) continue;
      auto order = try_order(first, second, no_value);
      if (!order && first < point_masses_.size() && point_masses_[first] &&
          point_masses_[first]->is_apart)
        order = try_order(first, second, point_masses_[first]->value);
      if (order) found.push_back(*std::move(order));
      auto lookup = is_key ? try_lookup(first, second, seen) : std::nullopt;
      if (!lookup) lookup = try_partial_lookup(first, second);
      if (lookup) found.push_back(*std::move(lookup));
    }
  }

 private:
  const RawColumn& raw(std::size_t place) const { return table_.columns[columns_[place]]; }

  /// From one sampled row to the next.
  double count_changes(std::size_t place) const {
    double changes = 0;
    for (std::size_t row = 1; !raw(place).dense && row < rows_.size(); ++row)
      changes += raw(place).codes.at(rows_[row]) != raw(place).codes.at(rows_[row - 1]) ? 1 : 0;
    return changes;
  }

  bool keys_repeat(std::size_t place) const {
    if (raw(place).dense) return false;
    std::vector<bool> is_met(raw(place).codes.states());
    double repeats = 0;
    for (const std::uint32_t row : rows_) {
      const State key = raw(place).codes.at(row);
      if (key == unobserved) continue;
      repeats += is_met[key] ? 1 : 0;
      is_met[key] = true;
    }
    return repeats >= least_repeats_per_row * static_cast<double>(rows_.size());
  }

  std::optional<Candidate> if_news(RuleForm form, std::size_t first, std::size_t second,
                                   const RuleTally& tally, double chance_breaks) const {
    const double evidence = std::min(
        {raw(first).evidence.values_per_weight, raw(second).evidence.values_per_weight, 1.0});
    if (chance_breaks * std::sqrt(evidence) < least_chance_breaks_ + least_contrast * tally.broken)
      return std::nullopt;
    return Candidate{{form, {raw(first).info.name, raw(second).info.name}}, chance_breaks};
  }

  /// Rows in which the first column has the value `exception` do not count.
  std::optional<Candidate> try_order(std::size_t first, std::size_t second,
                                     double exception) const {
    const ValueType type = raw(first).info.type;
    if (!is_quantity(type) || !is_quantity(raw(second).info.type) ||
        !comparable(type, raw(second).info.type))
      return std::nullopt;
    const std::vector<double>& greater = values_[first].values;
    const std::vector<double>& less = values_[second].values;
    RuleTally tally;
    std::vector<std::size_t> known;
    const auto counts = [&](std::size_t row) {
      return !std::isnan(greater[row]) && !std::isnan(less[row]) && greater[row] != exception;
    };
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (counts(row) && !tally.add(greater[row] >= less[row])) return std::nullopt;
    }
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (counts(row)) known.push_back(row);
    }
    constexpr std::size_t shuffles = 4;
    double chance_breaks = 0;
    for (std::size_t shift = 1; tally.holds() && shift <= shuffles; ++shift) {
      for (std::size_t place = 0; place < known.size(); ++place)
        chance_breaks += greater[known[place]] < less[known[(place + shift) % known.size()]]
                             ? 1.0 / shuffles
                             : 0;
    }
    // Such a rule rests on few rows, which may seldom clash by chance; their whole range shows
    // more.
    for (std::size_t row = 0;
         !std::isnan(exception) && tally.broken == 0 && !known.empty() && row < rows_.size(); ++row)
      chance_breaks += greater[known[row % known.size()]] < less[row]
                           ? static_cast<double>(known.size()) / static_cast<double>(rows_.size())
                           : 0;
    std::optional<Candidate> found =
        if_news(RuleForm::at_least, first, second, tally, chance_breaks);
    if (found && !std::isnan(exception)) {
      found->rule.keys = {plain_text_of(raw(first), exception)};
      found->rule.values = {""};
    }
    return found;
  }

  /// Each row is held against the last with its key, so one wrong row counts twice. `seen` is empty
  /// again afterwards.
  std::optional<Candidate> try_lookup(std::size_t first, std::size_t second,
                                      std::vector<int>& seen) const {
    constexpr double early_breaks = 3;
    if (raw(second).dense || changes_[second] < least_chance_breaks_) return std::nullopt;
    RuleTally tally;
    double chance_breaks = 0;
    State previous = unobserved;
    std::size_t tried = 0;
    for (bool goes_on = true; goes_on && tried < rows_.size(); ++tried) {
      const State key = raw(first).codes.at(rows_[tried]);
      const State value = raw(second).codes.at(rows_[tried]);
      if (key == unobserved || value == unobserved) continue;
      const State last = std::exchange(seen[key], value);
      const bool differs_from_previous = std::exchange(previous, value) != value;
      if (last == unobserved) continue;
      chance_breaks += differs_from_previous ? 1 : 0;
      // A column that seldom changes would otherwise be read to its end.
      goes_on = tally.add(last == value) && tally.broken <= early_breaks + chance_breaks / 4;
    }
    for (const std::uint32_t row : rows_.first(tried)) {
      if (const State key = raw(first).codes.at(row); key != unobserved) seen[key] = unobserved;
    }
    // An amount that nearly gives another does so by coincidence.
    if (raw(first).info.type == ValueType::real && tally.broken > 0) return std::nullopt;
    tally.broken /= 2;
    if (!tally.holds() || tried < rows_.size() ||
        tally.rows() < least_repeats_per_row * static_cast<double>(tried))
      return std::nullopt;
    return if_news(RuleForm::determines, first, second, tally, chance_breaks);
  }

  /// Some of a few keys hold a measurement at its point mass, as cash holds the tip at 0.
  std::optional<Candidate> try_partial_lookup(std::size_t first, std::size_t second) const {
    constexpr int most_keys = 32;
    if (second >= point_masses_.size() || raw(first).dense || raw(first).codes.states() > most_keys)
      return std::nullopt;
    const std::optional<PointMass>& mass = point_masses_[second];
    if (!mass) return std::nullopt;
    std::vector<RuleTally> tallies(raw(first).codes.states());
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const State key = raw(first).codes.at(rows_[row]);
      if (const double value = values_[second].values[row]; key != unobserved && !std::isnan(value))
        tallies[key].add(value == mass->value);
    }
    Candidate candidate{{RuleForm::determines, {raw(first).info.name, raw(second).info.name}}, 0};
    for (State key = 0; key < std::ssize(tallies); ++key) {
      const double chance_breaks = tallies[key].rows() * mass->other_share;
      const bool is_bound = tallies[key].holds() && if_news(RuleForm::determines, first, second,
                                                            tallies[key], chance_breaks);
      candidate.rule.keys.push_back(raw(first).label_at(key));
      candidate.rule.values.push_back(is_bound ? plain_text_of(raw(second), mass->value) : "");
      candidate.chance_breaks += is_bound ? chance_breaks : 0;
    }
    if (candidate.chance_breaks == 0 || !candidate.rule.is_partial()) return std::nullopt;
    return candidate;
  }

  const RawTable& table_;
  std::span<const int> columns_;
  std::span<const std::uint32_t> rows_;
  std::span<const InputColumn> values_;
  double least_chance_breaks_;
  std::vector<std::optional<PointMass>> point_masses_;
  std::vector<double> changes_;
};

/// Distinct rows, in the order of a hash.
std::vector<std::uint32_t> sampled_rows(const RawTable& table, std::span<const int> columns,
                                        Context& context) {
  const Reservation memory =
      context.reserve(8.0 * static_cast<double>(table.rows), "searching for rules");
  const std::vector<std::uint64_t> hashes = hash_columns(table, columns, 0, context);
  std::map<std::uint64_t, std::uint32_t> lowest;
  for_each_step(table.rows, context, [&](std::size_t row) {
    if (lowest.size() == most_sampled_rows && hashes[row] >= lowest.rbegin()->first) return;
    lowest.emplace(hashes[row], row);
    if (lowest.size() > most_sampled_rows) lowest.erase(std::prev(lowest.end()));
  });
  std::vector<std::uint32_t> rows;
  rows.reserve(lowest.size());
  for (const auto& [hash, row] : lowest) rows.push_back(row);
  return rows;
}

/// Gives each key that the rule lacks the value that most of its rows have.
void add_keys(Rule& rule, const RawTable& table, Context& context) {
  const RawColumn& keys = table.columns[table.require(rule.variables[0])];
  const RawColumn& values = table.columns[table.require(rule.variables[1])];
  if (keys.dense || values.dense || rule.is_partial()) return;
  const Reservation memory = context.reserve(256.0 * keys.codes.states(), "searching for rules");
  // The majority vote of Boyer and Moore.
  std::vector<std::pair<State, double>> leaders(keys.codes.states(), {unobserved, 0});
  for_each_step(table.rows, context, [&](std::size_t row) {
    const State key = keys.codes.at(row);
    const State value = values.codes.at(row);
    if (key == unobserved || value == unobserved) return;
    auto& [leader, lead] = leaders[key];
    lead += value == leader ? table.weight(row) : -table.weight(row);
    if (lead < 0) leaders[key] = {value, -lead};
  });
  // In order, the pairs do not depend on the order of the rows, and compress well.
  std::map<std::string, std::string> pairs;
  for (std::size_t place = 0; place < rule.keys.size(); ++place)
    pairs.emplace(std::move(rule.keys[place]), std::move(rule.values[place]));
  for_each_step(leaders.size(), context, [&](std::size_t key) {
    if (leaders[key].second > 0)
      pairs.emplace(keys.label_at(static_cast<State>(key)), values.label_at(leaders[key].first));
  });
  rule.keys.clear();
  rule.values.clear();
  for (const auto& [key, value] : pairs) {
    rule.keys.push_back(key);
    rule.values.push_back(value);
  }
}

/// Measures the rules on all rows, and drops those that fail. An order is strict if no row ties.
void measure_rules(std::vector<Rule>& rules, const RawTable& table, double past_weight,
                   Context& context) {
  context.parallel_for(rules.size(), [&](std::size_t index, int) {
    if (rules[index].form == RuleForm::determines) add_keys(rules[index], table, context);
  });
  const RuleKeeper keeper = keeper_for(rules, table, context);
  const double expansion = table.source_weight() / table.total_weight();
  context.parallel_for(rules.size(), [&](std::size_t index, int) {
    Rule& rule = rules[index];
    const std::vector<RuleKeeper::Slot>& slots = keeper.slots_of(index);
    std::vector<double> values(table.columns.size());
    double total = past_weight;
    double broken = past_weight * (1 - rule.holds);
    double tied = 0;
    for_each_step(table.rows, context, [&](std::size_t row) {
      for (const auto& slot : slots) values[slot.index] = value_at(table.columns[slot.index], row);
      const std::optional<bool> is_kept = keeper.is_kept(index, values);
      if (!is_kept) return;
      const bool is_tie = rule.is_order() && values[slots[0].index] == values[slots[1].index];
      total += expansion * table.weight(row);
      (is_tie ? tied : broken) += is_tie || !*is_kept ? expansion * table.weight(row) : 0;
    });
    if (rule.is_order() && (past_weight == 0 || rule.form == RuleForm::greater) && total > 0) {
      const bool is_strict = tied <= (1 - least_holding_share) / 2 * total;
      rule.form = is_strict ? RuleForm::greater : RuleForm::at_least;
      broken += is_strict ? tied : 0;
    }
    if (total > 0) rule.holds = std::clamp(1 - broken / total, 0.0, 1.0);
  });
  std::erase_if(rules, [](const Rule& rule) { return rule.holds < least_holding_share; });
}

}  // namespace

std::vector<Rule> find_rules(const RawTable& table, std::vector<int> columns, Context& context) {
  if (columns.size() < 2) return {};
  std::ranges::sort(columns, {}, [&](int column) -> const std::string& {
    return table.columns[column].info.name;
  });
  const auto is_number = [&](int column) { return is_quantity(table.columns[column].info.type); };
  const std::size_t numbers =
      std::stable_partition(columns.begin(), columns.end(), is_number) - columns.begin();
  std::vector<std::uint32_t> rows = sampled_rows(table, columns, context);
  const Reservation memory =
      context.reserve(8.0 * static_cast<double>(numbers * rows.size()), "searching for rules");
  std::vector<InputColumn> values;
  std::vector<Precision> precisions;
  for (const int position : std::span(columns).first(numbers)) {
    context.poll();
    const RawColumn& column = table.columns[position];
    values.push_back({{column.info.name}, column.info.type});
    values.back().values.reserve(rows.size());
    for (const std::uint32_t row : rows) values.back().values.push_back(column.number_at(row));
    precisions.emplace_back(values.back().values, column.info.type);
  }
  std::vector<Rule> rules = find_formulas(values, precisions, context);

  const PairSearch search(table, columns, rows, values, context);
  std::vector<std::vector<Candidate>> found(columns.size());
  context.parallel_for(found.size(), [&](std::size_t first, int) {
    search.find_for(first, found[first], context);
    std::ranges::stable_sort(found[first], std::greater(), &Candidate::chance_breaks);
    found[first].resize(std::min(found[first].size(), most_pair_rules_per_column));
  });
  for (std::vector<Candidate>& candidates : found) {
    for (Candidate& candidate : candidates) rules.push_back(std::move(candidate.rule));
  }
  measure_rules(rules, table, 0, context);
  return rules;
}

std::vector<Rule> update_rules(std::vector<Rule> rules, const RawTable& table, double past_weight,
                               Context& context) {
  if (table.rows == 0) return rules;
  const NameIndex names = table.names();
  const auto is_shown = [&](const Rule& rule) {
    return std::ranges::all_of(rule.variables, [&](const std::string& name) {
      const auto position = names.find(name);
      return position && table.columns[*position].unreadable.empty() &&
             (rule.form == RuleForm::determines || table.columns[*position].labels.empty());
    });
  };
  std::vector<Rule> shown;
  std::ranges::copy_if(rules, std::back_inserter(shown), is_shown);
  std::erase_if(rules, is_shown);
  measure_rules(shown, table, past_weight, context);
  std::ranges::move(shown, std::back_inserter(rules));
  return rules;
}

}  // namespace bayes

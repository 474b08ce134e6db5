#include "learning/entities/entity_search.hpp"

#include <algorithm>

#include "data/row_source.hpp"
#include "learning/entities/column_evidence.hpp"
#include "learning/entities/key_names.hpp"
#include "learning/entities/shared_columns.hpp"
#include "learning/prepare/column_judgement.hpp"
#include "learning/prepare/full_names.hpp"

namespace bayes {

namespace {

/// Groups of more rows are, without further signs, the values of a dimension such as a product.
constexpr double most_entity_rows = 20;
/// The same where a category that could be a variable would be lost, and the target is not at
/// stake.
constexpr double most_rows_of_lost_category = 10;
/// The same for a column that is named as a key and has several attributes.
constexpr double most_rows_of_named_key = 50;
/// From this intraclass correlation on, a column follows a person, though it changes now and then.
constexpr double close_correlation = 0.4;
/// Where its name says what a column is, this many values make it a key.
constexpr std::size_t fewest_named_entities = 10;
/// Fewer rows to a group repeat too little to matter.
constexpr double least_entity_rows = 1.15;
/// A column is tried as a key only if this many values in its block repeat.
constexpr std::size_t fewest_repeated_groups = 20;
/// Bounds on the work: columns tried as keys, columns that start a descent, and columns in one.
constexpr std::size_t most_keys = 64;
constexpr std::size_t most_descents = 3;
constexpr std::size_t most_descent_columns = 128;
/// Estimates of the same entities differ a little, and a key tells them apart best. So its entities
/// count as this share of their number, where fewer are better.
constexpr double key_preference = 0.7;
/// Columns cross if together they make this many times the groups of the finest alone.
constexpr double least_crossing = 1.2;

bool lists(std::span<const int> positions, std::optional<int> position) {
  return position && std::ranges::count(positions, *position) > 0;
}

bool may_be_key(const RawTable& table, const EntitySearch& search, int position) {
  const RawColumn& column = table.columns[position];
  return (column.info.type == ValueType::text || column.info.type == ValueType::integer) &&
         distinct_values(column) >= fewest_named_entities && position != search.target &&
         !lists(search.kept, position);
}

class Searcher {
 public:
  Searcher(const RawTable& table, const EntitySearch& search, Context& context)
      : table_(table),
        search_(search),
        columns_(most_varied_first(table, search.columns)),
        // In a sample, an entity has only this share of its rows.
        drawn_share_(table.sampling ? static_cast<double>(table.rows) / table.sampling->rows : 1),
        context_(context) {}

  std::optional<Grouping> run() {
    for (const int position : columns_) {
      if (names_people(position)) return Grouping{{position}, true};
    }
    std::size_t keys = 0;
    std::size_t descents = 0;
    for (const int position : columns_) {
      const RawColumn& column = table_.columns[position];
      if (distinct_values(column) < fewest_entities || keys == most_keys) break;
      const RowGroups groups = block_by_value(table_, column, context_);
      if (count_repeated(groups) < fewest_repeated_groups) continue;
      ++keys;
      if (!try_key(position, groups) && search_.is_thorough && descents++ < most_descents) {
        const bool is_small = groups.items().size() <= 2 * block_rows;
        descend(is_small
                    ? groups
                    : split_groups(one_group(block_by_columns(table_, {&position, 1}, context_)),
                                   column, 2, context_),
                position);
      }
    }
    if (!search_.is_thorough || best_) return std::move(best_);
    try_columns(columns_);
    // Columns of few values thin a block the least if they are not the entity's.
    std::vector<int> plain = columns_;
    std::erase_if(plain, [&](int position) {
      return distinct_values(table_.columns[position]) >= fewest_entities;
    });
    // In a table of nothing but such columns, some of them make entities only if they fix a target.
    const bool could_matter = search_.target || plain.size() < columns_.size();
    if (!best_ && !plain.empty() && could_matter)
      descend(one_group(block_by_columns(table_, plain, context_)), {});
    return std::move(best_ ? best_ : doubtful_);
  }

 private:
  static std::size_t count_repeated(const RowGroups& groups) {
    std::size_t repeated = 0;
    for (int group = 0; group < groups.size(); ++group) repeated += groups[group].size() > 1;
    return repeated;
  }

  double rows_per_entity(double drawn_rows) const { return 1 + (drawn_rows - 1) / drawn_share_; }

  /// Whether a key with so many rows to a value repeats enough to matter, given its NULLs.
  bool repeats_enough(const RawColumn& column, double rows) const {
    std::size_t known = 0;
    for (std::size_t row = 0; row < table_.rows; ++row) known += is_null_at(column, row) ? 0 : 1;
    const double known_share = static_cast<double>(known) / static_cast<double>(table_.rows);
    return 1 + (rows - 1) * known_share >= least_entity_rows;
  }

  /// Whether a column is so nearly constant within the groups that it could be memorized.
  bool follows_closely(int position, const RowGroups& groups) const {
    return agreement_of(table_.columns[position], table_, groups, context_).kappa() >=
           close_correlation;
  }

  /// Whether a column's name or its addresses say that it tells people apart, and some other column
  /// follows it. Where they are few, that must be the target.
  bool names_people(int key) const {
    const RawColumn& column = table_.columns[key];
    if (!may_be_key(table_, search_, key)) return false;
    if (judge_person_name(column.info.name) != PersonName::surely &&
        fold(column.info.name) != "id" && !holds_addresses(column))
      return false;
    const RowGroups groups = block_by_value(table_, column, context_);
    if (count_repeated(groups) < fewest_named_entities) return false;
    const double rows = rows_per_entity(static_cast<double>(groups.items().size()) / groups.size());
    if (!repeats_enough(column, rows)) return false;
    const auto follows = [&](int position) {
      const RawColumn& other = table_.columns[position];
      return position != key && distinct_values(other) > 1 &&
             (is_constant_within(groups, other, context_) || follows_closely(position, groups));
    };
    if (search_.target && follows(*search_.target)) return true;
    return distinct_values(column) >= fewest_entities &&
           std::ranges::any_of(std::span(columns_).first(std::min(columns_.size(), most_keys)),
                               follows);
  }

  void offer(Grouping grouping) {
    const auto merit = [](const Grouping& of) {
      return std::pair(of.fixes_target, -of.entities * (of.is_by_key ? key_preference : 1));
    };
    if (!best_ || merit(grouping) > merit(*best_)) best_ = std::move(grouping);
  }

  /// Whether two of the columns vary freely of each other, as a customer's attributes do, and the
  /// levels of a hierarchy such as city and state do not.
  bool have_crossing(const RowGroups& groups, std::span<const int> columns) const {
    const auto split_by = [&](int position) {
      return split_groups(one_group(groups.items()), table_.columns[position], 1, context_);
    };
    // A column that is nearly a key itself leaves the others no room to vary.
    while (!columns.empty() && 2 * split_by(columns.front()).size() > groups.size())
      columns = columns.subspan(1);
    if (columns.size() < 2) return false;
    const RowGroups by_finest = split_by(columns.front());
    RowGroups by_all = by_finest;
    for (const int position : columns.subspan(1)) {
      by_all = split_groups(by_all, table_.columns[position], 1, context_);
    }
    return by_all.size() > least_crossing * by_finest.size();
  }

  /// Whether a key that determines the `fixed` columns names entities, and not the values of a
  /// category that will come again. The surer a column is to be a key, the less else it takes.
  bool names_entities(const RawColumn& key, const RowGroups& groups, std::span<const int> fixed,
                      double rows_per_value) const {
    const ColumnInfo& info = key.info;
    const bool fixes_target = lists(fixed, search_.target);
    const bool is_small = rows_per_value <= most_entity_rows;
    // The key belongs to a person.
    if (holds_addresses(key)) return true;
    if ((is_small || fixes_target) &&
        (judge_person_name(info.name) != PersonName::no || are_full_names(key.labels)))
      return true;
    // The key could not be a variable, so nothing is lost by taking it.
    const bool is_named_key = !info.objection.empty() || names_a_key(info.name);
    if ((!info.objection.empty() || is_identifier(key, table_, context_)) &&
        (fixes_target || (is_small && (is_named_key || is_wide(fixed))))) {
      return true;
    }
    // The key could be a variable, so it is taken only if it gives the target away.
    if (!is_named_key)
      return fixes_target && is_small && info.type == ValueType::text &&
             have_crossing(groups, fixed);
    if (fixes_target && (is_small || fixed.size() > 2)) return true;
    return search_.target && rows_per_value <= most_rows_of_named_key && fixed.size() > 1 &&
           follows_closely(*search_.target, groups);
  }

  /// True when the column settles what its groups are, entities or not.
  bool try_key(int key, const RowGroups& groups) {
    std::vector<int> fixed;
    std::ranges::copy_if(columns_, std::back_inserter(fixed), [&](int position) {
      return position != key && is_constant_within(groups, table_.columns[position], context_);
    });
    const double drawn_rows = static_cast<double>(groups.items().size()) / groups.size();
    const double rows = rows_per_entity(drawn_rows);
    const RawColumn& column = table_.columns[key];
    if (fixed.empty() || !repeats_enough(column, rows)) return false;

    const bool fixes_target = lists(fixed, search_.target);
    if (may_be_key(table_, search_, key) && names_entities(column, groups, fixed, rows)) {
      offer({{key}, true, fixes_target, static_cast<double>(table_.rows) / drawn_rows});
      return true;
    }
    fixed.push_back(key);
    return try_columns(fixed);
  }

  /// Whether the columns are a good part of the table.
  bool is_wide(std::span<const int> columns) const { return 2 * columns.size() >= columns_.size(); }

  void descend(const RowGroups& groups, std::optional<int> seed) {
    if (groups.items().size() > 4 * block_rows) return;
    const auto columns = std::span(columns_).first(std::min(columns_.size(), most_descent_columns));
    for (const std::vector<int>& shared :
         find_shared_columns(table_, groups, seed, columns, context_)) {
      if (try_columns(shared)) return;
    }
  }

  bool try_columns(const std::vector<int>& shared) {
    // One column's repeats are only its distribution.
    if (shared.size() < 2) return false;
    const Repeats repeats = judge_repeats(table_, shared, false, context_);
    const bool fixes_target = lists(shared, search_.target);
    const bool is_whole_row = shared.size() == columns_.size();
    if (is_whole_row && repeats.common_multiple > 1) {
      const double entities = static_cast<double>(table_.rows) / repeats.common_multiple;
      offer({shared, false, fixes_target, entities,
             static_cast<std::size_t>(repeats.common_multiple)});
      return true;
    }
    if (repeats.are_doubtful && fixes_target) doubtful_ = {.columns = shared, .is_doubtful = true};
    const auto is_kept = [&](int key) { return key != search_.target && lists(search_.kept, key); };
    if (!repeats.are_beyond_chance || std::ranges::any_of(repeats.keys, is_kept)) return false;

    // Two categories that keep to a few pairs of values are merely dependent.
    if (shared.size() == 2 && repeats.measurements == 0) return false;

    const double rows = rows_per_entity(repeats.mean_weight);
    const auto is_category = [&](int key) {
      const RawColumn& column = table_.columns[key];
      return column.info.type == ValueType::text && column.info.objection.empty() &&
             !is_identifier(column, table_, context_);
    };
    const bool loses_category = std::ranges::any_of(repeats.keys, is_category);
    const bool is_small =
        rows <= (loses_category && !fixes_target ? most_rows_of_lost_category : most_entity_rows);
    const bool is_at_stake = fixes_target || (!search_.target && !loses_category);
    const bool is_certain = repeats.measurements > 0 || !repeats.keys.empty();
    const bool matters =
        fixes_target || is_whole_row || repeats.measurements > 1 || (is_certain && is_wide(shared));
    if (rows < least_entity_rows || !matters ||
        !(is_small || (is_at_stake && (repeats.measurements > 0 || repeats.are_uneven)))) {
      return false;
    }
    const bool are_told_apart =
        repeats.measurements > 1 || !repeats.keys.empty() || repeats.are_uneven;
    offer({shared, false, fixes_target, repeats.combinations,
           are_told_apart ? 0 : repeats.most_isolated_rows, is_certain});
    return true;
  }

  const RawTable& table_;
  const EntitySearch& search_;
  /// The most varied first.
  std::vector<int> columns_;
  double drawn_share_;
  Context& context_;
  std::optional<Grouping> best_;
  std::optional<Grouping> doubtful_;
};

}  // namespace

std::optional<Grouping> search_entities(const RawTable& table, const EntitySearch& search,
                                        Context& context) {
  return Searcher(table, search, context).run();
}

std::optional<int> doubtful_key(const RawTable& table, const EntitySearch& search,
                                Context& context) {
  if (!search.target || distinct_values(table.columns[*search.target]) < 2) return std::nullopt;
  std::size_t tried = 0;
  for (const int position : most_varied_first(table, search.columns)) {
    if (!may_be_key(table, search, position) || tried++ >= most_keys) continue;
    const RawColumn& column = table.columns[position];
    // No key has a value that fills a quarter of the table, as the 0 of an amount may.
    if (column.dense || 4 * std::ranges::max(code_weights(column.codes, {})) > table.rows) continue;
    const RowGroups groups = block_by_value(table, column, context);
    if (groups.items().size() >= 2.0 * groups.size() &&
        is_constant_within(groups, table.columns[*search.target], context)) {
      return position;
    }
  }
  return std::nullopt;
}

}  // namespace bayes

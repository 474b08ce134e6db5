#include "learning/prepare/column_judgement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/core.h>

#include "base/error.hpp"
#include "data/ingest/ambiguous_text.hpp"
#include "discretize/sorted_values.hpp"
#include "learning/prepare/full_names.hpp"
#include "schema/code_names.hpp"

namespace bayes {
namespace {

/// A column is an identifier when it has more values than this, and they are more than this share
/// of its observations.
constexpr std::size_t identifier_values = 50;
constexpr double identifier_share = 0.4;
/// Sentences, and quantities that could not be read, are left out from this share on.
constexpr double unread_share = 0.2;
/// People's names are identifiers from this share on. With more rows each, they are rather the
/// staff, who will come again.
constexpr double full_name_share = 0.05;
/// Past this many categories, those with fewer rows than `rare_rows` are pooled.
constexpr std::size_t many_categories = 100;
constexpr double rare_rows = 5;
/// Labels with more words on average are free text.
constexpr std::size_t most_label_words = 5;
/// Keeps a count that has been through a division from falling just short of `rare_rows`.
constexpr double rare_margin = 1e-4;

/// The independent values of a column, or its rows if weights are scaled below that.
double observations_of(const RawColumn& column, const RawTable& table) {
  double rows = 0;
  double weight = 0;
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (is_null_at(column, row)) continue;
    rows += 1;
    weight += table.weight(row);
  }
  if (!column.source_weights.empty()) {
    weight = table.source_weight() - column.source_weights.back();
  } else if (table.sampling) {
    return rows;
  }
  if (table.entities.exist()) return weight * column.evidence.values_per_weight;
  return std::max(rows, weight);
}

bool identifies_rows(std::size_t distinct, const RawColumn& column, const RawTable& table,
                     double least_share = identifier_share) {
  if (column.evidence.names_entities) return true;
  if (distinct <= few_values) return false;
  const double share = static_cast<double>(distinct) / observations_of(column, table);
  return share >= 1 || (distinct > identifier_values && share > least_share);
}

bool differs_in_every_row(const RawColumn& column, const RawTable& table, Context& context) {
  if (table.rows <= identifier_values || column.numbers.size() < table.rows) return false;
  const SortedValues sorted = sort_values(column, {}, nullptr, context);
  const double rows = table.sampling ? table.sampling->rows : static_cast<double>(table.rows);
  const bool are_counted_groups =
      table.entities.weights_are_counts() && table.source_weight() > rows;
  return sorted.size() == table.rows && !are_counted_groups;
}

/// Whole numbers that count the rows, perhaps with gaps.
bool is_row_number(const RawColumn& column, const RawTable& table, Context& context) {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -lowest;
  for (const double number : column.numbers) {
    lowest = std::min(lowest, number);
    highest = std::max(highest, number);
  }
  const double rows = table.sampling ? table.sampling->rows : static_cast<double>(table.rows);
  return highest - lowest < 2 * rows && differs_in_every_row(column, table, context);
}

bool has_sentences(const RawColumn& column) {
  const auto words = [](std::size_t sum, const std::string& label) {
    return sum + 1 + std::count(label.begin(), label.end(), ' ');
  };
  return std::accumulate(column.labels.begin(), column.labels.end(), std::size_t{0}, words) >
         most_label_words * column.labels.size();
}

std::string objection_to_text(const RawColumn& column, const RawTable& table) {
  const std::size_t distinct = column.labels.size();
  if (distinct > identifier_values && holds_addresses(column)) return "identifier";
  if (identifies_rows(distinct, column, table, full_name_share) && are_full_names(column.labels))
    return "identifier";
  if (!identifies_rows(distinct, column, table, unread_share)) return {};
  if (!column.info.doubt.empty()) return "two readings fit";
  if (std::string unread = describe_unread_quantities(column.labels); !unread.empty())
    return unread;
  if (has_sentences(column)) return "free text";
  return identifies_rows(distinct, column, table) ? "identifier" : "";
}

/// `(other)`, in more parentheses if a real value is spelt so.
std::string unused_label(const Variable& variable, std::string label) {
  while (std::ranges::count(variable.domain.states, label) +
             std::ranges::count(variable.codec.pooled_values, label) >
         0) {
    label = fmt::format("({})", label);
  }
  return label;
}

void note_null_state(Variable& variable) {
  variable.domain.null_state = variable.size() - 1;
  variable.codec.note += variable.codec.note.empty() ? "NULL is a state" : "; NULL is a state";
}

void pool_rare_states(Variable& variable, std::span<const double> weights,
                      double values_per_weight) {
  const auto is_pooled = [&](double weight) {
    return is_rare(weight * values_per_weight, variable.domain.states.size());
  };
  const auto rare = std::count_if(weights.begin(), weights.begin() + variable.size(), is_pooled);
  if (rare < 2 || rare == variable.size()) return;
  std::vector<std::string> common;
  for (State state = 0; state < variable.size(); ++state) {
    (is_pooled(weights[state]) ? variable.codec.pooled_values : common)
        .push_back(variable.domain.states[state]);
    if (is_pooled(weights[state])) variable.codec.pooled_weights.push_back(weights[state]);
  }
  variable.domain.states = std::move(common);
  update_pooled_state(variable);
}

std::vector<double> distinct_quantities(const RawColumn& column, Context& context) {
  if (!column.dense) return column.numbers;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  SortedValues sorted = sort_values(column, {}, nullptr, context);
  if (sorted.size() + 2 > max_states) {
    throw Error(ErrorKind::limit_exceeded,
                fmt::format("column {} has {} distinct values, too many for a category",
                            quote(column.info.name), sorted.size()),
                fmt::format("A variable has at most {} states.", max_states));
  }
  if (sorted.negative_infinity_weight > 0) sorted.values.insert(sorted.values.begin(), -infinity);
  if (sorted.positive_infinity_weight > 0) sorted.values.push_back(infinity);
  return std::move(sorted.values);
}

}  // namespace

bool holds_codes(const ColumnInfo& info) {
  return info.type == ValueType::integer && ends_with_word(info.name, "id");
}

bool may_name_a_key(std::string_view name) {
  constexpr std::string_view words[] = {"number", "num", "no", "nr", "key", "code"};
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return ends_with_word(name, word); });
}

bool holds_addresses(const RawColumn& column) {
  const auto is_address = [](const std::string& label) {
    const std::size_t at = label.find('@');
    return at > 0 && at != std::string::npos && label.find(' ') == std::string::npos &&
           label.find('.', at) != std::string::npos;
  };
  return 10 * std::ranges::count_if(column.labels, is_address) > 9 * std::ssize(column.labels);
}

bool is_identifier(const RawColumn& column, const RawTable& table, Context& context) {
  return !column.unreadable.empty() ||
         judge_column(column, table, context).objection == "identifier";
}

ColumnJudgement judge_column(const RawColumn& column, const RawTable& table, Context& context) {
  const ColumnInfo& info = column.info;
  const std::size_t distinct = distinct_values(column);
  ColumnJudgement judgement;
  if (is_quantity(info.type) && distinct > few_values) judgement.kind = VariableKind::binned;
  if (!column.unreadable.empty()) {
    judgement.objection = column.unreadable;
  } else if (distinct == 0) {
    judgement.objection = "all NULL";
  } else if (distinct == 1) {
    judgement.objection = column.codes.has_nulls() ? "constant but for NULLs" : "constant";
  } else if (info.type == ValueType::text) {
    if (info.declared_labels.empty()) judgement.objection = objection_to_text(column, table);
  } else if (holds_codes(info)) {
    const bool many = column.dense || distinct > most_coded_numbers;
    if (!many) judgement.kind = VariableKind::category;
    if (many || identifies_rows(distinct, column, table)) judgement.objection = "identifier";
  } else if (info.type == ValueType::integer && names_codes(info.name) && !column.dense &&
             !identifies_rows(distinct, column, table)) {
    judgement.kind = VariableKind::category;
  } else if (info.type == ValueType::integer && is_row_number(column, table, context)) {
    judgement.objection = "row number";
  } else if (column.evidence.names_entities ||
             (info.type == ValueType::integer && may_name_a_key(info.name) &&
              differs_in_every_row(column, table, context))) {
    judgement.objection = "identifier";
  }
  return judgement;
}

Variable category_variable(const RawColumn& column, const RawTable& table, Context& context) {
  Variable variable{.name = column.info.name, .codec = {.type = column.info.type}};
  if (!column.info.declared_labels.empty()) {
    for (const std::string& declared : column.info.declared_labels) {
      const std::string_view label = trim(declared);
      if (!means_null(label, ValueType::text) &&
          std::ranges::count(variable.domain.states, label) == 0) {
        variable.domain.states.emplace_back(label);
      }
    }
  } else if (variable.codec.type == ValueType::text) {
    variable.domain.states = column.labels;
  } else {
    for (const double number : distinct_quantities(column, context)) {
      variable.domain.states.push_back(column.info.label_of(number));
    }
  }
  if (variable.domain.states.size() > many_categories) {
    pool_rare_states(variable, source_state_weights(column, table, variable),
                     column.evidence.values_per_weight);
  }
  return variable;
}

bool is_rare(double observations, std::size_t values) {
  return values > many_categories && observations < rare_rows - rare_margin;
}

void update_pooled_state(Variable& variable) {
  const bool has_null_state = variable.domain.null_state != unobserved;
  const auto place = variable.domain.states.begin() + variable.ordinary_states();
  if (variable.codec.pooled_values.empty() && variable.domain.pooled_state != unobserved) {
    variable.domain.states.erase(place);
    variable.domain.pooled_state = unobserved;
  } else if (!variable.codec.pooled_values.empty() && variable.domain.pooled_state == unobserved) {
    variable.domain.pooled_state = variable.ordinary_states();
    variable.domain.states.insert(place, unused_label(variable, "(other)"));
  }
  variable.codec.note.clear();
  if (!variable.codec.pooled_values.empty()) {
    variable.codec.note = fmt::format("{} rare values pooled", variable.codec.pooled_values.size());
  }
  if (has_null_state) note_null_state(variable);
}

void add_null_state(Variable& variable) {
  variable.domain.states.push_back(unused_label(variable, "(null)"));
  note_null_state(variable);
}

}  // namespace bayes

#include "repair/people.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "learning/columns/formula_search.hpp"
#include "learning/prepare/column_judgement.hpp"
#include "learning/prepare/full_names.hpp"
#include "schema/code_names.hpp"

namespace bayes {
namespace {

/// Fewer values, such as the kinds of a phone, describe no one.
constexpr int fewest_people = 6;
/// Up to this many values with one partner are rather a code and its label.
constexpr int most_coded_labels = 60;

bool determines(const RawColumn& keys, const RawColumn& values, std::size_t rows,
                Context& context) {
  std::vector<State> seen(keys.codes.states(), unobserved);
  RuleTally tally;
  for (std::size_t row = 0; row < rows; ++row) {
    context.poll_every(row);
    const State key = keys.codes.at(row);
    const State value = values.codes.at(row);
    if (key == unobserved || value == unobserved) continue;
    if (seen[key] != unobserved && !tally.add(seen[key] == value)) return false;
    seen[key] = value;
  }
  return tally.rows() > 0;
}

/// The columns that it determines, and that have at least half as many values.
int count_partners(const RawColumn& keys, const RawTable& table, Context& context) {
  return static_cast<int>(std::ranges::count_if(table.columns, [&](const RawColumn& other) {
    return &other != &keys && !other.dense && 2 * other.codes.states() >= keys.codes.states() &&
           determines(keys, other, table.rows, context);
  }));
}

}  // namespace

bool is_personal(const RawColumn& column) {
  constexpr std::string_view words[] = {"email",     "mail",     "phone",   "telephone", "mobile",
                                        "address",   "ssn",      "iban",    "passport",  "surname",
                                        "firstname", "lastname", "username"};
  constexpr std::string_view owners[] = {"first",  "last",    "full",     "user",  "customer",
                                         "client", "patient", "employee", "person"};
  if (!column.dense && column.codes.states() < fewest_people) return false;
  const std::string_view name = column.info.name;
  const auto ends_in_any = [](std::string_view text, std::span<const std::string_view> some) {
    return std::ranges::any_of(some,
                               [&](std::string_view word) { return ends_with_word(text, word); });
  };
  if (ends_in_any(name, words)) return true;
  if (ends_with_word(name, "name")) {
    const std::string_view before = name.substr(0, name.size() - std::string_view("name").size());
    if (before.empty() ||
        ends_in_any(before.substr(0, before.find_last_not_of("_ .-") + 1), owners))
      return true;
  }
  return holds_addresses(column) || are_full_names(column.labels);
}

const RawColumn* owner_of(const RawColumn& column, std::span<const RawColumn* const> people,
                          std::size_t rows, Context& context) {
  const RawColumn* owner = nullptr;
  for (const RawColumn* person : people) {
    if (column.dense || person->dense || !person->unreadable.empty() ||
        (owner != nullptr && owner->codes.states() <= person->codes.states()))
      continue;
    if (determines(*person, column, rows, context)) owner = person;
  }
  return owner;
}

void suspect_entities(RawTable& table, Context& context) {
  if (!table.entities.keys.empty() && !table.entities.are_periods) return;
  const RawColumn* best = nullptr;
  for (const RawColumn& column : table.columns) {
    const int values = column.dense ? 0 : column.codes.states();
    if (values < fewest_people || 2 * static_cast<std::size_t>(values) > table.rows ||
        (best != nullptr && values <= best->codes.states()))
      continue;
    if (is_personal(column) ||
        count_partners(column, table, context) > (values > most_coded_labels ? 0 : 1))
      best = &column;
  }
  if (best == nullptr) return;
  context.notice("rows with the same \"" + best->info.name + "\" count as one entity");
  table.entities.are_periods = false;
  table.entities.keys.resize(table.rows);
  for_each_step(table.rows, context, [&](std::size_t row) {
    const State key = best->codes.at(row);
    table.entities.keys[row] =
        scramble(key == unobserved ? ~std::uint64_t{row} : static_cast<std::uint64_t>(key));
  });
}

}  // namespace bayes

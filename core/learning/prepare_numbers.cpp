#include "learning/prepare_numbers.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/random.hpp"
#include "learning/column_notices.hpp"
#include "learning/column_roles.hpp"

namespace bayes {

PreparedNumbers prepare_numbers(const RawTable& table, const PrepareOptions& options,
                                Context& context) {
  if (!options.rules.empty()) {
    throw Error(ErrorKind::invalid_argument,
                "the argument variables does not apply to Gaussian data",
                "Transform the columns in the source instead.");
  }
  Prepared left_out{.ignored = options.ignored};
  std::vector<int> columns;
  for (int position = 0; position < std::ssize(table.columns); ++position) {
    context.poll();
    const ColumnInfo& info = table.columns[position].info;
    if (std::ranges::count(options.ignored, info.name, &IgnoredColumn::name) > 0 ||
        std::ranges::count(options.only_keys, info.name) > 0)
      continue;
    const bool named = info.name == options.target ||
                       std::ranges::count(options.needed, info.name) > 0 ||
                       std::ranges::count(options.listed, info.name) > 0;
    std::string objection = judge_column(table.columns[position], table, context).objection;
    if (objection.empty() && !is_quantity(info.type)) objection = "not a number";
    if (named || objection.empty()) {
      columns.push_back(position);
    } else {
      left_out.ignored.push_back({info.name, std::move(objection)});
    }
  }
  announce(left_out, table, context);
  if (columns.empty()) {
    throw Error(ErrorKind::unusable_data, "no column holds numbers that vary",
                "Treat the data as discrete, or list the columns in the argument \"columns\".");
  }
  std::ranges::sort(columns, {},
                    [&](int position) { return hash_text(table.columns[position].info.name); });
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const int position : columns) names.push_back(table.columns[position].info.name);
  PreparedNumbers prepared{make_numeric_table(table, columns, context),
                           NameIndex(std::move(names))};
  if (options.target) prepared.target = prepared.names.find_exact(*options.target);
  return prepared;
}

}  // namespace bayes

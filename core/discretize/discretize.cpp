#include "discretize/discretize.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "discretize/binned_variable.hpp"

namespace bayes {
namespace {

/// A target with more numbers than this is binned.
constexpr std::size_t most_numeric_classes = 20;

Column classes_of_target(const RawTable& table, const RawColumn& target, Context& context) {
  if (!target.unreadable.empty()) {
    throw Error(ErrorKind::unusable_data, fmt::format("column {} cannot be the target: {}",
                                                      quote(target.info.name), target.unreadable));
  }
  if (!target.dense && target.labels.empty() && target.numbers.empty()) {
    throw Error(ErrorKind::unusable_data,
                fmt::format("the target {} is NULL in every row", quote(target.info.name)));
  }
  if (!target.dense && target.numbers.size() <= most_numeric_classes) return target.codes;
  const SortedValues sorted = sort_values(target, table.weights, nullptr, context);
  const Variable binned =
      binned_variable(target.info.name, sorted, choose_cuts(sorted, {}, context));
  return encode(target, binned, table.rows);
}

}  // namespace

std::vector<BinnedColumn> discretize(const RawTable& table, std::span<const int> columns,
                                     std::optional<int> target, const CutOptions& options,
                                     Context& context) {
  const bool joint = options.method == CutMethod::hartemink;
  std::vector<std::vector<double>> cuts(columns.size());
  if (joint) cuts = hartemink_cuts(table, columns, options.bins, context);

  const bool supervised = target && needs_target(options.method);
  const Reservation memory =
      context.reserve(supervised ? 2 * static_cast<double>(table.rows) : 0, "the target");
  const Column classes =
      supervised ? classes_of_target(table, table.columns[*target], context) : Column(0, 0);

  std::vector<BinnedColumn> binned(columns.size());
  context.parallel_for(columns.size(), [&](std::size_t index, int /*worker*/) {
    context.progress("choosing bins", static_cast<double>(index) / std::ssize(columns));
    const RawColumn& column = table.columns[columns[index]];
    const SortedValues sorted =
        sort_values(column, table.weights, supervised ? &classes : nullptr, context);
    if (!joint) cuts[index] = choose_cuts(sorted, options, context);
    binned[index] = {binned_variable(column.info.name, sorted, cuts[index]),
                     bin_weights(sorted, cuts[index])};
  });
  return binned;
}

}  // namespace bayes

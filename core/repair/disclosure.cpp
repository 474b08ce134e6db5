#include "repair/disclosure.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/sort.hpp"
#include "learning/columns/column_values.hpp"

namespace bayes {
namespace {

/// A value, and an entity that holds it.
using Holding = std::pair<double, std::uint64_t>;

/// The value at which that many entities have been met; NaN if there are fewer.
template <class Iterator>
double value_of_nth_entity(Iterator holding, Iterator end, std::size_t count) {
  std::set<std::uint64_t> met;
  for (; holding != end; ++holding) {
    if (std::isfinite(holding->first) && met.insert(holding->second).second && met.size() == count)
      return holding->first;
  }
  return NAN;
}

}  // namespace

Disclosure::Disclosure(const RawColumn& column, const RawColumn* owner, const RawTable& table,
                       std::size_t min_count, Context& context) {
  const Reservation memory =
      context.reserve(static_cast<double>((sizeof(Holding) + sizeof(std::uint32_t)) * table.rows),
                      "counting who holds each value");
  const Entities& entities = table.entities;
  const bool has_keys = owner != nullptr || !entities.keys.empty();
  const auto holder_of = [&](std::size_t row) -> std::uint64_t {
    if (owner != nullptr) return static_cast<std::uint64_t>(owner->codes.at(row));
    return has_keys ? entities.keys[row] : row;
  };
  // Where every row occurs several times, that many of them are one entity.
  const std::size_t needed =
      min_count * (!has_keys && entities.weights_are_counts()
                       ? static_cast<std::size_t>(std::ceil(entities.observation_weight))
                       : 1);
  std::vector<Holding> holdings;
  holdings.reserve(table.rows);
  // Where each row is an entity, more rows of a value than are needed tell nothing new.
  std::vector<std::uint32_t> counts(!has_keys && !column.dense ? column.codes.states() : 0);
  for_each_step(table.rows, context, [&](std::size_t row) {
    if (const State code = counts.empty() ? unobserved : column.codes.at(row);
        code != unobserved && ++counts[code] > needed)
      return;
    const double value = value_at(column, row);
    if (!std::isnan(value)) holdings.emplace_back(value, holder_of(row));
  });
  cancellable_sort(holdings, std::less(), context);
  holdings.erase(std::unique(holdings.begin(), holdings.end()), holdings.end());
  for (std::size_t first = 0, end = 0; first < holdings.size(); first = end) {
    context.poll_every(first);
    while (end < holdings.size() && holdings[end].first == holdings[first].first) ++end;
    if (end - first >= needed) common_.push_back(holdings[first].first);
    rare_ += end - first < needed ? 1 : 0;
  }
  memory_ = context.reserve(static_cast<double>(sizeof(double) * common_.capacity()),
                            "counting who holds each value");
  const auto ends_at = [&](std::size_t count) {
    return NumberRange{value_of_nth_entity(holdings.begin(), holdings.end(), count),
                       value_of_nth_entity(holdings.rbegin(), holdings.rend(), count)};
  };
  NumberRange ends = ends_at(needed);
  if (std::isnan(ends.low)) return;
  // Among few holders of rare values those ends leave next to nothing between them. The quartiles
  // then take their place, which are statistics of enough entities, and no extremes.
  const bool are_rare = !is_common(ends.low) && !is_common(ends.high);
  if (are_rare && (ends.low >= ends.high || holdings.size() < 4 * needed)) {
    std::set<std::uint64_t> holders;
    for_each_step(holdings.size(), context,
                  [&](std::size_t place) { holders.insert(holdings[place].second); });
    ends = ends_at(std::max(2 * needed / min_count, holders.size() / 4));
  }
  if (ends.low == ends.high && is_common(ends.low)) range_ = ends;
  if (!(ends.low < ends.high)) return;
  // Draws pile up at the ends, so those must not be one entity's value.
  const double above_low = std::ranges::upper_bound(holdings, ends.low, {}, &Holding::first)->first;
  const double below_high =
      std::ranges::lower_bound(holdings, ends.high, {}, &Holding::first)[-1].first;
  range_ = {is_common(ends.low) ? ends.low : std::midpoint(ends.low, above_low),
            is_common(ends.high) ? ends.high : std::midpoint(below_high, ends.high)};
}

}  // namespace bayes

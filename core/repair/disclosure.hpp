#pragma once

#include <span>
#include <vector>

#include "data/raw_table.hpp"
#include "schema/state_values.hpp"

namespace bayes {

/// Which of a column's values may be written into a synthetic table. Values are as `value_at` gives
/// them.
class Disclosure {
 public:
  /// The values of `owner`, unless it is null, stand for the entities.
  Disclosure(const RawColumn& column, const RawColumn* owner, const RawTable& table,
             std::size_t min_count, Context& context);

  /// Whether at least `min_count` entities hold it.
  bool is_common(double value) const { return std::ranges::binary_search(common_, value); }
  /// Ascending.
  const std::vector<double>& common_values() const { return common_; }
  /// The distinct values that are not.
  std::size_t rare_values() const { return rare_; }
  /// As many entities lie at or beyond each end, among the finite values, or a quarter of them if
  /// that is less, but at least two. Nothing if fewer hold a value at all. An end is no rare value
  /// itself.
  const std::optional<NumberRange>& range() const { return range_; }

 private:
  Reservation memory_;
  std::vector<double> common_;
  std::size_t rare_ = 0;
  std::optional<NumberRange> range_;
};

}  // namespace bayes

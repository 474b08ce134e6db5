#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "data/raw_table.hpp"
#include "schema/knots.hpp"

namespace bayes {

/// The weight of the rows that have one value and one state of the target.
struct ClassWeight {
  State state;
  double weight;
};

/// A column's distinct finite values with their weights: all that choosing bins needs. A "boundary"
/// b is the gap between `values[b - 1]` and `values[b]`.
struct SortedValues {
  ValueType type = ValueType::real;
  /// The step of which every value is a multiple: 1 for whole numbers, a day for dates, else 0.
  double grain = 0;
  std::vector<double> values;
  /// The weight below each value, then the total.
  std::vector<double> cumulative{0.0};
  double negative_infinity_weight = 0;
  double positive_infinity_weight = 0;
  double null_weight = 0;

  /// The target's states; 0 without a target.
  int classes = 0;
  /// With a target, the entries of value i start at `class_starts[i]`; one more ends the last.
  std::vector<std::size_t> class_starts;
  std::vector<ClassWeight> class_weights;
  Reservation memory;

  std::size_t size() const { return values.size(); }
  double total() const { return cumulative.back(); }
  /// Of the values `first` .. `last` - 1.
  double weight(std::size_t first, std::size_t last) const {
    return cumulative[last] - cumulative[first];
  }
  /// Rows whose target is NULL are left out of these.
  std::span<const ClassWeight> classes_of(std::size_t first, std::size_t last) const {
    return {class_weights.data() + class_starts[first], class_starts[last] - class_starts[first]};
  }
  /// The number of values below `cut`.
  std::size_t boundary_of(double cut) const;
};

/// The column is not text. `weights` has one per row, or none. May run inside `parallel_for`.
SortedValues sort_values(const RawColumn& column, std::span<const double> weights,
                         const Column* target, Context& context);

/// A column's values in the whole source, as far as `table` knows them.
SortedValues source_values(const RawColumn& column, const RawTable& table, Context& context);

/// Values that lie as the knots say, for choosing cuts.
SortedValues spread_values(const Knots& knots, ValueType type, Context& context);

/// Multiplies all weights.
void scale_weights(SortedValues& sorted, double factor);

/// The weight in each bin, infinities included.
std::vector<double> bin_weights(const SortedValues& sorted, std::span<const double> cuts);

}  // namespace bayes

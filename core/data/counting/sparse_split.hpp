#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/counting/counting.hpp"

namespace bayes {

/// Counts by sorting the rows, in time and space that do not depend on the size of the table.
class SparseSplit {
 public:
  SparseSplit(const Dataset& data, std::span<const double> weights,
              std::span<const VariableId> given, VariableId target, Context& context);

  /// Lasts until the next call.
  Contingency count(VariableId candidate);

 private:
  using Rows = std::vector<std::uint32_t>;

  template <class Key>
  Rows sort_by(const Rows& rows, std::span<const Key> keys, std::size_t distinct) const;
  Rows sort_by(const Rows& rows, VariableId variable) const;
  void number_configurations(const Rows& sorted, std::span<const VariableId> given);

  const Dataset& data_;
  std::span<const double> weights_;
  VariableId target_;
  Context& context_;
  Reservation memory_;
  /// Each row's rank among the configurations that occur.
  std::vector<std::uint32_t> configuration_of_;
  std::size_t configurations_ = 1;
  Rows by_target_;
  std::vector<double> counts_;
  std::vector<std::uint64_t> cells_;
};

}  // namespace bayes

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "discretize/sorted_values.hpp"

namespace bayes {

/// A column as the supervised methods see it: blocks of values with their class weights. No optimal
/// cut divides a run of one class (Fayyad and Irani), so such runs are single blocks. Past
/// `max_blocks`, neighbours are joined. "Edge" e lies before block e.
class ClassBlocks {
 public:
  static constexpr int max_blocks = 4096;

  /// `sorted` has a target, and outlives this.
  ClassBlocks(const SortedValues& sorted, Context& context);

  int size() const { return static_cast<int>(boundaries_.size()) - 1; }
  int classes() const { return sorted_.classes; }
  /// The weight of a class between two edges.
  double weight(int first, int last, State state) const {
    return below(last)[state] - below(first)[state];
  }
  double total() const { return total_; }

  /// Round cuts at the ascending inner edges.
  std::vector<double> cuts_at(std::span<const int> edges) const;

 private:
  const double* below(int edge) const {
    return cumulative_.data() + static_cast<std::size_t>(edge) * classes();
  }

  const SortedValues& sorted_;
  std::vector<std::size_t> boundaries_;
  Reservation memory_;
  std::vector<double> cumulative_;
  double total_ = 0;
};

}  // namespace bayes

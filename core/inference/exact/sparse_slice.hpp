#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "factor/sparse_contraction.hpp"
#include "model/network.hpp"

namespace bayes {

/// The part of a sparse table that is left when some members of its family are fixed and the rest
/// keep some of their states. The object holds scratch space.
class SparseSlice {
 public:
  /// Starts with each member fixed at its entry of `states`.
  void start(const Network& network, VariableId node, std::span<const State> states);
  /// Lets a member run over `states`, which ascend. The last to be freed varies fastest.
  void free(VariableId member, std::span<const State> states);

  /// Writes the probability of each combination of the free members.
  void expand(std::span<double> cells, Context& context) const;
  /// The slice as it is, on the linear scale and in `SparseFactor::cells_needed` cells. The child
  /// is free.
  SparseFactor keep_sparse(std::span<double> cells, Context& context) const;

 private:
  struct FreeParent {
    std::span<const State> states;
    /// In the table's configurations.
    std::uint64_t stride;
  };

  /// Calls `visit(cpt_row)`, with a position among the listed configurations or none, for each
  /// combination of the free parents.
  template <class Visit>
  void for_each_cpt_row(Context& context, Visit visit) const;

  const Network* network_ = nullptr;
  const SparseTable* table_ = nullptr;
  VariableId node_ = 0;
  std::span<const State> fixed_;
  /// With each free parent in its state 0.
  std::uint64_t first_configuration_ = 0;
  std::vector<FreeParent> parents_;
  /// Empty while the child is fixed.
  std::span<const State> child_states_;
  /// The combinations of the parents that were freed after the child.
  std::size_t child_stride_ = 1;
};

}  // namespace bayes

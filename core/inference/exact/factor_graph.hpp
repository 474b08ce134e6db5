#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "base/lazy.hpp"
#include "base/lists.hpp"
#include "inference/exact/decomposition.hpp"
#include "model/network.hpp"

namespace bayes {

/// A set of states is held in one word, in which state s has the bit s modulo this.
inline constexpr int state_mask_bits = 64;

/// The state of a variable in a row, which may stop short of the auxiliary variables.
inline State state_in(std::span<const State> states, int variable) {
  return variable < std::ssize(states) ? states[variable] : unobserved;
}

/// A network as factors, which are dense but for its sparse tables. Its variables are the
/// network's, then auxiliary ones. The network must outlive it, and tables are read in place.
class FactorGraph {
 public:
  struct Member {
    int variable;
    std::uint32_t stride;
  };
  struct Factor {
    std::span<const double> values;
    /// The node whose distribution it is, or is a part of.
    VariableId owner;
    bool has_zeros;

    /// It is then its owner's `SparseTable`, and its members' strides are 0.
    bool is_sparse() const { return values.empty(); }
  };
  /// A node's factors are consecutive.
  struct FactorRange {
    int first;
    int count;
  };
  static constexpr std::int64_t incomplete = -1;

  FactorGraph(const Network& network, Context& context);

  /// For `CompiledNetwork::change_distributions`. False when the scopes, sizes or kinds of factors
  /// have changed too.
  bool refresh(Context& context);

  const Network& network() const { return *network_; }
  int variables() const { return static_cast<int>(sizes_.size()); }
  bool is_auxiliary(int variable) const { return variable >= network_->size(); }
  int size(int variable) const { return sizes_[variable]; }
  std::span<const int> sizes() const { return sizes_; }
  std::span<const int> factors_with(int variable) const { return holders_[variable]; }

  /// Factors are in the topological order of their owners.
  int factors() const { return static_cast<int>(factors_.size()); }
  const Factor& factor(int index) const { return factors_[index]; }
  std::span<const Member> members(int factor) const { return members_[factor]; }
  std::span<const int> factors_with_zeros() const { return with_zeros_; }
  FactorRange factors_of(VariableId node) const { return ranges_[node]; }
  /// Empty for a table.
  const Decomposition& decomposition(VariableId node) const { return decompositions_[node]; }

  /// The factor's cell, or `incomplete` when one of its variables is unobserved.
  std::int64_t cell_at(int factor, std::span<const State> states) const {
    std::int64_t cell = 0;
    State missing = 0;
    for (const Member& member : members_[factor]) {
      const State state = state_in(states, member.variable);
      missing |= state;
      cell += std::int64_t{state} * member.stride;
    }
    return missing < 0 ? incomplete : cell;
  }

  /// The value in the cell that `cell_at` gave for `states`.
  double value_at(const Factor& factor, std::int64_t cell, std::span<const State> states) const {
    return factor.is_sparse() ? network_->probability_at(factor.owner, states)
                              : factor.values[cell];
  }

  /// For a dense factor that has zeros, a mask of its last variable's possible states for each
  /// combination of the others.
  std::span<const std::uint64_t> supports(int factor) const { return supports_[factor]; }

  /// Each variable's place in an elimination of the whole graph, which also serves its components.
  std::span<const int> ranks(Context& context) const;
  /// The same for an elimination from the roots down, which suits chains and time slices.
  std::span<const int> sweep_ranks() const { return sweep_ranks_; }

 private:
  void build(Context& context);
  void add_factor(VariableId owner, std::span<const int> scope, std::span<const double> values,
                  Context& context);

  const Network* network_;
  Reservation memory_;
  std::vector<int> sizes_;
  std::vector<Factor> factors_;
  Lists<int> scopes_;
  Lists<Member> members_;
  Lists<int> holders_;
  Lists<std::uint64_t> supports_;
  std::vector<int> with_zeros_;
  std::vector<FactorRange> ranges_;
  std::vector<Decomposition> decompositions_;
  Lazy<std::vector<int>> ranks_;
  std::vector<int> sweep_ranks_;
};

}  // namespace bayes

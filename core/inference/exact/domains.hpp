#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "inference/exact/factor_graph.hpp"

namespace bayes {

/// What is known of each variable of a factor graph: the states that it may still take, and any
/// likelihood. A variable with one state left is fixed, and drops out of every table.
class Domains {
 public:
  explicit Domains(const FactorGraph& graph);

  /// Forgets everything about a variable, then fixes it unless `state` is `unobserved`.
  void reset(int variable, State state);
  /// Sets or clears a state, and keeps the rest.
  void assume(int variable, State state) { states_[variable] = state; }
  /// These are false when no state is left. The weights must outlive their use here.
  bool keep_first(int variable, int count);
  bool weigh(int variable, std::span<const double> weights);

  /// Removes the states that no nonzero cell of one of the dense `factors` supports, until none is
  /// left to remove. False when that shows the evidence to be impossible.
  bool narrow(std::span<const int> factors, Context& context);

  /// Per variable; `unobserved` unless it is fixed.
  std::span<const State> states() const { return states_; }
  bool is_fixed(int variable) const { return states_[variable] != unobserved; }
  /// Empty when there is none.
  std::span<const double> likelihood(int variable) const { return entries_[variable].likelihood; }

  template <class Visit>
  void for_each_state(int variable, Visit visit) const {
    const Entry& entry = entries_[variable];
    for (State first = 0; first < entry.limit; first += state_mask_bits) {
      for (std::uint64_t bits = entry.mask; bits != 0; bits &= bits - 1) {
        const State state = first + std::countr_zero(bits);
        if (state < entry.limit) visit(state);
      }
    }
  }

 private:
  /// State s is possible when it is below `limit` and bit s modulo 64 is set. States that share a
  /// bit are kept while one of them is possible, which costs time but is never wrong.
  struct Entry {
    std::uint64_t mask = 0;
    int limit = 0;
    std::span<const double> likelihood;
  };
  /// A free variable of the factor under revision, other than its last.
  struct Loop {
    int variable;
    std::size_t mask_stride;
    std::uint64_t supported;
  };
  enum class Status : std::uint8_t { excluded, settled, queued };

  bool restrict_to(int variable, std::uint64_t mask);
  bool revise(int factor, Context& context);
  std::uint64_t find_supports(std::size_t depth, const std::uint64_t* masks, std::uint64_t allowed,
                              Context& context);

  const FactorGraph* graph_;
  std::vector<State> states_;
  std::vector<Entry> entries_;
  std::vector<Status> statuses_;
  std::vector<int> included_;
  std::vector<int> queue_;
  std::vector<Loop> loops_;
};

}  // namespace bayes

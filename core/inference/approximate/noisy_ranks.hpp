#pragma once

#include <cstddef>
#include <span>

#include "conditional/noisy.hpp"
#include "inference/approximate/wide_number.hpp"

// Arithmetic on a noisy node's proposals, in time linear in its parents. Vectors are indexed by
// rank: a position in `Noisy::dominance`. Nothing is subtracted, so tiny values stay exact.

namespace bayes {

template <class Ranked>
void copy_ranks(const Ranked& ranked, std::span<WideNumber> copy) {
  for (std::size_t rank = 0; rank < copy.size(); ++rank) copy[rank] = ranked[rank];
}

/// The adjoint of `admit_proposal`: `before[k]` is the mean of `after[max(k, proposal)]`.
inline void average_over_proposal(std::span<const WideNumber> proposal,
                                  std::span<const WideNumber> after, std::span<WideNumber> before) {
  WideNumber sum;
  for (std::size_t rank = 0; rank < before.size(); ++rank) {
    sum += proposal[rank];
    before[rank] = sum * after[rank];
  }
  sum = 0;
  for (std::size_t rank = before.size(); rank-- > 0;) {
    before[rank] += sum;
    sum += proposal[rank] * after[rank];
  }
}

/// The node's distribution, where `state_of(position)` gives each parent's state. `winner` may be
/// shorter than the states, for the lowest ranks only.
template <class StateOf>
void noisy_winner(const Noisy& gate, const StateOf& state_of, std::span<WideNumber> winner) {
  copy_ranks(gate.ranked_leak(), winner);
  for (std::size_t parent = 0; parent < gate.effects.size(); ++parent) {
    const ByRank effect = gate.ranked_effect(parent, state_of(parent));
    bool active = effect[0] != 1;
    for (std::size_t rank = 1; rank < winner.size(); ++rank) active |= effect[rank] != 0;
    if (active) admit_proposal(effect, winner, winner.size());
  }
}

}  // namespace bayes

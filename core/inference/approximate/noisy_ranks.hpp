#pragma once

#include <cstddef>
#include <span>

#include "inference/approximate/wide_number.hpp"
#include "network/distribution.hpp"

// Arithmetic on a noisy node's proposals, in time linear in its parents. Vectors are indexed by
// rank: a position in `Noisy::dominance`. Nothing is subtracted, so tiny values stay exact.

namespace bayes {

/// One row of proposals, read by rank.
struct RankedRow {
  const double* row;
  const State* dominance;

  double operator[](std::size_t rank) const { return row[dominance[rank]]; }
};

inline RankedRow ranked_leak(const Noisy& gate) {
  return {gate.leak.data(), gate.dominance.data()};
}

inline RankedRow ranked_effect(const Noisy& gate, std::size_t parent, State state) {
  return {&gate.effects[parent][state * gate.dominance.size()], gate.dominance.data()};
}

template <class Row>
void copy_ranks(const Row& row, std::span<WideNumber> copy) {
  for (std::size_t rank = 0; rank < copy.size(); ++rank) copy[rank] = row[rank];
}

/// Makes `winner` the distribution of the higher of itself and an independent `proposal`.
template <class Row>
void admit_proposal(const Row& proposal, std::span<WideNumber> winner) {
  WideNumber winner_below;
  WideNumber proposal_up_to;
  for (std::size_t rank = 0; rank < winner.size(); ++rank) {
    const WideNumber held = winner[rank];
    const WideNumber proposed = proposal[rank];
    proposal_up_to += proposed;
    winner[rank] = held * proposal_up_to + proposed * winner_below;
    winner_below += held;
  }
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
  copy_ranks(ranked_leak(gate), winner);
  for (std::size_t parent = 0; parent < gate.effects.size(); ++parent) {
    const RankedRow effect = ranked_effect(gate, parent, state_of(parent));
    bool active = effect[0] != 1;
    for (std::size_t rank = 1; rank < winner.size(); ++rank) active |= effect[rank] != 0;
    if (active) admit_proposal(effect, winner);
  }
}

inline std::size_t rank_of(const Noisy& gate, State state) {
  return std::ranges::find(gate.dominance, state) - gate.dominance.begin();
}

}  // namespace bayes

#pragma once

#include <algorithm>
#include <cstdint>

#include "base/names.hpp"
#include "conditional/kind.hpp"

namespace bayes {

enum class Gate : std::uint8_t { noisy_or, noisy_and, noisy_max, noisy_min };

inline constexpr Choice<Gate> gates[] = {{"noisy_or", Gate::noisy_or},
                                         {"noisy_and", Gate::noisy_and},
                                         {"noisy_max", Gate::noisy_max},
                                         {"noisy_min", Gate::noisy_min}};
constexpr const auto& choices_of(Gate /*any*/) {
  return gates;
}

/// Numbers for each state, read or written by rank: a position in `Noisy::dominance`.
template <class Number>
struct ByRank {
  Number* by_state;
  const State* dominance;

  Number& operator[](std::size_t rank) const { return by_state[dominance[rank]]; }
};

/// Noisy-MAX (Henrion, 1989; Díez, 1993). Each parent, and the leak, proposes a state
/// independently, and the most dominant proposal wins:
///
///     P(rank of child <= k | parents) = product over proposers of P(rank of proposal <= k)
///
/// The four gates differ only in which end of the states dominates, so `gate` is just their name.
struct Noisy {
  static constexpr std::string_view name = "noisy";
  static constexpr const char* member_names[] = {"gate", "dominance", "effects", "leak"};

  Gate gate = Gate::noisy_or;
  /// The child's states from neutral to dominant: "absent" first for OR, "present" first for AND.
  std::vector<State> dominance;
  /// Per parent, one CPT row of proposals for each of its states.
  std::vector<std::vector<double>> effects;
  std::vector<double> leak;

  ByRank<const double> ranked_leak() const { return {leak.data(), dominance.data()}; }
  ByRank<const double> ranked_effect(std::size_t parent, State state) const {
    return {&effects[parent][state * dominance.size()], dominance.data()};
  }
  std::size_t rank_of(State state) const {
    return std::ranges::find(dominance, state) - dominance.begin();
  }

  void validate(const DistributionCheck& check) const;
  void write_cpt_row(const FamilyShape& shape, ParentStates parents,
                     std::span<double> cpt_row) const;
  double least_probability() const;
  double free_parameters(const FamilyShape& shape) const;
  ParameterLayout layout(const FamilyShape& shape) const;
  std::vector<std::vector<double>*> parameter_blocks();
  std::optional<std::size_t> stored_cpt_row(const FamilyShape& shape, ParentStates parents) const;
  void for_each_stored_cpt_row(const FamilyShape& shape, Context& context,
                               const CptRowVisitor& visit) const;
  ParameterOrder reorder_states(StateReordering& reordering);

  bool operator==(const Noisy&) const = default;
};

/// The recurrence of noisy-MAX. Makes the lowest `ranks` of `winner` the distribution of the higher
/// of itself and an independent `proposal`:
///
///     P(max = k) = P(winner = k) P(proposal <= k) + P(proposal = k) P(winner < k)
///
/// Nothing is subtracted, so tiny probabilities keep their digits.
template <class Proposal, class Winner>
void admit_proposal(const Proposal& proposal, const Winner& winner, std::size_t ranks) {
  using Number = std::remove_cvref_t<decltype(winner[0])>;
  Number winner_below = 0;
  Number proposal_up_to = 0;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const Number held = winner[rank];
    const Number proposed = proposal[rank];
    proposal_up_to += proposed;
    winner[rank] = held * proposal_up_to + proposed * winner_below;
    winner_below += held;
  }
}

}  // namespace bayes

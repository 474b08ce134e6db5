#include "parameters/compact/noisy_learning.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "base/names.hpp"

namespace bayes {
namespace {

constexpr std::string_view labels_of_absence[] = {"false",  "f",    "no",  "n",        "0",
                                                  "absent", "none", "off", "negative", "never"};

std::optional<State> absent_state(const Variable& variable) {
  for (State state = 0; state < variable.ordinary_states(); ++state) {
    if (std::ranges::count(labels_of_absence, fold(variable.domain.states[state])) > 0)
      return state;
  }
  return std::nullopt;
}

/// The states as they are listed, turned or rotated so that the one that means absence is first.
std::vector<State> ascending_states(const Variable& variable) {
  std::vector<State> order(variable.size());
  std::iota(order.begin(), order.end(), 0);
  const State absent = absent_state(variable).value_or(0);
  if (absent == variable.size() - 1) {
    std::ranges::reverse(order);
  } else {
    std::rotate(order.begin(), order.begin() + absent, order.begin() + absent + 1);
  }
  return order;
}

/// The parent's state under which the child's rank is lowest on average.
State weakest_state(std::size_t parent, int states, std::span<const double> ranks,
                    const FamilyCombinations& rows) {
  std::vector<double> totals(states);
  std::vector<double> means(states);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const State state = rows.parents(row)[parent];
    totals[state] += rows.weight(row);
    means[state] += rows.weight(row) * ranks[rows.child(row)];
  }
  // One imagined row of the highest rank keeps a rare state from winning by chance.
  const auto highest = static_cast<double>(ranks.size() - 1);
  for (State state = 0; state < states; ++state) {
    means[state] = (means[state] + highest) / (totals[state] + 1);
  }
  return static_cast<State>(std::ranges::min_element(means) - means.begin());
}

}  // namespace

Noisy start_noisy(Gate gate, std::span<const Variable* const> family,
                  const FamilyCombinations& rows, Context& context) {
  const bool rising = gate == Gate::noisy_or || gate == Gate::noisy_max;
  const int states = family.back()->size();
  Noisy noisy{.gate = gate, .dominance = ascending_states(*family.back())};
  if (!rising) std::ranges::reverse(noisy.dominance);
  std::vector<double> ranks(states);
  for (int rank = 0; rank < states; ++rank) ranks[noisy.dominance[rank]] = rank;

  // Each proposer starts this weak, so that many of them together do not saturate the child.
  const double active = 1 / static_cast<double>(family.size() + 1);
  noisy.leak.assign(states, active / states);
  noisy.leak[noisy.dominance[0]] += 1 - active;
  for (std::size_t parent = 0; parent + 1 < family.size(); ++parent) {
    context.poll();
    const Variable& cause = *family[parent];
    const std::optional<State> absent = absent_state(cause);
    State neutral = 0;
    if (absent && (rising || cause.size() == 2)) {
      neutral = rising ? *absent : 1 - *absent;
    } else {
      neutral = weakest_state(parent, cause.size(), ranks, rows);
    }
    std::vector<double>& effects = noisy.effects.emplace_back();
    for (State state = 0; state < cause.size(); ++state) {
      for (State proposed = 0; proposed < states; ++proposed) {
        const double certain = proposed == noisy.dominance[0] ? 1 : 0;
        effects.push_back(state == neutral ? certain : noisy.leak[proposed]);
      }
    }
  }
  return noisy;
}

ProposalModel::ProposalModel(const Noisy& noisy)
    : dominance_(noisy.dominance), ranks_(dominance_.size()) {
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) ranks_[dominance_[rank]] = rank;
  const auto add_proposer = [&](const std::vector<double>& cells) {
    starts_.push_back(chances_.size());
    for (std::size_t cpt_row = 0; cpt_row < cells.size(); cpt_row += dominance_.size()) {
      double sum = 0;
      for (const State state : dominance_) {
        chances_.push_back(cells[cpt_row + state]);
        cumulative_.push_back(sum += cells[cpt_row + state]);
        logarithms_.push_back(std::log(sum));
      }
    }
  };
  std::ranges::for_each(noisy.effects, add_proposer);
  add_proposer(noisy.leak);
}

ProposalModel::Outcome ProposalModel::outcome_of(std::span<const State> parents,
                                                 std::size_t rank) const {
  Outcome outcome{.log_below = rank == 0 ? -std::numeric_limits<double>::infinity() : 0};
  for (std::size_t proposer = 0; proposer < starts_.size(); ++proposer) {
    const std::size_t cell = cpt_row_of(parents, proposer) + rank;
    outcome.log_within += logarithms_[cell];
    if (rank > 0) outcome.log_below += logarithms_[cell - 1] - logarithms_[cell];
  }
  return outcome;
}

double ProposalModel::support(std::size_t cpt_row, std::size_t proposed, std::size_t rank,
                              double below) const {
  const double within = 1 / cumulative_[cpt_row + rank];
  if (proposed == rank || below == 0) return within;
  return std::max(within - below / cumulative_[cpt_row + rank - 1], 0.0);
}

double ProposalModel::add_proposals(std::span<const State> parents, State child, double weight,
                                    std::span<double> counts, std::span<double> variances) const {
  const std::size_t rank = ranks_[child];
  const Outcome outcome = outcome_of(parents, rank);
  const double reached = -std::expm1(outcome.log_below);
  if (!std::isfinite(outcome.log_within) || !(reached > 0)) {
    return -std::numeric_limits<double>::infinity();
  }
  const double below = std::exp(outcome.log_below);
  for (std::size_t proposer = 0; proposer < starts_.size(); ++proposer) {
    const std::size_t cpt_row = cpt_row_of(parents, proposer);
    for (std::size_t proposed = 0; proposed <= rank; ++proposed) {
      const double chance = chances_[cpt_row + proposed];
      if (chance == 0) continue;
      const double posterior =
          chance == 1 ? 1 : chance * support(cpt_row, proposed, rank, below) / reached;
      counts[cpt_row + dominance_[proposed]] += weight * posterior;
      if (!variances.empty()) {
        variances[cpt_row + dominance_[proposed]] += weight * posterior * (1 - posterior);
      }
    }
  }
  return outcome.log_within + std::log(reached);
}

double ProposalModel::variance(std::span<const State> parents, State child,
                               std::span<const double> concentrations) const {
  const std::size_t rank = ranks_[child];
  const Outcome outcome = outcome_of(parents, rank);
  if (!std::isfinite(outcome.log_within)) return 0;
  const double below = std::exp(outcome.log_below);
  double variance = 0;
  for (std::size_t proposer = 0; proposer < starts_.size(); ++proposer) {
    const std::size_t cpt_row = cpt_row_of(parents, proposer);
    double square = 0;
    for (std::size_t proposed = 0; proposed <= rank; ++proposed) {
      square += chances_[cpt_row + proposed] * std::pow(support(cpt_row, proposed, rank, below), 2);
    }
    variance += std::max(square - (1 - below) * (1 - below), 0.0) /
                (concentrations[cpt_row / dominance_.size()] + 1);
  }
  return variance * std::exp(2 * outcome.log_within);
}

}  // namespace bayes

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "parameters/family_data.hpp"
#include "parameters/fit_problem.hpp"

namespace bayes {

/// One node's form, with the values to start from, and its prior's pseudo-count for each cell.
struct FamilyEstimate {
  Distribution distribution;
  std::vector<double> prior;
  /// Per CPT row; empty when all are 1.
  std::vector<double> design_effects{};
};

/// Chooses a node's form and prior from its counts, which are worth `trust` times as many complete
/// rows, and estimates its cells. A noisy node only gets a start. With `as_table`, a tree or
/// diagram that is yet to be learned is a table instead, where that fits.
FamilyEstimate estimate_family(const FamilyProblem& problem, const ParameterOptions& options,
                               const FamilyData& data, double trust, bool as_table,
                               Context& context);

/// The cells of all nodes as one vector, for methods that need not know whose they are.
class NetworkEstimate {
 public:
  NetworkEstimate(const FitProblem& problem, std::vector<FamilyEstimate> families,
                  Context& context);

  int size() const { return static_cast<int>(families_.size()); }
  std::size_t cells() const { return offsets_.back(); }
  std::size_t offset(VariableId node) const { return offsets_[node]; }
  std::size_t states(VariableId node) const { return states_[node]; }
  const FamilyEstimate& family(VariableId node) const { return families_[node]; }

  /// A node's part of a vector of cells.
  template <class Cells>
  auto part(VariableId node, Cells& cells) const {
    return std::span(cells).subspan(offsets_[node], offsets_[node + 1] - offsets_[node]);
  }

  /// Calls `visit(first cell, states)` for each CPT row.
  template <class Visit>
  void for_each_cpt_row(Visit visit) const {
    for (VariableId node = 0; node < size(); ++node) {
      for (std::size_t cpt_row = offsets_[node]; cpt_row < offsets_[node + 1];
           cpt_row += states_[node]) {
        if (cpt_row % cells_per_poll < states_[node]) context_->poll();
        visit(cpt_row, states_[node]);
      }
    }
  }

  /// The prior's pseudo-counts plus the counts of earlier rows.
  const std::vector<double>& background() const { return background_; }

  std::vector<double> parameters() const;
  void set_parameters(std::span<const double> parameters);

  /// Each CPT row divided by its sum.
  std::vector<double> normalized(std::vector<double> cells) const;
  /// The parameters that best explain `counts` and the background: EM's M step.
  std::vector<double> maximize(std::span<const double> counts) const;
  /// The log-density of the parameters' logits under the background, but for a constant: the sum
  /// over cells of background ln(parameter).
  double log_prior(std::span<const double> parameters) const;

 private:
  static constexpr std::size_t cells_per_poll = 1024;

  std::vector<FamilyEstimate> families_;
  std::vector<std::size_t> offsets_{0};
  std::vector<std::size_t> states_;
  std::vector<double> background_;
  Context* context_;
  Reservation memory_;
};

}  // namespace bayes

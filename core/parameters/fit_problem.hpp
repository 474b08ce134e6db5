#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "graph/dag.hpp"
#include "parameters/family_data.hpp"
#include "parameters/parameter_options.hpp"

namespace bayes {

/// What a node keeps of earlier rows. All is empty when there were none.
struct PastCounts {
  /// Per cell, without what only stood in for NULLs.
  std::vector<double> counts{};
  /// These three are per CPT row: what stood in for NULLs, how much weight of complete rows the
  /// counts are worth, and their design effect.
  std::vector<double> imputed{};
  std::vector<double> information{};
  std::vector<double> design_effects{};
  /// For a sparse table, in place of all those.
  FamilyCombinations cells{};
  /// For a continuous variable, in place of all those.
  std::optional<GaussianStatistics> gaussian{};
};

/// What is settled about one node before the rows are read. Cells are those of its `Statistics`.
struct FamilyProblem {
  /// The parents, then the child.
  std::vector<const Variable*> family;
  FamilyShape shape;
  DistributionKind kind = DistributionKind::table;
  /// Where iteration starts. A compact one also fixes the form.
  std::optional<Distribution> start{};
  /// Pseudo-counts in place of the network's prior: one per cell, or one per state.
  std::vector<double> given_prior{};
  PastCounts past{};
  /// Whether `start` is also the result of the discrete fit, as for every continuous variable.
  bool is_fixed = false;
  /// What `start` is to the fit of a continuous variable, which follows.
  enum class GaussianStart : std::uint8_t { placeholder, guess, result };
  GaussianStart gaussian_start = GaussianStart::placeholder;

  const Variable& child() const { return *family.back(); }
  bool keeps_form() const { return start && (is_fixed || !std::holds_alternative<Table>(*start)); }
  bool is_table() const { return kind == DistributionKind::table && !keeps_form(); }
  /// A sparse table is estimated once, from the rows that hold its whole family.
  bool is_sparse() const { return kind == DistributionKind::sparse; }
  /// Whether the family's counts are held as a table.
  bool is_dense() const;
};

/// The variables, the graph and the options must outlive it.
struct FitProblem {
  std::span<const Variable> variables;
  const Dag& dag;
  const ParameterOptions& options;
  std::vector<FamilyProblem> families{};
  Reservation memory{};
};

/// Makes it that of a continuous variable, without a guess. Throws for one that is too large.
void make_gaussian(FamilyProblem& family, const ParameterOptions& options);

bool has_automatic_prior(const FamilyProblem& family, const ParameterOptions& options);

/// Whether a family that nobody has given a form gets a sparse table.
bool takes_sparse_table(const FamilyProblem& family, const ParameterOptions& options);

/// Checks the options against the variables, and refuses a table that would be too large.
FitProblem make_problem(std::span<const Variable> variables, const Dag& dag,
                        const ParameterOptions& options, Context& context);
FitProblem make_problem(std::span<const Variable>, const Dag&, ParameterOptions&&,
                        Context&) = delete;

/// The gate of a noisy kind.
std::optional<Gate> gate_of(DistributionKind kind);

}  // namespace bayes

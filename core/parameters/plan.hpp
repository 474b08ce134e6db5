#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "graph/dag.hpp"
#include "parameters/parameter_options.hpp"

namespace bayes {

/// What is settled about one node before the rows are read. Cells are those of its `Statistics`.
struct FamilyPlan {
  /// The parents, then the child.
  std::vector<const Variable*> family;
  FamilyShape shape;
  DistributionKind kind = DistributionKind::table;
  /// Where iteration starts. A compact one also fixes the form.
  std::optional<Distribution> start{};
  /// Pseudo-counts in place of the network's prior: one per cell, or one per state.
  std::vector<double> given_prior{};
  /// From earlier rows: a count per cell, and per row how many complete rows they are worth.
  std::vector<double> past_counts{};
  std::vector<double> past_information{};
  /// Whether `start` is also the result.
  bool is_fixed = false;

  const Variable& child() const { return *family.back(); }
  bool keeps_form() const { return start && (is_fixed || !std::holds_alternative<Table>(*start)); }
  bool is_table() const { return kind == DistributionKind::table && !keeps_form(); }
  /// Whether the family's counts are held as a table.
  bool is_dense() const;
};

/// The variables, the graph and the options must outlive it.
struct FitPlan {
  std::span<const Variable> variables;
  const Dag& dag;
  const ParameterOptions& options;
  std::vector<FamilyPlan> families{};
  Reservation memory{};
};

/// Checks the options against the variables, and refuses a table that would be too large.
FitPlan make_plan(std::span<const Variable> variables, const Dag& dag,
                  const ParameterOptions& options, Context& context);

/// `parallel_for`, but on the calling thread when `steps`, the simple steps of all tasks together,
/// would not repay starting others.
void run_tasks(std::size_t count, double steps, Context& context,
               const std::function<void(std::size_t, int)>& task);

/// The gate of a noisy kind.
std::optional<Gate> gate_of(DistributionKind kind);

}  // namespace bayes

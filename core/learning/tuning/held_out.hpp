#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/dataset.hpp"

namespace bayes {

/// A variable and its rows, as the search for good bins and arcs sees them.
struct CodedVariable {
  CodedVariable(Variable variable, Column codes, double correlation);

  /// As a parent, NULL is one more state. That stands in for summing over the parent, and keeps
  /// the same rows in every candidate family, so that their scores compare.
  const Variable& as_parent() const { return with_null ? *with_null : variable; }

  Variable variable;
  Column codes;
  /// Its intraclass correlation, as in `DesignEffects`.
  double correlation;
  std::optional<Variable> with_null{};
  Column codes_with_null{0, 0};
  /// Reserves the memory of `codes`, unless the owner of this variable has.
  Reservation memory{};
};

using CodedFamily = std::vector<const CodedVariable*>;

/// The cells of a table over the parents, then the child.
double family_cells(const CodedFamily& family);

/// What the rows weigh, and how they share their evidence.
struct RowWeights {
  /// One per row, or none when all are 1.
  std::span<const double> weights{};
  /// One per row, or none when each unit of weight is a piece of evidence.
  std::span<const Kinship> kinships{};
  Kinship mean_kinship{};
};

/// How far a family's cells repeat within an entity, as in `DesignEffects`.
double family_correlation(const CodedFamily& family);

/// A family's table as the `auto` prior estimates it, and how well it predicts each row from the
/// rows of all other entities. Leaving one out is cross-validation that needs no folds and no
/// second count:
///
///     log-likelihood = sum over cells of  count ln(left_out)
struct HeldOutTable {
  std::vector<double> counts;
  std::vector<double> estimate;
  /// A cell's estimate had one piece of its evidence been left out. Only for positive counts.
  std::vector<double> left_out;

  /// Over the rows whose child is not NULL.
  double log_likelihood() const;
};

/// Writes each row's cell, or `family_cells(family)` for a row whose child is NULL.
void find_cells(const CodedFamily& family, std::span<std::uint32_t> cells);

/// `cells` is from `find_cells`. Any thread.
HeldOutTable hold_out(const CodedFamily& family, std::span<const std::uint32_t> cells,
                      const RowWeights& rows, Context& context);
HeldOutTable hold_out(const CodedFamily& family, const RowWeights& rows, Context& context);

/// The cells that a table may have for each observation. Smoothing makes tables with far more cells
/// than rows useful.
inline constexpr double joint_cells_per_row = 16;

/// In nats per state of the child. A table with parents is smoothed once more than one without, so
/// even an idle parent wins back part of what it costs to estimate a nearly even distribution.
inline constexpr double first_parent_price = 0.5;

/// The largest table worth trying: `wanted` cells, within bounds that suit any source.
double most_family_cells(double wanted);

}  // namespace bayes

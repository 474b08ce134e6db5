#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/dataset.hpp"
namespace bayes {

/// A variable and its rows, as the search for good bins and arcs sees them.
struct CodedVariable {
  CodedVariable(Variable variable, Column codes);

  /// As a parent, NULL is one more state. That stands in for summing over the parent, and keeps
  /// the same rows in every candidate family, so that their scores compare.
  const Variable& as_parent() const { return with_null ? *with_null : variable; }

  Variable variable;
  Column codes;
  std::optional<Variable> with_null{};
  Column codes_with_null{0, 0};
  /// Covers `codes`, where its owner does not.
  Reservation memory{};
};

using Family = std::vector<const CodedVariable*>;

/// The cells of a table over the parents, then the child.
double family_cells(const Family& family);

/// A family's table as the `auto` prior estimates it, and how well it predicts each row from all
/// the others. Leaving one row out is cross-validation that needs no folds and no second count.
struct HeldOutTable {
  std::vector<double> counts;
  std::vector<double> estimate;
  /// Where the count is positive.
  std::vector<double> left_out;

  /// Over the rows whose child is not NULL.
  double log_likelihood() const;
};

/// Writes each row's cell, or `family_cells(family)` for a row whose child is NULL.
void find_cells(const Family& family, std::span<std::uint32_t> cells);

/// `cells` is from `find_cells`; `weights` has one per row, or none. Any thread.
HeldOutTable hold_out(const Family& family, std::span<const std::uint32_t> cells,
                      std::span<const double> weights, Context& context);
HeldOutTable hold_out(const Family& family, std::span<const double> weights, Context& context);

/// The largest table worth trying: `wanted` cells, within bounds that suit any source.
double most_family_cells(double wanted);

}  // namespace bayes

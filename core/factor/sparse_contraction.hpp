#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "base/context.hpp"
#include "factor/contraction.hpp"

namespace bayes {

/// The position of `state` among ascending `states`.
inline std::optional<std::size_t> place_among(std::span<const int> states, int state) {
  if (state < std::ssize(states) && states[state] == state) return state;
  const auto found = std::ranges::lower_bound(states, state);
  if (found == states.end() || *found != state) return std::nullopt;
  return found - states.begin();
}

/// A factor that is sparse plus rank one, over a child and some other variables:
///
///     M(r, child) = own(r, child) + spare(r) fallback(child)
///
/// There is one CPT row r for each combination of the other variables. Nothing is negative, so no
/// sum cancels, and a listed cell is never below the rank-one part, so a maximum may take the two
/// parts separately.
struct SparseFactor {
  static constexpr double unlisted = -1;

  /// The cells of the arena that `place` divides.
  static double cells_needed(double cpt_rows, double states) { return 2 * cpt_rows + states; }
  /// `child_states` is set.
  void place(std::span<double> cells);

  /// The listed cells, read where the model keeps them and always on the linear scale. Those of a
  /// list begin at its entry of `starts`, in ascending order of their states.
  std::span<const std::uint32_t> starts;
  std::span<const int> states;
  std::span<const double> own;
  /// The states that the child may take, ascending.
  std::span<const int> child_states;

  /// Per CPT row: the number of its list, or `unlisted`.
  std::span<double> lists{};
  /// Per CPT row, and per place in `child_states`; on the scale of the run.
  std::span<double> spare{};
  std::span<double> fallback{};
};

/// Multiplies a sparse factor by a dense table and eliminates what `output` lacks, in time that
/// follows the listed cells and the two dense tables.
///
/// `axes` starts with the child's, which `input` and `output` do not both have. An axis's `first`
/// stride counts the factor's CPT rows, and its `second` the cells of `input`.
void contract_sparse(const SparseFactor& factor, std::span<const Axis> axes, Scale scale,
                     Reduction reduction, std::span<double> output, const double* input,
                     Context& context);

/// Writes M(`cpt_row`, place) for each place of the child.
void write_sparse_cpt_row(const SparseFactor& factor, Scale scale, std::size_t cpt_row,
                          std::span<double> values);
/// Writes M(`first_cpt_row` + i `cpt_row_stride`, place) for each i.
void write_sparse_column(const SparseFactor& factor, Scale scale, std::size_t first_cpt_row,
                         std::size_t cpt_row_stride, std::size_t place, std::span<double> values);

}  // namespace bayes

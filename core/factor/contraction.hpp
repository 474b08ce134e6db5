#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "factor/semiring.hpp"

namespace bayes {

/// A distance in each of a contraction's three tables; 0 in one that lacks the variable.
struct Offsets {
  std::uint32_t output = 0;
  std::uint32_t first = 0;
  std::uint32_t second = 0;
};

/// One loop of a contraction, over one variable or several adjacent ones.
struct Axis {
  std::uint32_t size = 1;
  Offsets strides;
};

/// Which strides of a step's axes a table has. A pass back from the root gives the same tables
/// other places in a contraction.
enum class TableRole : std::uint8_t {
  result,
  first,
  second,
  clique,  ///< It holds all the step's variables.
  scalar,  ///< It holds none.
};

/// A table's stride along an axis, where the axes inside it span `inner_cells`.
inline std::uint32_t stride_of(TableRole role, const Offsets& strides, std::uint32_t inner_cells) {
  const std::uint32_t by_role[] = {strides.output, strides.first, strides.second, inner_cells, 0};
  return by_role[static_cast<int>(role)];
}

struct Operand {
  double* cells;
  TableRole role;
};

/// The inner loops of a contraction, as lists of offsets into the two inputs.
struct ContractionBlock {
  struct Pair {
    std::uint32_t first;
    std::uint32_t second;
  };

  /// One per output cell, or per run of them, in the output's order.
  std::span<const Pair> kept;
  /// The terms of each output cell.
  std::span<const Pair> reduced;
  /// A further, innermost loop along which the first input is contiguous; of size 1 when there is
  /// none. Its other strides are 0 or 1.
  Axis run;
};

/// Multiplies two tables and eliminates the variables that the output lacks, in one pass. With
/// `contract_sparse` this is all the arithmetic of exact inference; the object holds scratch space.
class Contractor {
 public:
  /// Vector loads may pass the end of a table by this many cells.
  static constexpr std::size_t padding = 8;

  /// The step's axes come outermost first, and all three tables order their variables that way. The
  /// output may be the first input when that is the clique.
  void contract(std::span<const Axis> step, Scale scale, Reduction reduction, Operand output,
                Operand first, Operand second, Context& context);

 private:
  ContractionBlock split_axes(std::span<const Axis> axes, Axis run);

  /// The step's, with the strides of the output and the two inputs.
  std::vector<Axis> axes_;
  std::vector<ContractionBlock::Pair> kept_;
  std::vector<ContractionBlock::Pair> reduced_;
  /// The loops around the block, innermost first.
  std::vector<Axis> outer_;
  std::vector<std::uint32_t> counters_;
};

/// Runs a block that has a run, on the linear scale, with the processor's widest vectors.
void contract_runs(const ContractionBlock& block, Reduction reduction, bool accumulate,
                   double* output, const double* first, const double* second);

}  // namespace bayes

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
  /// The axes come outermost first, and all three tables order their variables that way. The
  /// output may be the first input when nothing is eliminated.
  void contract(std::span<const Axis> axes, Scale scale, Reduction reduction, double* output,
                const double* first, const double* second, Context& context);

 private:
  ContractionBlock split_axes(std::span<const Axis> axes, Axis run);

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

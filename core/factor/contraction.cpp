#include "factor/contraction.hpp"

#include <algorithm>

// One step of a plan on dense tables:
//
//     output(kept) = sum over the eliminated variables of  first * second
//
// Variables often have two or three states, so a loop for each would spend its time on counting.
// The inner axes are instead unrolled into two lists of offsets, one for the cells of the output
// and one for the terms of each cell. That block is repeated by an odometer over the outer axes. An
// innermost axis along which `first` is contiguous is a "run", which vector_contraction.cpp takes
// in vectors.

namespace bayes {
namespace {

using Pair = ContractionBlock::Pair;

/// A shorter axis is quicker cell by cell than in vectors.
constexpr std::uint32_t shortest_run = 3;
/// These keep a block's offsets quick to list and its cells in the processor's cache.
constexpr std::size_t most_listed = 64;
constexpr std::size_t most_run_cells = 1024;
/// A block of fewer cells is not worth a call, so it takes in the next axis however large that is.
constexpr std::size_t fewest_block_cells = 8;

/// Makes `axis` the outermost loop of the first `count` offsets, and returns their new number.
std::size_t repeat_along(std::vector<Pair>& list, std::size_t count, const Axis& axis) {
  const std::size_t total = count * axis.size;
  if (list.size() < total) list.resize(total);
  for (std::size_t index = count; index < total; ++index) {
    list[index] = {list[index - count].first + axis.strides.first,
                   list[index - count].second + axis.strides.second};
  }
  return total;
}

template <class Ring, std::size_t Terms>
void contract_few_terms(const ContractionBlock& block, bool accumulate, double* output,
                        const double* first, const double* second) {
  const double* firsts[Terms];
  const double* seconds[Terms];
  for (std::size_t term = 0; term < Terms; ++term) {
    firsts[term] = first + block.reduced[term].first;
    seconds[term] = second + block.reduced[term].second;
  }
  for (const Pair cell : block.kept) {
    double total = Ring::times(firsts[0][cell.first], seconds[0][cell.second]);
#pragma GCC unroll 4
    for (std::size_t term = 1; term < Terms; ++term) {
      total = Ring::plus(total, Ring::times(firsts[term][cell.first], seconds[term][cell.second]));
    }
    *output = accumulate ? Ring::plus(*output, total) : total;
    ++output;
  }
}

template <class Ring>
void contract_cells(const ContractionBlock& block, bool accumulate, double* output,
                    const double* first, const double* second) {
  const std::span<const Pair> terms = block.reduced;
  if constexpr (Ring::linear) {
    if (terms.size() == 1)
      return contract_few_terms<Ring, 1>(block, accumulate, output, first, second);
    if (terms.size() == 2)
      return contract_few_terms<Ring, 2>(block, accumulate, output, first, second);
    if (terms.size() == 3)
      return contract_few_terms<Ring, 3>(block, accumulate, output, first, second);
    if (terms.size() == 4)
      return contract_few_terms<Ring, 4>(block, accumulate, output, first, second);
  }
  for (const Pair cell : block.kept) {
    const auto term = [&](std::size_t index) {
      return Ring::times((first + cell.first)[terms[index].first],
                         (second + cell.second)[terms[index].second]);
    };
    // Two totals, so that one addition need not wait for the other.
    double even = accumulate ? *output : Ring::zero;
    double odd = terms.size() % 2 == 1 ? term(terms.size() - 1) : Ring::zero;
    for (std::size_t index = 0; index + 1 < terms.size(); index += 2) {
      even = Ring::plus(even, term(index));
      odd = Ring::plus(odd, term(index + 1));
    }
    *output++ = Ring::plus(even, odd);
  }
}

/// Steps an odometer; false after its last position. `reducing` counts the eliminated axes that are
/// past their first state.
bool advance_axes(std::span<const Axis> axes, std::span<std::uint32_t> counters, Offsets& at,
                  int& reducing) {
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const Axis& axis = axes[index];
    const bool wraps = ++counters[index] == axis.size;
    const std::uint32_t distance = wraps ? 1 - axis.size : 1;
    at.output += distance * axis.strides.output;
    at.first += distance * axis.strides.first;
    at.second += distance * axis.strides.second;
    if (axis.strides.output == 0) reducing += static_cast<int>(distance);
    if (!wraps) return true;
    counters[index] = 0;
  }
  return false;
}

}  // namespace

ContractionBlock Contractor::split_axes(std::span<const Axis> axes, Axis run) {
  if (kept_.empty()) kept_ = reduced_ = {Pair{0, 0}};
  std::size_t counts[2] = {1, 1};
  bool full[2] = {false, false};
  outer_.clear();
  for (std::size_t index = axes.size(); index-- > 0;) {
    const Axis& axis = axes[index];
    const bool kept = axis.strides.output != 0;
    const std::size_t run_cells = kept == (run.strides.output != 0) ? run.size : 1;
    std::size_t& count = counts[kept];
    const std::size_t grown = count * axis.size;
    const bool small_block = count * run_cells < fewest_block_cells && counts[!kept] <= most_listed;
    full[kept] |= (grown > most_listed || grown * run_cells > most_run_cells) && !small_block;
    if (full[kept]) {
      outer_.push_back(axis);
    } else {
      count = repeat_along(kept ? kept_ : reduced_, count, axis);
    }
  }
  return {{kept_.data(), counts[1]}, {reduced_.data(), counts[0]}, run};
}

void Contractor::contract(std::span<const Axis> step, Scale scale, Reduction reduction,
                          Operand output, Operand first, Operand second, Context& context) {
  // Vectors run along the first input.
  if (!step.empty() && stride_of(first.role, step.back().strides, 1) == 0) std::swap(first, second);
  axes_.resize(step.size());
  std::uint32_t inner_cells = 1;
  for (std::size_t index = step.size(); index-- > 0;) {
    const auto stride = [&](Operand operand) {
      return stride_of(operand.role, step[index].strides, inner_cells);
    };
    axes_[index] = {step[index].size, {stride(output), stride(first), stride(second)}};
    inner_cells *= step[index].size;
  }
  std::span<const Axis> axes = axes_;
  Axis run;
  if (scale == Scale::linear && !axes.empty() && axes.back().size >= shortest_run &&
      axes.back().strides.first == 1) {
    run = axes.back();
    axes = axes.first(axes.size() - 1);
  }
  const ContractionBlock block = split_axes(axes, run);
  counters_.assign(outer_.size(), 0);
  with_semiring(scale, reduction, [&]<class Ring>(Ring) {
    Offsets at;
    int reducing = 0;
    do {
      if (run.size > 1) {
        contract_runs(block, reduction, reducing > 0, output.cells + at.output,
                      first.cells + at.first, second.cells + at.second);
      } else {
        contract_cells<Ring>(block, reducing > 0, output.cells + at.output, first.cells + at.first,
                             second.cells + at.second);
      }
      context.poll();
    } while (advance_axes(outer_, counters_, at, reducing));
  });
}

}  // namespace bayes

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learning/tuning/held_out.hpp"

// Given all other variables, the target's posterior is proportional to the product of the families
// that hold it, each a factor f(s) over its states. For a row whose own state is t:
//
//     odds(s) = product over families of  f(s) / f'(t)
//     P(t | the rest of the row) = 1 / (1 + sum over s other than t of odds(s))
//
// f' is the leave-one-out estimate of the cell that the row was counted in. The cells of the other
// states never held the row, and keep their estimates. A family whose child is NULL in the row has
// the factor 1.

namespace bayes {

/// What one family that holds the target says about the target's state in each row, that row left
/// out of its counts.
class ClassFactor {
 public:
  ClassFactor(const CodedFamily& family, const CodedVariable& target, const RowWeights& rows,
              Context& context);

  /// Calls `visit(row, own, table, stride)` for each row in order: the factor of the row's own
  /// state is `own`, and that of any other state s is `table[s * stride]`.
  template <class Visit>
  void for_each_row(std::span<const std::uint16_t> labels, Visit visit) const {
    static constexpr double neutral = 1;
    for (std::size_t row = 0; row < labels.size(); ++row) {
      const std::uint32_t cell = cells_[row];
      if (cell == table_.counts.size()) [[unlikely]] {
        visit(row, neutral, &neutral, std::size_t{0});
      } else {
        visit(row, table_.left_out[cell], &table_.estimate[cell - labels[row] * stride_], stride_);
      }
    }
  }

 private:
  std::vector<std::uint32_t> cells_;
  HeldOutTable table_;
  std::size_t stride_ = 1;
  Reservation memory_;
};

/// The product of some factors: for each row, a distribution over the target's states.
class ClassBeliefs {
 public:
  /// Uniform. `labels` and `weights` must outlive it.
  ClassBeliefs(std::span<const std::uint16_t> labels, int classes, std::span<const double> weights,
               Context& context);

  void multiply(const ClassFactor& factor);

  /// The weighted sum of ln P(the row's own state), were `last` multiplied in.
  double log_likelihood_with(const ClassFactor& last) const;
  /// ln P(the row's own state) for each row.
  std::vector<double> row_log_likelihoods() const;

  ClassBeliefs copy(Context& context) const;

 private:
  std::span<const std::uint16_t> labels_;
  std::size_t classes_;
  std::span<const double> weights_;
  /// Relative to the row's own state, whose entry is 0 instead of 1: the odds against it.
  std::vector<double> odds_;
  Reservation memory_;
};

}  // namespace bayes

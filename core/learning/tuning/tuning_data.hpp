#pragma once

#include <memory>
#include <span>
#include <vector>

#include "data/row_sample.hpp"
#include "discretize/sorted_values.hpp"
#include "learning/prepare/prepare.hpp"
#include "learning/tuning/held_out.hpp"
#include "structure/structure_options.hpp"

namespace bayes {

/// The variables and rows on which default learning tries out bins and arcs.
class TuningData {
 public:
  /// Starts from the codes of `prepared`, which is of `table`; with a `sample`, from its rows only.
  TuningData(const RawTable& table, const std::optional<TableSample>& sample,
             const Prepared& prepared, const PrepareOptions& options, Context& context);

  int size() const { return static_cast<int>(current_.size()); }
  std::size_t rows() const { return table_.rows; }
  std::span<const double> weights() const { return table_.weights; }
  const RowWeights& row_weights() const { return row_weights_; }
  /// The rows' weight, in observations.
  double observations() const { return observations_; }
  /// Of the family of `second` given `first`. A price in nats is multiplied by it before it is
  /// compared with a weighted score.
  double design_effect(VariableId first, VariableId second) const;
  const CodedVariable& operator[](VariableId id) const { return *current_[id]; }

  /// The listed parents, then the child.
  CodedFamily family(VariableId child, std::span<const VariableId> parents) const;
  std::vector<Variable> variables() const;
  std::vector<int> state_counts() const;
  Dataset dataset() const;

  /// Other ways to bin a variable: by frequency, from coarse to fine, and where `guide` changes.
  /// None for a category, or where the user has chosen the bins.
  std::vector<std::unique_ptr<CodedVariable>> other_binnings(VariableId id, VariableId guide) const;
  /// Returns the coding that it replaces.
  std::unique_ptr<CodedVariable> replace(VariableId id, std::unique_ptr<CodedVariable> coded) {
    current_[id].swap(coded);
    return coded;
  }

  /// Moves each variable's cuts to where the target changes, if it does (Fayyad and Irani, 1993).
  void supervise_bins(VariableId target);
  /// Makes NULL a state of each variable whose being NULL clearly predicts the target.
  void adopt_informative_nulls(VariableId target);

 private:
  const RawColumn& raw(VariableId id) const { return table_.columns[columns_[id]]; }
  /// A variable's values beside the states of `guide`, weighed as evidence about the two.
  SortedValues sorted_beside(VariableId id, VariableId guide) const;
  std::unique_ptr<CodedVariable> binned(VariableId id, const SortedValues& sorted,
                                        std::vector<double> cuts) const;

  const RawTable& table_;
  std::vector<int> columns_;
  /// Per variable, whether tuning may change its bins, and whether it may make NULL a state.
  std::vector<bool> bins_are_free_;
  std::vector<bool> null_is_free_;
  std::vector<std::unique_ptr<CodedVariable>> current_;
  std::vector<Kinship> kinships_;
  RowWeights row_weights_;
  double observations_ = 0;
  Context& context_;
  Reservation memory_;
};

}  // namespace bayes

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "discretize/sorted_values.hpp"
#include "learning/held_out.hpp"
#include "learning/prepare.hpp"
#include "structure/structure_options.hpp"

namespace bayes {

/// The variables and rows on which default learning tries out bins and arcs.
class Workbench {
 public:
  /// `prepared` is from `prepare` on `table`, or on a table that it is a sample of.
  Workbench(const RawTable& table, const Prepared& prepared, const PrepareOptions& options,
            Context& context);

  int size() const { return static_cast<int>(current_.size()); }
  std::size_t rows() const { return table_.rows; }
  std::span<const double> weights() const { return table_.weights; }
  double total_weight() const { return total_weight_; }
  const CodedVariable& operator[](VariableId id) const { return *current_[id]; }

  /// The listed parents, then the child.
  Family family(VariableId child, std::span<const VariableId> parents) const;
  std::vector<Variable> variables() const;
  std::vector<int> state_counts() const;
  Dataset dataset() const;

  /// Other ways to bin a variable: by frequency, from coarse to fine, and where `guide` changes.
  /// None for a category, or where the user has chosen the bins.
  std::vector<std::unique_ptr<CodedVariable>> other_binnings(VariableId id,
                                                             const Column& guide) const;
  /// Returns what was there.
  std::unique_ptr<CodedVariable> replace(VariableId id, std::unique_ptr<CodedVariable> coded) {
    current_[id].swap(coded);
    return coded;
  }

  /// Moves each variable's cuts to where the target changes, if it does (Fayyad and Irani).
  void supervise_bins(VariableId target);
  /// Makes NULL a state of each variable whose being NULL clearly predicts the target.
  void adopt_informative_nulls(VariableId target);

 private:
  const RawColumn& raw(VariableId id) const { return table_.columns[columns_[id]]; }
  std::unique_ptr<CodedVariable> binned(VariableId id, const SortedValues& sorted,
                                        std::vector<double> cuts) const;

  const RawTable& table_;
  std::vector<int> columns_;
  std::vector<bool> bins_are_free_;
  std::vector<bool> null_is_free_;
  std::vector<std::unique_ptr<CodedVariable>> current_;
  double total_weight_ = 0;
  Context& context_;
  Reservation memory_;
};

}  // namespace bayes

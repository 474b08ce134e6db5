#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "format/builder.hpp"

namespace bayes {

/// Assembles a variable's table from CPT rows that come in any order, each at most once.
class CptAssembler {
 public:
  /// The variable's parents have been set. `where` is the place of the whole table.
  CptAssembler(NetworkBuilder& builder, VariableId id, Offset where);

  void put(std::size_t configuration, std::span<double> cpt_row, Offset where);
  void put_certain(std::size_t configuration, State state, Offset where);
  /// For a CPT row that the file leaves open.
  void put_uniform(std::size_t configuration, Offset where);
  /// The CPT row for every configuration that gets no other.
  void put_default(std::span<double> cpt_row, Offset where);
  /// All CPT rows at once, as JavaBayes lists them: the child's state varies slowest.
  void put_child_slowest(std::span<const double> cells, Offset where);
  /// Hands the table to the builder. Throws when a CPT row is missing.
  void finish() &&;

 private:
  NetworkBuilder& builder_;
  VariableId id_;
  Offset where_;
  std::vector<double> cells_;
  CptRowTracker given_;
  std::vector<double> default_cpt_row_;
};

/// The configuration of a table's CPT row at `position`, where the first parent varies fastest.
std::size_t from_first_parent_fastest(const FamilyShape& shape, std::size_t position);

}  // namespace bayes

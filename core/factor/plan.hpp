#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "base/lists.hpp"
#include "factor/contraction.hpp"

// The arithmetic of exact inference, on tables that know nothing of networks. A `Plan` computes
//
//     root(kept variables) = sum over the other variables of  product of the leaves
//
// by bucket elimination (Dechter, 1996). A variable may be maximised over instead of summed, and
// tables may hold logarithms (semiring.hpp). Each step of a plan is a contraction of two tables:
//
//     result = sum over the step's eliminated variables of  first * second
//
// A plan is made from the leaves' scopes alone (plan.cpp), so its time and memory are known before
// any table exists, and one plan serves many sets of values. executor.hpp runs it, and passes back
// through it for marginals. contraction.hpp and vector_contraction.cpp do one step on dense tables,
// and sparse_contraction.hpp one step on a sparse leaf.

namespace bayes {

/// A variable elimination as a binary tree of contractions, which is also a binary junction tree.
///
/// Variables are numbered by their position in the elimination order, and each table lists its
/// variables in that order, the last varying fastest. Table 0 is the constant 1, the leaves follow,
/// then one result per step. The last table is the root.
struct Plan {
  static constexpr int unit = 0;
  static constexpr int none = -1;

  struct Step {
    int first = unit;
    int second = unit;
    int result = unit;
    /// The first variable that the step eliminates, or `none`.
    int variable = none;
    Reduction reduction = Reduction::sum;
    /// The combinations of both inputs' variables; with a sparse input, those that the step visits.
    double cells = 1;
  };

  struct Table {
    double cells = 1;
    /// The step that reads it.
    int reader = none;
    /// For a leaf that is held as a `SparseFactor`, its entry of `sparse_leaves`. It is then the
    /// first input of its reader, and `cells` is the room that it takes.
    int sparse = none;
    /// Its place in the executor's arena.
    std::size_t offset = 0;
  };

  /// A leaf that need not be multiplied out.
  struct SparseLeaf {
    int table;
    int child;
    /// The listed cells for each combination of its other variables, on average.
    double cells_per_cpt_row;
  };

  /// A cell of a small step, by its place in each table.
  struct Cell {
    std::uint8_t result;
    std::uint8_t first;
    std::uint8_t second;
    std::uint8_t padding;
  };

  /// Per variable.
  std::vector<int> sizes;
  /// Per variable that is eliminated. The rest, which come last, are the root's.
  std::vector<Reduction> reductions;
  /// Per table.
  Lists<int> scopes;
  std::vector<Table> tables;
  std::vector<Step> steps;
  std::vector<SparseLeaf> sparse_leaves;

  /// The work of one pass, in multiplications; infinite for a plan that was given up.
  double operations = 0;
  /// The cells of all tables together.
  double cells = 0;

  /// Per step, from `lay_out`. Only small steps list their cells, as the bytes of a `Cell`.
  Lists<Axis> axes;
  Lists<std::uint32_t> listed_cells;

  int leaves() const { return static_cast<int>(tables.size() - steps.size()) - 1; }
  int root() const { return static_cast<int>(tables.size()) - 1; }
  bool is_sparse(int table) const { return tables[table].sparse != none; }
  /// A table's cell for one state per variable, as if it lacked the variable `skipped`.
  std::size_t cell_of(int table, std::span<const int> states, int skipped = none) const;
  std::size_t bytes() const;
};

/// What a step costs besides its cells, in multiplications.
inline constexpr double step_overhead = 40;
/// No table of a plan that is run has more cells, so that 32 bits index them.
inline constexpr double max_plan_table_cells = 1U << 31;

/// Turns leaves into a plan. The object holds scratch space.
class PlanBuilder {
 public:
  /// `plan` has its sizes and reductions, and the sorted scopes of the unit and the leaves. With
  /// `merge`, which needs equal reductions, a step eliminates as many variables as it can; without,
  /// one, so that an assignment can be traced back.
  ///
  /// Each of its `sparse_leaves` stays sparse if the step that first eliminates one of its
  /// variables has the child in at most one dense table. Of several in one step, the largest does.
  void build(Plan& plan, bool merge, Context& context);

  /// Prepares the plan to be run.
  void lay_out(Plan& plan);

 private:
  void file(const Plan& plan, int table);
  void empty_bucket(Plan& plan, int variable, bool merge, Context& context);
  int take_sparse_leaf(Plan& plan, int variable);
  int add_sparse_step(Plan& plan, int leaf, int other, int variable, bool merge);
  int add_step(Plan& plan, int first, int second, int variable, bool merge);
  void find_axes(const Plan& plan, const Plan::Step& step);

  /// The tables that wait for each variable's elimination, as linked lists.
  std::vector<int> heads_;
  std::vector<int> next_;
  /// Per variable, the tables that hold it and that no step has read yet.
  std::vector<int> mentions_;
  std::vector<int> bucket_;
  /// Innermost first.
  std::vector<Axis> axes_;
};

}  // namespace bayes

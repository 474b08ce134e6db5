#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "factor/contraction.hpp"
#include "factor/plan.hpp"
#include "factor/sparse_contraction.hpp"

namespace bayes {

/// What follows the pass from the leaves to the root.
enum class ReturnPass : std::uint8_t {
  none,
  /// Each message back is the product of the other two at its node. Stores no clique.
  shafer_shenoy,
  /// Each clique is stored, and updated by the quotient of its separator's new and old tables.
  /// Not for a plan with sparse leaves, whose cliques are what must not be stored.
  hugin,
};

/// Runs plans in one arena, which it keeps from one to the next.
class Executor {
 public:
  static double bytes_needed(const Plan& plan, ReturnPass pass);
  std::size_t bytes_held() const { return memory_.bytes(); }
  void release();

  /// The plan is laid out, and outlives its use here. The caller then fills the leaves.
  void start(const Plan& plan, Scale scale, ReturnPass pass, Context& context);
  Scale scale() const { return scale_; }
  std::span<double> values(int table) const { return slice(arena_.get(), table); }
  /// For a sparse leaf: the caller places it in the leaf's `values`.
  SparseFactor& sparse_factor(int leaf) { return sparse_factors_[plan_->tables[leaf].sparse]; }

  void collect(Context& context);
  /// Repeats the steps between a changed leaf and the root, and returns their operations.
  double recollect(int leaf, Context& context);
  /// The sum of the root's cells, on the current scale.
  double total() const;
  double log_total() const;

  /// Asks the next `distribute` for a dense table's beliefs.
  void want(int table);
  /// The pass back from the root, which has one cell and is not zero. All steps are sums.
  void distribute(Context& context);
  /// A wanted table's posterior, on the linear scale.
  std::span<const double> beliefs(int table) const { return slice(returns_, table); }

  /// For a step that eliminates one variable: the product of its inputs for each of that variable's
  /// states, on the current scale. `states` holds all later variables.
  std::span<double> choices(const Plan::Step& step, std::span<int> states);

 private:
  enum class Need : std::uint8_t { none, passing, wanted };
  struct Unmap {
    std::size_t bytes;
    void operator()(double* cells) const;
  };

  std::span<double> slice(double* base, int table) const {
    const Plan::Table& entry = plan_->tables[table];
    return {base + entry.offset, static_cast<std::size_t>(entry.cells)};
  }
  Operand value(int table, TableRole role) const { return {values(table).data(), role}; }
  Operand returned(int table, TableRole role) const {
    return {slice(returns_, table).data(), role};
  }

  void contract(int step, Operand output, Operand first, Operand second, Context& context) {
    contractor_.contract(plan_->axes[step], scale_, plan_->steps[step].reduction, output, first,
                         second, context);
  }
  void contract_sparse_step(int step, std::span<double> output, TableRole output_role,
                            Operand input, Context& context);
  std::span<double> sparse_choices(const Plan::Step& step, std::span<const int> states);
  void collect_step(int index, Context& context);
  void send_back(int index, Context& context);
  void absorb(int index, Context& context);
  void to_beliefs(int table, Context& context);

  Reservation memory_;
  std::unique_ptr<double[], Unmap> arena_{nullptr, {0}};
  const Plan* plan_ = nullptr;
  Scale scale_ = Scale::linear;
  ReturnPass pass_ = ReturnPass::none;
  /// The part of the arena for the pass back, laid out like the values.
  double* returns_ = nullptr;
  /// Per step, in the Hugin form.
  std::vector<double*> cliques_;
  std::vector<Need> needs_;
  std::vector<SparseFactor> sparse_factors_;
  std::vector<Axis> sparse_axes_;
  std::vector<double> choices_;
  Contractor contractor_;
};

}  // namespace bayes

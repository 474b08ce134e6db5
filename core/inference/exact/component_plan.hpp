#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "factor/plan.hpp"
#include "graph/triangulation.hpp"
#include "inference/exact/component.hpp"
#include "inference/exact/domains.hpp"

namespace bayes {

enum class Goal : std::uint8_t {
  sum,        ///< The total, or the table of the kept variables.
  marginals,  ///< The same plan, run both ways.
  trace,      ///< Sums, one variable at a time: for draws and recursive conditioning.
  likeliest,  ///< Sums out the others, then maximises over the selected variables.
  bound,      ///< The same in any order, which gives an upper bound; each variable has a toggle.
};

struct PlanRequest {
  Goal goal = Goal::sum;
  /// Per variable of the graph, for the goals that maximise.
  std::span<const std::uint8_t> selected{};
  /// Free variables that stay in the root, in this order.
  std::span<const int> kept{};
  /// Whether sparse tables must be multiplied out.
  bool dense_leaves = false;
};

/// A plan for a component, and how to fill its leaves. It serves any states of the variables that
/// were fixed when it was made.
struct ComponentPlan {
  /// A toggle is a leaf of ones over one variable. A search zeroes its cells to rule states out.
  enum class Source : std::uint8_t { factor, sparse_factor, likelihood, toggle };
  struct Leaf {
    Source source;
    /// A factor or a variable.
    int index;
  };

  Plan plan;
  /// Per position in the plan: the variable, and the states that it may take.
  std::vector<int> variables;
  Lists<State> states;
  /// The component's fixed variables.
  std::vector<int> fixed;

  /// Leaf i is table i + 1. Its cells lie at `offsets` from the cell that `anchors` select; a
  /// sparse factor has neither.
  std::vector<Leaf> leaves;
  Lists<FactorGraph::Member> anchors;
  Lists<std::uint32_t> offsets;
  /// Per position, the table from which its marginal is cheapest to get.
  std::vector<int> homes;

  /// The states of the sparse factors' free members, and the listed cells among them.
  double sparse_size = 0;

  std::size_t bytes() const;
};

/// Plans components under the current domains, in stages: `sketch`, perhaps `improve`, then `bind`.
/// Until it is bound, a plan is the planner's current one and tells only its cost.
class Planner {
 public:
  Planner(const FactorGraph& graph, const Domains& domains);

  /// Follows the graph's own order. The component and the request's spans must stay as they are.
  void sketch(const Component& component, const PlanRequest& request, Context& context);
  /// Sketches again in the current order, after variables have been fixed.
  void revise(Context& context);
  /// Follows one heuristic.
  void order_by(Heuristic heuristic, Context& context);
  /// Searches for a better order, for a time in proportion to `uses` runs of the plan.
  void improve(double uses, Context& context);
  /// Recursive conditioning does without the layout.
  void bind(bool lay_out);

  ComponentPlan& current() { return current_; }
  const Plan& plan() const { return current_.plan; }
  /// The scopes of the current leaves, by position.
  Hypergraph hypergraph() const;

 private:
  std::uint8_t stage(int variable) const;
  void sort_by(std::span<const int> ranks);
  void follow(std::span<const int> positions);
  void build(Context& context);
  double add_sparse_leaf(int factor);
  void add_leaf(ComponentPlan::Source source, int index);
  std::span<const FactorGraph::Member> members_of(const ComponentPlan::Leaf& leaf);
  void bind_leaf(int leaf);
  void find_homes();

  const FactorGraph* graph_;
  const Domains* domains_;
  const Component* component_ = nullptr;
  PlanRequest request_;
  ComponentPlan current_;
  PlanBuilder builder_;
  std::vector<int> positions_;
  std::vector<std::uint64_t> keys_;
  std::vector<std::uint32_t> strides_;
  std::vector<double> home_costs_;
  FactorGraph::Member single_{};
};

}  // namespace bayes

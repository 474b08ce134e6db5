#pragma once

#include <span>
#include <vector>

#include "inference/exact/component_solver.hpp"
#include "network/evidence.hpp"

namespace bayes {

/// A network under one set of evidence. The evidence is used before any table is touched: barren
/// nodes are dropped, zeros rule out states, and fixed variables cut the rest into components.
class ExactQuery {
 public:
  ExactQuery(const Network& network, Context& context);

  /// False when the evidence is plainly impossible. It must outlive the query's other calls.
  bool begin(const Evidence& evidence, std::span<const VariableId> targets,
             const ExactOptions& options, Context& context);

  /// Makes relevant just the ancestors of the evidence and of `targets`, and forgets the components
  /// found so far.
  void focus(std::span<const VariableId> targets);
  bool is_relevant(VariableId node) const { return relevant_[node] != 0; }
  bool explains_evidence(VariableId node) const { return explains_evidence_[node] != 0; }

  /// Adds the component of `variable`, unless it is fixed or has been found.
  void gather(int variable, Component& component);
  /// All components that have not been found, as one.
  void gather_rest(Component& component);
  /// Notes that a component's total is not zero.
  void mark_possible(const Component& component);
  /// Whether the evidence is possible in all parts that have not been so marked.
  bool rest_is_possible(Context& context);

  /// The log of the product of the relevant factors and likelihoods that have no free variable.
  double log_constants() const;
  double log_evidence(Context& context);

  /// Adds the posterior of free variables `kept`, which have `strides` in `output`, and returns the
  /// log of the component's total.
  double add_joint(const Component& component, std::span<const int> kept,
                   std::span<const std::size_t> strides, double* output, Context& context);

  FactorGraph graph;
  ComponentSolver solver;

 private:
  /// Flags the ancestors of all flagged nodes.
  void flag_ancestors(Flags& flags) const;
  double log_total(const Component& component, Context& context);

  ComponentFinder finder_;
  /// Each child's arcs come before its parents' own.
  std::vector<Arc> arcs_;
  const Evidence* evidence_ = nullptr;
  /// Per node.
  Flags explains_evidence_;
  Flags relevant_;
  Flags possible_;
  std::vector<int> narrowing_;
  Component scratch_;
};

/// Answers each target whose entry of `outputs`, which has one per variable of the graph, points at
/// zeros; it is left null. The query has begun with those targets. False for impossible evidence.
bool solve_posteriors(ExactQuery& query, std::span<const VariableId> targets,
                      std::span<double*> outputs, Context& context);

}  // namespace bayes

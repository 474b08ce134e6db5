#pragma once

#include <span>
#include <vector>

#include "inference/exact/component_solver.hpp"
#include "inference/exact/row_components.hpp"
#include "model/evidence.hpp"

namespace bayes {

/// The driver of exact inference: a factor graph under one row, or one set of evidence. It drops
/// the barren nodes, finds the components and multiplies their totals. The row or evidence must
/// outlive the calls that follow its `begin`.
class ExactQuery {
 public:
  /// Gives back a large query's memory however it ends.
  class Scope {
   public:
    explicit Scope(ExactQuery& query) : query_(query) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { query_.solver.end(); }

   private:
    ExactQuery& query_;
  };

  ExactQuery(const FactorGraph& graph, Context& context);

  /// Takes a row as it is, without the nodes that are barren to it and to `targets`.
  void begin_row(std::span<const State> row, std::span<const VariableId> targets);
  /// Drops no node. Only `rows` may then be used.
  void begin_whole_row(std::span<const State> row) { start_rows(row, {}); }
  /// Also lets zeros rule out states. False when that shows the evidence to be impossible.
  bool begin(const Evidence& evidence, std::span<const VariableId> targets,
             const ExactOptions& options, Context& context);

  bool is_relevant(VariableId node) const { return relevant_[node] != 0; }
  bool has_found(int variable) const { return finder.found_variable(variable); }
  /// Per variable of the graph: whether it is a target of `begin_row`, and whether it is a node.
  const Flags& targets() const { return targets_; }
  const Flags& all_nodes() const { return all_nodes_; }

  double log_evidence(Context& context);
  /// Whether the evidence is possible outside the components that have been solved.
  bool rest_is_possible(Context& context);
  /// Draws each barren node given its parents. The relevant ones have their states.
  void draw_barren(std::span<State> states, Random& random);

  // The rest follows `begin` only.

  /// Makes relevant just the ancestors of the evidence and of `targets`, and forgets the components
  /// found so far.
  void focus(std::span<const VariableId> targets);
  bool explains_evidence(VariableId node) const { return explains_evidence_[node] != 0; }

  /// Adds the component of `variable`, unless it is fixed or has been found.
  void gather(int variable, Component& component);
  /// All components that have not been found, as one.
  void gather_rest(Component& component);
  /// Notes that a component's total is not zero, which `focus` does not forget.
  void mark_possible(const Component& component);

  /// The log of the product of the relevant factors and likelihoods that have no free variable.
  double log_constants() const;

  /// Adds the posterior of free variables `kept`, which have `strides` in `output`, and returns the
  /// log of the component's total.
  double add_joint(const Component& component, std::span<const int> kept,
                   std::span<const std::size_t> strides, double* output, Context& context);

  const FactorGraph& graph;
  ComponentFinder finder;
  ComponentSolver solver;
  RowComponentSolver rows;

 private:
  void start_rows(std::span<const State> row, std::span<const std::uint8_t> relevant);
  /// Flags the ancestors of all flagged nodes.
  void flag_ancestors(Flags& flags) const;
  void multiply_fixed_likelihoods(LogProduct& product) const;
  /// Whether a decomposed family is complete, and has been multiplied in without its factors.
  bool multiply_whole_family(VariableId node, LogProduct& product) const;
  /// Of the component of a variable that has not been found.
  double log_total_around(int seed, Context& context);

  /// Each child's arcs come before its parents' own.
  std::vector<Arc> arcs_;
  /// Null for a row.
  const Evidence* evidence_ = nullptr;
  /// The row, or the fixed variables of the solver's domains.
  std::span<const State> states_;
  /// Per node.
  Flags explains_evidence_;
  Flags relevant_;
  /// Per variable of the graph.
  Flags targets_;
  Flags all_nodes_;
  Flags possible_;
  std::vector<int> narrowing_;
  Component scratch_;
  std::vector<double> cpt_row_;
};

/// Answers each target whose entry of `outputs`, which has one per variable of the graph, points at
/// zeros; it is left null. The query has begun with those targets. False for impossible evidence.
bool solve_posteriors(ExactQuery& query, std::span<const VariableId> targets,
                      std::span<double*> outputs, Context& context);

}  // namespace bayes

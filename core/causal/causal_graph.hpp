#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "base/error.hpp"
#include "graph/pdag.hpp"
#include "model/model.hpp"

// Reads a model's arcs as causes. Setting variables X to x drops their distributions from the
// product (the truncated factorisation; Pearl, 2000). For states v that agree with x,
//
//     P(v | do(x)) = product over the variables V outside X of  P(v | parents of V)
//
// Rows determine a graph only up to its equivalence class, and the DAGs of one class can disagree
// about that. This file finds the directions that are determined, and whether a question rests on
// one that is not. intervention.hpp builds the network under do(x), and adjustment.hpp lists the
// back-door sets; both refuse such a question. causal_effect.hpp answers it with bounds over the
// class. identification.hpp decides what hidden variables leave open, and soundness.hpp what rests
// on a family that the rows contradict.

namespace bayes {

/// The model's graph, without the directions that neither the user nor the data determined.
Pdag determined_graph(const Model& model, Context& context);

/// The same, read as causes. Refuses a graph that was chosen to predict a target, and a clustering.
Pdag causal_graph(const Model& model, Context& context);

/// Visits each way of directing the edges at `nodes` that some equivalent DAG has, with all that
/// follows from it. Throws `limit_exceeded` past 4096 of them.
void for_each_orientation(const Pdag& graph, std::span<const VariableId> nodes, Context& context,
                          const std::function<void(const Pdag&)>& visit);

/// Whether arcs and edges lead from `start` to one of `goals` without entering `avoided`.
bool may_reach(const Pdag& graph, VariableId start, std::span<const VariableId> goals,
               std::span<const VariableId> avoided = {});

/// An undirected edge from one of the `causes`, as the arc's parent, that begins a causal path to
/// one of the `outcomes` in some equivalent DAG. Without one, the effect is the same in all of
/// them (Perkovic).
std::optional<Arc> undecided_first_step(const Pdag& graph, std::span<const VariableId> causes,
                                        std::span<const VariableId> outcomes, Context& context);

/// The graph without the arcs that leave `silenced`, which may be `unobserved` for none, and those
/// that enter one of `detached`.
Dag cut_arcs(const Dag& dag, VariableId silenced, std::span<const VariableId> detached = {});

/// The refusal of a question whose answer rests on that edge.
Error undecided_direction(const Network& network, Arc edge);

/// Throws `invalid_argument` when the two are one variable.
void require_distinct(const Network& network, VariableId cause, VariableId effect);

}  // namespace bayes

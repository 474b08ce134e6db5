#include "structure/trees.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "graph/branching.hpp"
#include "structure/orientation.hpp"
#include "structure/pair_tests.hpp"

namespace bayes {
namespace {

constexpr double barred_arc = -std::numeric_limits<double>::infinity();
/// No pair of variables shares more nats.
constexpr double most_information = 32;

std::string arc_name(const Constraints& constraints, Arc arc) {
  const std::vector<std::string>& names = constraints.variables().names();
  return fmt::format("{} -> {}", quote(names[arc.parent]), quote(names[arc.child]));
}

[[noreturn]] void refuse_required(const StructureOptions& options, Arc arc, std::string_view why) {
  throw Error(
      ErrorKind::invalid_argument,
      fmt::format("algorithm {} cannot keep the required arc {}: {}",
                  name_of(options.algorithm, algorithms), arc_name(options.constraints, arc), why),
      "Require fewer arcs, or choose another algorithm.");
}

void require_room_for_parents(const StructureOptions& options, int needed) {
  if (options.constraints.max_parents() >= needed) return;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("algorithm {} needs max_parents of at least {}",
                          name_of(options.algorithm, algorithms), needed),
              "Raise max_parents, or choose another algorithm.");
}

/// Rounded to a binary grid, so that the branching's sums are exact and ties stay ties.
PairTable<double> mutual_information(const IndependenceTester& tester,
                                     std::span<const VariableId> given, Context& context) {
  PairTable<double> information(tester.size(), context);
  test_all_pairs(tester, given, context, [&](VariableId x, VariableId y, const TestResult& test) {
    information(x, y) = std::round(test.information * 0x1p32) * 0x1p-32;
  });
  return information;
}

/// Each variable's required parent other than `excluded`, or `no_parent`.
std::vector<VariableId> required_tree_parents(int size, const StructureOptions& options,
                                              VariableId excluded) {
  std::vector<VariableId> parents(size, no_parent);
  for (const Arc& arc : options.constraints.list().required) {
    if (arc.parent == excluded) continue;
    if (parents[arc.child] != no_parent) {
      refuse_required(options, arc, "a variable has one parent in the tree");
    }
    parents[arc.child] = arc.parent;
  }
  return parents;
}

/// The best tree within the constraints, given and without `excluded` if that is a variable.
std::vector<VariableId> best_tree(const IndependenceTester& tester, const StructureOptions& options,
                                  VariableId excluded, Context& context) {
  const std::vector<VariableId> required = required_tree_parents(tester.size(), options, excluded);
  const PairTable<double> information =
      mutual_information(tester, {&excluded, excluded == no_parent ? 0U : 1U}, context);
  const auto weight = [&](VariableId parent, VariableId child) {
    if (required[child] != no_parent) return parent == required[child] ? 0 : barred_arc;
    if (parent == no_parent) return -1.0;
    const bool usable =
        parent != excluded && child != excluded && options.constraints.allows(parent, child);
    return usable ? information(parent, child) : barred_arc;
  };
  return maximum_branching(tester.size(), weight, context);
}

Pdag best_undirected_tree(const IndependenceTester& tester, const StructureOptions& options,
                          Context& context) {
  const Constraints& constraints = options.constraints;
  const PairTable<double> information = mutual_information(tester, {}, context);
  const auto weight = [&](VariableId first, VariableId second) {
    if (first == no_parent) return -1.0;
    if (constraints.is_required(first, second) || constraints.is_required(second, first)) {
      return most_information;
    }
    const bool usable = constraints.allows(first, second) || constraints.allows(second, first);
    return usable ? information(first, second) : barred_arc;
  };
  const std::vector<VariableId> parents = maximum_branching(tester.size(), weight, context);
  Pdag tree(tester.size());
  for (VariableId node = 0; node < tree.size(); ++node) {
    if (parents[node] != no_parent) tree.add_edge(parents[node], node);
  }
  for (const Arc& arc : constraints.list().required) {
    if (!tree.has_edge(arc.parent, arc.child)) refuse_required(options, arc, "it closes a loop");
  }
  return tree;
}

/// Two neighbours of `middle` are its parents when they are independent, and more so than given it.
std::vector<Collider> polytree_colliders(const Pdag& tree, VariableId middle,
                                         const IndependenceTester& tester, double alpha,
                                         Context& context) {
  std::vector<Collider> colliders;
  for (auto rest = std::span(tree.neighbors(middle)); rest.size() > 1; rest = rest.subspan(1)) {
    context.poll();
    const auto others = rest.subspan(1);
    std::vector<TestResult> marginal(others.size());
    std::vector<TestResult> conditional(others.size());
    tester.test_each(rest[0], others, {}, marginal);
    tester.test_each(rest[0], others, {&middle, 1}, conditional);
    for (std::size_t index = 0; index < others.size(); ++index) {
      if (marginal[index].p_value <= std::max(alpha, conditional[index].p_value)) continue;
      colliders.push_back({rest[0], middle, others[index],
                           conditional[index].information - marginal[index].information});
    }
  }
  return colliders;
}

VariableId require_class(const StructureOptions& options) {
  if (options.target) return *options.target;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("algorithm {} needs a target", name_of(options.algorithm, algorithms)),
              "Name the class column in the argument target.");
}

/// The arcs from the target, and those of `tree`, with each variable's parents in ascending order.
Dag classifier_graph(VariableId target, const std::vector<VariableId>& tree,
                     const StructureOptions& options) {
  const Constraints& constraints = options.constraints;
  Dag dag(static_cast<int>(tree.size()));
  for (VariableId child = 0; child < dag.size(); ++child) {
    if (child == target) continue;
    std::vector<VariableId> parents;
    if (tree[child] != no_parent) parents.push_back(tree[child]);
    if (constraints.allows(target, child)) {
      parents.push_back(target);
    } else if (!std::ranges::binary_search(constraints.list().forbidden, Arc{target, child})) {
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("algorithm {} needs the arc {}, which the constraints rule out",
                              name_of(options.algorithm, algorithms),
                              arc_name(constraints, {target, child})),
                  "Put the target in the first tier, or choose another algorithm.");
    }
    std::ranges::sort(parents);
    for (const VariableId parent : parents) dag.add_arc(parent, child);
  }
  return dag;
}

}  // namespace

Dag chow_liu(const IndependenceTester& tester, const StructureOptions& options, Context& context) {
  require_room_for_parents(options, 1);
  const std::vector<VariableId> parents = best_tree(tester, options, no_parent, context);
  Dag dag(tester.size());
  for (VariableId child = 0; child < dag.size(); ++child) {
    if (parents[child] != no_parent) dag.add_arc(parents[child], child);
  }
  return dag;
}

LearnedStructure polytree(const IndependenceTester& tester, const StructureOptions& options,
                          Context& context) {
  require_room_for_parents(options, 1);
  Pdag tree = best_undirected_tree(tester, options, context);
  std::vector<Collider> colliders;
  for (VariableId middle = 0; middle < tree.size(); ++middle) {
    const auto found = polytree_colliders(tree, middle, tester, options.alpha, context);
    colliders.insert(colliders.end(), found.begin(), found.end());
  }
  return orient_skeleton(std::move(tree), std::move(colliders), tester, options.constraints,
                         context);
}

Dag naive_bayes(int size, const StructureOptions& options) {
  const VariableId target = require_class(options);
  require_room_for_parents(options, 1);
  for (const Arc& arc : options.constraints.list().required) {
    if (arc.parent != target) refuse_required(options, arc, "all arcs start at the target");
  }
  return classifier_graph(target, std::vector(size, no_parent), options);
}

Dag tree_augmented_naive_bayes(const IndependenceTester& tester, const StructureOptions& options,
                               Context& context) {
  const VariableId target = require_class(options);
  require_room_for_parents(options, 2);
  for (const Arc& arc : options.constraints.list().required) {
    if (arc.child == target) refuse_required(options, arc, "the target has no parents");
  }
  return classifier_graph(target, best_tree(tester, options, target, context), options);
}

}  // namespace bayes

#include "network/network.hpp"

#include <algorithm>
#include <cmath>

#include <boost/container/small_vector.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/overloaded.hpp"

namespace bayes {
namespace {

/// The numbers that a distribution stores.
std::size_t stored_cells(const Distribution& distribution) {
  return std::visit(
      Overloaded{[](const Table& table) { return table.probabilities.size(); },
                 [](const Deterministic& function) { return function.outcomes.size(); },
                 [](const DecisionGraph& graph) { return graph.leaves.size(); },
                 [](const SparseTable& table) { return table.own.size(); },
                 [](const Noisy& noisy) {
                   std::size_t cells = noisy.leak.size();
                   for (const auto& effect : noisy.effects) cells += effect.size();
                   return cells;
                 }},
      distribution);
}

void validate_statistics(const Node& node) {
  const std::size_t states = node.variable.size();
  const bool estimable = !std::holds_alternative<Deterministic>(node.distribution);
  const std::size_t cells = estimable ? stored_cells(node.distribution) : 0;
  const auto fits = [](const std::vector<double>& values, std::size_t size) {
    return values.empty() || (values.size() == size && std::ranges::all_of(values, [](double x) {
                                return x >= 0 && std::isfinite(x);
                              }));
  };
  const Statistics& statistics = node.statistics;
  const auto* sparse = std::get_if<SparseTable>(&node.distribution);
  const std::size_t rows = sparse ? sparse->configurations.size() : cells / states;
  const auto& [totals, batch_squares, mean] = statistics.random_groups;
  const bool are_groups_sound =
      (totals.empty() || totals.size() == RandomGroups::count) && mean >= 0 && mean <= 1 &&
      batch_squares >= 0 && std::isfinite(batch_squares) &&
      std::ranges::all_of(totals, [](double total) { return std::isfinite(total); });
  if (are_groups_sound && fits(statistics.counts, cells) && fits(statistics.concentrations, rows) &&
      fits(statistics.imputed, rows) && fits(statistics.design_effects, rows) &&
      (fits(statistics.prior, cells) || fits(statistics.prior, states)) &&
      (!sparse || (statistics.prior.empty() && statistics.imputed.empty()))) {
    return;
  }
  throw Error(ErrorKind::malformed_input,
              fmt::format("the counts of variable {} are negative or do not fit its distribution",
                          quote(node.variable.name)));
}

NameIndex index_variables(const std::vector<Node>& nodes) {
  if (nodes.empty()) throw Error(ErrorKind::malformed_input, "the network has no variables");
  if (nodes.size() > max_variables) {
    throw Error(ErrorKind::limit_exceeded,
                fmt::format("the network has over {} variables", max_variables));
  }
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const Node& node : nodes) {
    validate(node.variable);
    names.push_back(node.variable.name);
  }
  NameIndex index(std::move(names));
  if (const auto twice = index.duplicate()) {
    throw Error(ErrorKind::malformed_input,
                "two variables are named " + quote(index.names()[*twice]));
  }
  return index;
}

Dag connect(const std::vector<Node>& nodes) {
  Dag dag(static_cast<int>(nodes.size()));
  for (VariableId child = 0; child < dag.size(); ++child) {
    for (const VariableId parent : nodes[child].parents) {
      const bool known = parent >= 0 && parent < dag.size();
      if (!known || (!dag.children(parent).empty() && dag.children(parent).back() == child)) {
        throw Error(ErrorKind::malformed_input,
                    fmt::format("variable {} has an unknown or repeated parent",
                                quote(nodes[child].variable.name)));
      }
      dag.add_arc(parent, child);
    }
  }
  return dag;
}

[[noreturn]] void refuse_cycle(const std::vector<Node>& nodes, const Dag& dag) {
  constexpr std::size_t shown = 20;
  const std::vector<VariableId> cycle = dag.find_cycle();
  std::string path;
  for (std::size_t step = 0; step < std::min(cycle.size(), shown); ++step) {
    path += quote(nodes[cycle[step]].variable.name) + " -> ";
  }
  if (cycle.size() > shown) path += "... -> ";
  throw Error(ErrorKind::malformed_input,
              "the arcs form a cycle: " + path + quote(nodes[cycle.front()].variable.name));
}

}  // namespace

Network::Network(std::vector<Node> nodes)
    : nodes_(std::move(nodes)), names_(index_variables(nodes_)) {
  dag_ = connect(nodes_);
  order_ = dag_.topological_order();
  if (order_.size() < nodes_.size()) refuse_cycle(nodes_, dag_);
  shapes_.reserve(nodes_.size());
  for (const Node& node : nodes_) {
    FamilyShape& shape = shapes_.emplace_back(FamilyShape{{}, node.variable.size()});
    for (const VariableId parent : node.parents) {
      shape.parent_states.push_back(variable(parent).size());
    }
    validate(node.distribution, shape, node.variable.name);
    validate_statistics(node);
  }
}

void Network::row_at(VariableId id, std::span<const State> assignment,
                     std::span<double> row) const {
  boost::container::small_vector<State, 32> parent_states;
  for (const VariableId parent : parents(id)) parent_states.push_back(assignment[parent]);
  conditional_row(node(id).distribution, shape(id), {parent_states.data(), parent_states.size()},
                  row);
}

double Network::probability_at(VariableId id, std::span<const State> assignment) const {
  if (const auto* table = std::get_if<Table>(&node(id).distribution)) {
    return table->probabilities[configuration_at(id, assignment) * states(id) + assignment[id]];
  }
  if (const auto* table = std::get_if<SparseTable>(&node(id).distribution)) {
    return sparse_probability(*table, configuration_at(id, assignment), assignment[id]);
  }
  boost::container::small_vector<double, 32> row(states(id));
  row_at(id, assignment, {row.data(), row.size()});
  return row[assignment[id]];
}

double Network::free_parameters() const {
  double total = 0;
  for (VariableId id = 0; id < size(); ++id) {
    total += bayes::free_parameters(node(id).distribution, shape(id));
  }
  return total;
}

std::size_t Network::bytes() const {
  constexpr std::size_t per_label = 2 * sizeof(std::string) + 32;  // With its index entry.
  std::size_t total = 0;
  for (const Node& node : nodes_) {
    const Statistics& statistics = node.statistics;
    total += 2 * sizeof(Node) + 4 * sizeof(VariableId) * node.parents.size() +
             sizeof(double) *
                 (stored_cells(node.distribution) + statistics.counts.size() +
                  statistics.prior.size() + statistics.concentrations.size() +
                  statistics.imputed.size() + statistics.design_effects.size() +
                  statistics.random_groups.totals.size() + node.variable.pooled_weights.size());
    for (const auto& label : node.variable.states) total += per_label + 2 * label.size();
    for (const auto& label : node.variable.pooled_values) total += per_label + 2 * label.size();
    for (const auto& bin : node.variable.bins) {
      total += sizeof(double) * (bin.quantiles.size() + bin.weights.size());
    }
    if (const auto* table = std::get_if<SparseTable>(&node.distribution)) {
      total += bytes_of(*table) - sizeof(double) * table->own.size();
    } else if (const auto* graph = std::get_if<DecisionGraph>(&node.distribution)) {
      for (const auto& split : graph->splits) {
        total += sizeof(split) + sizeof(int) * split.branches.size();
      }
    }
  }
  return total;
}

void Network::set_distribution(VariableId id, Distribution distribution, Statistics statistics) {
  validate(distribution, shape(id), variable(id).name);
  nodes_[id].distribution = std::move(distribution);
  nodes_[id].statistics = std::move(statistics);
  validate_statistics(nodes_[id]);
}

}  // namespace bayes

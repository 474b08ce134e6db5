#include "learning/tuning/target_blanket.hpp"

#include <algorithm>
#include <cmath>

#include "graph/triangulation.hpp"
#include "parameters/family_limits.hpp"

namespace bayes {
namespace {

/// In nats. A smaller gain is not worth a change.
constexpr double least_gain = 1e-3;
/// The values of `caution_`.
constexpr double two_class_caution = 1;
constexpr double many_class_caution = 0.5;
/// The cells for each observation in a family of three or more variables.
constexpr int blanket_cells_per_row = 4;

}  // namespace

TargetBlanket::TargetBlanket(const TuningData& tuning_data, VariableId target,
                             const StructureOptions& structure, Context& context)
    : tuning_data_(tuning_data),
      target_(target),
      structure_(structure),
      context_(context),
      caution_(tuning_data[target].variable.size() == 2 ? two_class_caution : many_class_caution),
      unit_(tuning_data.design_effect(target, target)),
      dag_(structure.constraints.required_graph(tuning_data.size())),
      factors_(tuning_data.size()) {
  tuning_data[target].codes.visit([&](auto codes) { labels_.assign(codes.begin(), codes.end()); });
  for (VariableId id = 0; id < tuning_data.size(); ++id) {
    const CodedFamily family = family_after(id, {});
    // Only required arcs make a family too large, and fitting deals with those.
    if (family.empty() || family_cells(family) > max_table_cells) continue;
    factors_[id] = std::make_unique<ClassFactor>(family, tuning_data[target],
                                                 tuning_data.row_weights(), context);
  }
  row_log_likelihoods_ = beliefs_without({}).row_log_likelihoods();
}

bool TargetBlanket::holds(VariableId id) const {
  const auto has_factor = [&](VariableId child) { return factors_[child] != nullptr; };
  return has_factor(id) || std::ranges::any_of(dag_.children(id), has_factor);
}

double TargetBlanket::most_cells(std::size_t members) const {
  return members <= 2 ? most_target_pair_cells(tuning_data_.observations())
                      : most_family_cells(blanket_cells_per_row * tuning_data_.observations());
}

/// Empty when the family does not hold the target.
CodedFamily TargetBlanket::family_after(VariableId id, const BlanketChange& change) const {
  const auto found = change.parents.find(id);
  const ParentSet parents =
      found == change.parents.end() ? sorted_parents(dag_, id) : found->second;
  if (id != target_ && !has_parent(parents, target_)) return {};
  CodedFamily family = tuning_data_.family(id, parents);
  if (change.bins != nullptr)
    std::ranges::replace(family, &tuning_data_[change.rebinned], change.bins);
  return family;
}

/// The children of the families that a change alters, ascending.
std::vector<VariableId> TargetBlanket::touched_by(const BlanketChange& change) const {
  std::vector<VariableId> touched;
  if (change.bins != nullptr) {
    touched = dag_.children(change.rebinned);
    touched.push_back(change.rebinned);
  }
  for (const auto& entry : change.parents) touched.push_back(entry.first);
  std::ranges::sort(touched);
  return touched;
}

/// One for each of `touched_by(change)`.
TargetBlanket::Factors TargetBlanket::factors_after(const BlanketChange& change) const {
  Factors factors;
  for (const VariableId id : touched_by(change)) {
    const CodedFamily family = family_after(id, change);
    factors.push_back(family.empty()
                          ? nullptr
                          : std::make_unique<ClassFactor>(family, tuning_data_[target_],
                                                          tuning_data_.row_weights(), context_));
  }
  return factors;
}

Dag TargetBlanket::graph_after(const BlanketChange& change) const {
  Dag graph = dag_;
  for (const auto& [id, parents] : change.parents) {
    for (const VariableId parent : dag_.parents(id)) graph.remove_arc(parent, id);
    for (const VariableId parent : parents) graph.add_arc(parent, id);
  }
  return graph;
}

bool TargetBlanket::is_allowed(const BlanketChange& change) const {
  const Constraints& constraints = structure_.constraints;
  for (const auto& entry : change.parents) {
    const auto allows = [&](VariableId parent) { return constraints.allows(parent, entry.first); };
    if (std::ssize(entry.second) > constraints.max_parents() ||
        !std::ranges::all_of(entry.second, allows) ||
        !std::ranges::includes(entry.second, constraints.required_parents(entry.first))) {
      return false;
    }
  }
  for (const VariableId id : touched_by(change)) {
    const CodedFamily family = family_after(id, change);
    if (!family.empty() && family_cells(family) > most_cells(family.size())) return false;
  }
  return change.parents.empty() || graph_after(change).find_cycle().empty();
}

double TargetBlanket::arcs_added(const BlanketChange& change) const {
  double arcs = 0;
  for (const auto& [id, parents] : change.parents) {
    arcs += static_cast<double>(std::ssize(parents) - std::ssize(dag_.parents(id)));
  }
  return arcs;
}

ClassBeliefs TargetBlanket::beliefs_without(const std::vector<VariableId>& touched) const {
  ClassBeliefs beliefs(labels_, tuning_data_[target_].variable.size(), tuning_data_.weights(),
                       context_);
  for (VariableId id = 0; id < tuning_data_.size(); ++id) {
    if (!factors_[id] || std::ranges::binary_search(touched, id)) continue;
    context_.poll();
    beliefs.multiply(*factors_[id]);
  }
  return beliefs;
}

double TargetBlanket::log_likelihood_after(const BlanketChange& change,
                                           const ClassBeliefs& rest) const {
  Factors factors = factors_after(change);
  std::erase(factors, nullptr);
  if (factors.empty()) return weighted_sum(rest.row_log_likelihoods());
  if (factors.size() == 1) return rest.log_likelihood_with(*factors.front());
  ClassBeliefs beliefs = rest.copy(context_);
  for (std::size_t index = 1; index < factors.size(); ++index) {
    context_.poll();
    beliefs.multiply(*factors[index]);
  }
  return beliefs.log_likelihood_with(*factors.front());
}

double TargetBlanket::weighted_sum(const std::vector<double>& values) const {
  const std::span<const double> weights = tuning_data_.weights();
  double sum = 0;
  for (std::size_t row = 0; row < values.size(); ++row)
    sum += values[row] * (weights.empty() ? 1 : weights[row]);
  return sum;
}

std::optional<std::size_t> TargetBlanket::take_best(const std::vector<BlanketChange>& changes) {
  std::vector<std::size_t> allowed;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    if (is_allowed(changes[index])) allowed.push_back(index);
  }
  if (allowed.empty()) return std::nullopt;
  ClassBeliefs rest = beliefs_without(touched_by(changes[allowed.front()]));
  const double now = weighted_sum(row_log_likelihoods_);
  std::vector<float> gains(allowed.size());  // Rounded, so that the order of rows breaks no tie.
  context_.parallel_for(gains.size(), [&](std::size_t index, int) {
    const BlanketChange& change = changes[allowed[index]];
    gains[index] = static_cast<float>((log_likelihood_after(change, rest) - now) / unit_ -
                                      caution_ * arcs_added(change));
  });
  const auto best = std::ranges::max_element(gains);
  const std::size_t position = allowed[best - gains.begin()];
  return *best > least_gain && apply(changes[position], *best, rest) ? std::optional(position)
                                                                     : std::nullopt;
}

/// Makes the change unless its gain is within the noise or it breaks the cell budget. `rest` lacks
/// the families that it touches, and is used up.
bool TargetBlanket::apply(const BlanketChange& change, double gain, ClassBeliefs& rest) {
  Factors factors = factors_after(change);
  for (const auto& factor : factors) {
    if (factor) rest.multiply(*factor);
  }
  std::vector<double> next = rest.row_log_likelihoods();
  const std::span<const Kinship> kinships = tuning_data_.row_weights().kinships;
  const double correlation = tuning_data_[target_].correlation * tuning_data_[target_].correlation;
  std::vector<double> squares(next.size());
  for (std::size_t row = 0; row < squares.size(); ++row) {
    squares[row] = std::pow(next[row] - row_log_likelihoods_[row], 2) *
                   (kinships.empty() ? 1 : kinships[row].design_effect(correlation) / unit_);
  }
  if (arcs_added(change) >= 0 && gain <= caution_ * std::sqrt(weighted_sum(squares) / unit_))
    return false;

  Dag graph = graph_after(change);
  std::vector<int> states = tuning_data_.state_counts();
  if (change.bins != nullptr) states[change.rebinned] = change.bins->variable.size();
  if (junction_tree_cells(graph, states, context_) > structure_.budget.max_cells) return false;
  const std::vector<VariableId> touched = touched_by(change);
  for (std::size_t index = 0; index < touched.size(); ++index)
    factors_[touched[index]] = std::move(factors[index]);
  dag_ = std::move(graph);
  row_log_likelihoods_ = std::move(next);
  total_gain_ += gain;
  return true;
}

}  // namespace bayes

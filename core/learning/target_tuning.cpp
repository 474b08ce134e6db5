#include "learning/target_tuning.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "graph/triangulation.hpp"
#include "learning/class_beliefs.hpp"
#include "parameters/family_counts.hpp"
#include "score/parent_set.hpp"

namespace bayes {
namespace {

/// New parents for a few variables, or new bins for one.
struct Change {
  std::map<VariableId, ParentSet> parents{};
  VariableId rebinned = -1;
  const CodedVariable* bins = nullptr;
};

/// Coordinate ascent: each variable in turn takes the best change of its arcs and of its bins.
class TargetTuner {
 public:
  TargetTuner(Workbench& bench, VariableId target, const StructureOptions& structure,
              Context& context)
      : bench_(bench),
        target_(target),
        structure_(structure),
        context_(context),
        dag_(structure.constraints.required_graph(bench.size())),
        factors_(bench.size()),
        binnings_(bench.size()) {
    const Column& labels = bench[target].codes;
    labels.visit([&](auto codes) { labels_.assign(codes.begin(), codes.end()); });
    for (VariableId id = 0; id < bench.size(); ++id) {
      if (id != target && !dag_.has_arc(target, id)) continue;
      const Family family = bench.family(id, sorted_parents(dag_, id));
      if (family_cells(family) > max_table_cells) return;  // Fitting will refuse it by name.
      factors_[id] = factor_of(id, {});
    }
    rank_features();
  }

  Dag run() && {
    if (features_.empty()) return std::move(dag_);
    current_ = beliefs_without({}).row_log_likelihoods();
    const int sweeps = static_cast<int>(tknob("SWEEPS", 4));
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      const double before = total_gain_;
      for (std::size_t index = 0; index < features_.size(); ++index) {
        context_.progress(
            "choosing arcs for the target",
            (sweep + static_cast<double>(index) / static_cast<double>(features_.size())) / sweeps);
        improve(features_[index]);
      }
      if (total_gain_ - before <= tknob("STOP", 0.002) * total_gain_) break;
    }
    return std::move(dag_);
  }

 private:
  /// The variables that say most about the target, best first, each with its supervised bins.
  void rank_features() {
    constexpr std::size_t most_features = 64;
    const CodedVariable& label = bench_[target_];
    std::vector<std::pair<double, VariableId>> ranked(bench_.size());
    context_.parallel_for(ranked.size(), [&](std::size_t index, int) {
      const auto id = static_cast<VariableId>(index);
      ranked[id] = {std::numeric_limits<double>::infinity(), id};
      if (id == target_) return;
      if (tknob("MDLSTART", 1) > 0)
        if (auto binned = bench_.supervised_binning(id, label.codes);
            binned && dag_.parents(id).empty() && dag_.children(id).empty()) {
          bench_.replace(id, std::move(binned));
        }
      const Family pair{&bench_[id], &label};
      if (family_cells(pair) > 16 * most_family_cells(bench_.total_weight())) return;
      ranked[id].first =
          -static_cast<float>(hold_out(pair, bench_.weights(), context_).log_likelihood());
    });
    std::ranges::sort(ranked);
    for (const auto& [loss, id] : ranked) {
      if (std::isfinite(loss) && features_.size() < most_features) features_.push_back(id);
    }
  }

  ParentSet parents_after(VariableId id, const Change& change) const {
    const auto found = change.parents.find(id);
    return found == change.parents.end() ? sorted_parents(dag_, id) : found->second;
  }

  /// Empty when the family does not hold the target.
  Family family_after(VariableId id, const Change& change) const {
    const ParentSet parents = parents_after(id, change);
    if (id != target_ && !std::ranges::binary_search(parents, target_)) return {};
    Family family = bench_.family(id, parents);
    if (change.bins != nullptr) std::ranges::replace(family, &bench_[change.rebinned], change.bins);
    return family;
  }

  std::unique_ptr<ClassFactor> factor_of(VariableId id, const Change& change) const {
    const Family family = family_after(id, change);
    if (family.empty()) return nullptr;
    return std::make_unique<ClassFactor>(family, bench_[target_], bench_.weights(), context_);
  }

  /// The variables whose families a change alters.
  std::vector<VariableId> touched_by(const Change& change) const {
    std::vector<VariableId> touched;
    for (const auto& entry : change.parents) touched.push_back(entry.first);
    if (change.bins != nullptr) {
      touched.push_back(change.rebinned);
      touched.insert(touched.end(), dag_.children(change.rebinned).begin(),
                     dag_.children(change.rebinned).end());
    }
    std::ranges::sort(touched);
    touched.erase(std::unique(touched.begin(), touched.end()), touched.end());
    return touched;
  }

  ClassBeliefs beliefs_without(const std::vector<VariableId>& touched) const {
    ClassBeliefs beliefs(labels_, bench_[target_].variable.size(), bench_.weights(), context_);
    for (VariableId id = 0; id < bench_.size(); ++id) {
      if (!factors_[id] || std::ranges::binary_search(touched, id)) continue;
      context_.poll();
      beliefs.multiply(*factors_[id]);
    }
    return beliefs;
  }

  Dag graph_after(const Change& change) const {
    Dag graph = dag_;
    for (const auto& [id, parents] : change.parents) {
      for (const VariableId parent : dag_.parents(id)) graph.remove_arc(parent, id);
      for (const VariableId parent : parents) graph.add_arc(parent, id);
    }
    return graph;
  }

  bool is_allowed(const Change& change) const {
    const Constraints& constraints = structure_.constraints;
    for (const auto& entry : change.parents) {
      const auto allows = [&](VariableId parent) {
        return constraints.allows(parent, entry.first);
      };
      if (std::ssize(entry.second) > constraints.max_parents() ||
          !std::ranges::all_of(entry.second, allows) ||
          !std::ranges::includes(entry.second, constraints.required_parents(entry.first))) {
        return false;
      }
    }
    for (const VariableId id : touched_by(change)) {
      const Family family = family_after(id, change);
      const double room = (family.size() <= 2 ? 16 : 1) * most_family_cells(bench_.total_weight());
      if (!family.empty() && family_cells(family) > room) return false;
    }
    return change.parents.empty() || graph_after(change).find_cycle().empty();
  }

  /// In nats: each arc must earn its place.
  double price_of(const Change& change) const {
    double arcs = 0;
    for (const auto& [id, parents] : change.parents) {
      arcs += static_cast<double>(std::ssize(parents) - std::ssize(dag_.parents(id)));
    }
    return tknob("TARC", 0.5) * arcs;
  }

  double log_likelihood_after(const Change& change, const std::vector<VariableId>& touched,
                              const ClassBeliefs& rest) const {
    std::vector<std::unique_ptr<ClassFactor>> factors;
    for (const VariableId id : touched) {
      if (auto factor = factor_of(id, change)) factors.push_back(std::move(factor));
    }
    if (factors.empty()) return weighted_sum(rest.row_log_likelihoods());
    if (factors.size() == 1) return rest.log_likelihood_with(*factors.front());
    ClassBeliefs beliefs = rest.copy(context_);
    for (std::size_t index = 1; index < factors.size(); ++index) beliefs.multiply(*factors[index]);
    return beliefs.log_likelihood_with(*factors.front());
  }

  double weighted_sum(const std::vector<double>& values) const {
    double sum = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
      sum += values[row] * (bench_.weights().empty() ? 1 : bench_.weights()[row]);
    }
    return sum;
  }

  /// Makes the best of changes that touch the same families, if it is clearly better than none.
  /// Returns its position.
  std::optional<std::size_t> take_best(const std::vector<Change>& changes) {
    std::vector<std::size_t> allowed;
    for (std::size_t index = 0; index < changes.size(); ++index) {
      if (is_allowed(changes[index])) allowed.push_back(index);
    }
    if (allowed.empty()) return std::nullopt;
    const std::vector<VariableId> touched = touched_by(changes[allowed.front()]);
    ClassBeliefs beliefs = beliefs_without(touched);
    const double now = weighted_sum(current_);
    std::vector<float> gains(allowed.size());  // Rounded, so that the order of rows breaks no tie.
    context_.parallel_for(gains.size(), [&](std::size_t index, int) {
      const Change& change = changes[allowed[index]];
      gains[index] = static_cast<float>(log_likelihood_after(change, touched, beliefs) - now -
                                        price_of(change));
    });
    const auto best = std::ranges::max_element(gains);
    if (*best <= 1e-3) return std::nullopt;
    const std::size_t position = allowed[best - gains.begin()];
    return apply(changes[position], *best, beliefs) ? std::optional(position) : std::nullopt;
  }

  bool apply(const Change& change, double gain, ClassBeliefs& beliefs) {
    const std::vector<VariableId> touched = touched_by(change);
    std::vector<std::unique_ptr<ClassFactor>> factors;
    for (const VariableId id : touched) {
      if (factors.emplace_back(factor_of(id, change))) beliefs.multiply(*factors.back());
    }
    // The best of many candidates gains by chance, in proportion to how much it changes the rows.
    std::vector<double> next = beliefs.row_log_likelihoods();
    std::vector<double> squares(next.size());
    for (std::size_t row = 0; row < next.size(); ++row) {
      squares[row] = (next[row] - current_[row]) * (next[row] - current_[row]);
    }
    if (price_of(change) >= 0 && gain <= tknob("TZ", 0.5) * std::sqrt(weighted_sum(squares)))
      return false;

    Dag graph = graph_after(change);
    std::vector<int> states = bench_.state_counts();
    if (change.bins != nullptr) states[change.rebinned] = change.bins->variable.size();
    if (junction_tree_cells(graph, states, context_) > structure_.budget.max_cells) return false;
    dag_ = std::move(graph);
    current_ = std::move(next);
    total_gain_ += gain;
    for (std::size_t index = 0; index < touched.size(); ++index)
      factors_[touched[index]] = std::move(factors[index]);
    return true;
  }

  ParentSet required_parents(VariableId id) const {
    const auto required = structure_.constraints.required_parents(id);
    return {required.begin(), required.end()};
  }

  /// The features most related to one, given the target.
  const std::vector<VariableId>& companions_of(VariableId id) {
    const auto wanted = static_cast<std::size_t>(tknob("COMP", 8));
    const auto [entry, is_new] = companions_.try_emplace(id);
    if (!is_new) return entry->second;
    std::vector<std::pair<float, VariableId>> ranked(features_.size());
    context_.parallel_for(ranked.size(), [&](std::size_t index, int) {
      const VariableId other = features_[index];
      ranked[index] = {std::numeric_limits<float>::infinity(), other};
      const Family family{&bench_[target_], &bench_[other], &bench_[id]};
      if (other == id || family_cells(family) > most_family_cells(bench_.total_weight())) return;
      ranked[index].first =
          features_.size() <= wanted + 1
              ? 0
              : -static_cast<float>(hold_out(family, bench_.weights(), context_).log_likelihood());
    });
    std::ranges::sort(ranked);
    for (const auto& [loss, other] : ranked) {
      if (std::isfinite(loss) && entry->second.size() < wanted) entry->second.push_back(other);
    }
    return entry->second;
  }

  /// A feature as the target's child with one parent more or less, or as no child of it.
  std::vector<Change> changes_as_child(VariableId id) {
    const ParentSet now = sorted_parents(dag_, id);
    const bool is_child = dag_.has_arc(target_, id);
    const ParentSet base = is_child ? now : with_parent(now, target_);
    std::vector<ParentSet> choices{is_child ? required_parents(id) : base};
    for (const VariableId parent : now) {
      if (is_child && parent != target_) choices.push_back(without_parent(now, parent));
    }
    for (const VariableId other : companions_of(id)) {
      if (!dag_.has_arc(other, id)) choices.push_back(with_parent(base, other));
    }
    std::vector<Change> changes;
    for (ParentSet& choice : choices) {
      if (choice != now) changes.push_back({{{id, std::move(choice)}}});
    }
    return changes;
  }

  /// A feature joins the target's parents, or leaves them.
  Change change_as_parent(VariableId id) const {
    const ParentSet now = sorted_parents(dag_, target_);
    if (dag_.has_arc(id, target_)) return {{{target_, without_parent(now, id)}}};
    return {{{target_, with_parent(now, id)}, {id, required_parents(id)}}};
  }

  void improve_bins(VariableId id) {
    const auto holds_target = [&](VariableId child) { return factors_[child] != nullptr; };
    if (!holds_target(id) && std::ranges::none_of(dag_.children(id), holds_target)) return;
    auto& binnings = binnings_[id];
    if (binnings.empty()) binnings = bench_.other_binnings(id, &bench_[target_].codes);
    std::vector<Change> changes;
    for (const auto& binning : binnings) changes.push_back({.rebinned = id, .bins = binning.get()});
    if (const auto taken = take_best(changes))
      binnings[*taken] = bench_.replace(id, std::move(binnings[*taken]));
  }

  void improve(VariableId id) {
    const bool may_be_child =
        structure_.constraints.allows(target_, id) && !dag_.has_path(id, target_);
    for (int step = 0; may_be_child && step < tknob("STEPS", 2) && take_best(changes_as_child(id));
         ++step) {
    }
    if (!may_be_child || tknob("ASPARENT", 1) > 0) take_best({change_as_parent(id)});
    improve_bins(id);
  }

  Workbench& bench_;
  VariableId target_;
  const StructureOptions& structure_;
  Context& context_;
  Dag dag_;
  std::vector<std::uint16_t> labels_;
  std::vector<VariableId> features_;
  std::map<VariableId, std::vector<VariableId>> companions_;
  /// By the family's child; null for a family without the target.
  std::vector<std::unique_ptr<ClassFactor>> factors_;
  std::vector<std::vector<std::unique_ptr<CodedVariable>>> binnings_;
  /// Each row's held-out log-likelihood.
  std::vector<double> current_;
  double total_gain_ = 0;
};

}  // namespace

Dag tune_for_target(Workbench& bench, VariableId target, const StructureOptions& structure,
                    Context& context) {
  return TargetTuner(bench, target, structure, context).run();
}

}  // namespace bayes

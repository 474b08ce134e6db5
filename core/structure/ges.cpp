#include "structure/ges.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <queue>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "score/parent_set.hpp"
#include "structure/moving_class.hpp"

namespace bayes {
namespace {

std::vector<VariableId> joined(std::span<const VariableId> first,
                               std::span<const VariableId> second) {
  std::vector<VariableId> all;
  all.reserve(first.size() + second.size());
  std::ranges::merge(first, second, std::back_inserter(all));
  return all;
}

/// Keeps, for each node, the improving moves that have it as their head, and lists them anew only
/// when its surroundings change. Whether a move is valid is asked only when it is the best.
class EquivalenceSearch {
 public:
  EquivalenceSearch(const SearchProblem& problem, Context& context)
      : scorer_(problem.scorer),
        constraints_(problem.constraints),
        context_(context),
        class_(problem.start, context),
        graph_(class_.graph()),
        nodes_(graph_.size()),
        visited_{class_.fingerprint()} {}

  Dag run() {
    double steps = 0;
    while (step() || retry()) {
      context_.progress("searching equivalence classes", steps / (steps + graph_.size()));
      ++steps;
    }
    return *admissible_member(graph_, constraints_, context_);
  }

 private:
  struct Additions {
    /// The gain of each parent that improves a family, the best first.
    std::vector<std::pair<double, VariableId>> gains;
    /// This many at the front are already adjacent to the head, and so cannot be inserted.
    std::size_t taken = 0;
  };

  /// The parents that a node has in some members of the class.
  struct Family {
    std::vector<VariableId> clique;
    std::vector<VariableId> parents;
    Additions* additions = nullptr;
    /// The next of the additions to try; those before it were found invalid.
    std::size_t next = 0;
  };

  struct Surroundings {
    bool stale = true;
    std::vector<Family> families;
    /// Removals and reversals, the most urgent first.
    std::vector<ClassMove> repairs;
    std::size_t next_repair = 0;
    /// Heads of moves that this node stands in the way of.
    std::vector<VariableId> waiting;
    std::map<std::vector<VariableId>, Additions> known_additions;
  };

  static std::pair<ClassMove::Kind, double> urgency(const ClassMove& move) {
    return {move.kind, -move.gain};
  }

  bool step() {
    std::vector<VariableId> stale;
    for (VariableId node = 0; node < graph_.size(); ++node) {
      if (std::exchange(nodes_[node].stale, false)) stale.push_back(node);
    }
    context_.parallel_for(stale.size(),
                          [&](std::size_t index, int /*worker*/) { list_moves(stale[index]); });
    const bool moved = repair() || insert();
    retried_ = retried_ && !moved;
    return moved;
  }

  /// A move that the constraints refused may have been freed by a change anywhere.
  bool retry() {
    if (!constraints_.restricts_arcs() || std::exchange(retried_, true)) return false;
    for (Surroundings& node : nodes_) rewind(node);
    return true;
  }

  static void rewind(Surroundings& node) {
    node.next_repair = 0;
    for (Family& family : node.families) family.next = 0;
  }

  void list_moves(VariableId head) {
    Surroundings& node = nodes_[head];
    node.families.clear();
    node.repairs.clear();
    node.next_repair = 0;
    const int room = constraints_.max_parents() - static_cast<int>(graph_.parents(head).size());
    for (auto& clique : neighbor_cliques(graph_, head, room - 1, context_)) {
      context_.poll();
      std::vector<VariableId> parents = joined(graph_.parents(head), clique);
      if (!admissible(head, parents)) continue;
      node.families.push_back({.clique = std::move(clique), .parents = std::move(parents)});
      list_reversals(head, node.families.back());
    }
    for (const auto& clique : neighbor_cliques(graph_, head, room, context_)) {
      list_removals(head, clique);
    }
    std::ranges::stable_sort(node.repairs, {}, urgency);
  }

  bool admissible(VariableId head, const std::vector<VariableId>& parents) const {
    return std::ranges::includes(parents, constraints_.required_parents(head)) &&
           std::ranges::all_of(parents,
                               [&](VariableId id) { return constraints_.allows(id, head); });
  }

  /// What the parent `tail` adds to the other parents of `head`.
  double worth(VariableId tail, VariableId head, std::vector<VariableId> parents) {
    std::erase(parents, tail);
    return scorer_.score(head, with_parent(parents, tail)) - scorer_.score(head, parents);
  }

  void offer(ClassMove move) {
    if (move.gain > scorer_.tolerance()) nodes_[move.head].repairs.push_back(std::move(move));
  }

  /// A parent in the clique is removed from the member in which the rest of the clique enter too.
  void list_removals(VariableId head, const std::vector<VariableId>& clique) {
    context_.poll();
    const std::vector<VariableId> parents = joined(graph_.parents(head), clique);
    if (!admissible(head, parents)) return;
    for (const VariableId tail : parents) {
      if (constraints_.is_required(tail, head)) continue;
      ClassMove move{ClassMove::Kind::removal, tail, head, clique, -worth(tail, head, parents)};
      std::erase(move.clique, tail);
      offer(std::move(move));
    }
  }

  void list_reversals(VariableId head, const Family& family) {
    for (const VariableId tail : graph_.children(head)) {
      context_.poll();
      if (!constraints_.allows(tail, head)) continue;
      offer({ClassMove::Kind::reversal, tail, head, family.clique,
             worth(tail, head, family.parents) - worth(head, tail, graph_.parents(tail))});
    }
  }

  bool repair() {
    while (true) {
      const ClassMove* best = nullptr;
      for (const Surroundings& node : nodes_) {
        if (node.next_repair == node.repairs.size()) continue;
        const ClassMove& move = node.repairs[node.next_repair];
        if (best == nullptr || urgency(move) < urgency(*best)) best = &move;
      }
      if (best == nullptr) return false;
      ++nodes_[best->head].next_repair;
      if (attempt(*best)) return true;
    }
  }

  Additions score_additions(VariableId head, const std::vector<VariableId>& parents) {
    std::vector<VariableId> tails;
    for (VariableId tail = 0; tail < graph_.size(); ++tail) {
      if (constraints_.allows(tail, head) && !std::ranges::binary_search(parents, tail)) {
        tails.push_back(tail);
      }
    }
    std::vector<double> scores(tails.size());
    scorer_.score_additions(head, parents, tails, scores);
    const double base = scorer_.score(head, parents);
    Additions additions;
    for (std::size_t index = 0; index < tails.size(); ++index) {
      const double gain = scores[index] - base;
      if (gain > scorer_.tolerance()) additions.gains.emplace_back(gain, tails[index]);
    }
    std::ranges::sort(additions.gains, std::greater());
    return additions;
  }

  void score_new_families() {
    std::vector<std::tuple<VariableId, const Family*, Additions*>> tasks;
    for (VariableId head = 0; head < graph_.size(); ++head) {
      for (Family& family : nodes_[head].families) {
        if (family.additions != nullptr) continue;
        context_.poll();
        const auto [entry, is_new] = nodes_[head].known_additions.try_emplace(family.parents);
        family.additions = &entry->second;
        if (is_new) tasks.emplace_back(head, &family, &entry->second);
      }
    }
    context_.parallel_for(tasks.size(), [&](std::size_t index, int /*worker*/) {
      const auto& [head, family, additions] = tasks[index];
      *additions = score_additions(head, family->parents);
      const double bytes = 256 + static_cast<double>(additions->gains.capacity() * 16);
      const std::scoped_lock lock(memory_mutex_);
      memory_.resize(static_cast<double>(memory_.bytes()) + bytes, "the gains of insertions");
    });
  }

  bool insert() {
    score_new_families();
    using Offer = std::tuple<double, VariableId, std::size_t>;
    std::priority_queue<Offer> offers;
    const auto offer_next = [&](VariableId head, std::size_t position) {
      Family& family = nodes_[head].families[position];
      const auto& gains = family.additions->gains;
      std::size_t& taken = family.additions->taken;
      for (family.next = std::max(family.next, taken); family.next < gains.size(); ++family.next) {
        const auto& [gain, tail] = gains[family.next];
        if (!graph_.adjacent(tail, head)) return offers.emplace(gain, head, position);
        if (family.next == taken) ++taken;
      }
    };
    for (VariableId head = 0; head < graph_.size(); ++head) {
      context_.poll_every(head, 64);
      for (std::size_t position = 0; position < nodes_[head].families.size(); ++position) {
        offer_next(head, position);
      }
    }
    while (!offers.empty()) {
      const auto [gain, head, position] = offers.top();
      offers.pop();
      Family& family = nodes_[head].families[position];
      const VariableId tail = family.additions->gains[family.next++].second;
      if (attempt({ClassMove::Kind::insertion, tail, head, family.clique, gain})) return true;
      offer_next(head, position);
    }
    return false;
  }

  bool attempt(const ClassMove& move) {
    context_.poll();
    if (move.kind != ClassMove::Kind::removal) {
      const std::vector<VariableId> blocking = obstacles(graph_, move);
      for (const VariableId node : blocking) {
        std::vector<VariableId>& waiting = nodes_[node].waiting;
        if (waiting.empty() || waiting.back() != move.head) waiting.push_back(move.head);
      }
      if (!blocking.empty()) return false;
    }
    const std::vector<Arc> changed = class_.apply(move);
    // Rounding in nearly singular scores could lead round in a circle.
    if ((constraints_.restricts_arcs() && !admissible_member(graph_, constraints_, context_)) ||
        !visited_.insert(class_.fingerprint()).second) {
      class_.undo();
      return false;
    }
    for (const Arc& pair : changed) {
      note_change(pair.parent, pair.child);
      note_change(pair.child, pair.parent);
    }
    return true;
  }

  /// Marks what depends on the link from `node` to `other`.
  void note_change(VariableId node, VariableId other) {
    context_.poll();
    nodes_[node].stale = true;
    for (const VariableId parent : graph_.parents(node)) nodes_[parent].stale = true;
    for (const VariableId head : std::exchange(nodes_[node].waiting, {})) rewind(nodes_[head]);
    if (graph_.neighbors(node).size() <= graph_.neighbors(other).size()) {
      for (const VariableId neighbor : graph_.neighbors(node)) {
        if (graph_.has_edge(neighbor, other)) nodes_[neighbor].stale = true;
      }
    }
    if (graph_.adjacent(node, other)) return;
    for (auto& [parents, additions] : nodes_[node].known_additions) additions.taken = 0;
  }

  FamilyScorer& scorer_;
  const Constraints& constraints_;
  Context& context_;
  std::mutex memory_mutex_;
  Reservation memory_{context_.memory()};
  MovingClass class_;
  const Pdag& graph_;
  std::vector<Surroundings> nodes_;
  std::unordered_set<std::uint64_t> visited_;
  bool retried_ = false;
};

}  // namespace

Dag greedy_equivalence_search(const SearchProblem& problem, Context& context) {
  if (!problem.scorer.is_score_equivalent()) {
    throw Error(ErrorKind::unsupported,
                "algorithm ges needs a score that is the same for equivalent graphs",
                "Use bic, aic, loglik, bdeu, bde or qnml, or choose another algorithm.");
  }
  return EquivalenceSearch(problem, context).run();
}

}  // namespace bayes

#include <algorithm>
#include <cmath>
#include <numeric>

#include "structure/ordering.hpp"
#include "structure/search.hpp"

namespace bayes {
namespace {

/// For each variable, its candidates and those whose candidate it is.
CandidateLists related_variables(const CandidateLists& candidates) {
  CandidateLists related = candidates;
  for (VariableId child = 0; child < std::ssize(candidates); ++child) {
    for (const VariableId parent : candidates[child]) {
      if (!std::ranges::binary_search(candidates[parent], child)) related[parent].push_back(child);
    }
  }
  return related;
}

/// Positions in a random topological order. Each variable comes as soon as possible after its
/// ancestors, or as late as possible before its descendants.
std::vector<double> random_positions(const Dag& dag, Random& random) {
  const bool from_start = random.below(2) == 0;
  std::vector<VariableId> pending(dag.size());
  std::iota(pending.begin(), pending.end(), 0);
  random.shuffle(pending);
  std::vector<double> positions(dag.size(), -1);
  for (int placed = 0; !pending.empty();) {
    const VariableId variable = pending.back();
    const std::size_t waiting = pending.size();
    if (positions[variable] < 0) {
      for (const VariableId other : from_start ? dag.parents(variable) : dag.children(variable)) {
        if (positions[other] >= 0) continue;
        pending.push_back(other);
        std::swap(pending.back(), pending[waiting + random.below(pending.size() - waiting)]);
      }
      if (pending.size() > waiting) continue;
      positions[variable] = from_start ? placed : dag.size() - 1 - placed;
      ++placed;
    }
    pending.pop_back();
  }
  return positions;
}

/// Improves a graph by many local trials. The trials of a batch start from the same graph and run
/// in parallel; their revisions are then merged in a fixed order, whatever the thread count.
class TrialSearch {
 public:
  TrialSearch(const SearchProblem& problem, const CandidateLists& candidates, Dag dag,
              Context& context)
      : problem_(problem),
        context_(context),
        related_(related_variables(candidates)),
        lattice_(problem, candidates, context),
        dag_(std::move(dag)),
        families_(dag_.size()),
        orderings_(context.threads(), Ordering(problem, lattice_, related_, context)) {
    context.parallel_for(families_.size(), [&](std::size_t index, int /*worker*/) {
      const auto child = static_cast<VariableId>(index);
      families_[child] = lattice_.find(child, sorted_parents(dag_, child));
    });
  }

  const Dag& dag() const { return dag_; }
  const FamilyLattice& lattice() const { return lattice_; }

  /// One trial at each variable. Returns whether the score rose.
  bool pass(bool perturbs, Random& random) {
    std::vector<VariableId> centres(dag_.size());
    std::iota(centres.begin(), centres.end(), 0);
    random.shuffle(centres);
    const std::size_t batches = std::min<std::size_t>((centres.size() + 15) / 16, 8);
    double gain = 0;
    for (std::size_t batch = 0; batch < batches; ++batch) {
      const std::size_t first = centres.size() * batch / batches;
      const std::size_t end = centres.size() * (batch + 1) / batches;
      for (const Revision& revision :
           run_trials(std::span(centres).subspan(first, end - first), perturbs, random)) {
        gain += merge(revision);
      }
    }
    return gain > problem_.scorer.tolerance();
  }

 private:
  std::vector<Revision> run_trials(std::span<const VariableId> centres, bool perturbs,
                                   Random& random) {
    const std::vector<double> positions = random_positions(dag_, random);
    const std::uint64_t seed = random();
    std::vector<Revision> revisions(centres.size());
    context_.parallel_for(centres.size(), [&](std::size_t index, int worker) {
      Random own(seed, index);
      Ordering& ordering = orderings_[worker];
      ordering.reset(positions, families_);
      ordering.enqueue(centres[index]);
      if (perturbs) ordering.perturb(centres[index], own);
      ordering.improve(own);
      revisions[index] = ordering.revision();
    });
    std::ranges::stable_sort(revisions, std::greater(), &Revision::gain);
    return revisions;
  }

  /// Takes the revision unless, after those merged before it, it loses or closes a cycle.
  double merge(const Revision& revision) {
    double gain = 0;
    for (const Family* family : revision.families) {
      gain += family->score - families_[family->child]->score;
    }
    if (revision.families.empty() || !(gain >= -problem_.scorer.tolerance())) return 0;
    context_.poll();
    for (const Family* family : revision.families) set_parents(*family);
    if (dag_.topological_order().size() < families_.size()) {
      for (const Family* family : revision.families) set_parents(*families_[family->child]);
      return 0;
    }
    for (const Family* family : revision.families) families_[family->child] = family;
    return gain;
  }

  void set_parents(const Family& family) {
    while (!dag_.parents(family.child).empty()) {
      dag_.remove_arc(dag_.parents(family.child).back(), family.child);
    }
    for (const VariableId parent : family.parents) dag_.add_arc(parent, family.child);
  }

  const SearchProblem& problem_;
  Context& context_;
  CandidateLists related_;
  FamilyLattice lattice_;
  Dag dag_;
  std::vector<const Family*> families_;
  std::vector<Ordering> orderings_;
};

}  // namespace

Dag order_search(const SearchProblem& problem, const OrderOptions& options, Context& context) {
  const int size = problem.scorer.size();
  const bool is_small = size <= 24;
  const int count = is_small ? size : 12;
  CandidateLists candidates = likely_parents(problem, count, context);
  Dag dag =
      hill_climb({problem.scorer, problem.constraints, problem.start, 0, &candidates}, {}, context);

  Random random(problem.seed);
  const int rounds = is_small ? 1 : 3;
  const auto passes = static_cast<std::int64_t>(options.effort * 30 / rounds);
  for (int round = 0; round < rounds; ++round) {
    add_likely_parents(problem, dag, count / 2, candidates, context);
    TrialSearch search(problem, candidates, dag, context);
    while (search.pass(false, random)) context.poll();
    for (std::int64_t pass = 0; pass < passes; ++pass) {
      context.progress("order search", (round + static_cast<double>(pass) / passes) / rounds);
      search.pass(true, random);
    }
    dag = search.dag();
  }
  return hill_climb({problem.scorer, problem.constraints, dag}, {}, context);
}

}  // namespace bayes

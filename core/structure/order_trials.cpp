#include "structure/order_trials.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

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

}  // namespace

OrderTrials::OrderTrials(const SearchProblem& problem, const CandidateLists& candidates, Dag dag,
                         double growth, Context& context)
    : problem_(problem),
      context_(context),
      related_(related_variables(candidates)),
      lattice_(problem, candidates, dag, growth, context),
      dag_(std::move(dag)),
      families_(dag_.size()),
      orderings_(context.threads(), Ordering(problem, lattice_, related_, context)) {
  context.parallel_for(families_.size(), [&](std::size_t index, int /*worker*/) {
    const auto child = static_cast<VariableId>(index);
    families_[child] = lattice_.find(child, sorted_parents(dag_, child));
  });
}

bool OrderTrials::run(const Pass& pass, Random& random) {
  std::vector<VariableId> centres(dag_.size());
  std::iota(centres.begin(), centres.end(), 0);
  random.shuffle(centres);
  // Larger batches keep more threads busy; smaller ones build on each other sooner.
  const std::size_t batches = std::clamp<std::size_t>(centres.size() / 24, 1, 8);
  double gain = 0;
  for (std::size_t batch = 0; batch < batches; ++batch) {
    const std::size_t first = centres.size() * batch / batches;
    const std::size_t count = centres.size() * (batch + 1) / batches - first;
    for (const Revision& revision : run_batch({&centres[first], count}, pass.perturbs, random)) {
      gain += merge(revision, pass.temperature * std::log1p(-random.uniform()));
    }
  }
  return gain > problem_.scorer.tolerance();
}

std::vector<Revision> OrderTrials::run_batch(std::span<const VariableId> centres, bool perturbs,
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
    // Whole nats, so that rounding errors in the gains cannot change the order of merging.
    revisions[index].gain = std::round(revisions[index].gain);
  });
  std::ranges::stable_sort(revisions, std::greater(), &Revision::gain);
  return revisions;
}

double OrderTrials::merge(const Revision& revision, double floor) {
  double gain = 0;
  for (const Family* family : revision.families) {
    gain += family->score - families_[family->child]->score;
  }
  if (!(gain >= floor - problem_.scorer.tolerance())) return 0;
  context_.poll();
  for (const Family* family : revision.families) set_parents(*family);
  const auto is_on_cycle = [&](const Family* family) {
    return std::ranges::any_of(family->parents, [&](VariableId parent) {
      return !has_parent(families_[family->child]->parents, parent) &&
             dag_.has_path(family->child, parent);
    });
  };
  if (std::ranges::any_of(revision.families, is_on_cycle)) {
    for (const Family* family : revision.families) set_parents(*families_[family->child]);
    return 0;
  }
  for (const Family* family : revision.families) families_[family->child] = family;
  return gain;
}

void OrderTrials::set_parents(const Family& family) {
  while (!dag_.parents(family.child).empty()) {
    dag_.remove_arc(dag_.parents(family.child).back(), family.child);
  }
  for (const VariableId parent : family.parents) dag_.add_arc(parent, family.child);
}

}  // namespace bayes

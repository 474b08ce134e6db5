#include "structure/family_lattice.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

namespace bayes {

/// The families of one child. Scoring happens outside the lock, so that no thread waits unable to
/// poll; two threads may then do the same work, and the first result stands.
struct FamilyLattice::Shelf {
  using Key = std::span<const VariableId>;
  struct Hash {
    std::size_t operator()(Key key) const { return boost::hash_range(key.begin(), key.end()); }
  };
  struct Equal {
    bool operator()(Key first, Key second) const { return std::ranges::equal(first, second); }
  };

  double most_cells = 0;
  std::mutex mutex;
  std::deque<Family> families;
  boost::unordered_flat_map<Key, const Family*, Hash, Equal> index;
  std::size_t bytes = 0;
  Reservation memory;
};

FamilyLattice::FamilyLattice(const SearchProblem& problem, const CandidateLists& candidates,
                             const Dag& dag, double growth, Context& context)
    : problem_(problem), candidates_(candidates), shelves_(candidates.size()) {
  constexpr double small_table_cells = 64;
  for (VariableId child = 0; child < dag.size(); ++child) {
    shelves_[child].memory = Reservation(context.memory());
    const double cells = growth * std::max(cells_of(child, dag.parents(child)), small_table_cells);
    for (const VariableId member : with_parent(sorted_parents(dag, child), child)) {
      shelves_[member].most_cells = std::max(shelves_[member].most_cells, cells);
    }
  }
}

FamilyLattice::~FamilyLattice() = default;

void FamilyLattice::account(Shelf& shelf, std::size_t bytes) {
  shelf.bytes += bytes;
  bytes_ += bytes;
  if (shelf.bytes > shelf.memory.bytes()) {
    shelf.memory.resize(1.25 * static_cast<double>(shelf.bytes), "the order search");
  }
}

const FamilyLattice::Family* FamilyLattice::find(VariableId child, ParentSet parents) {
  return intern(child, std::move(parents), nullptr);
}

const FamilyLattice::Family* FamilyLattice::intern(VariableId child, ParentSet parents,
                                                   const double* known_score) {
  Shelf& shelf = shelves_[child];
  std::unique_lock lock(shelf.mutex);
  if (const auto found = shelf.index.find(parents); found != shelf.index.end())
    return found->second;
  if (known_score == nullptr) {
    lock.unlock();
    const double score = problem_.scorer.score(child, parents);
    return intern(child, std::move(parents), &score);
  }
  account(shelf, sizeof(Family) + 96 + parents.size() * 12);
  const Family& family = shelf.families.emplace_back(child, std::move(parents), *known_score);
  shelf.index.emplace(family.parents, &family);
  return &family;
}

const FamilyLattice::Family* FamilyLattice::without(const Family* family, VariableId parent) {
  if (!family->has_steps_.load(std::memory_order_acquire)) {
    return find(family->child, without_parent(family->parents, parent));
  }
  return family->subsets_[std::ranges::find(family->parents, parent) - family->parents.begin()];
}

const FamilyLattice::Family* FamilyLattice::link(const Family& family, const Step& step) {
  ParentSet parents = without_parent(family.parents, step.removed);
  if (step.added != nobody) parents = with_parent(parents, step.added);
  const Family* target = intern(family.child, std::move(parents), &step.score);
  std::atomic_ref(step.target).store(target, std::memory_order_release);
  return target;
}

double FamilyLattice::cells_of(VariableId child, std::span<const VariableId> parents) const {
  double cells = problem_.scorer.states(child);
  for (const VariableId parent : parents) cells *= problem_.scorer.states(parent);
  return cells;
}

/// The added parents that improve the family. Swaps need no others: if one that does not improve a
/// subset makes a good swap, the removal alone is at least as good.
std::span<const FamilyLattice::Addition> FamilyLattice::additions(const Family& family) {
  if (family.has_additions_.load(std::memory_order_acquire)) return family.additions_;
  Shelf& shelf = shelves_[family.child];
  const double most_states = shelf.most_cells / cells_of(family.child, family.parents);
  std::vector<VariableId> addable = candidates_[family.child];
  std::erase_if(addable, [&](VariableId parent) {
    return problem_.scorer.states(parent) > most_states || has_parent(family.parents, parent);
  });
  std::vector<double> scores(addable.size());
  if (!addable.empty())
    problem_.scorer.score_additions(family.child, family.parents, addable, scores);

  const std::lock_guard lock(shelf.mutex);
  if (family.has_additions_) return family.additions_;
  const auto improves = [&](double score) { return score > family.score; };
  const std::size_t count = std::ranges::count_if(scores, improves);
  account(shelf, count * sizeof(Addition));
  family.additions_.reserve(count);
  for (std::size_t index = 0; index < scores.size(); ++index) {
    if (improves(scores[index])) family.additions_.push_back({addable[index], scores[index]});
  }
  ++expansions_;
  family.has_additions_ = true;
  return family.additions_;
}

void FamilyLattice::find_steps(const Family& family) {
  const double floor = family.score + problem_.scorer.tolerance();
  std::vector<Step> steps;
  const auto add_steps_from = [&](const Family& base, VariableId removed) {
    for (const auto [added, score] : additions(base)) {
      if (score > floor && added != removed) steps.push_back({added, removed, score});
    }
  };

  std::vector<const Family*> subsets(family.parents.size());
  for (std::size_t index = 0; index < subsets.size(); ++index) {
    const VariableId parent = family.parents[index];
    if (problem_.constraints.is_required(parent, family.child)) continue;
    const Family* subset = subsets[index] = without(&family, parent);
    if (subset->score > floor) steps.push_back({nobody, parent, subset->score, subset});
    add_steps_from(*subset, parent);
  }
  if (std::ssize(family.parents) < problem_.constraints.max_parents())
    add_steps_from(family, nobody);
  std::ranges::stable_sort(steps, std::greater(), &Step::score);

  // An ordering takes the first step whose added parent comes before the child. So only the best
  // step for each added parent can ever be taken, and none after a removal, which is always
  // allowed.
  std::vector<Step> useful;
  for (const Step& step : steps) {
    if (std::ranges::find(useful, step.added, &Step::added) == useful.end()) useful.push_back(step);
    if (step.added == nobody) break;
  }

  Shelf& shelf = shelves_[family.child];
  const std::lock_guard lock(shelf.mutex);
  if (family.has_steps_) return;
  account(shelf, useful.size() * 2 * sizeof(Step));
  family.subsets_ = std::move(subsets);
  family.steps_ = std::move(useful);
  family.has_steps_ = true;
}

}  // namespace bayes

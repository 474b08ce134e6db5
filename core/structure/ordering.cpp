#include "structure/ordering.hpp"

#include <algorithm>
#include <utility>

namespace bayes {
namespace {

constexpr int towards_start = -1;
constexpr int towards_end = 1;
/// A variable carried through this many losses rarely recovers, and its families grow costly.
constexpr int most_sweep_losses = 3;
constexpr std::size_t most_trial_moves = 60;
/// The share of random moves that carry a variable some way, rather than turn one arc round.
constexpr double jump_share = 0.3;

}  // namespace

Ordering::Ordering(const SearchProblem& problem, FamilyLattice& lattice,
                   const CandidateLists& related, Context& context)
    : problem_(problem), lattice_(lattice), related_(related), context_(context) {}

void Ordering::reset(std::span<const double> positions, std::span<const Family* const> families) {
  original_ = families;
  positions_.assign(positions.begin(), positions.end());
  families_.assign(families.begin(), families.end());
  queued_.assign(families.size(), false);
  queue_.clear();
  changed_.clear();
}

void Ordering::enqueue(VariableId variable) {
  if (!queued_[variable]) queue_.push_back(variable);
  queued_[variable] = true;
}

Revision Ordering::revision() const {
  Revision revision;
  for (const VariableId variable : changed_) {
    if (families_[variable] == original_[variable]) continue;
    revision.families.push_back(families_[variable]);
    revision.gain += families_[variable]->score - original_[variable]->score;
  }
  return revision;
}

const Family* Ordering::best_family(const Family* family) {
  const double position = positions_[family->child];
  while (true) {
    const auto steps = lattice_.steps(family);
    const auto step = std::ranges::find_if(steps, [&](const FamilyLattice::Step& option) {
      return option.added == FamilyLattice::nobody || positions_[option.added] < position;
    });
    if (step == steps.end()) return family;
    family = lattice_.follow(family, *step);
  }
}

const Family* Ordering::best_without(const Family* family, VariableId parent) {
  return has_parent(family->parents, parent) ? best_family(lattice_.without(family, parent))
                                             : family;
}

void Ordering::assign(const Family* family) {
  const VariableId child = family->child;
  const Family* old = std::exchange(families_[child], family);
  if (old == family) return;
  if (!has_parent(changed_, child)) changed_.push_back(child);
  enqueue(child);
  for (const VariableId parent : old->parents) enqueue(parent);
  for (const VariableId parent : family->parents) enqueue(parent);
}

/// Carries the variable past each related one in turn, and puts it back.
void Ordering::sweep(VariableId variable, int direction, std::vector<Stop>& stops) {
  const double home = positions_[variable];
  ahead_.clear();
  for (const VariableId other : related_[variable]) {
    const double distance = (positions_[other] - home) * direction;
    if (distance >= 0) ahead_.emplace_back(positions_[other] * direction, other);
  }
  std::sort(ahead_.begin(), ahead_.end());

  stops.clear();
  const Family* own = families_[variable];
  double others_gain = 0;
  int losses = 0;
  for (std::size_t index = 0; index < ahead_.size() && losses < most_sweep_losses; ++index) {
    const auto [here, other] = ahead_[index];
    const double next = index + 1 < ahead_.size() ? ahead_[index + 1].first : here + 2;
    const double between = (here + next) / 2;
    if (!(here < between && between < next)) break;
    const Arc against = direction == towards_end ? Arc{variable, other} : Arc{other, variable};
    if (problem_.constraints.restricts_arcs() &&
        problem_.constraints.is_required(against.parent, against.child)) {
      break;
    }
    positions_[variable] = between * direction;
    const Family* passed = families_[other];
    if (direction == towards_end) {
      own = best_family(own);
      passed = best_without(passed, variable);
    } else {
      own = best_without(own, other);
      passed = best_family(passed);
    }
    others_gain += passed->score - families_[other]->score;
    const double gain = others_gain + own->score - families_[variable]->score;
    if (gain < (stops.empty() ? 0 : stops.back().gain) - problem_.scorer.tolerance()) ++losses;
    stops.push_back({other, passed, own, gain});
  }
  positions_[variable] = home;
}

/// Lands anywhere between the last variable passed and the next related one.
void Ordering::move_past(VariableId variable, int direction, std::span<const Stop> stops,
                         Random& random) {
  const double here = positions_[stops.back().passed] * direction;
  double next = std::max(here + 1, direction == towards_end ? std::ssize(positions_) : 0.0);
  for (const VariableId other : related_[variable]) {
    const double position = positions_[other] * direction;
    if (position > here) next = std::min(next, position);
  }
  const double landing = here + (next - here) * (0.25 + random.uniform() / 2);
  if (!(here < landing && landing < next)) return;
  positions_[variable] = landing * direction;
  for (const Stop& stop : stops) assign(stop.passed_family);
  assign(stops.back().own_family);
}

void Ordering::move_to_best(VariableId variable, Random& random) {
  assign(best_family(families_[variable]));
  sweep(variable, towards_start, earlier_);
  sweep(variable, towards_end, later_);
  const double tolerance = problem_.scorer.tolerance();
  double best_gain = 0;
  int ties = 1;
  std::span<const Stop> best;
  for (const std::vector<Stop>* stops : {&earlier_, &later_}) {
    for (std::size_t index = 0; index < stops->size(); ++index) {
      const double gain = (*stops)[index].gain;
      if (gain < best_gain - tolerance) continue;
      if (gain > best_gain + tolerance) {
        best_gain = gain;
        ties = 0;
      }
      if (random.below(++ties) == 0) best = {stops->data(), index + 1};
    }
  }
  if (best.empty()) return;
  const std::size_t queued = queue_.size();
  move_past(variable, best.data() == later_.data() ? towards_end : towards_start, best, random);
  // A move that gains nothing may open others, but must not keep the queue alive.
  for (; best_gain == 0 && queue_.size() > queued; queue_.pop_back())
    queued_[queue_.back()] = false;
}

void Ordering::improve(Random& random) {
  for (std::size_t next = 0; next < std::min(queue_.size(), most_trial_moves); ++next) {
    context_.poll();
    std::swap(queue_[next], queue_[next + random.below(queue_.size() - next)]);
    move_to_best(queue_[next], random);
    queued_[queue_[next]] = false;
  }
}

/// Puts the child, and its ancestors that come after the parent, just before the parent: the least
/// change of the ordering that turns the arc round (Lam, Andrews and Ramsey).
void Ordering::tuck(const Arc& arc) {
  const double pivot = positions_[arc.parent];
  double floor = pivot - 1;
  std::vector<VariableId> moved{arc.child};
  for (std::size_t next = 0; next < moved.size(); ++next) {
    context_.poll();
    if (problem_.constraints.is_required(arc.parent, moved[next])) return;
    for (const VariableId parent : families_[moved[next]]->parents) {
      if (positions_[parent] < pivot) {
        floor = std::max(floor, positions_[parent]);
      } else if (parent != arc.parent && !has_parent(moved, parent)) {
        moved.push_back(parent);
      }
    }
  }
  const double spacing = (pivot - floor) / static_cast<double>(moved.size() + 1);
  if (spacing < 1e-9) return;
  std::ranges::sort(moved, {},
                    [&](VariableId variable) { return std::pair(positions_[variable], variable); });
  for (const VariableId variable : moved) positions_[variable] = floor += spacing;
  for (const VariableId variable : moved) assign(best_without(families_[variable], arc.parent));
  assign(best_family(families_[arc.parent]));
}

void Ordering::perturb(VariableId variable, Random& random) {
  std::vector<Arc> arcs;
  // Mostly a move or two, and now and then a dozen.
  for (int moves = 1 + random.below(2 << random.below(4)); moves > 0; --moves) {
    arcs.clear();
    for (const VariableId other : related_[variable]) {
      if (has_parent(families_[variable]->parents, other)) arcs.push_back({other, variable});
      if (has_parent(families_[other]->parents, variable)) arcs.push_back({variable, other});
    }
    enqueue(variable);
    if (arcs.empty() || random.uniform() < jump_share) {
      const int direction = random.below(2) == 0 ? towards_start : towards_end;
      sweep(variable, direction, later_);
      if (later_.empty()) continue;
      move_past(variable, direction, std::span(later_).first(1 + random.below(later_.size())),
                random);
      if (arcs.empty()) continue;
    } else {
      tuck(arcs[random.below(arcs.size())]);
    }
    const Arc& step = arcs[random.below(arcs.size())];
    variable = step.parent == variable ? step.child : step.parent;
  }
}

}  // namespace bayes

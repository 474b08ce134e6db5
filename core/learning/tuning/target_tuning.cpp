#include "learning/tuning/target_tuning.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "learning/tuning/target_blanket.hpp"

// A wrapper search for an augmented naive Bayes classifier (Friedman, Geiger and Goldszmidt, 1997).
// The features are the variables that best predict the target alone, and each is visited in that
// order. It may become the target's child or cease to be one, gain or lose another parent, and
// change its bins. Its other parents come from its companions: the features that best predict it
// together with the target. `TargetBlanket` decides whether a change is made.

namespace bayes {
namespace {

/// Bounds on the work, since each candidate reads all the rows: the features, the companions of
/// each, the sweeps over all features, and the changes of arcs in one visit to a feature.
constexpr std::size_t most_features = 64;
constexpr std::size_t most_companions = 8;
constexpr int most_sweeps = 4;
constexpr int steps_per_visit = 2;
/// A sweep that adds less than this share of the gain so far is the last.
constexpr double negligible_share = 0.002;

/// Up to `most` of the candidates, by the held-out likelihood of the family that each gives, best
/// first. One whose family is empty or too large is left out.
std::vector<VariableId> best_candidates(const std::vector<VariableId>& candidates, std::size_t most,
                                        const std::function<CodedFamily(VariableId)>& family_of,
                                        const TuningData& tuning_data, const TargetBlanket& blanket,
                                        Context& context) {
  std::vector<std::pair<float, VariableId>> ranked(candidates.size());
  context.parallel_for(ranked.size(), [&](std::size_t index, int) {
    const CodedFamily family = family_of(candidates[index]);
    const bool fits = !family.empty() && family_cells(family) <= blanket.most_cells(family.size());
    ranked[index] = {
        fits ? -static_cast<float>(
                   hold_out(family, tuning_data.row_weights(), context).log_likelihood())
             : std::numeric_limits<float>::infinity(),
        candidates[index]};
  });
  std::ranges::sort(ranked);
  std::vector<VariableId> best;
  for (const auto& [loss, id] : ranked) {
    if (std::isfinite(loss) && best.size() < most) best.push_back(id);
  }
  return best;
}

/// Coordinate ascent: each feature in turn takes the best change of its arcs, then of its bins.
class TargetTuner {
 public:
  TargetTuner(TuningData& tuning_data, VariableId target, const StructureOptions& structure,
              Context& context)
      : tuning_data_(tuning_data),
        target_(target),
        constraints_(structure.constraints),
        context_(context),
        blanket_(tuning_data, target, structure, context),
        companions_(tuning_data.size()),
        binnings_(tuning_data.size()) {
    std::vector<VariableId> all(tuning_data.size());
    std::iota(all.begin(), all.end(), 0);
    const auto predicting_target = [&](VariableId id) {
      return id == target ? CodedFamily{} : CodedFamily{&tuning_data[id], &tuning_data[target]};
    };
    features_ =
        best_candidates(all, most_features, predicting_target, tuning_data, blanket_, context);
  }

  Dag run() {
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
      const double before = blanket_.total_gain();
      for (std::size_t index = 0; index < features_.size(); ++index) {
        context_.progress(
            "choosing arcs for the target",
            (sweep + static_cast<double>(index) / static_cast<double>(features_.size())) /
                most_sweeps);
        improve_arcs(features_[index]);
        improve_bins(features_[index]);
      }
      if (blanket_.total_gain() - before <= negligible_share * blanket_.total_gain()) break;
    }
    return blanket_.dag();
  }

 private:
  ParentSet required_parents(VariableId id) const {
    const auto required = constraints_.required_parents(id);
    return {required.begin(), required.end()};
  }

  /// The features that say most about one, given the target.
  const std::vector<VariableId>& companions_of(VariableId id) {
    const auto as_second_parent = [&](VariableId other) {
      return other == id
                 ? CodedFamily{}
                 : CodedFamily{&tuning_data_[target_], &tuning_data_[other], &tuning_data_[id]};
    };
    if (companions_[id].empty()) {
      companions_[id] = best_candidates(features_, most_companions, as_second_parent, tuning_data_,
                                        blanket_, context_);
    }
    return companions_[id];
  }

  /// A feature as the target's child with one parent more or less, or as no child of it.
  std::vector<BlanketChange> changes_as_child(VariableId id) {
    const ParentSet now = sorted_parents(blanket_.dag(), id);
    const bool is_child = has_parent(now, target_);
    const ParentSet base = is_child ? now : with_parent(now, target_);
    std::vector<ParentSet> choices{is_child ? required_parents(id) : base};
    for (const VariableId parent : now) {
      if (is_child && parent != target_) choices.push_back(without_parent(now, parent));
    }
    for (const VariableId other : companions_of(id)) {
      if (!has_parent(now, other)) choices.push_back(with_parent(base, other));
    }
    std::vector<BlanketChange> changes;
    for (ParentSet& choice : choices) {
      if (choice != now) changes.push_back({{{id, std::move(choice)}}});
    }
    return changes;
  }

  /// Many children share the evidence among small tables, where many parents would make one large
  /// one; so a feature is the target's parent only where the constraints leave no choice.
  void improve_arcs(VariableId id) {
    if (constraints_.allows(target_, id) && !blanket_.dag().has_path(id, target_)) {
      for (int step = 0; step < steps_per_visit; ++step) {
        if (!blanket_.take_best(changes_as_child(id))) break;
      }
      return;
    }
    const ParentSet now = sorted_parents(blanket_.dag(), target_);
    const ParentSet toggled = has_parent(now, id) ? without_parent(now, id) : with_parent(now, id);
    blanket_.take_best({BlanketChange{{{target_, toggled}}}});
  }

  void improve_bins(VariableId id) {
    if (!blanket_.holds(id)) return;
    auto& binnings = binnings_[id];
    if (binnings.empty()) binnings = tuning_data_.other_binnings(id, target_);
    std::vector<BlanketChange> changes;
    changes.reserve(binnings.size());
    for (const auto& binning : binnings) changes.push_back({.rebinned = id, .bins = binning.get()});
    if (const auto taken = blanket_.take_best(changes)) {
      binnings[*taken] = tuning_data_.replace(id, std::move(binnings[*taken]));
    }
  }

  TuningData& tuning_data_;
  VariableId target_;
  const Constraints& constraints_;
  Context& context_;
  TargetBlanket blanket_;
  /// The variables that say most about the target, best first.
  std::vector<VariableId> features_;
  std::vector<std::vector<VariableId>> companions_;
  std::vector<std::vector<std::unique_ptr<CodedVariable>>> binnings_;
};

}  // namespace

Dag tune_for_target(TuningData& tuning_data, VariableId target, const StructureOptions& structure,
                    Context& context) {
  return TargetTuner(tuning_data, target, structure, context).run();
}

}  // namespace bayes

#include "learning/regressions/blend_trials.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/row_selection.hpp"
#include "graph/d_separation.hpp"
#include "graph/triangulation.hpp"
#include "model/sparse_links.hpp"

namespace bayes {
namespace {

/// A quick regression gets this share of the trials.
constexpr double quick_share = 0.25;
/// What choosing an arc on all rows gains on held-out ones by chance. A cut gains half as much.
constexpr double nats_per_choice = 1.5;
/// Each trial with hidden inputs is an inference, so a costly network gets fewer.
constexpr double most_hidden_trials = 600;
constexpr double fewest_hidden_trials = 100;
constexpr double cells_for_hidden_trials = 2e7;
constexpr double least_hidden_share = 0.1;
constexpr double most_hidden_share = 0.7;

/// The folds' networks have the arcs and cuts that were chosen on all rows, and each such choice
/// fits some noise of the held-out rows too. Choosing them again would double the time to learn.
/// The regression's own choices are its ridge and its number of trees.
Optimism optimism_of(const Network& network, VariableId target, double evidence) {
  double choices = 0;
  for (const VariableId id : markov_blanket(network.dag(), target))
    choices += static_cast<double>(2 * network.parents(id).size() +
                                   network.variable(id).codec.cuts.size()) /
               2;
  return {.regression = 2 * nats_per_choice / evidence,
          .network = choices * nats_per_choice / evidence};
}

}  // namespace

FoldFitter fold_fitter(const Dataset& data, std::function<Network(const Dataset&)> fit,
                       Context& context) {
  return [&data, fit = std::move(fit), &context](std::span<const std::uint32_t> rows,
                                                 std::span<const double> weights) {
    Dataset selected = select_rows(data, rows, context);
    const bool are_all_one =
        std::ranges::all_of(weights, [](double weight) { return weight == 1; });
    selected.weights.assign(weights.begin(), are_all_one ? weights.begin() : weights.end());
    return fit(selected);
  };
}

ParameterOptions for_folds(ParameterOptions options) {
  options.intervals = false;
  options.max_iterations = 2;
  return options;
}

FoldNetworks::FoldNetworks(const TableCases& dealt, int folds, const FoldFitter& fit_fold,
                           Context& context)
    : folds_(folds) {
  context.parallel_for(folds_.size(), [&](std::size_t fold, int) {
    const auto without_fold = [&](auto items) {
      const std::vector<std::size_t>& starts = dealt.cases.fold_starts;
      items.erase(items.begin() + static_cast<std::ptrdiff_t>(starts[fold]),
                  items.begin() + static_cast<std::ptrdiff_t>(starts[fold + 1]));
      return items;
    };
    folds_[fold] = std::make_unique<Fold>(
        fit_fold(without_fold(dealt.rows), without_fold(dealt.table_weights)));
  });
  const Network& network = folds_.front()->network;
  std::vector<int> states;
  states.reserve(network.size());
  for (VariableId id = 0; id < network.size(); ++id) states.push_back(network.states(id));
  cells_ = junction_tree_cells(network.dag(), states, context, sparse_links(network));
}

BlendTrials::BlendTrials(VariableId target, const Cases& cases, std::span<const std::uint32_t> rows,
                         const ObservedRows& observed, FittedRegression& fitted, Effort effort,
                         Context& context)
    : target_(target), observed_(observed), fitted_(fitted), effort_(effort), context_(context) {
  choose_cases(cases, rows);
  change_all(fitted, [](Regression& regression) { regression.blend = regression_alone(); });
}

/// From as few folds as give enough. A rare class keeps all its cases, and the others are thinned.
void BlendTrials::choose_cases(const Cases& cases, std::span<const std::uint32_t> rows) {
  constexpr double enough_share = 0.7;
  const auto class_of = [&](std::size_t index) {
    return cases.classes.empty() ? 0 : static_cast<std::size_t>(cases.targets[index]);
  };
  std::vector<double> counts(std::max<std::size_t>(cases.classes.size(), 1));
  const double wanted = most_trials * (effort_ == Effort::thorough ? 1 : quick_share);
  const double quota = wanted / static_cast<double>(counts.size());
  for (std::size_t fold = 0; fold < fitted_.held_out.size(); ++fold) {
    const double kept =
        std::accumulate(counts.begin(), counts.end(), 0.0,
                        [&](double sum, double count) { return sum + std::min(count, quota); });
    if (kept >= enough_share * wanted) break;
    for (std::size_t index = cases.fold_starts[fold]; index < cases.fold_starts[fold + 1]; ++index)
      ++counts[class_of(index)];
    folds_.emplace_back();
  }
  const auto chance_of = [&](double count) { return std::min(1.0, quota / count); };
  const double highest_chance = chance_of(std::ranges::min(counts));
  std::vector<double> due(counts.size(), 0.5);
  for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
    for (std::size_t index = cases.fold_starts[fold]; index < cases.fold_starts[fold + 1];
         ++index) {
      const double chance = chance_of(counts[class_of(index)]);
      if ((due[class_of(index)] += chance) < 1) continue;
      due[class_of(index)] -= 1;
      folds_[fold].tried.push_back(
          {rows[index], cases.targets[index], cases.weights[index] * highest_chance / chance});
    }
  }
}

void BlendTrials::try_fold(Fold& fold, std::size_t hidden_count, Random random,
                           std::vector<Trial>& trials, std::vector<Trial>& hidden) {
  Predictor& predictor = fold.predictor.value();
  ObservedRow row(predictor.network().size());
  const auto try_row = [&](const Tried& tried, std::vector<Trial>& results) {
    context_.poll();
    if (predictor.consult_both(row, context_) && !predictor.is_posterior())
      results.emplace_back(predictor, tried.target, observed_.match(target_, tried.row).state,
                           tried.weight);
  };
  for (const Tried& tried : fold.tried) {
    observed_.read(tried.row, predictor.needed(), row);
    try_row(tried, trials);
  }
  const std::size_t count = std::min(hidden_count, 2 * fold.tried.size());
  for (std::size_t trial = 0; trial < count; ++trial) {
    const Tried& tried = fold.tried[trial * fold.tried.size() / count];
    observed_.read(tried.row, row);
    const double share = std::lerp(least_hidden_share, most_hidden_share, random.uniform());
    for (std::size_t input = 0; input < fitted_.whole.inputs.size(); ++input) {
      if (random.uniform() < share)
        row.evidence.states[predictor.inputs().variable_of(input)] = unobserved;
    }
    try_row(tried, hidden);
  }
}

Saving BlendTrials::blend(const FoldNetworks& networks, std::uint64_t seed) {
  const auto hidden_count =
      static_cast<std::size_t>(std::clamp(cells_for_hidden_trials / networks.cells(),
                                          fewest_hidden_trials, most_hidden_trials) *
                               (effort_ == Effort::thorough ? 1 : quick_share));
  std::vector<std::vector<Trial>> trials(folds_.size());
  std::vector<std::vector<Trial>> hidden(folds_.size());
  context_.parallel_for(folds_.size(), [&](std::size_t index, int) {
    Fold& fold = folds_[index];
    fold.predictor.emplace(fold.inference.emplace(networks[index], context_), target_,
                           &fitted_.held_out[index], ExactOptions{}, context_);
    try_fold(fold, hidden_count / folds_.size(), Random(seed, index), trials[index], hidden[index]);
  });
  for (std::size_t index = 1; index < folds_.size(); ++index) {
    std::ranges::move(trials[index], std::back_inserter(trials.front()));
    std::ranges::move(hidden[index], std::back_inserter(hidden.front()));
  }
  const Regression& whole = fitted_.whole;
  const FittedBlend found = fit_blend(whole, trials.front(), hidden.front(),
                                      {usual_blend(whole.classes.empty()),
                                       optimism_of(networks[0].network(), target_, whole.evidence)},
                                      context_);
  change_all(fitted_, [&](Regression& regression) { regression.blend = found.blend; });
  return found.saving;
}

}  // namespace bayes

#include "learning/regressions/add_regression.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "base/error.hpp"
#include "data/row_selection.hpp"
#include "graph/d_separation.hpp"
#include "graph/triangulation.hpp"
#include "learning/evaluation/target_judge.hpp"
#include "learning/regressions/blend_fitting.hpp"
#include "model/sparse_links.hpp"
#include "predict/drivers.hpp"
#include "regression/training/fit_regression.hpp"

namespace bayes {
namespace {

/// With fewer independent rows, nothing that is held out says anything.
constexpr double least_evidence = 30;
/// A regression is kept if it saves this share of the network's held-out loss.
constexpr double least_saving = 0.002;

/// What choosing an arc on all rows gains on held-out ones by chance. A cut gains half as much.
constexpr double nats_per_choice = 1.5;

constexpr std::size_t rows_for_drivers = 1000;
/// Each trial with hidden inputs is an inference, so a costly network gets fewer.
constexpr double most_hidden_trials = 600;
constexpr double fewest_hidden_trials = 100;
constexpr double cells_for_hidden_trials = 2e7;
constexpr double least_hidden_share = 0.1;
constexpr double most_hidden_share = 0.7;

/// A held-out case that is tried.
struct TriedCase {
  std::size_t index;
  /// What it stands for, in evidence.
  double weight;
};

/// From as few folds as give enough. A rare class keeps all its cases, and the others are thinned.
std::vector<std::vector<TriedCase>> choose_trials(const Cases& cases, int held_out_folds) {
  const auto class_of = [&](std::size_t index) {
    return cases.classes.empty() ? 0 : static_cast<std::size_t>(cases.targets[index]);
  };
  std::vector<double> counts(std::max<std::size_t>(cases.classes.size(), 1));
  const double quota = most_trials / static_cast<double>(counts.size());
  std::vector<std::vector<TriedCase>> folds;
  for (int fold = 0; fold < held_out_folds; ++fold) {
    const double kept =
        std::accumulate(counts.begin(), counts.end(), 0.0,
                        [&](double sum, double count) { return sum + std::min(count, quota); });
    if (kept >= 0.7 * quota * static_cast<double>(counts.size())) break;
    for (std::size_t index = cases.fold_starts[fold]; index < cases.fold_starts[fold + 1]; ++index)
      ++counts[class_of(index)];
    folds.emplace_back();
  }
  const auto chance_of = [&](double count) { return std::min(1.0, quota / count); };
  const double highest_chance = chance_of(std::ranges::min(counts));
  std::vector<double> due(counts.size(), 0.5);
  for (std::size_t fold = 0; fold < folds.size(); ++fold) {
    for (std::size_t index = cases.fold_starts[fold]; index < cases.fold_starts[fold + 1];
         ++index) {
      const double chance = chance_of(counts[class_of(index)]);
      if ((due[class_of(index)] += chance) < 1) continue;
      due[class_of(index)] -= 1;
      folds[fold].push_back({index, cases.weights[index] * highest_chance / chance});
    }
  }
  return folds;
}

/// A bag, and a network, that have not seen one fold.
struct FoldModel {
  FoldModel(Network fitted, const Regression& regression, VariableId target, Context& context)
      : network(std::move(fitted)),
        inference(network, context),
        blended(inference, target, &regression, ExactOptions{}, context) {}

  Network network;
  Inference inference;
  Predictor blended;
  std::vector<Trial> trials;
  std::vector<Trial> hidden_trials;
};

class RegressionAdder {
 public:
  RegressionAdder(const Network& network, VariableId target, const ObservedRows& observed,
                  const TableCases& dealt, FittedRegression& fitted, std::uint64_t seed,
                  Context& context)
      : network_(network),
        target_(target),
        observed_(observed),
        dealt_(dealt),
        fitted_(fitted),
        seed_(seed),
        context_(context),
        tried_(choose_trials(dealt.cases, static_cast<int>(fitted.held_out.size()))),
        models_(tried_.size()) {
    for_each_regression([&](Regression& regression) {
      regression.variable = network.variable(target).name;
      regression.blend = regression_alone();
    });
  }

  /// Whether the regression is worth keeping.
  bool blend(const FoldFitter& fit_fold) {
    find_drivers();
    std::vector<int> states;
    for (VariableId id = 0; id < network_.size(); ++id) states.push_back(network_.states(id));
    const double hidden_trials =
        std::clamp(cells_for_hidden_trials / junction_tree_cells(network_.dag(), states, context_,
                                                                 sparse_links(network_)),
                   fewest_hidden_trials, most_hidden_trials);
    context_.parallel_for(models_.size(), [&](std::size_t fold, int) {
      models_[fold] = std::make_unique<FoldModel>(network_without(fold, fit_fold),
                                                  fitted_.held_out[fold], target_, context_);
      try_fold(fold, static_cast<std::size_t>(hidden_trials) / models_.size());
    });
    std::vector<Trial> trials;
    std::vector<Trial> hidden;
    for (const auto& model : models_) {
      std::ranges::move(model->trials, std::back_inserter(trials));
      std::ranges::move(model->hidden_trials, std::back_inserter(hidden));
    }
    const FittedBlend found =
        fit_blend(fitted_.whole, trials, hidden,
                  {usual_blend(dealt_.cases.classes.empty()), 1, optimism()}, context_);
    for_each_regression([&](Regression& regression) { regression.blend = found.blend; });
    return found.saving > least_saving;
  }

  std::vector<Metric> held_out_metrics(bool with_regression) {
    const Variable& variable = network_.variable(target_);
    std::vector<std::vector<Forecast>> forecasts(models_.size());
    context_.parallel_for(models_.size(), [&](std::size_t fold, int) {
      FoldModel& model = *models_[fold];
      Predictor alone(model.inference, target_, nullptr, ExactOptions{}, context_);
      Predictor& predictor = with_regression ? model.blended : alone;
      ObservedRow row(network_.size());
      for (const TriedCase& tried : tried_[fold]) {
        context_.poll();
        observed_.read(dealt_.rows[tried.index], row);
        const bool is_possible = predictor.predict(row, Predictor::Want::states, context_);
        forecasts[fold].push_back(is_possible ? Forecast(predictor) : Forecast(variable.size()));
      }
    });
    Predictor& any = models_.front()->blended;
    any.predict(ObservedRow(network_.size()), Predictor::Want::states, context_);
    const Forecast prior(any);
    std::array<Tallies, 2> tallies;
    context_.parallel_for(tallies.size(), [&](std::size_t is_baseline, int) {
      TargetJudge judge(variable, prior.probabilities, static_cast<std::size_t>(most_trials), 0,
                        tallies[is_baseline], context_);
      for (std::size_t fold = 0; fold < models_.size(); ++fold) {
        for (std::size_t place = 0; place < tried_[fold].size(); ++place) {
          const Match truth = observed_.match(target_, dealt_.rows[tried_[fold][place].index]);
          judge.judge(is_baseline != 0 ? prior : forecasts[fold][place], truth.state, truth.number,
                      tried_[fold][place].weight);
        }
      }
      // Bins are no classes, and ranking each of them would only take time.
      if (!variable.is_binned()) judge.finish(context_);
    });
    std::vector<Metric> metrics = metrics_of(tallies[0], tallies[1]);
    std::erase_if(metrics, [](const Metric& metric) {
      return !std::isfinite(metric.value + metric.baseline);
    });
    return metrics;
  }

 private:
  template <class Visit>
  void for_each_regression(const Visit& visit) {
    visit(fitted_.whole);
    std::ranges::for_each(fitted_.held_out, visit);
  }

  /// The folds' networks have the arcs and cuts that were chosen on all rows, and each such choice
  /// fits some noise of the held-out rows too. Choosing them again would double the time to learn.
  Optimism optimism() const {
    double choices = 0;
    for (const VariableId id : markov_blanket(network_.dag(), target_))
      choices += static_cast<double>(2 * network_.parents(id).size() +
                                     network_.variable(id).codec.cuts.size()) /
                 2;
    // The regression's own are its ridge and its number of trees.
    const double per_choice = nats_per_choice / fitted_.whole.evidence;
    return {.regression = 2 * per_choice, .network = choices * per_choice};
  }

  void find_drivers() {
    Inference inference(network_, context_);
    Predictor predictor(inference, target_, &fitted_.whole, ExactOptions{}, context_);
    std::vector<TriedCase> all;
    for (const std::vector<TriedCase>& fold : tried_)
      all.insert(all.end(), fold.begin(), fold.end());
    const std::size_t stride = all.size() / rows_for_drivers + 1;
    fitted_.whole.drivers = regression_drivers(
        predictor, all.size() / stride,
        [&](std::size_t place, ObservedRow& row) {
          observed_.read(dealt_.rows[all[place * stride].index], row);
          return all[place * stride].weight;
        },
        context_);
    std::vector<double> shares(network_.size());
    for (const Driver& driver : fitted_.whole.drivers)
      shares[network_.names().require(driver.name, "variable")] = driver.share;
    for_each_regression([&](Regression& regression) {
      for (std::size_t input = 0; input < regression.inputs.size(); ++input)
        regression.inputs[input].share = shares[predictor.inputs().variable_of(input)];
    });
  }

  Network network_without(std::size_t fold, const FoldFitter& fit_fold) const {
    const auto without_fold = [&](auto items) {
      const std::vector<std::size_t>& starts = dealt_.cases.fold_starts;
      items.erase(items.begin() + static_cast<std::ptrdiff_t>(starts[fold]),
                  items.begin() + static_cast<std::ptrdiff_t>(starts[fold + 1]));
      return items;
    };
    return fit_fold(without_fold(dealt_.rows), without_fold(dealt_.table_weights));
  }

  void try_fold(std::size_t fold, std::size_t hidden_trials) {
    FoldModel& model = *models_[fold];
    ObservedRow row(network_.size());
    const auto try_row = [&](const TriedCase& tried, double weight, std::vector<Trial>& trials) {
      context_.poll();
      if (model.blended.consult_both(row, context_) && !model.blended.is_posterior()) {
        trials.emplace_back(model.blended, dealt_.cases.targets[tried.index],
                            row.evidence.states[target_], weight);
      }
    };
    for (const TriedCase& tried : tried_[fold]) {
      observed_.read(dealt_.rows[tried.index], row);
      try_row(tried, tried.weight, model.trials);
    }
    Random random(seed_, fold);
    const std::size_t count = tried_[fold].size();
    const std::size_t trials = std::min(hidden_trials, 2 * count);
    for (std::size_t trial = 0; trial < trials; ++trial) {
      const TriedCase& tried = tried_[fold][trial * count / trials];
      observed_.read(dealt_.rows[tried.index], row);
      const double share = std::lerp(least_hidden_share, most_hidden_share, random.uniform());
      for (std::size_t input = 0; input < fitted_.whole.inputs.size(); ++input) {
        if (random.uniform() < share)
          row.evidence.states[model.blended.inputs().variable_of(input)] = unobserved;
      }
      try_row(tried, tried.weight, model.hidden_trials);
    }
  }

  const Network& network_;
  VariableId target_;
  const ObservedRows& observed_;
  const TableCases& dealt_;
  FittedRegression& fitted_;
  std::uint64_t seed_;
  Context& context_;
  std::vector<std::vector<TriedCase>> tried_;
  std::vector<std::unique_ptr<FoldModel>> models_;
};

/// In the order of a hash of their names, so that nothing depends on the order of the columns.
std::vector<RegressionInput> inputs_for(const Network& network, VariableId target) {
  std::vector<RegressionInput> inputs;
  for (VariableId id = 0; id < network.size(); ++id) {
    if (id != target && !network.variable(id).is_hidden())
      inputs.push_back(input_for(network.variable(id)));
  }
  std::ranges::sort(inputs, {}, [](const RegressionInput& input) { return hash_text(input.name); });
  return inputs;
}

/// A sample may lack a rare class, which is then left to the network. The classes of `tried` are
/// among those of `learned`, and they may be the same cases.
bool drop_absent_classes(Cases& learned, Cases& tried) {
  std::vector<int> places(learned.classes.size(), -1);
  if (places.empty()) return true;
  for (const double target : learned.targets) places[static_cast<std::size_t>(target)] = 0;
  std::vector<std::string> present;
  for (std::size_t index = 0; index < places.size(); ++index) {
    if (places[index] < 0) continue;
    places[index] = static_cast<int>(present.size());
    present.push_back(learned.classes[index]);
  }
  for (Cases* cases : std::set{&learned, &tried}) {
    for (double& target : cases->targets) target = places[static_cast<std::size_t>(target)];
    cases->classes = present;
  }
  return present.size() > 1;
}

bool learn_regression(Model& model, VariableId target, const RawTable& table,
                      const FoldFitter& fit_fold, const Rehearsal* rehearsal, std::uint64_t seed,
                      Context& context) {
  const Network& network = model.network;
  const Variable& variable = network.variable(target);
  const std::vector<std::string> classes =
      variable.is_binned() ? std::vector<std::string>() : variable.domain.states;
  const std::vector<RegressionInput> inputs = inputs_for(network, target);
  if (std::ssize(classes) > max_regression_classes || inputs.empty()) return false;
  const ObservedRows observed(network, table, context);
  const std::size_t most_cases =
      cases_that_fit(inputs.size(), classes.size(), context) / (rehearsal != nullptr ? 2 : 1);
  std::optional<TableCases> dealt = deal_cases(table, observed, variable, target, classes,
                                               most_cases, std::nullopt, seed, context);
  if (!dealt || std::accumulate(dealt->cases.weights.begin(), dealt->cases.weights.end(), 0.0) <
                    least_evidence) {
    return false;
  }
  read_inputs(*dealt, inputs, table, observed, network, target, context);
  std::optional<Cases> rehearsed;
  if (rehearsal != nullptr)
    rehearsed = with_rehearsal(dealt->cases, *rehearsal, target, most_cases, seed, context);
  Cases& cases = rehearsed ? *rehearsed : dealt->cases;
  std::optional<FittedRegression> fitted;
  if (drop_absent_classes(cases, dealt->cases)) fitted = fit_regression(cases, seed, context);
  rehearsed.reset();
  dealt->cases.inputs.clear();

  bool is_kept = false;
  std::vector<Metric> metrics;
  if (fitted) {
    RegressionAdder adder(network, target, observed, *dealt, *fitted, seed, context);
    is_kept = adder.blend(fit_fold);
    metrics = adder.held_out_metrics(is_kept);
  }
  model.provenance.held_out = std::move(metrics);
  std::erase_if(model.regressions,
                [&](const Regression& old) { return old.variable == variable.name; });
  if (fitted && is_kept) model.regressions.push_back(std::move(fitted->whole));
  return true;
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

bool add_regression(Model& model, VariableId target, const RawTable& table,
                    const FoldFitter& fit_fold, const Rehearsal* rehearsal, std::uint64_t seed,
                    Context& context) {
  try {
    return learn_regression(model, target, table, fit_fold, rehearsal, seed, context);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::out_of_memory) throw;
    // The network is a whole model, and is not to be lost for want of its refinement.
    context.warning(fmt::format("no regression was learned: {}", error.what()),
                    "Predictions may be weaker. Raise bn.memory_limit and learn again.");
    return false;
  }
}

}  // namespace bayes

#include "learning/regressions/add_regression.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/error.hpp"
#include "learning/evaluation/target_judge.hpp"
#include "predict/drivers.hpp"

namespace bayes {
namespace {

/// A regression is kept if it saves this share of the network's held-out loss.
constexpr double least_saving = 0.002;
constexpr std::size_t rows_for_drivers = 1000;

std::optional<std::string> order_column_of(const Settings& settings) {
  const auto found = settings.find("order_by");
  const auto* name = found == settings.end() ? nullptr : std::get_if<std::string>(&found->second);
  return name != nullptr ? std::optional(*name) : std::nullopt;
}

void find_drivers(const Network& network, VariableId target, const ObservedRows& observed,
                  BlendTrials& trials, FittedRegression& fitted, Context& context) {
  Inference inference(network, context);
  Predictor predictor(inference, target, &fitted.whole, ExactOptions{}, context);
  std::vector<BlendTrials::Tried> all;
  for (const BlendTrials::Fold& fold : trials.folds())
    all.insert(all.end(), fold.tried.begin(), fold.tried.end());
  const std::size_t stride = all.size() / rows_for_drivers + 1;
  fitted.whole.drivers = regression_drivers(
      predictor, all.size() / stride,
      [&](std::size_t place, ObservedRow& row) {
        observed.read(all[place * stride].row, row);
        return all[place * stride].weight;
      },
      context);
  std::vector<double> shares(network.size());
  for (const Driver& driver : fitted.whole.drivers)
    shares[network.names().require(driver.name, "variable")] = driver.share;
  change_all(fitted, [&](Regression& regression) {
    for (std::size_t input = 0; input < regression.inputs.size(); ++input)
      regression.inputs[input].share = shares[predictor.inputs().variable_of(input)];
  });
}

std::vector<Metric> held_out_metrics(const Network& network, VariableId target,
                                     const ObservedRows& observed,
                                     std::deque<BlendTrials::Fold>& folds, bool with_regression,
                                     Context& context) {
  const Variable& variable = network.variable(target);
  std::vector<std::vector<Forecast>> forecasts(folds.size());
  context.parallel_for(folds.size(), [&](std::size_t index, int) {
    BlendTrials::Fold& fold = folds[index];
    Predictor alone(fold.inference.value(), target, nullptr, ExactOptions{}, context);
    Predictor& predictor = with_regression ? fold.predictor.value() : alone;
    ObservedRow row(network.size());
    for (const BlendTrials::Tried& tried : fold.tried) {
      context.poll();
      observed.read(tried.row, predictor.needed(), row);
      const bool is_possible = predictor.predict(row, Predictor::Want::states, context);
      forecasts[index].push_back(is_possible ? Forecast(predictor, context)
                                             : Forecast(variable.size()));
    }
  });
  Predictor& any = folds.front().predictor.value();
  any.predict(ObservedRow(network.size()), Predictor::Want::states, context);
  const Forecast prior(any, context);
  std::array<Tallies, 2> tallies;
  context.parallel_for(tallies.size(), [&](std::size_t is_baseline, int) {
    TargetJudge judge(variable, prior.probabilities, static_cast<std::size_t>(most_trials), 0,
                      tallies[is_baseline], context);
    for (std::size_t index = 0; index < folds.size(); ++index) {
      for (std::size_t place = 0; place < forecasts[index].size(); ++place) {
        const BlendTrials::Tried& tried = folds[index].tried[place];
        const Match truth = observed.match(target, tried.row);
        judge.judge(is_baseline != 0 ? prior : forecasts[index][place], truth.state, truth.number,
                    tried.weight);
      }
    }
    // Bins are no classes, and ranking each of them would only take time.
    if (!variable.is_binned()) judge.finish(context);
  });
  std::vector<Metric> metrics = metrics_of(tallies[0], tallies[1]);
  std::erase_if(
      metrics, [](const Metric& metric) { return !std::isfinite(metric.value + metric.baseline); });
  return metrics;
}

bool learn_regression(Model& model, VariableId target, const RawTable& table,
                      const FoldFitter& fit_fold, const Rehearsal* rehearsal, std::uint64_t seed,
                      Context& context) {
  const Network& network = model.network;
  const Variable& variable = network.variable(target);
  const std::vector<std::string> classes = classes_of(variable);
  const std::vector<RegressionInput> inputs = inputs_for(network, target);
  if (std::ssize(classes) > max_regression_classes || inputs.empty()) return false;
  const ObservedRows observed(network, table, context);
  const Dealing dealing{.most_cases = cases_that_fit(inputs.size(), classes.size(), context) /
                                      (rehearsal != nullptr ? 2 : 1),
                        .order_by = order_column_of(model.provenance.settings),
                        .seed = seed};
  std::optional<TableCases> dealt =
      deal_cases(table, observed, variable, target, classes, dealing, context);
  if (!dealt || std::accumulate(dealt->cases.weights.begin(), dealt->cases.weights.end(), 0.0) <
                    least_regression_evidence)
    return false;
  read_inputs(*dealt, inputs, table, observed, network, target, context);
  std::optional<Cases> rehearsed;
  if (rehearsal != nullptr)
    rehearsed = with_rehearsal(dealt->cases, *rehearsal, target, dealing.most_cases, seed, context);
  Cases& cases = rehearsed ? *rehearsed : dealt->cases;
  std::optional<FittedRegression> fitted;
  if (drop_absent_classes(cases, dealt->cases))
    fitted = fit_regression(cases, Effort::thorough, seed, context);
  rehearsed.reset();
  dealt->cases.inputs.clear();

  bool is_kept = false;
  std::vector<Metric> metrics;
  if (fitted) {
    change_all(*fitted, [&](Regression& regression) { regression.variable = variable.name; });
    std::optional<FoldNetworks> networks;
    BlendTrials trials(target, dealt->cases, dealt->rows, observed, *fitted, Effort::thorough,
                       context);
    find_drivers(network, target, observed, trials, *fitted, context);
    is_kept = trials.blend(networks.emplace(*dealt, trials.folds().size(), fit_fold, context), seed)
                  .share > least_saving;
    metrics = held_out_metrics(network, target, observed, trials.folds(), is_kept, context);
  }
  model.provenance.held_out = std::move(metrics);
  std::erase_if(model.regressions,
                [&](const Regression& old) { return old.variable == variable.name; });
  if (fitted && is_kept) model.regressions.push_back(std::move(fitted->whole));
  return true;
}

}  // namespace

bool unless_out_of_memory(const std::function<bool()>& learn, Context& context) {
  try {
    return learn();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::out_of_memory) throw;
    context.warning(fmt::format("no regression was learned: {}", error.what()),
                    "Predictions may be weaker. Raise bn.memory_limit and learn again.");
    return false;
  }
}

bool add_regression(Model& model, VariableId target, const RawTable& table,
                    const FoldFitter& fit_fold, const Rehearsal* rehearsal, std::uint64_t seed,
                    Context& context) {
  return unless_out_of_memory(
      [&] { return learn_regression(model, target, table, fit_fold, rehearsal, seed, context); },
      context);
}

}  // namespace bayes

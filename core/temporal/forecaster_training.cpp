#include "temporal/forecaster_training.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "base/sort.hpp"
#include "learning/regressions/add_regression.hpp"
#include "learning/regressions/blend_fitting.hpp"
#include "regression/training/fit_regression.hpp"
#include "temporal/forecast.hpp"
#include "temporal/history_inputs.hpp"

namespace bayes {
namespace {

/// The last step ahead that each regression serves.
constexpr int farthest_steps[] = {1, 4, 24, 168};
constexpr int time_folds = 4;
/// The cases of all a model's regressions together, and the bounds for each.
constexpr std::size_t case_budget = 500'000;
constexpr std::size_t fewest_budgeted_cases = 4000;
constexpr std::size_t most_budgeted_cases = 50'000;
/// A step is forecast from at most this many origins.
constexpr std::size_t most_origins = 3;
constexpr std::size_t most_trials = 2000;
constexpr std::size_t fewest_network_trials = 30;
/// To replace a simpler method, another must be better by this many standard errors.
constexpr double least_significance = 1.6;
/// A regression that reads the future must leave at most this share of the other's squared error.
constexpr double most_informed_share = 0.98;

/// The settings that count the rows which the forecasters have learned from, and those added since.
constexpr const char* learned_rows_key = "forecaster_rows";
constexpr const char* missed_rows_key = "rows_after_forecasters";

/// A step of a series, forecast from `ahead` steps before.
struct ForecastCase {
  std::size_t series;
  std::size_t step;
  std::size_t ahead;
};

class ForecasterTrainer {
 public:
  ForecasterTrainer(const Model& model, const Slices& slices, const Series& all, VariableId id,
                    std::size_t most_cases, std::uint64_t seed, Context& context)
      : model_(model),
        slices_(slices),
        all_(all),
        id_(id),
        most_cases_(most_cases),
        seed_(seed),
        context_(context) {}

  /// Adds the smoothing and the regressions that beat it, or nothing if the network beats them.
  void train(Effort effort, Dynamics& dynamics) {
    std::optional<Smoothing> smoothing =
        fit_smoothing(all_, id_, seasons_of(all_.timeline, dynamics.lags), context_);
    if (!smoothing) return;
    const auto reach = static_cast<int>(
        std::min<std::size_t>(all_.timeline.longest_series() / 2, max_forecast_steps));
    bool is_regressed = false;
    bool is_informed = false;
    for (const int farthest : farthest_steps) {
      Forecaster plain = plan_forecaster(slices_, dynamics.lags, all_.timeline, id_);
      plain.fewest_steps = smoothing->farthest_tried + 1;
      plain.most_steps = std::min(farthest, reach);
      if (plain.most_steps < plain.fewest_steps || !choose_cases(plain)) break;
      plain.least_unit = least_unit(plain);
      Forecaster informed = with_known_inputs(plain, slices_);
      const std::vector<double> smoothed = smoothing_errors(*smoothing);
      const std::vector<double> regressed = fit(plain, effort);
      // A regression that has won at fewer steps has shown that there is something to find.
      is_regressed = beats(regressed, smoothed, is_regressed ? 0 : least_significance);
      if (farthest == 1 && tried_.size() >= time_folds * fewest_network_trials &&
          beats(network_errors(), is_regressed ? regressed : smoothed))
        return;
      smoothing->farthest_tried = plain.most_steps;
      if (is_regressed) dynamics.forecasters.push_back(std::move(plain));
      if (!informed.reads_the_future()) continue;
      const std::vector<double> errors = fit(informed, Effort::quick);
      const std::vector<double>& rival = is_regressed ? regressed : smoothed;
      is_informed = beats(errors, rival, is_informed || is_regressed ? 0 : least_significance) &&
                    share_of_squares(errors, rival) < most_informed_share;
      if (is_informed) dynamics.forecasters.push_back(std::move(informed));
    }
    dynamics.smoothings.push_back(*smoothing);
  }

 private:
  /// The one's squared errors over the other's, in the trials that both have.
  static double share_of_squares(std::span<const double> errors, std::span<const double> others) {
    const auto count = static_cast<std::ptrdiff_t>(std::min(errors.size(), others.size()));
    return std::inner_product(errors.begin(), errors.begin() + count, errors.begin(), 0.0) /
           std::inner_product(others.begin(), others.begin() + count, others.begin(), 0.0);
  }

  /// Both are by trial. Forecasts whose steps overlap share their errors, and so count as one.
  bool beats(const std::vector<double>& errors, const std::vector<double>& others,
             double significance = least_significance) const {
    constexpr std::size_t fewest_blocks = 4;
    std::size_t farthest = 1;
    for (const std::size_t row : tried_) farthest = std::max(farthest, cases_[row].ahead);
    std::map<std::pair<std::size_t, std::size_t>, double> blocks;
    for (std::size_t trial = 0; trial < std::min(errors.size(), others.size()); ++trial) {
      const ForecastCase& one = cases_[tried_[trial]];
      blocks[{one.series, one.step / farthest}] +=
          std::pow(others[trial], 2) - std::pow(errors[trial], 2);
    }
    if (blocks.size() < fewest_blocks)
      return significance == 0 && share_of_squares(errors, others) < 1;
    Moments gains = Moments::zeros(1, 1);
    for (const auto& [block, gain] : blocks) gains.add(0, 1, {&gain, 1});
    const double count = gains.weight();
    return gains.means()[0] >
           significance * (1 + 4 / count) * std::sqrt(gains.products()[0] / (count * (count - 1)));
  }

  std::size_t place_of(const ForecastCase& one) const {
    return all_.timeline.starts[one.series] + one.step;
  }
  bool has_value(std::size_t place) const { return is_forecastable(all_.steps.number(place, id_)); }

  /// The latest first. False when they are too few.
  bool choose_cases(const Forecaster& forecaster) {
    const Timeline& timeline = all_.timeline;
    const std::size_t width = forecaster.most_steps - forecaster.fewest_steps + 1;
    origins_ =
        std::clamp<std::size_t>(most_cases_ / timeline.size(), 1, std::min(width, most_origins));
    const std::size_t rows = all_.source.table.rows;
    cases_.clear();
    for (std::size_t series = 0; series < timeline.series_count(); ++series) {
      // The first steps of a long series lack the past that its forecasts will have.
      const std::size_t warm_up =
          std::min<std::size_t>(forecaster.window, timeline.length(series) / 10);
      for (std::size_t step = 0; step < timeline.length(series); ++step) {
        const std::size_t place = timeline.starts[series] + step;
        context_.poll_every(place);
        Random random(seed_, place);
        if (!has_value(place) || random.below(rows) >= most_cases_) continue;
        for (std::size_t origin = 0, offset = random.below(width); origin < origins_; ++origin) {
          const std::size_t ahead =
              forecaster.fewest_steps + (offset + origin * width / origins_) % width;
          if (step >= ahead + warm_up && has_value(place - ahead))
            cases_.push_back({series, step, ahead});
        }
      }
    }
    const auto key = [&](const ForecastCase& one) {
      return std::tuple(timeline.times[place_of(one)], one.series, one.ahead);
    };
    cancellable_sort(
        cases_, [&](const ForecastCase& a, const ForecastCase& b) { return key(a) > key(b); },
        context_);
    tried_.clear();
    for (std::size_t row = 0; row < cases_.size(); row += cases_.size() / most_trials + 1)
      tried_.push_back(row);
    return static_cast<double>(cases_.size()) >=
           least_regression_evidence * static_cast<double>(origins_);
  }

  /// A deviation from a short or a still stretch is no measure of what comes next.
  double least_unit(const Forecaster& forecaster) const {
    std::vector<double> units;
    for (std::size_t index = 0; index < cases_.size(); index += cases_.size() / 1000 + 1) {
      const ForecastCase& one = cases_[index];
      const std::size_t count = std::min<std::size_t>(forecaster.window, one.step + 1);
      if (const double unit = recent_scaling(all_.steps.at(place_of(one)), id_, count).unit;
          unit > 0)
        units.push_back(unit);
    }
    std::ranges::sort(units);
    return units.empty() ? 1 : units[units.size() / 10];
  }

  Cases read_cases(const Forecaster& forecaster, std::vector<Scaling>& scalings) const {
    const std::size_t count = cases_.size();
    Cases cases{.targets = std::vector<double>(count),
                .weights = std::vector<double>(count),
                .begins_with_latest = true};
    cases.memory = context_.reserve(
        static_cast<double>(count) * training_bytes_per_case(2 * forecaster.inputs.size(), 0),
        "a regression");
    for (std::size_t input = 0; input < forecaster.inputs.size(); ++input) {
      cases.inputs.push_back({.input = forecaster.regression.inputs[input],
                              .is_ordered = forecaster.inputs[input].kind == HistoryKind::calendar,
                              .values = std::vector<double>(count),
                              .guesses = std::vector<std::uint8_t>(count)});
    }
    for (int fold = 0; fold <= time_folds; ++fold)
      cases.fold_starts.push_back(count * fold / time_folds);
    scalings.resize(count);
    context_.parallel_for(time_folds, [&](std::size_t fold, int) {
      HistoryReader reader(forecaster, slices_);
      for (std::size_t row = cases.fold_starts[fold]; row < cases.fold_starts[fold + 1]; ++row) {
        context_.poll();
        const ForecastCase& one = cases_[row];
        const StepValues future = all_.steps.at(place_of(one));
        reader.set_origin(all_.steps.at(place_of(one) - one.ahead), one.step - one.ahead + 1);
        const std::span inputs = reader.inputs_at(
            one.ahead, all_.timeline.calendar_time(all_.timeline.times[place_of(one)]), future);
        // A user may know any part of the future, so half of the cases know only some of it.
        Random random(seed_ + 1, row);
        const bool knows_all = random.below(2) == 0;
        for (std::size_t input = 0; input < inputs.size(); ++input) {
          const bool is_hidden = forecaster.inputs[input].kind == HistoryKind::known &&
                                 std::cmp_less(forecaster.inputs[input].back, one.ahead) &&
                                 !knows_all && random.below(2) == 0;
          cases.inputs[input].values[row] = is_hidden ? no_value : inputs[input].value;
        }
        scalings[row] = reader.scaling();
        cases.targets[row] = reader.scaling().coded(future.numbers[id_]);
      }
    });
    // Between equal say for all series, and errors in the number's own units.
    double total = 0;
    for (const Scaling& scaling : scalings) total += scaling.unit;
    for (std::size_t row = 0; row < count; ++row) {
      cases.weights[row] =
          std::clamp(scalings[row].unit * static_cast<double>(count) / total, 0.1, 10.0) /
          static_cast<double>(origins_);
    }
    return cases;
  }

  /// Sets the regression, and returns its errors on the trials of the folds that it held out; none
  /// if there is no regression.
  std::vector<double> fit(Forecaster& forecaster, Effort effort) const {
    std::vector<Scaling> scalings;
    const Cases cases = read_cases(forecaster, scalings);
    std::optional<FittedRegression> fitted = fit_regression(cases, effort, seed_, context_);
    if (!fitted) return {};
    std::vector<InputValue> inputs(cases.inputs.size());
    std::vector<double> errors;
    for (std::size_t fold = 0; fold < fitted->held_out.size(); ++fold) {
      RegressionScorer scorer(fitted->held_out[fold], context_);
      while (errors.size() < tried_.size() && tried_[errors.size()] < cases.fold_starts[fold + 1]) {
        context_.poll();
        const std::size_t row = tried_[errors.size()];
        for (std::size_t input = 0; input < inputs.size(); ++input)
          inputs[input] = cases.inputs[input].at(row);
        errors.push_back(scalings[row].unit * (scorer.predict(inputs)[0] - cases.targets[row]));
      }
    }
    forecaster.regression = std::move(fitted->whole);
    forecaster.regression.variable = slices_.variable(id_).name;
    forecaster.regression.blend = regression_alone();
    return errors;
  }

  std::vector<double> smoothing_errors(const Smoothing& smoothing) const {
    std::vector<double> errors;
    Smoother smoother(smoothing);
    for (const std::size_t row : tried_) {
      context_.poll();
      const ForecastCase& one = cases_[row];
      smoother.set_origin(all_.steps.at(place_of(one) - one.ahead), one.step - one.ahead + 1);
      errors.push_back(smoother.forecast(one.ahead).mean - all_.steps.number(place_of(one), id_));
    }
    return errors;
  }

  /// One step ahead, on the trials of the latest fold; none if it cannot tell.
  std::vector<double> network_errors() const {
    std::vector<double> errors(tried_.size() / time_folds);
    std::vector<std::size_t> order(errors.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](std::size_t trial) { return place_of(cases_[tried_[trial]]); });
    SeriesForecaster network(model_, slices_, all_, {id_}, {.samples = 200}, context_);
    try {
      for (const std::size_t trial : order) {
        const ForecastCase& one = cases_[tried_[trial]];
        network.forecast(one.series, one.step, 1, nullptr);
        errors[trial] = network.at(0, 0).mean - all_.steps.number(place_of(one), id_);
      }
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      return {};
    }
    return errors;
  }

  const Model& model_;
  const Slices& slices_;
  const Series& all_;
  VariableId id_;
  std::size_t most_cases_;
  std::uint64_t seed_;
  Context& context_;
  std::vector<ForecastCase> cases_;
  /// Some cases, the latest first, on which the methods are compared.
  std::vector<std::size_t> tried_;
  std::size_t origins_ = 1;
};

/// Whether it reads the states of a category that has since become a binned number.
bool reads_former_category(const Forecaster& forecaster, const Network& network) {
  for (std::size_t input = 0; input < forecaster.inputs.size(); ++input) {
    if (forecaster.inputs[input].kind != HistoryKind::calendar &&
        !forecaster.regression.inputs[input].levels.empty() &&
        network.variable(forecaster.inputs[input].variable).keeps_numbers())
      return true;
  }
  return false;
}

}  // namespace

void add_forecasters(Model& model, const SeriesRows& rows, std::uint64_t seed, Context& context) {
  Dynamics& dynamics = model.dynamics.value();
  const Slices slices(model.network, dynamics);
  dynamics.forecasters.clear();
  dynamics.smoothings.clear();
  model.provenance.settings[learned_rows_key] = static_cast<double>(rows.table.rows);
  model.provenance.settings.erase(missed_rows_key);
  const std::string& target = model.provenance.target;
  std::vector<VariableId> numbers;
  for (VariableId id = 0; id < slices.size(); ++id) {
    const Variable& variable = slices.variable(id);
    if (variable.is_binned() && !slices.is_constant(id) &&
        (target.empty() || variable.name == target))
      numbers.push_back(id);
  }
  if (numbers.empty()) return;
  const std::size_t most_cases =
      std::clamp(case_budget / (2 * std::size(farthest_steps) * numbers.size()),
                 fewest_budgeted_cases, most_budgeted_cases);
  unless_out_of_memory(
      [&] {
        const Series all(slices, dynamics.clock, rows, context);
        for (const VariableId id : numbers) {
          ForecasterTrainer(model, slices, all, id, most_cases, seed, context)
              .train(numbers.size() == 1 ? Effort::thorough : Effort::quick, dynamics);
        }
        return true;
      },
      context);
}

void update_forecasters(Model& model, const Series& all, double new_rows, double decay,
                        Context& context) {
  Dynamics& dynamics = model.dynamics.value();
  Settings& settings = model.provenance.settings;
  if (dynamics.smoothings.empty() && !settings.contains(learned_rows_key)) return;
  Options recorded(settings);
  const double learned =
      recorded.number(learned_rows_key, 0, HUGE_VAL).value_or(model.provenance.training_rows);
  const double missed = recorded.number(missed_rows_key, 0, HUGE_VAL).value_or(0) + new_rows;
  const bool has_lost_some = std::erase_if(dynamics.forecasters, [&](const Forecaster& forecaster) {
                               return reads_former_category(forecaster, model.network);
                             }) > 0;

  // Fewer or shorter series would lose the seasons and the distances that the old ones have shown.
  int least_steps = 0;
  for (const Smoothing& smoothing : dynamics.smoothings)
    least_steps = std::max({least_steps, smoothing.farthest_tried, 2 * smoothing.period});
  const bool are_enough = 2 * static_cast<double>(all.source.table.rows) >= learned &&
                          std::cmp_greater_equal(all.timeline.longest_series(), least_steps);
  const bool are_behind = has_lost_some || 4 * missed >= decay * learned;
  if (decay == 0 || (are_behind && are_enough))
    return add_forecasters(model, all.source, 0, context);
  settings[missed_rows_key] = missed;
  if (has_lost_some || (missed >= learned && !dynamics.smoothings.empty())) {
    context.notice(fmt::format(
        "the forecasts of numbers were tuned before the last {:.0f} rows; to tune them again, pass "
        "at least {:.0f} rows and {} steps, the earlier ones included, and the first new time as "
        "since",
        missed, std::ceil(learned / 2), least_steps));
  }
}

}  // namespace bayes

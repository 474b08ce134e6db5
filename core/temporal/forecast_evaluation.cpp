#include "temporal/forecast_evaluation.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "base/sort.hpp"
#include "learning/entities/time_order.hpp"
#include "parameters/cells.hpp"
#include "schema/state_values.hpp"
#include "temporal/forecast.hpp"
#include "temporal/track.hpp"

namespace bayes {
namespace {

const SeriesMethod judging_method{.samples = 500};

double number_at(const Variable& variable, const StateMatcher& matcher, StepValues values,
                 VariableId id) {
  return variable.keeps_numbers() ? values.numbers[id] : matcher.number_of(values.states[id]);
}

/// Sets the ends of the interval to quantiles of some numbers.
void set_interval(Forecast& forecast, std::vector<double>& numbers, Context& context) {
  cancellable_sort(numbers, std::less(), context);
  const auto quantile = [&](double level) {
    return numbers[static_cast<std::size_t>(level * static_cast<double>(numbers.size()))];
  };
  forecast.low = quantile(Forecast::interval_levels[0]);
  forecast.high = quantile(Forecast::interval_levels[1]);
}

/// A variable's own distribution, in the steps up to a time.
struct Marginal {
  Marginal(const Variable& variable, VariableId id, const Series& all, double last_time,
           Context& context)
      : until(last_time), forecast(variable.size()) {
    const Reservation memory = context.reserve(16.0 * all.steps.size(), "the baseline");
    std::ranges::fill(forecast.probabilities, 1.0 / variable.size());
    const StateMatcher matcher(variable);
    std::vector<double> numbers;
    for_each_step(all.steps.size(), context, [&](std::size_t step) {
      const State state = all.steps.state(step, id);
      if (state < 0 || all.timeline.times[step] > until) return;
      forecast.probabilities[state] += 1;
      const double number = number_at(variable, matcher, all.steps.at(step), id);
      if (!std::isfinite(number) || !is_quantity(variable.codec.type)) return;
      numbers.push_back(number);
      moments.add(0, 1, {&number, 1});
    });
    normalize_cpt_row(forecast.probabilities);
    if (numbers.empty()) return;
    forecast.mean = moments.means()[0];
    set_interval(forecast, numbers, context);
  }

  double log_density(const Variable& variable, State state, double number) const {
    if (!variable.is_continuous())
      return std::log(forecast.probabilities[state]) + log_share_of_state(variable, state, number);
    const double squares = moments.products()[0];
    return squares > 0 ? log_normal_density(number - forecast.mean, squares / moments.weight()) : 0;
  }

  double until;
  Forecast forecast;
  Moments moments = Moments::zeros(1, 1);
};

/// Forecasts that nothing changes, as surely as the marginal's steps have shown. A number's
/// interval is that of its changes over the same distance. A state gets the share k, and the
/// marginal p the rest, where k is Cohen's kappa between steps that far apart:
///
///     k = (the share of equal states - sum of p^2) / (1 - sum of p^2)
class LastValue {
 public:
  LastValue(const Variable& variable, VariableId id, const Series& all, const Marginal& marginal,
            Context& context)
      : variable_(variable),
        matcher_(variable),
        id_(id),
        all_(all),
        marginal_(marginal),
        context_(context) {}

  /// `last` is the latest step that has a value, if any has.
  const Forecast& forecast(std::optional<std::size_t> last, std::size_t ahead) {
    result_ = marginal_.forecast;
    if (!last) return result_;
    while (changes_.size() < ahead) changes_.push_back(change_over(changes_.size() + 1));
    const Change& change = changes_[ahead - 1];
    for (double& probability : result_.probabilities) probability *= 1 - change.kappa;
    result_.probabilities[all_.steps.state(*last, id_)] += change.kappa;
    if (const double number = number_of(*last); std::isfinite(number + result_.mean)) {
      result_.mean = number;
      result_.low = number + change.low;
      result_.high = number + change.high;
    }
    return result_;
  }

  double number_of(std::size_t step) const {
    return number_at(variable_, matcher_, all_.steps.at(step), id_);
  }

 private:
  struct Change {
    double kappa = 0;
    double low = 0;
    double high = 0;
  };

  /// From a sample of the pairs of steps. Without any, it is that of the distance before.
  Change change_over(std::size_t distance) {
    constexpr std::size_t most_pairs = 4000;
    const Timeline& timeline = all_.timeline;
    const std::size_t stride = timeline.size() / most_pairs + 1;
    std::vector<double> differences;
    double pairs = 0;
    double equal = 0;
    context_.poll();
    for (std::size_t first = 0; first < timeline.size(); first += stride) {
      const std::size_t from = first + scramble(first) % stride;
      const std::size_t to = from + distance;
      if (to >= timeline.size() || to >= *std::ranges::upper_bound(timeline.starts, from) ||
          timeline.times[to] > marginal_.until ||
          std::min(all_.steps.state(from, id_), all_.steps.state(to, id_)) < 0)
        continue;
      pairs += 1;
      equal += all_.steps.state(from, id_) == all_.steps.state(to, id_) ? 1 : 0;
      if (const double difference = number_of(to) - number_of(from); std::isfinite(difference))
        differences.push_back(difference);
    }
    if (pairs == 0) return changes_.empty() ? Change() : changes_.back();
    const double by_chance = total_variance(marginal_.forecast.probabilities);
    Forecast ends(0);
    if (!differences.empty()) set_interval(ends, differences, context_);
    // One more pair that differs keeps every state possible.
    return {by_chance > 0 ? std::max(1 - (1 - equal / (pairs + 1)) / by_chance, 0.0) : 0, ends.low,
            ends.high};
  }

  const Variable& variable_;
  StateMatcher matcher_;
  VariableId id_;
  const Series& all_;
  const Marginal& marginal_;
  Context& context_;
  /// By distance, from 1.
  std::vector<Change> changes_;
  Forecast result_{0};
};

void judge_forecasts(const Model& model, const Slices& slices, const Series& all, VariableId target,
                     double seen_until, const Marginal& marginal, Tallies& of_model,
                     Tallies& of_baseline, Context& context) {
  const Variable& variable = slices.variable(target);
  const Timeline& timeline = all.timeline;
  const std::vector<double>& shares = marginal.forecast.probabilities;
  const double training_rows = model.provenance.training_rows;
  TargetJudge judge(variable, shares, all.source.table.rows, training_rows, of_model, context);
  TargetJudge baseline(variable, shares, all.source.table.rows, training_rows, of_baseline,
                       context);
  SeriesForecaster forecaster(model, slices, all, {target}, judging_method, context);
  LastValue last_value(variable, target, all, marginal, context);
  const std::size_t horizon = model.dynamics.value().horizon;
  for (std::size_t series = 0; series < timeline.series_count(); ++series) {
    const std::size_t length = timeline.length(series);
    std::optional<std::size_t> last;
    std::size_t next = timeline.starts[series];
    for (std::size_t known = std::max<std::size_t>(timeline.steps_until(series, seen_until), 1);
         known < length; known += horizon) {
      const std::size_t count = std::min(horizon, length - known);
      forecaster.forecast(series, known, count, nullptr);
      for (; next < timeline.starts[series] + known; context.poll_every(++next)) {
        if (all.steps.state(next, target) >= 0) last = next;
      }
      for (std::size_t step = 0; step < count; ++step) {
        const std::size_t place = timeline.starts[series] + known + step;
        const State truth = all.steps.state(place, target);
        if (truth < 0) continue;
        const double number = last_value.number_of(place);
        judge.judge(forecaster.at(step, 0), truth, number, 1);
        baseline.judge(last_value.forecast(last, step + 1), truth, number, 1);
      }
    }
  }
  judge.finish(context);
  baseline.finish(context);
}

}  // namespace

void ForecastEvaluation::add(const Model& model, std::optional<VariableId> target,
                             const SeriesRows& rows, Context& context) {
  const Dynamics& dynamics = model.dynamics.value();
  const Slices slices(model.network, dynamics);
  const Series all(slices, dynamics.clock, rows, context);
  const auto [earliest, latest] = std::ranges::minmax(all.timeline.times);
  const bool has_later_rows = dynamics.latest && latest > *dynamics.latest;
  const double seen_until = has_later_rows ? dynamics.latest.value_or(0) : -HUGE_VAL;
  std::vector<Marginal> marginals;
  marginals.reserve(slices.size());
  for (VariableId id = 0; id < slices.size(); ++id)
    marginals.emplace_back(slices.variable(id), id, all,
                           earliest <= seen_until ? seen_until : latest, context);
  if (target) {
    is_of_number_ = slices.variable(*target).keeps_numbers();
    judge_forecasts(model, slices, all, *target, seen_until, marginals[*target], model_, baseline_,
                    context);
  }

  const auto add_likelihoods = [&](const SeriesMethod& method) {
    Mean own = model_.log_likelihood;
    Mean base = baseline_.log_likelihood;
    const auto visit = [&](const TrackedRow& row) {
      if (row.time <= seen_until) return;
      const std::size_t place = all.timeline.starts[row.series] + row.step;
      double independent = 0;
      for (VariableId id = 0; id < slices.size(); ++id) {
        const State state = all.steps.state(place, id);
        if (state >= 0 && !slices.is_calendar(id) && (row.step == 0 || !slices.is_constant(id)))
          independent +=
              marginals[id].log_density(slices.variable(id), state, all.steps.number(place, id));
      }
      own.add(row.log_likelihood, 1);
      base.add(independent, 1);
    };
    track(slices, all, {}, TrackUse::past, method, visit, context);
    model_.log_likelihood = own;
    baseline_.log_likelihood = base;
  };
  try {
    add_likelihoods({.most_cells = 1 << 14});
  } catch (const OutOfReach&) {
    add_likelihoods(
        {.kind = SeriesMethod::Kind::particle_filter, .samples = judging_method.samples});
  }
}

std::vector<Metric> ForecastEvaluation::metrics() const {
  std::vector<Metric> metrics = metrics_of(model_, baseline_);
  // A forecast of a number has no bins to be right or wrong about.
  constexpr std::string_view of_numbers[] = {"rmse", "mae", "r2", "coverage_90", "log_likelihood"};
  std::erase_if(metrics, [&](const Metric& metric) {
    return is_of_number_ && std::ranges::count(of_numbers, metric.name) == 0;
  });
  return metrics;
}

std::vector<Metric> cross_validate_dynamic(const SeriesRows& rows, int folds, LearnOptions options,
                                           DynamicOptions dynamic, Context& context) {
  dynamic.clock = Timeline(rows, dynamic.clock, context).clock;
  const std::vector<std::uint32_t> periods =
      periods_of(rows.table, rows.order_by, folds + 1, context);
  const auto rows_until = [&](int period) {
    std::vector<std::uint32_t> listed;
    for_each_step(periods.size(), context, [&](std::size_t row) {
      if (std::cmp_less_equal(periods[row], period))
        listed.push_back(static_cast<std::uint32_t>(row));
    });
    return rows.select(listed, context);
  };
  options.parameters.intervals = false;
  ForecastEvaluation evaluation;
  bool has_fold = false;
  bool was_number = false;
  // The last fold has the most rows, so its notices hold best of the source.
  for (auto fold = static_cast<int>(std::ranges::max(periods)); fold-- > 0;
       options.announce = false) {
    context.progress("cross-validating", 1 - (fold + 1.0) / folds);
    SeriesRows training = rows_until(fold);
    if (Timeline(training, dynamic.clock, context).longest_series() <=
        static_cast<std::size_t>(dynamic.lags))
      break;
    const Model model = learn_dynamic(training, options, dynamic, context);
    const auto target = model.network.names().find_exact(model.provenance.target);
    // In an early fold, a number may have so few values that it is a category.
    const bool is_number = target && model.network.variable(*target).keeps_numbers();
    if (std::exchange(was_number, is_number) && !is_number) break;
    evaluation.add(model, target, rows_until(fold + 1), context);
    has_fold = true;
  }
  if (!has_fold)
    throw Error(ErrorKind::unusable_data,
                "no fold has both a past longer than the lags and a future");
  return evaluation.metrics();
}

}  // namespace bayes

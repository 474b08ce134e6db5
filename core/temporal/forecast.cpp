#include "temporal/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "schema/state_values.hpp"

namespace bayes {
namespace {

/// Under `auto`, a step with a larger table is sampled, unless a variable is hidden.
constexpr double most_cheap_cells = 1 << 17;
/// The particle filter forgets, so it reads no more of the past than this, beyond the lags.
constexpr std::size_t sampled_past = 200;

}  // namespace

Future::Future(const Slices& slices, const SeriesRows& rows, const Series& past, Context& context)
    : slices_(slices),
      past_(past),
      timeline_(rows, {ClockKind::rows}, context),
      steps_(read_steps(variables_of(slices), rows.table, timeline_, context)),
      matches_(past.timeline.series_count(), 0) {
  if (timeline_.size() > 0 && is_moment(timeline_.type) != is_moment(past.timeline.type))
    throw Error(ErrorKind::unusable_data,
                "the future and the source have different types in " + quote(rows.order_by));
  if (rows.group_by.empty()) return;
  if (past.source.group_by.empty()) {
    if (rows.keys.size() == 1) return;
    throw Error(ErrorKind::unusable_data,
                "the future has several series, and the source has no " + quote(rows.group_by));
  }
  std::map<std::string_view, std::size_t> places;
  for (const std::string& key : rows.keys) places.emplace(key, places.size());
  for (std::size_t series = 0; series < matches_.size(); ++series) {
    context.poll();
    const auto found = places.find(past.source.keys[series]);
    matches_[series] = found == places.end() ? std::nullopt : std::optional(found->second);
  }
}

void Future::write(std::size_t series, Steps& steps, std::size_t first, std::size_t count) const {
  const std::optional<std::size_t> own = matches_[series];
  if (!own) return;
  const Timeline& past = past_.timeline;
  const double last = past.times[past.starts[series + 1] - 1];
  double ahead = 0;
  for (std::size_t place = timeline_.starts[*own] + timeline_.steps_until(*own, last);
       place < timeline_.starts[*own + 1]; ++place) {
    const double before = std::exchange(
        ahead,
        past.clock.is_regular() ? past.steps_between(last, timeline_.times[place]) : ahead + 1);
    if (ahead > static_cast<double>(count)) return;
    if (ahead == before && ahead > 0) {
      throw Error(ErrorKind::unusable_data,
                  "the future has two rows in the step " +
                      describe_moment(past_.source, series, timeline_.times[place]),
                  "It takes one row for each step of the model's clock.");
    }
    for (VariableId id = 0; ahead >= 1 && id < slices_.size(); ++id) {
      if (steps_.state(place, id) >= 0 && !slices_.is_constant(id))
        steps.copy(first + static_cast<std::size_t>(ahead) - 1, id, steps_, place);
    }
  }
}

SeriesForecaster::EstimatedFrom::EstimatedFrom(const Slices& slices, VariableId id) {
  const auto& statistics = slices.network().node(id).statistics.gaussian;
  if (!statistics) return;
  const Moments& moments = statistics->moments;
  for (std::size_t group = 0; group < moments.groups(); ++group) {
    steps += moments.weight(group);
    coefficients += std::min<double>(moments.weight(group), moments.size);
  }
  // A series never leaves the configurations of its constants, so only their share informs it.
  for (const VariableId parent : slices.network().parents(id)) {
    if (!slices.is_constant(slices.slot(parent).variable)) continue;
    steps /= slices.network().states(parent);
    coefficients /= slices.network().states(parent);
  }
}

SeriesForecaster::SeriesForecaster(const Model& model, const Slices& slices, const Series& all,
                                   std::vector<VariableId> variables, const SeriesMethod& method,
                                   Context& context)
    : slices_(slices),
      all_(all),
      method_(method),
      context_(context),
      has_hidden_(std::ranges::any_of(variables_of(slices), &Variable::is_never_observed)),
      wanted_(slices, std::move(variables), true),
      tables_(slices, context),
      uncertain_(all.steps.ever_unobserved(context)),
      is_regressed_(wanted_.variables.size()) {
  const bool knows_calendar = is_moment(all.timeline.type) && all.timeline.clock.is_regular();
  for (VariableId id = 0; id < slices.size(); ++id) {
    if (!slices.is_constant(id) && !(slices.is_calendar(id) && knows_calendar))
      uncertain_[id] = true;
  }
  for (const VariableId id : wanted_.variables) {
    matchers_.emplace_back(slices.variable(id));
    estimates_.emplace_back(slices, id);
    regressions_.emplace_back(model.dynamics.value(), slices, id, context);
  }
  const bool may_sample = method.kind == SeriesMethod::Kind::automatic && !has_hidden_;
  inference_ =
      method.kind == SeriesMethod::Kind::particle_filter
          ? make_particle_filter(slices, tables_, wanted_, method, context)
          : make_exact_inference(slices, tables_, uncertain_, wanted_,
                                 may_sample ? most_cheap_cells : method.most_cells, context);
}

void SeriesForecaster::lay_out(std::size_t first, std::size_t known, std::size_t count) {
  const std::size_t past = slices_.warm_up();
  if (!scratch_ || scratch_->size() < past + count) {
    scratch_.emplace(variables_of(slices_), past + count, context_);
    memory_ = context_.reserve(8.0 * static_cast<double>(count * wanted_.size()), "the forecasts");
    answers_.resize(count * wanted_.size());
  }
  const std::size_t last = first + known - 1;
  last_time_ = all_.timeline.times[last];
  for (VariableId id = 0; id < slices_.size(); ++id) {
    for (std::size_t back = 0; back < std::min(past, known); ++back)
      scratch_->copy(past - 1 - back, id, all_.steps, last - back);
    const bool is_dated = slices_.is_calendar(id) && is_moment(all_.timeline.type);
    for (std::size_t step = 0; step < count; ++step) {
      context_.poll();
      scratch_->set(past + step, id,
                    is_dated ? calendar_state(slices_.variable(id),
                                              all_.timeline.calendar_time(time_at(step)))
                             : unobserved);
      if (slices_.is_constant(id)) scratch_->copy(past + step, id, all_.steps, last);
    }
  }
}

void SeriesForecaster::leave_out_irrelevant(std::size_t count) {
  std::vector<VariableId> open;
  for (std::size_t index = 0; index < is_regressed_.size(); ++index) {
    if (!is_regressed_[index]) open.push_back(wanted_.variables[index]);
  }
  for (VariableId id = 0; id < slices_.size(); ++id) {
    bool is_known = false;
    for (std::size_t step = 0; step < count && !is_known; ++step)
      is_known = ahead(step).states[id] >= 0;
    if (is_known || slices_.is_constant(id)) open.push_back(id);
  }
  std::vector<bool> matters(slices_.size());
  while (!open.empty()) {
    const VariableId id = open.back();
    open.pop_back();
    if (matters[id]) continue;
    matters[id] = true;
    for (const VariableId node : slices_.nodes_of(id)) {
      for (const VariableId parent : slices_.network().parents(node))
        open.push_back(slices_.slot(parent).variable);
    }
  }
  for (VariableId id = 0; id < slices_.size(); ++id) {
    for (std::size_t step = 0; !matters[id] && step < count; ++step)
      scratch_.value().set(slices_.warm_up() + step, id, left_out);
  }
}

std::size_t SeriesForecaster::anchor(std::size_t first, std::size_t known) const {
  const bool samples = method_.kind == SeriesMethod::Kind::particle_filter;
  const std::size_t farthest =
      samples && !has_hidden_ ? known - std::min(known, sampled_past + slices_.warm_up()) : 0;
  std::size_t anchor = known;
  // Each unobserved value that the anchor would read moves the anchor back to it.
  for (std::size_t step = known;
       step-- > 0 && anchor - step <= static_cast<std::size_t>(slices_.warm_up());) {
    context_.poll_every(step);
    if (anchor <= std::max(farthest, position_)) return farthest;
    for (VariableId id = 0; id < slices_.size(); ++id) {
      if (all_.steps.state(first + step, id) >= 0) continue;
      if (slices_.is_constant(id)) return 0;
      if (anchor - step <= static_cast<std::size_t>(slices_.reach(id))) anchor = step;
    }
  }
  return anchor;
}

void SeriesForecaster::infer(std::size_t series, std::size_t known, std::size_t count) {
  const std::size_t first = all_.timeline.starts[series];
  const bool goes_on = series_ == series && position_ <= known;
  if (!goes_on) position_ = 0;
  series_.reset();
  if (const std::size_t start = anchor(first, known); !goes_on || start > position_)
    inference_->restart(position_ = start);
  try {
    for (; position_ < known; ++position_)
      inference_->advance(all_.steps.at(first + position_), nullptr);
    inference_->look_ahead(ahead(0), count, answers_.data(), nullptr);
  } catch (const ImpossibleStep& impossible) {
    refuse_impossible_step(all_, series, impossible.step,
                           method_.kind == SeriesMethod::Kind::particle_filter);
  }
  series_ = series;
}

// With p coefficients from n steps, the variance of the forecast's error is about that of the
// network times
//
//     1 + (p + 2 + c (m - 1)) / (n - p),      m = (sum of d)^2 / sum of d^2
//
// p / n is the mean leverage, and 2 makes a normal quantile about Student's. d is what each step
// ahead adds to the variance, so m is how many shocks the forecast accumulates: 1 without memory,
// and the distance for a random walk. An error in the coefficients compounds over those, and least
// squares understates persistence (Kendall, 1954). c is the value that covers best in simulated
// autoregressions and random walks of 25 to 400 steps.
void SeriesForecaster::allow_for_estimates(std::size_t index, std::size_t count) {
  constexpr double doubt_per_shock = 10;
  const double n = estimates_[index].steps;
  const double p = estimates_[index].coefficients;
  if (n == 0) return;
  double variance = 0;
  double squares = 0;
  for_each_step(count, context_, [&](std::size_t step) {
    double* answers = &answers_[step * wanted_.size() + wanted_.places[index]];
    const double added = std::max(std::pow(answers[Wanted::deviation], 2) - variance, 0.0);
    variance += added;
    squares += added * added;
    const double shocks = std::isnormal(squares) ? variance / squares * variance : 1;
    const double widening =
        std::sqrt(1 + (p + 2 + doubt_per_shock * (shocks - 1)) / std::max(n - p, 1.0));
    for (const Wanted::Summary end : {Wanted::lower, Wanted::upper})
      answers[end] = std::lerp(answers[Wanted::mean], answers[end], widening);
  });
}

void SeriesForecaster::forecast(std::size_t series, std::size_t known, std::size_t count,
                                const Future* future) {
  const std::size_t first = all_.timeline.starts[series];
  lay_out(first, known, count);
  if (future != nullptr) future->write(series, scratch_.value(), slices_.warm_up(), count);
  const bool is_automatic = method_.kind == SeriesMethod::Kind::automatic || has_fallen_back_;
  for (std::size_t index = 0; index < regressions_.size(); ++index)
    is_regressed_[index] =
        is_automatic && regressions_[index].set_history(all_.steps.at(first + known - 1), known);
  if (std::ranges::count(is_regressed_, false) == 0) return;
  leave_out_irrelevant(count);
  try {
    infer(series, known, count);
  } catch (const OutOfReach&) {
    if (method_.kind != SeriesMethod::Kind::automatic || has_hidden_) throw;
    method_.kind = SeriesMethod::Kind::particle_filter;
    has_fallen_back_ = true;
    inference_ = make_particle_filter(slices_, tables_, wanted_, method_, context_);
    infer(series, known, count);
  }
  for (std::size_t index = 0; is_automatic && index < estimates_.size(); ++index) {
    if (!is_regressed_[index]) allow_for_estimates(index, count);
  }
}

const Forecast& SeriesForecaster::at(std::size_t step, std::size_t index) {
  const VariableId id = wanted_.variables[index];
  const Variable& variable = slices_.variable(id);
  const StepValues values = ahead(step);
  const double* answers = &answers_[step * wanted_.size() + wanted_.places[index]];
  const auto with_number = [&](NumberForecast number) -> const Forecast& {
    result_.probabilities.assign(variable.size(), 0);
    result_.mean = number.mean;
    result_.low = number.lower;
    result_.high = number.upper;
    return result_;
  };
  if (variable.keeps_numbers() && !std::isnan(values.numbers[id]))
    return with_number({values.numbers[id], values.numbers[id], values.numbers[id]});
  if (is_regressed_[index])
    return with_number(
        regressions_[index].forecast(step + 1, all_.timeline.calendar_time(time_at(step)), values));
  if (variable.is_continuous())
    return with_number({answers[Wanted::mean], answers[Wanted::lower], answers[Wanted::upper]});
  const std::span probabilities(answers, variable.size());
  const StateMatcher& matcher = matchers_[index];
  if (is_quantity(variable.codec.type) && has_numbers(variable, matcher)) {
    with_number({mean_number(variable, matcher, probabilities),
                 quantile_number(variable, matcher, probabilities, Wanted::interval_levels[0]),
                 quantile_number(variable, matcher, probabilities, Wanted::interval_levels[1])});
  } else {
    result_.mean = no_value;
  }
  result_.probabilities.assign(probabilities.begin(), probabilities.end());
  return result_;
}

}  // namespace bayes

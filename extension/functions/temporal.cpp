#include <fmt/format.h>

#include "functions/series_input.hpp"
#include "pg/memory_scope.hpp"
#include "pg/models/model_cache.hpp"
#include "pg/models/model_store.hpp"
#include "pg/sql_value.hpp"
#include "pg/text.hpp"
#include "pg/time_datum.hpp"
#include "schema/state_values.hpp"
#include "temporal/forecast.hpp"
#include "temporal/track.hpp"

namespace bayes::pg {
namespace {

const Dynamics& require_dynamic(const Model& model, std::string_view job) {
  if (model.dynamics) return *model.dynamics;
  throw Error(ErrorKind::wrong_object, fmt::format("{} needs a dynamic model", job),
              "Learn one with the arguments order_by and lags.");
}

/// What `track` and `forecast` are told, and the rows that they read.
struct SeriesCall {
  SeriesCall(Call& call, std::string_view job)
      : loaded(call.any_model()),
        model(loaded->model()),
        slices(model.network, require_dynamic(model, job)),
        options(call.options()),
        method(read_series_method(call.optional_text("method"), options)),
        clock(read_clock(options)),
        source(call.text("source")) {
    options.reject_unknown();
    if (clock.kind == ClockKind::unknown) clock = model.dynamics.value().clock;
    if (call.has("variable")) named = require_step_variable(*loaded, slices, call.text("variable"));
    rows = read_series(call, source, model);
    warn_of_unseen_values(rows.table, variables_of(slices), call.context());
  }

  Cell key_of(std::size_t series) const {
    return rows.group_by.empty() ? Cell(std::nullopt) : Cell(rows.keys[series]);
  }

  std::shared_ptr<LoadedModel> loaded;
  const Model& model;
  Slices slices;
  Options options;
  SeriesMethod method;
  Clock clock;
  Source source;
  std::optional<VariableId> named;
  SeriesRows rows;
};

/// Spells times as their column does.
class TimeWriter {
 public:
  TimeWriter(const SeriesCall& call, ValueType type)
      : sql_type_(call.source.sql_type(call.source.names().require(call.rows.order_by, "column"))),
        type_(type) {
    sql_type_ = SqlType(sql_type_.base_type());
  }

  Cell operator()(double time) {
    if (std::isnan(time)) return std::nullopt;
    Spelling& kept = spellings_[std::hash<double>()(time) % spellings_.size()];
    if (kept.time == time) return kept.text;
    const MemoryScope scope(memory_.context());
    kept.text = sql_type_.print(sql_type_.from_number(time, type_));
    kept.time = time;
    return kept.text;
  }

  /// Days and months go by the session's wall clock, if the series did: it ends at a midnight
  /// there, or has kept its time of day across a change of summer time.
  void follow(const Timeline& timeline, std::size_t series) {
    const std::span times =
        std::span(timeline.times).subspan(timeline.starts[series], timeline.length(series));
    const double last = times.back();
    const auto is_whole_days = [](double seconds) {
      return std::fmod(seconds, seconds_per_day) == 0;
    };
    const auto local = [&](double time) { return time + zone_offset(sql_type_.base_type(), time); };
    const auto has_moved = [&](double time) {
      return !is_whole_days(last - time) && is_whole_days(local(last) - local(time));
    };
    last_offset_.reset();
    if (timeline.counts_days() &&
        (is_whole_days(local(last)) ||
         std::ranges::any_of(times.last(std::min<std::size_t>(times.size(), 366)), has_moved)))
      last_offset_ = local(last) - last;
  }

  /// For a time that the clock gives after the series last followed.
  Cell later(double time) {
    return (*this)(last_offset_ ? time + *last_offset_ - zone_offset(sql_type_.base_type(), time)
                                : time);
  }

 private:
  struct Spelling {
    double time = std::nan("");
    std::string text;
  };

  std::optional<double> last_offset_;
  SqlType sql_type_;
  ValueType type_;
  OwnedMemory memory_;
  /// Series mostly share their times.
  std::vector<Spelling> spellings_ = std::vector<Spelling>(4093);
};

/// Returns the rows of `track`. They are many and differ in little, so each value is made once.
class TrackWriter {
 public:
  TrackWriter(Call& call, const SeriesCall& input, const Wanted& wanted, ValueType time_type)
      : call_(call), input_(input), wanted_(wanted), spell_(input, time_type) {
    call.require_columns(columns);
    for (int place = 0; place < columns; ++place) types_[place] = call.column_type(place);
    for (const VariableId id : wanted.variables) {
      const Variable& variable = input.slices.variable(id);
      std::vector<Datum>& labels = labels_.emplace_back(1, make_text(variable.name));
      for (const std::string& label : variable.domain.states) labels.push_back(make_text(label));
    }
  }

  void write(const TrackedRow& row) {
    const MemoryScope scope(memory_.context());
    std::ranges::fill(nulls_, true);
    set(series, input_.key_of(row.series));
    set(at, spell_(row.time));
    set(step, row.step + 1);
    set(log_likelihood, row.log_likelihood);
    if (labels_.empty()) call_.add_row(values_, nulls_);
    for (std::size_t index = 0; index < labels_.size(); ++index) {
      const Variable& own = input_.slices.variable(wanted_.variables[index]);
      const double* answers = row.answers + wanted_.places[index];
      const bool is_number = own.is_continuous();
      nulls_[state] = nulls_[probability] = nulls_[on_best_path] = nulls_[mean] = nulls_[std_dev] =
          true;
      put(variable, labels_[index][0]);
      if (is_number) {
        set(mean, answers[Wanted::mean]);
        set(std_dev, answers[Wanted::deviation]);
        call_.add_row(values_, nulls_);
      }
      for (State each = 0; !is_number && each < own.size(); ++each) {
        put(state, labels_[index][each + 1]);
        set(probability, answers[each]);
        if (row.path != nullptr) set(on_best_path, row.path[index] == each);
        call_.add_row(values_, nulls_);
      }
    }
  }

 private:
  enum Place : std::uint8_t {
    series,
    at,
    step,
    variable,
    state,
    probability,
    on_best_path,
    log_likelihood,
    mean,
    std_dev,
    columns
  };

  void put(Place place, Datum value) {
    values_[place] = value;
    nulls_[place] = false;
  }
  void set(Place place, const Cell& cell) {
    if (!cell.is_null()) put(place, cell.to_datum(types_[place]));
  }

  Call& call_;
  const SeriesCall& input_;
  const Wanted& wanted_;
  TimeWriter spell_;
  OwnedMemory memory_;
  /// For each wanted variable, its name and then its states.
  std::vector<std::vector<Datum>> labels_;
  unsigned types_[columns] = {};
  Datum values_[columns] = {};
  bool nulls_[columns] = {};
};

}  // namespace

BN_FUNCTION(track) {
  Context& context = call.context();
  const TrackUse use = choose("use", call.optional_text("use").value_or("all"), track_uses);
  const SeriesCall input(call, "bn.track");
  if (input.rows.table.rows == 0) return call.finish_rows();
  const Slices& slices = input.slices;
  std::vector<VariableId> variables;
  for (VariableId id = 0; id < slices.size(); ++id) {
    const Variable& variable = slices.variable(id);
    const bool is_unseen = variable.is_hidden() || !input.source.names().find(variable.name);
    if (input.named ? id == input.named : is_unseen && !slices.is_calendar(id))
      variables.push_back(id);
  }
  const Wanted wanted(slices, std::move(variables), false);
  const Series all(slices, input.clock, input.rows, context);
  TrackWriter writer(call, input, wanted, all.timeline.type);
  track(
      slices, all, wanted, use, input.method, [&](const TrackedRow& row) { writer.write(row); },
      context);
  return call.finish_rows();
}

BN_FUNCTION(forecast) {
  Context& context = call.context();
  const auto steps = static_cast<std::size_t>(
      require_range("steps", call.optional_number("steps").value_or(1), 1, max_forecast_steps));
  const SeriesCall input(call, "bn.forecast");
  if (input.rows.table.rows == 0) return call.finish_rows();
  const Slices& slices = input.slices;
  const auto only = input.named
                        ? input.named
                        : input.model.network.names().find_exact(input.model.provenance.target);
  std::vector<VariableId> variables;
  for (VariableId id = 0; id < slices.size(); ++id) {
    if (only ? id == only : !slices.is_constant(id) && !slices.is_calendar(id))
      variables.push_back(id);
  }
  const Series all(slices, input.clock, input.rows, context);
  SeriesRows known;
  std::optional<Future> future;
  if (call.has("future")) {
    Source source(call.text("future"));
    known = read_series(call, source, input.model, false);
    warn_of_unseen_values(known.table, variables_of(slices), context);
    if (known.table.rows > 0) future.emplace(slices, known, all, context);
  }

  SeriesForecaster forecaster(input.model, slices, all, variables, input.method, context);
  TimeWriter spell(input, all.timeline.type);
  const Cell null = std::nullopt;
  for (std::size_t series = 0; series < all.timeline.series_count(); ++series) {
    forecaster.forecast(series, all.timeline.length(series), steps, future ? &*future : nullptr);
    spell.follow(all.timeline, series);
    for (std::size_t step = 0; step < steps; ++step) {
      const Cell time = spell.later(forecaster.time_at(step));
      for (std::size_t index = 0; index < variables.size(); ++index) {
        const Variable& variable = slices.variable(variables[index]);
        const Forecast& result = forecaster.at(step, index);
        const auto add = [&](Cell state, Cell probability) {
          const bool has_mean = !std::isnan(result.mean);
          call.add_row({input.key_of(series), step + 1, variable.name, state, probability,
                        has_mean ? result.mean : null, has_mean ? result.low : null,
                        has_mean ? result.high : null, time});
        };
        if (variable.keeps_numbers()) add(null, null);
        for (State state = 0; !variable.keeps_numbers() && state < variable.size(); ++state)
          add(variable.domain.states[state], result.probabilities[state]);
      }
    }
  }
  if (forecaster.has_fallen_back())
    context.notice(
        fmt::format("exact forecasts would cost too much, so {} samples stand in for them",
                    input.method.samples));
  return call.finish_rows();
}

BN_FUNCTION(unroll) {
  ModelDestination destination(call, "name");
  const std::shared_ptr<LoadedModel> loaded = call.any_model();
  require_dynamic(loaded->model(), "bn.unroll");
  const auto steps =
      static_cast<int>(require_range("steps", call.number("steps"), 1, max_variables));
  return call.result(destination.store(unroll(loaded->model(), steps, call.context())));
}

}  // namespace bayes::pg

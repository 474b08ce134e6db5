#include "functions/series_input.hpp"

#include <algorithm>
#include <numeric>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>

#include "base/sort.hpp"
#include "pg/models/model_cache.hpp"
#include "temporal/steps.hpp"

namespace bayes::pg {
namespace {

/// Gives each row the number of its series, as its key arrives.
class SeriesKeys {
 public:
  SeriesKeys(SeriesRows& rows, Context& context) : rows_(rows), context_(context) {
    rows.memory = Reservation(context.memory());
  }

  void add(std::optional<std::string_view> key) {
    if (!key) {
      throw Error(
          ErrorKind::unusable_data,
          fmt::format("column {} cannot name the series: it has NULLs", quote(rows_.group_by)),
          "Leave those rows out, or give them a key with coalesce.");
    }
    if (rows_.series.empty() || *key != rows_.keys[rows_.series.back()]) {
      const auto [entry, is_new] = numbers_.try_emplace(std::string(*key), rows_.keys.size());
      if (is_new) bytes_ += 2 * (96 + rows_.keys.emplace_back(*key).size());
      rows_.series.push_back(entry->second);
    } else {
      rows_.series.push_back(rows_.series.back());
    }
    if ((bytes_ += 8) > rows_.memory.bytes())
      rows_.memory.resize(1.1 * static_cast<double>(bytes_), "the keys of the series");
  }

  /// Shorter keys first, which puts whole numbers in order. Nothing then depends on the rows'
  /// order.
  void sort() {
    cancellable_sort(
        rows_.keys,
        [](const std::string& a, const std::string& b) {
          return a.size() != b.size() ? a.size() < b.size() : a < b;
        },
        context_);
    std::vector<std::uint32_t> places(rows_.keys.size());
    for_each_step(places.size(), context_,
                  [&](std::size_t place) { places[numbers_.at(rows_.keys[place])] = place; });
    for_each_step(rows_.series.size(), context_,
                  [&](std::size_t row) { rows_.series[row] = places[rows_.series[row]]; });
  }

 private:
  SeriesRows& rows_;
  Context& context_;
  boost::unordered_flat_map<std::string, std::uint32_t> numbers_;
  std::size_t bytes_ = 0;
};

SeriesRows read_rows_of_series(Source source, std::vector<int> columns, const std::string& order_by,
                               const std::string& group_by, Context& context) {
  const int time = source.names().require(order_by, "order_by column");
  SeriesRows rows{.table = {}, .order_by = source.columns()[time].name};
  SeriesKeys keys(rows, context);
  if (!group_by.empty()) {
    const int column = source.names().require(group_by, "group_by column");
    std::erase(columns, column);
    rows.group_by = source.columns()[column].name;
    source.watch_key(column, [&](std::optional<std::string_view> key) { keys.add(key); });
  }
  if (const auto place = std::ranges::lower_bound(columns, time);
      place == columns.end() || *place != time)
    columns.insert(place, time);
  rows.table = source.collect(columns, std::nullopt, context.memory().limit() / 4, context)
                   .take_all(context);
  keys.sort();
  return rows;
}

void refuse_weight(const Call& call) {
  if (call.has("weight"))
    throw Error(ErrorKind::unsupported, "weight does not apply to a dynamic model",
                "Each row is one step of its series.");
}

}  // namespace

std::optional<DynamicOptions> read_dynamic_arguments(const Call& call, Options& options,
                                                     std::span<const std::string> names) {
  std::int64_t named = 0;
  for (const std::string& name : names) {
    if (const auto split = split_step_name(name))
      named = std::max<std::int64_t>(named, -split->step);
  }
  if (!call.has("lags") && (named == 0 || !call.has("order_by"))) return std::nullopt;
  if (!call.has("order_by")) {
    throw Error(ErrorKind::invalid_argument, "lags needs order_by",
                "Name the column of the time as order_by, and that of the series' key, if any, as "
                "group_by.");
  }
  refuse_weight(call);
  const auto lags = static_cast<int>(require_range(
      "lags", static_cast<double>(call.optional_integer("lags").value_or(named)), 1, max_lags));
  if (named > lags)
    throw Error(ErrorKind::invalid_argument,
                fmt::format("an arc reaches {} steps back, and lags is {}", named, lags));
  return DynamicOptions{
      lags, read_clock(options),
      static_cast<int>(options.integer("horizon", 1, max_forecast_steps).value_or(1))};
}

std::vector<std::string> columns_behind(std::span<const std::string> names, bool is_dynamic) {
  std::vector<std::string> columns;
  for (const std::string& name : names) {
    const std::optional<StepName> split = is_dynamic ? split_step_name(name) : std::nullopt;
    if (!is_dynamic || !is_calendar_name(name))
      columns.emplace_back(split && split->step < 0 ? split->variable : name);
  }
  return columns;
}

VariableId require_step_variable(const LoadedModel& model, const Slices& slices,
                                 std::string_view name) {
  const VariableId id = model.require_variable(name);
  if (id < slices.size()) return id;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("{} names a step, and no variable", quote(name)),
              fmt::format("Ask for {}.", quote(slices.variable(slices.slot(id).variable).name)));
}

SeriesRows read_series(TrainingInput& input, PrepareOptions& options, Context& context) {
  const std::string& order_by = input.entities.order_by.value();
  if (options.target == order_by || std::ranges::count(options.needed, order_by) > 0 ||
      options.options_for(order_by) != nullptr) {
    throw Error(
        ErrorKind::invalid_argument,
        fmt::format("column {} orders the steps, so it cannot be a variable", quote(order_by)),
        "The calendar is there as (hour), (weekday) and (month).");
  }
  if (std::ranges::count(options.ignored, order_by, &IgnoredColumn::name) == 0)
    options.ignored.push_back({order_by, "order_by"});
  SeriesRows rows = read_rows_of_series(input.source, input.columns, order_by,
                                        input.entities.group_by.value_or(""), context);
  require_rows(rows.table);
  return rows;
}

SeriesRows read_series(Call& call, Source& source, const Model& model, bool announces) {
  refuse_weight(call);
  const Dynamics& dynamics = model.dynamics.value();
  const std::string order_by = call.optional_text("order_by").value_or(dynamics.order_by);
  if (order_by.empty()) {
    throw Error(ErrorKind::invalid_argument, "the model does not say which column orders the rows",
                "Pass order_by, or export the model as JSON and add order_by to its key time.");
  }
  std::string group_by = call.optional_text("group_by").value_or(dynamics.group_by);
  if ((!call.has("group_by") || !announces) && !source.names().find(group_by)) group_by.clear();

  std::vector<Variable> variables = variables_of(Slices(model.network, dynamics));
  std::erase_if(variables,
                [](const Variable& variable) { return is_calendar_name(variable.name); });
  Context& context = call.context();
  std::vector<int> columns =
      announces ? match_and_announce(source, variables, model, context) : source.match(variables);
  return read_rows_of_series(source, std::move(columns), order_by, group_by, context);
}

}  // namespace bayes::pg

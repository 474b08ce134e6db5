#include "temporal/steps.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "schema/state_matcher.hpp"

namespace bayes {
namespace {

constexpr std::size_t steps_per_task = 1 << 14;
constexpr std::size_t rows_ahead = 16;

void read_column(Steps& steps, VariableId id, const Variable& variable, const RawColumn& column,
                 const Timeline& timeline, Context& context) {
  const Reservation memory =
      context.reserve(8.0 * timeline.size() + 32.0 * distinct_values(column), "the steps");
  const StateMatcher matcher(variable);
  std::vector<Match> by_code{matcher.null()};
  for (const std::string& label : column.labels) by_code.push_back(matcher.text(label));
  for (std::size_t code = 0; !column.dense && code < column.numbers.size(); ++code)
    by_code.push_back(matcher.or_nearest(matcher.value(column.numbers[code], column.info.type)));
  context.parallel_for(timeline.size() / steps_per_task + 1, [&](std::size_t task, int) {
    const std::size_t end = std::min(timeline.size(), (task + 1) * steps_per_task);
    for (std::size_t step = task * steps_per_task; step < end; ++step) {
      const std::uint32_t row = timeline.rows[step];
      if (row == Timeline::no_row) continue;
      // Rows come in any order, so each would otherwise wait for memory.
      if (column.dense && step + rows_ahead < end &&
          timeline.rows[step + rows_ahead] != Timeline::no_row)
        __builtin_prefetch(&column.numbers[timeline.rows[step + rows_ahead]]);
      const Match match =
          column.dense ? matcher.or_nearest(matcher.value(column.numbers[row], column.info.type))
                       : by_code[column.codes.at(row) + 1];
      steps.set(step, id, match.state, match.state == unobserved ? no_value : match.number);
    }
  });
}

}  // namespace

Steps::Steps(std::span<const Variable> variables, std::size_t size, Context& context)
    : width_(static_cast<int>(variables.size())) {
  const bool has_numbers = std::ranges::any_of(variables, &Variable::keeps_numbers);
  memory_ =
      context.reserve((has_numbers ? 12.0 : 4.0) * width_ * static_cast<double>(size), "the steps");
  states_.assign(size * width_, unobserved);
  if (has_numbers) numbers_.assign(size * width_, no_value);
}

std::vector<bool> Steps::ever_unobserved(Context& context) const {
  std::vector<State> least(width_);
  for_each_step(size(), context, [&](std::size_t step) {
    for (VariableId id = 0; id < width_; ++id) least[id] = std::min(least[id], state(step, id));
  });
  return {least.begin(), least.end()};
}

std::vector<Variable> variables_of(const Slices& slices) {
  std::vector<Variable> variables;
  variables.reserve(slices.size());
  for (VariableId id = 0; id < slices.size(); ++id) variables.push_back(slices.variable(id));
  return variables;
}

std::vector<Variable> calendar_for(const Timeline& timeline) {
  if (!is_moment(timeline.type) || !timeline.clock.is_regular() || timeline.size() == 0) return {};
  struct Cycle {
    int first;
    int states;
    double days;
  };
  constexpr Cycle cycles[] = {{0, 24, 1}, {1, 7, 7}, {1, 12, 365}};
  const auto [earliest, latest] = std::ranges::minmax(timeline.times);
  std::vector<Variable> variables;
  for (std::size_t part = 0; part < std::size(cycles); ++part) {
    const double cycle = cycles[part].days * seconds_per_day;
    if (2 * timeline.clock.step > cycle || latest - earliest < 1.9 * cycle) continue;
    Variable& variable = variables.emplace_back(Variable{std::string(calendar_names[part])});
    variable.codec.type = ValueType::integer;
    variable.codec.note = "of the calendar";
    for (int state = 0; state < cycles[part].states; ++state)
      variable.domain.states.push_back(std::to_string(cycles[part].first + state));
  }
  return variables;
}

State calendar_part(std::size_t part, double time) {
  constexpr double farthest_seconds = 2e11;
  if (!(std::abs(time) < farthest_seconds)) return unobserved;
  // A row that is a little early still belongs to the hour that begins.
  const auto moment = std::chrono::round<std::chrono::minutes>(
      std::chrono::sys_seconds(std::chrono::seconds(std::llround(time))));
  const auto day = std::chrono::floor<std::chrono::days>(moment);
  if (part == 0) return static_cast<State>((moment - day) / std::chrono::hours(1));
  return static_cast<State>(
      (part == 1 ? std::chrono::weekday(day).iso_encoding()
                 : static_cast<unsigned>(std::chrono::year_month_day(day).month())) -
      1);
}

State calendar_state(const Variable& variable, double time) {
  const State state =
      calendar_part(std::ranges::find(calendar_names, variable.name) - calendar_names, time);
  return state < variable.size() && !variable.is_continuous() ? state : unobserved;
}

Steps read_steps(std::span<const Variable> variables, const RawTable& table,
                 const Timeline& timeline, Context& context) {
  Steps steps(variables, timeline.size(), context);
  const NameIndex columns = table.names();
  for (VariableId id = 0; id < steps.width(); ++id) {
    const Variable& variable = variables[id];
    const std::optional<int> column = columns.find(variable.name);
    if (is_calendar_name(variable.name) && is_moment(timeline.type)) {
      for_each_step(steps.size(), context, [&](std::size_t step) {
        steps.set(step, id, calendar_state(variable, timeline.calendar_time(timeline.times[step])));
      });
    } else if (column && !variable.is_hidden() && table.columns[*column].unreadable.empty()) {
      read_column(steps, id, variable, table.columns[*column], timeline, context);
    }
  }
  return steps;
}

void fill_constants(Steps& steps, std::span<const Variable> variables,
                    const std::vector<bool>& is_constant, const Timeline& timeline,
                    Context& context) {
  std::vector<std::string> changing;
  for (VariableId id = 0; id < steps.width(); ++id) {
    bool changes = false;
    for (std::size_t series = 0; is_constant[id] && series < timeline.series_count(); ++series) {
      const std::size_t first = timeline.starts[series];
      std::size_t last = timeline.starts[series + 1];
      while (last > first && steps.state(last - 1, id) == unobserved) --last;
      for_each_step(last > first ? timeline.length(series) : 0, context, [&](std::size_t step) {
        const State own = steps.state(first + step, id);
        changes = changes || (own != unobserved && own != steps.state(last - 1, id));
        steps.copy(first + step, id, steps, last - 1);
      });
    }
    if (changes) changing.push_back(variables[id].name);
  }
  if (!changing.empty()) {
    context.warning(
        "the model has one value for each series, and takes the last of " + list_names(changing),
        "Learn the model again from rows in which they change.");
  }
}

Dataset window_rows(std::span<const Variable> variables, const Steps& steps,
                    std::span<const Slot> slots, std::span<const std::size_t> listed,
                    Context& context) {
  std::vector<int> states;
  for (const Slot slot : slots) {
    const Variable& variable = variables[slot.variable];
    states.push_back(variable.is_continuous() ? Column::continuous : variable.size());
  }
  Dataset rows = make_dataset(states, listed.size(), false, context);
  context.parallel_for(slots.size(), [&](std::size_t place, int) {
    Column& column = rows.columns[place];
    for_each_step(listed.size(), context, [&](std::size_t row) {
      const StepValues values = steps.at(listed[row]);
      if (column.is_continuous()) {
        column.numbers()[row] = values.number(slots[place]);
      } else {
        column.set(row, std::max(values.state(slots[place]), unobserved));
      }
    });
  });
  return rows;
}

Series::Series(const Slices& slices, Timeline ordered, const SeriesRows& rows, Context& context)
    : source(rows),
      timeline(std::move(ordered)),
      steps(read_steps(variables_of(slices), rows.table, timeline, context)) {
  std::vector<bool> is_constant;
  is_constant.reserve(slices.size());
  for (VariableId id = 0; id < slices.size(); ++id) is_constant.push_back(slices.is_constant(id));
  fill_constants(steps, variables_of(slices), is_constant, timeline, context);
}

}  // namespace bayes

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "format/json/authoring.hpp"
#include "format/json/json.hpp"

namespace bayes {
namespace {

constexpr double map_entry_bytes = 128;

/// What comes from the rows of a source has no line and column for an error to name.
constexpr Offset no_place = 0;

[[noreturn]] void refuse_written(std::string_view variable, const std::string& message,
                                 const std::string& hint = {}) {
  throw Error(ErrorKind::malformed_input, fmt::format("variable {}: {}", quote(variable), message),
              hint);
}

/// Runs `use` on a row's "given", and adds the row to any error that the JSON itself causes.
void with_given(std::string_view variable, std::string_view given, Context& context,
                const std::function<void(Json)>& use) {
  try {
    const JsonDocument document(given, SourceText(), context);
    use(document.root());
  } catch (const Error& error) {
    const std::string prefix = fmt::format("variable {}: ", quote(variable));
    if (error.kind() != ErrorKind::malformed_input ||
        std::string_view(error.what()).starts_with(prefix))
      throw;
    refuse_written(variable, fmt::format("in the row given {}: {}", quote(given), error.what()),
                   error.hint());
  }
}

}  // namespace

NetworkDefinition::WrittenVariable& NetworkDefinition::variable_named(std::string_view name) {
  if (const auto found = positions_.find(name); found != positions_.end()) {
    return variables_[found->second];
  }
  memory_.add(2 * (map_entry_bytes + static_cast<double>(name.size())));
  positions_.emplace(name, variables_.size());
  return variables_.emplace_back(WrittenVariable{std::string(name)});
}

void NetworkDefinition::add(const WrittenProbability& row) {
  context_.poll();
  WrittenVariable& variable = variable_named(row.variable);
  if (std::isnan(row.probability) || std::isnan(row.ordinal.value_or(0))) {
    refuse_written(row.variable, fmt::format("a row for state {} holds NaN", quote(row.state)));
  }
  auto state = variable.states.find(row.state);
  if (state == variable.states.end()) {
    memory_.add(map_entry_bytes + static_cast<double>(row.state.size()));
    const auto position = static_cast<State>(variable.states.size());
    state = variable.states.emplace(row.state, WrittenState{row.ordinal, position}).first;
  }
  std::optional<double>& ordinal = state->second.ordinal;
  if (ordinal && row.ordinal && ordinal != row.ordinal) {
    refuse_written(row.variable, fmt::format("state {} has the ordinals {} and {}",
                                             quote(row.state), *ordinal, *row.ordinal));
  }
  if (row.ordinal) ordinal = row.ordinal;

  auto cells = variable.cells_by_given.find(row.given);
  if (cells == variable.cells_by_given.end()) {
    memory_.add(map_entry_bytes + static_cast<double>(row.given.size()));
    cells = variable.cells_by_given.try_emplace(std::string(row.given)).first;
  }
  memory_.make_room(cells->second);
  cells->second.push_back({&state->second, row.probability});
}

Variable NetworkDefinition::order_states(WrittenVariable& written) {
  if (written.states.size() > max_states) {
    throw Error(ErrorKind::limit_exceeded,
                fmt::format("variable {} has over {} states", quote(written.name), max_states));
  }
  std::vector<std::pair<const std::string, WrittenState>*> states;
  for (auto& state : written.states) states.push_back(&state);
  const auto rank = [](const auto* state) {
    return std::pair(state->second.ordinal.value_or(std::numeric_limits<double>::infinity()),
                     state->second.position);
  };
  std::sort(states.begin(), states.end(),
            [&](const auto* one, const auto* other) { return rank(one) < rank(other); });
  Variable variable{.name = written.name};
  std::optional<double> previous;
  for (auto* state : states) {
    if (previous && previous == state->second.ordinal) {
      refuse_written(written.name,
                     fmt::format("states {} and {} have the same ordinal",
                                 quote(variable.domain.states.back()), quote(state->first)));
    }
    previous = state->second.ordinal;
    state->second.position = variable.size();
    variable.domain.states.push_back(state->first);
  }
  return variable;
}

std::vector<VariableId> NetworkDefinition::find_parents(VariableId id,
                                                        NetworkBuilder& builder) const {
  std::set<VariableId> parents;
  for (const auto& entry : variables_[id].cells_by_given) {
    with_given(variables_[id].name, entry.first, context_, [&](Json given) {
      for (const Json parent : given.members()) {
        parents.insert(builder.require_variable(parent.key(), no_place));
      }
    });
  }
  return {parents.begin(), parents.end()};
}

std::vector<double> NetworkDefinition::fill_table(VariableId id, NetworkBuilder& builder) const {
  const std::vector<std::string>& states = builder.variable(id).domain.states;
  std::vector<double> table(builder.claim_cells(id, builder.shape(id).cells(), no_place),
                            std::numeric_limits<double>::quiet_NaN());
  const auto refuse_cell = [&](std::size_t cell, std::string_view fault, const std::string& hint) {
    builder.fail(id, no_place,
                 fmt::format("{} {} {}", builder.describe_cpt_row(id, cell / states.size()), fault,
                             quote(states[cell % states.size()])),
                 hint);
  };
  for (const auto& entry : variables_[id].cells_by_given) {
    with_given(variables_[id].name, entry.first, context_, [&](Json given) {
      for_each_given(given, id, builder, [&](std::size_t configuration) {
        for (const WrittenCell& written : entry.second) {
          const std::size_t cell = configuration * states.size() + written.state->position;
          if (!std::isnan(table[cell])) refuse_cell(cell, "has two probabilities for", {});
          table[cell] = written.probability;
        }
      });
    });
  }
  for (std::size_t configuration = 0; configuration * states.size() < table.size();
       ++configuration) {
    const std::span<double> cells =
        std::span(table).subspan(configuration * states.size(), states.size());
    const auto gap =
        std::find_if(cells.begin(), cells.end(), [](double x) { return std::isnan(x); });
    if (gap != cells.end()) {
      refuse_cell(&*gap - table.data(), "has no probability for",
                  "Each state needs a row for each combination of the parents' states, even where "
                  "its probability is 0.");
    }
    builder.normalize(id, cells, no_place,
                      [&] { return builder.describe_cpt_row(id, configuration); });
  }
  return table;
}

Network NetworkDefinition::finish() && {
  if (variables_.empty()) throw Error(ErrorKind::unusable_data, "the source has no rows");
  NetworkBuilder builder(SourceText(), CptRowRule::lossless, context_);
  for (WrittenVariable& written : variables_) builder.add_variable(order_states(written), no_place);
  for (VariableId id = 0; id < builder.size(); ++id) {
    builder.set_parents(id, find_parents(id, builder), no_place);
    builder.set_distribution(id, Table{fill_table(id, builder)});
  }
  return std::move(builder).finish();
}

}  // namespace bayes

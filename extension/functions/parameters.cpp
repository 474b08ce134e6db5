#include <fmt/core.h>

#include "base/error.hpp"
#include "functions/prior_model.hpp"
#include "learning/discovery/joint_prior.hpp"
#include "learning/discovery/model_score.hpp"
#include "model/slices.hpp"
#include "parameters/fit.hpp"
#include "parameters/gaussian/regression_estimate.hpp"
#include "parameters/intervals/intervals.hpp"
#include "pg/call.hpp"
#include "pg/models/solved_diagram.hpp"
#include "pg/sources/source.hpp"

namespace bayes::pg {
namespace {

bool is_listed_in_full(const Network& network, VariableId id) {
  return network.shape(id).cells() <= max_table_cells;
}

void require_listable(const Network& network, VariableId id) {
  if (is_listed_in_full(network, id) ||
      std::holds_alternative<SparseTable>(network.node(id).distribution))
    return;
  throw Error(
      ErrorKind::limit_exceeded,
      fmt::format("the full table of {} has {:.3g} cells, and at most {:.0f} are listed",
                  quote(network.variable(id).name), network.shape(id).cells(), max_table_cells),
      "bn.export(model, 'json') shows its compact form.");
}

Settings given_states(const Network& network, VariableId id, std::span<const State> parents) {
  Settings given;
  for (std::size_t position = 0; position < parents.size(); ++position) {
    const Variable& parent = network.variable(network.parents(id)[position]);
    if (!parent.is_continuous()) given[parent.name] = parent.domain.states[parents[position]];
  }
  return given;
}

void add_cell(Call& call, const Variable& variable, State state, const Settings& given,
              const CellReport& cell) {
  const Cell null = std::nullopt;
  call.add_row({variable.name, variable.domain.states[state], given, cell.probability, cell.count,
                cell.interval ? cell.interval->lower : null,
                cell.interval ? cell.interval->upper : null, state + 1});
}

void list_full_table(Call& call, const Network& network, VariableId id) {
  const CptRowReporter reporter(network, id);
  std::vector<State> parents(network.parents(id).size());
  do {
    const Settings given = given_states(network, id, parents);
    State state = 0;
    for (const CellReport& cell : reporter.report(parents, call.context())) {
      add_cell(call, network.variable(id), state++, given, cell);
    }
  } while (network.shape(id).advance(parents));
}

void list_sparse_cells(Call& call, const Network& network, VariableId id) {
  const Node& node = network.node(id);
  const auto& table = std::get<SparseTable>(node.distribution);
  call.context().notice(
      fmt::format("of the {:.3g} cells of {}, only the {} that its sparse table stores are listed",
                  network.shape(id).cells(), quote(node.variable.name), table.states.size()));
  std::vector<State> parents(node.parents.size());
  for (std::size_t row = 0; row < table.configurations.size(); ++row) {
    call.context().poll();
    network.shape(id).states_of(table.configurations[row], parents);
    const Settings given = given_states(network, id, parents);
    for (std::size_t cell = table.starts[row]; cell < table.starts[row + 1]; ++cell) {
      call.context().poll();
      const State state = table.states[cell];
      add_cell(call, node.variable, state, given, report_sparse_cell(node, row, state));
    }
  }
}

void list_coefficients(Call& call, const Network& network, VariableId id) {
  const LinearGaussian& gaussian = network.gaussian(id);
  const auto& statistics = network.node(id).statistics.gaussian;
  const double unit = statistics ? observation_weight_of(*statistics) : 1;
  std::vector<State> parents(network.parents(id).size());
  for (std::size_t group = 0; group < gaussian.intercepts.size(); ++group) {
    const Settings given = given_states(network, id, parents);
    const std::vector<double> errors =
        statistics ? standard_errors(gaussian, *statistics, group, unit, call.context())
                   : std::vector(gaussian.inputs() + 2, std::nan(""));
    auto error = errors.begin();
    const auto add = [&](std::string_view term, double value) {
      call.add_row({network.variable(id).name, given, term, value,
                    std::isnan(*error) ? std::nullopt : std::optional(*error)});
      ++error;
    };
    add("(intercept)", gaussian.intercepts[group]);
    auto parent = network.numbers_in_family(id).begin();
    for (const double slope : gaussian.slopes_in(group))
      add(network.variable(*parent++).name, slope);
    add("(std_dev)", std::sqrt(gaussian.variances[group]));
    network.shape(id).advance(parents);
  }
}

/// The argument `variable`, or else all the continuous variables, or all the others.
std::vector<VariableId> listed_variables(Call& call, LoadedModel& model, bool are_continuous) {
  const InfluenceDiagram& diagram = diagram_of(model, call.context());
  const Network& network = model.network();
  if (!call.has("variable")) {
    std::vector<VariableId> all = unchanged_order<VariableId>(network.size());
    std::erase_if(all, [&](VariableId id) {
      return network.is_continuous(id) != are_continuous || diagram.is_decision(id);
    });
    if (const auto& dynamics = model.model().dynamics) {
      const Slices slices(network, *dynamics);
      std::erase_if(all, [&](VariableId id) { return slices.slot(id).lag > 0; });
    }
    return all;
  }
  const VariableId id = model.require_variable(call.text("variable"));
  if (diagram.is_decision(id)) {
    throw Error(ErrorKind::wrong_object,
                fmt::format("variable {} is a decision", quote(network.variable(id).name)),
                "Use bn.policy for its best choices.");
  }
  if (!are_continuous)
    require_states(network.variable(id), "bn.probabilities", "Use bn.coefficients.");
  if (network.is_continuous(id) == are_continuous) return {id};
  throw Error(ErrorKind::wrong_object,
              fmt::format("variable {} is not continuous", quote(network.variable(id).name)),
              "Use bn.probabilities for its table.");
}

/// Nothing stands for `gaussian_approximation`, which no search can use.
std::optional<Score> read_score_kind(const Call& call) {
  std::vector<std::string_view> names;
  for (const auto& score : scores) names.push_back(score.name);
  names.emplace_back("gaussian_approximation");
  const std::size_t chosen =
      choose_name("score", call.optional_text("score").value_or("bic"), names);
  return chosen < std::size(scores) ? std::optional(scores[chosen].value) : std::nullopt;
}

double read_sample_size(const Call& call, std::optional<Score> kind) {
  if (!call.has("prior_strength")) return 1;
  if (kind && kind != Score::bdeu && kind != Score::bds && kind != Score::bde) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("score \"{}\" takes no prior_strength", name_of(*kind, scores)),
                "It belongs to bdeu, bds, bde and gaussian_approximation.");
  }
  return require_range("prior_strength", call.number("prior_strength"), 1e-9, 1e15);
}

}  // namespace

BN_FUNCTION(probabilities) {
  LoadedModel& model = *call.any_model();
  const std::vector<VariableId> listed = listed_variables(call, model, false);
  for (const VariableId id : listed) require_listable(model.network(), id);
  for (const VariableId id : listed) {
    const auto list = is_listed_in_full(model.network(), id) ? list_full_table : list_sparse_cells;
    list(call, model.network(), id);
  }
  return call.finish_rows();
}

BN_FUNCTION(coefficients) {
  LoadedModel& model = *call.any_model();
  for (const VariableId id : listed_variables(call, model, true))
    list_coefficients(call, model.network(), id);
  return call.finish_rows();
}

BN_FUNCTION(score) {
  const std::shared_ptr<LoadedModel> model = call.model();
  const std::shared_ptr<const Network> network(model, &model->network());
  const std::optional<Score> kind = read_score_kind(call);
  ScoreOptions scoring{kind.value_or(Score::bdeu), read_sample_size(call, kind)};
  Options options = call.options();
  const auto prior_model = read_prior_model(options, scoring.kind, call.context());
  options.reject_unknown();
  const std::vector<Variable> variables = variables_of(*network);
  scoring.prior = joint_prior(prior_model, variables, call.context());

  const Dataset data =
      Source(call.text("source")).read_as(variables, call.optional_text("weight"), call.context());
  return call.result(
      kind ? score_network(network, data, scoring, call.context())
           : gaussian_approximation(network, data, scoring.sample_size, call.context()));
}

}  // namespace bayes::pg

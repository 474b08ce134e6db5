#include "learning/training.hpp"

#include <algorithm>

#include "learning/family_checks.hpp"
#include "learning/prepare/bin_summaries.hpp"
#include "learning/prepare/written_values.hpp"
#include "learning/update/returning_entities.hpp"
#include "model/added_decision.hpp"
#include "parameters/fit.hpp"

namespace bayes {

namespace {

Model estimate_model(std::span<const Variable> variables, const Dag& dag, const Dataset* sample,
                     const Training& training, const ParameterOptions& options, Context& context) {
  const FitProblem problem = make_problem(variables, dag, options, context);
  const bool has_key = training.settings.contains("group_by");
  Dataset coded = sample == nullptr ? coded_rows(training, variables, has_key, context) : Dataset();
  const Dataset& rows = sample != nullptr ? *sample : coded;
  std::vector<RandomGroups> groups;
  if (has_key) groups = random_groups_with(variables, rows, training.table, nullptr, 1, context);
  RowCounts counts = count_training_rows(problem, training, rows, context);
  coded = {};
  FittedNetwork fitted = fit_parameters(problem, std::move(counts), context);
  Provenance provenance{.training_rows = training.used_weight(fitted.rows),
                        .settings = std::move(fitted.report)};
  provenance.settings.insert(training.settings.begin(), training.settings.end());
  provenance.settings["seed"] = static_cast<double>(static_cast<std::int64_t>(options.seed));
  return {with_random_groups(std::move(fitted.network), std::move(groups)), std::move(provenance)};
}

void announce_unobserved(std::span<const Variable> variables, const Model& model,
                         Context& context) {
  std::vector<std::string> names;
  for (const Variable& variable : variables) {
    if (!variable.is_hidden() && variable.codec.null_fraction == 1 &&
        !is_added_decision(model, variable.name)) {
      names.push_back(variable.name);
    }
  }
  if (!names.empty()) context.notice("treated as hidden, for want of values: " + list_names(names));
}

}  // namespace

Training start_training(RowSource& source, RowSource::Need need, const EntityOptions& entities,
                        std::uint64_t seed, Context& context) {
  const bool has_named_columns = entities.group_by || entities.order_by;
  Training training{source.sample(has_named_columns ? RowSource::Need::rows : need, seed, context),
                    &source};
  training.weight = training.table.source_weight();
  training.settings = find_entities(training.table, entities, context);
  if (training.table.sampling && training.table.rows > 0) {
    training.settings["sample_rows"] = static_cast<double>(training.table.rows);
  }
  return training;
}

Dataset coded_rows(const Training& training, std::span<const Variable> variables, bool has_key,
                   Context& context) {
  return has_key || !training.table.sampling ? encode(training.table, variables, context)
                                             : Dataset();
}

RowCounts count_training_rows(const FitProblem& problem, const Training& training,
                              const Dataset& rows, Context& context) {
  const RawTable& table = training.table;
  return table.sampling ? count_rows(problem, *training.source, table, context)
                        : count_rows(problem, rows, context);
}

Model fit_model(std::vector<Variable> variables, const Dag& dag, const Dataset& sample,
                const Training& training, const ParameterOptions& options, Context& context) {
  if (training.table.sampling) summarise_source(variables, training, context);
  const NameIndex columns = training.table.names();
  for (Variable& variable : variables) {
    if (variable.codec.follows_values) record_chosen_shares(variable);
    if (const auto column = columns.find_exact(variable.name); column && !variable.is_hidden())
      note_written_values(variable, training.table.columns[*column], training.table);
  }
  return estimate_model(variables, dag, &sample, training, options, context);
}

Model refit_model(const Model& model, const Training& training, const ParameterOptions& options,
                  Context& context) {
  const std::vector<Variable> before = variables_of(model.network);
  warn_of_unseen_values(training.table, before, context);
  std::vector<Variable> variables = before;
  summarise_source(variables, training, context);
  const NameIndex columns = training.table.names();
  const double old_rows = model.provenance.training_rows;
  const double decay = options.prior == Prior::template_network && old_rows > 0
                           ? options.prior_strength.value_or(old_rows) / old_rows
                           : 0;
  for (VariableId id = 0; id < model.network.size(); ++id) {
    add_old_values(variables[id], before[id], state_weights(model, id), decay);
    const auto column = columns.find(before[id].name);
    update_written_values(variables[id], before[id],
                          column ? &training.table.columns[*column] : nullptr);
  }
  announce_unobserved(variables, model, context);
  Model refitted =
      estimate_model(variables, model.network.dag(), nullptr, training, options, context);
  refitted.provenance.target = model.provenance.target;
  refitted.provenance.origin = model.provenance.origin;
  refitted.provenance.fixed_arcs = model.provenance.fixed_arcs;
  refitted.provenance.tiers = model.provenance.tiers;
  if (wants_family_checks(refitted.provenance)) {
    refitted.provenance.contradictions = check_families(
        refitted.network, training.table, encode(training.table, variables, context), {}, context);
  }
  return refitted;
}

}  // namespace bayes

#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "functions/row_site.hpp"
#include "schema/state_values.hpp"

namespace bayes::pg {
namespace {

RowSite& site_for_any_input(Call& call) {
  return RowSite::of(call, RowInput::Accepts::rows_and_evidence);
}

/// Moves to the input from which the target is to be predicted; false when it is NULL.
bool next_for_target(Call& call, RowSite& site) {
  if (!site.input.next(call)) return false;
  if (site.input.lacks_inputs(site.target))
    site.input.warn_of_lacking_inputs(site.target, call.context());
  return true;
}

/// Writes the target's posterior to `site.probabilities`; false when the row has none.
bool solve_target(Call& call, RowSite& site) {
  if (!next_for_target(call, site)) return false;
  if (!site.input.read(site.needed)) site.input.read_all(site.target);
  const bool possible = site.inference.posterior(site.input.row().evidence, site.target,
                                                 site.probabilities, site.method, call.context());
  site.report(possible, call.context());
  return possible;
}

Cell label_or_null(const Variable& variable, State state) {
  return state == unobserved ? Cell(std::nullopt) : Cell(variable.domain.states[state]);
}

}  // namespace

BN_FUNCTION(predict) {
  RowSite& site = site_for_any_input(call);
  if (!solve_target(call, site)) return call.result(std::nullopt);
  const Variable& variable = site.target_variable();
  return call.result(
      label_or_null(variable, likeliest_ordinary_state(variable, site.probabilities)));
}

BN_FUNCTION(predict_probability) {
  RowSite& site = site_for_any_input(call);
  if (!solve_target(call, site)) return call.result(std::nullopt);
  return call.result(site.probabilities[site.state]);
}

BN_FUNCTION(predict_distribution) {
  RowSite& site = site_for_any_input(call);
  if (!solve_target(call, site)) return call.result(std::nullopt);
  const Variable& variable = site.target_variable();
  Settings distribution;
  for (State state = 0; state < variable.size(); ++state) {
    distribution.emplace(variable.domain.states[state], site.probabilities[state]);
  }
  return call.result(distribution);
}

BN_FUNCTION(predict_number) {
  RowSite& site = site_for_any_input(call);
  const Variable& variable = site.target_variable();
  const StateMatcher& matcher = site.model->matcher(site.target);
  if (!has_numbers(variable, matcher)) {
    throw Error(ErrorKind::wrong_object,
                fmt::format("variable {} is not numeric", quote(variable.name)),
                "Use bn.predict for its likeliest state.");
  }
  if (!solve_target(call, site)) return call.result(std::nullopt);
  const double mean = mean_number(variable, matcher, site.probabilities);
  return std::isnan(mean) ? call.result(std::nullopt) : call.result(mean);
}

BN_FUNCTION(log_likelihood) {
  RowSite& site = site_for_any_input(call);
  if (!site.input.next(call)) return call.result(std::nullopt);
  site.input.read_all();
  const double result =
      log_likelihood(site.inference, site.input.row(), site.model->model().provenance.training_rows,
                     call.context());
  site.report(!std::isinf(result), call.context());
  return call.result(result);
}

BN_FUNCTION(explain) {
  RowSite& site = site_for_any_input(call);
  if (!next_for_target(call, site)) return call.finish_rows();
  site.input.read_all(site.target);
  const std::vector<Effect> effects =
      explain(site.inference, site.input.row().evidence, site.target, site.state, call.context());
  site.report(effects.empty() || effects.front().log_odds, call.context());
  for (const Effect& effect : effects) {
    call.add_row({site.model->network().variable(effect.variable).name,
                  site.input.text_of(effect.variable), effect.log_odds});
  }
  return call.finish_rows();
}

BN_FUNCTION(surprises) {
  RowSite& site = site_for_any_input(call);
  if (!site.input.next(call)) return call.finish_rows();
  site.input.read_all();
  // Odd values are what the caller is looking for, so they draw no warning.
  for (const Surprise& surprise :
       surprises(site.inference, site.input.row(), site.model->model().provenance.training_rows,
                 call.context())) {
    const Variable& variable = site.model->network().variable(surprise.variable);
    call.add_row({variable.name, site.input.text_of(surprise.variable), surprise.probability,
                  label_or_null(variable, surprise.expected)});
  }
  return call.finish_rows();
}

}  // namespace bayes::pg

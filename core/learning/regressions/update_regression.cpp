#include "learning/regressions/update_regression.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/members.hpp"
#include "learning/prepare/bin_summaries.hpp"
#include "learning/regressions/blend_fitting.hpp"
#include "regression/training/refresh.hpp"

namespace bayes {
namespace {

/// A batch is heavy when it weighs this many times the past. Without a regression there is nothing
/// to lose, and a lighter one is worth a try.
constexpr double heavy_batch = 2;
constexpr double heavy_first_batch = 0.5;
/// So many earlier trials make the blend as firm again as its prior does.
constexpr double trials_per_prior = 40;
/// Too few stand-ins would leave gaps between them, in which the new cases move the trees freely.
constexpr std::size_t stand_ins_per_case = 4;
constexpr std::size_t fewest_stand_ins = 2048;
constexpr std::size_t most_stand_ins = 100'000;

double labelled_weight(const Model& model, VariableId target) {
  return model.provenance.training_rows * (1 - model.network.variable(target).codec.null_fraction);
}

std::vector<double> level_shares(const Model& model, const RegressionInput& input) {
  std::vector<double> shares(input.levels.size());
  if (shares.empty()) return shares;
  const VariableId id = model.network.names().require(input.name, "variable");
  const Variable& variable = model.network.variable(id);
  const std::vector<double> weights = state_weights(model, id);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const NameIndex levels(input.levels);
  const auto note = [&](const std::string& label, double weight) {
    if (const auto level = levels.find_exact(label); level && total > 0)
      shares[*level] = weight / total;
  };
  for (State state = 0; state < variable.size(); ++state)
    note(variable.domain.states[state], weights[state]);
  for (std::size_t value = 0; value < variable.codec.pooled_values.size(); ++value)
    note(variable.codec.pooled_values[value], pooled_weight(variable, value, weights));
  return shares;
}

void add_new_levels(Regression& regression, const Network& network, Context& context) {
  for (std::size_t index = 0; index < regression.inputs.size(); ++index) {
    context.poll();
    const RegressionInput& input = regression.inputs[index];
    if (input.levels.empty()) continue;
    const NameIndex known(input.levels);
    std::vector<std::string> labels =
        input_for(network.variable(network.names().require(input.name, "variable"))).levels;
    std::erase_if(labels,
                  [&](const std::string& label) { return known.find_exact(label).has_value(); });
    if (!labels.empty()) add_levels(regression, index, labels);
  }
}

Blend updated_blend(const Model& old, VariableId target, const RawTable& table,
                    const TableCases& dealt, double decay, Context& context) {
  const Regression& regression = *old.regression_of(target);
  const ObservedRows observed(old.network, table, context);
  Inference inference(old.network, context);
  Predictor predictor(inference, target, &regression, ExactOptions{}, context);
  ObservedRow row(old.network.size());
  std::vector<Trial> trials;
  const std::size_t stride = dealt.rows.size() / static_cast<std::size_t>(most_trials) + 1;
  for (std::size_t index = 0; index < dealt.rows.size(); index += stride) {
    context.poll();
    observed.read(dealt.rows[index], row);
    const State state = row.evidence.states[target];
    if (state != unobserved && predictor.consult_both(row, context) && !predictor.is_posterior())
      trials.emplace_back(predictor, dealt.cases.targets[index], state, dealt.cases.weights[index]);
  }
  if (trials.empty()) return regression.blend;
  const double past_trials = decay * regression.evidence / static_cast<double>(stride);
  return fit_blend(regression, trials, {},
                   {.blend = regression.blend, .firmness = 1 + past_trials / trials_per_prior},
                   context)
      .blend;
}

/// `growth` is the weight of the batch over that of the model's rows before `decay`.
Regression refreshed(const Model& old, const Network& network, VariableId target,
                     const RawTable& table, double decay, double growth, std::uint64_t seed,
                     Context& context) {
  const Reservation memory = context.reserve(
      2 * static_cast<double>(heap_bytes(*old.regression_of(target))), "updating a regression");
  Regression regression = *old.regression_of(target);
  const ObservedRows observed(network, table, context);
  const std::size_t most_cases =
      cases_that_fit(regression.inputs.size(), regression.classes.size(), context) / 2;
  std::optional<TableCases> dealt = deal_cases(table, observed, network.variable(target), target,
                                               regression.classes, most_cases, 1, seed, context);
  if (!dealt) return regression;
  // The covers are in the units of the regression's own evidence.
  std::vector<double>& weights = dealt->cases.weights;
  const double scale =
      growth * regression.evidence / std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight = std::max(weight * scale, least_case_weight);
  regression.blend = updated_blend(old, target, table, *dealt, decay, context);

  add_new_levels(regression, network, context);
  read_inputs(*dealt, regression.inputs, table, observed, network, target, context);
  const std::size_t stand_ins =
      std::min(std::clamp(stand_ins_per_case * weights.size(), fewest_stand_ins, most_stand_ins),
               most_cases);
  PastCases past{
      draw_cases(old, target, dealt->cases, stand_ins, decay * regression.evidence, seed, context),
      decay};
  if (past.stand_ins.size() == 0) return regression;
  for (const RegressionInput& input : regression.inputs)
    past.level_shares.push_back(level_shares(old, input));
  refresh(regression, dealt->cases, past, seed, context);
  return regression;
}

bool wants_regression(const Provenance& provenance) {
  const auto setting = provenance.settings.find("regressions");
  return !provenance.target.empty() && setting != provenance.settings.end() &&
         setting->second == Settings::mapped_type(true);
}

}  // namespace

bool may_have_regression(const Model& model) {
  return !model.regressions.empty() || wants_regression(model.provenance);
}

void update_regression(const Model& old, Model& updated, const RawTable& table, double decay,
                       const FoldFitter& fit_fold, Context& context) {
  updated.regressions = old.regressions;
  std::erase_if(updated.regressions, [&](const Regression& regression) {
    const Network& network = updated.network;
    return !fits_variable(
        regression, network.variable(network.names().require(regression.variable, "variable")));
  });
  const auto target = old.network.names().find_exact(old.provenance.target);
  if (!target || !may_have_regression(old) || !table.names().find(old.provenance.target)) return;
  const double past = labelled_weight(old, *target);
  const double batch = labelled_weight(updated, *target) - decay * past;
  if (!(batch > 0)) return;
  // Successive batches must not round alike.
  const std::uint64_t seed = std::bit_cast<std::uint64_t>(updated.provenance.training_rows);
  const auto kept =
      std::ranges::find(updated.regressions, old.provenance.target, &Regression::variable);
  const bool has_changed_kind =
      kept == updated.regressions.end() && old.regression_of(*target) != nullptr;
  const double heavy = kept == updated.regressions.end() ? heavy_first_batch : heavy_batch;
  if (batch >= heavy * decay * past || has_changed_kind) {
    const Rehearsal rehearsal{old, decay * past / batch};
    if (add_regression(updated, *target, table, fit_fold, &rehearsal, seed, context)) return;
  }
  if (kept != updated.regressions.end() && past > 0)
    *kept = refreshed(old, updated.network, *target, table, decay, batch / past, seed, context);
}

}  // namespace bayes

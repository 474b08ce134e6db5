#include "learning/regressions/update_regression.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/members.hpp"
#include "learning/prepare/bin_summaries.hpp"
#include "learning/regressions/blend_fitting.hpp"
#include "learning/regressions/column_regressions.hpp"
#include "regression/training/refresh.hpp"

namespace bayes {
namespace {

/// A batch is heavy when it weighs this many times the past. Without a regression there is nothing
/// to lose, and a lighter one is worth a try.
constexpr double heavy_batch = 2;
constexpr double heavy_first_batch = 0.5;
/// A batch with less of all the weight says too little about the blend.
constexpr double least_share_for_blend = 0.02;
/// A case that lacks this share of its inputs counts half. Its error says little about whole rows.
constexpr double halving_missing_share = 0.03;
/// Too few stand-ins would leave gaps between them, in which the new cases move the trees freely.
constexpr std::size_t stand_ins_per_case = 4;
constexpr std::size_t fewest_stand_ins = 2048;
constexpr std::size_t most_stand_ins = 100'000;

/// Of the rows that have a value of the variable, or without one of all.
double labelled_weight(const Model& model, std::optional<VariableId> id) {
  return model.provenance.training_rows *
         (id ? 1 - model.network.variable(*id).codec.null_fraction : 1);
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
                    const TableCases& dealt, double share, Context& context) {
  const Regression& regression = *old.regression_of(target);
  if (share < least_share_for_blend) return regression.blend;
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
  // Outcomes of one kind would only show which of the two leans towards it.
  if (std::ranges::all_of(trials,
                          [&](const Trial& trial) { return trial.target == trials[0].target; }))
    return regression.blend;
  return between(regression.blend,
                 fit_blend(regression, trials, {}, {regression.blend}, context).blend, share);
}

void discount_guesses(Cases& cases, const Regression& regression, Context& context) {
  for (std::size_t row = 0; row < cases.size(); ++row) {
    context.poll_every(row, 1024);
    double missing_share = 0;
    for (std::size_t input = 0; input < cases.inputs.size(); ++input)
      missing_share += cases.inputs[input].guesses[row] != 0 ? regression.inputs[input].share : 0;
    cases.weights[row] =
        std::max(cases.weights[row] / (1 + std::pow(missing_share / halving_missing_share, 4)),
                 least_case_weight);
  }
}

/// `growth` is the weight of the batch over that of the model's rows before `decay`.
Regression refreshed(const Model& old, const Network& network, const ObservedRows& observed,
                     VariableId target, const RawTable& table, double decay, double growth,
                     std::uint64_t seed, Context& context) {
  const Reservation memory = context.reserve(
      2 * static_cast<double>(heap_bytes(*old.regression_of(target))), "updating a regression");
  Regression regression = *old.regression_of(target);
  const std::size_t most_cases =
      cases_that_fit(regression.inputs.size(), regression.classes.size(), context) / 2;
  std::optional<TableCases> dealt =
      deal_cases(table, observed, network.variable(target), target, regression.classes,
                 {.most_cases = most_cases, .folds = 1, .seed = seed}, context);
  if (!dealt) return regression;
  // The covers are in the units of the regression's own evidence.
  std::vector<double>& weights = dealt->cases.weights;
  const double scale =
      growth * regression.evidence / std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight = std::max(weight * scale, least_case_weight);
  regression.blend = updated_blend(old, target, table, *dealt, growth / (growth + decay), context);

  add_new_levels(regression, network, context);
  read_inputs(*dealt, regression.inputs, table, observed, network, target, context);
  discount_guesses(dealt->cases, regression, context);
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
  return setting != provenance.settings.end() && setting->second == Settings::mapped_type(true);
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
  if (!may_have_regression(old)) return;
  // Successive batches must not round alike.
  const auto seed = std::bit_cast<std::uint64_t>(updated.provenance.training_rows);
  const auto weights_of = [&](std::optional<VariableId> id) {
    const double past = labelled_weight(old, id);
    return std::pair(past, labelled_weight(updated, id) - decay * past);
  };
  const auto target = old.network.names().find_exact(old.provenance.target);
  const auto [past, batch] = weights_of(target);
  const bool has_changed_kind =
      target && old.regression_of(*target) != nullptr && updated.regression_of(*target) == nullptr;
  const double heavy = old.regressions.empty() ? heavy_first_batch : heavy_batch;
  if (batch > 0 && (batch >= heavy * decay * past || has_changed_kind)) {
    const Rehearsal rehearsal{old, decay * past / batch};
    if (target ? add_regression(updated, *target, table, fit_fold, &rehearsal, seed, context)
               : add_column_regressions(updated, table, fit_fold, seed, context)) {
      return;
    }
  }
  const ObservedRows observed(updated.network, table, context);
  context.parallel_for(updated.regressions.size(), [&](std::size_t index, int) {
    Regression& regression = updated.regressions[index];
    const VariableId id = old.network.names().require(regression.variable, "variable");
    const auto [own_past, own_batch] = weights_of(id);
    if (own_past > 0 && own_batch > 0)
      regression = refreshed(old, updated.network, observed, id, table, decay, own_batch / own_past,
                             seed, context);
  });
}

}  // namespace bayes

#include "learning/evaluation/evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/sort.hpp"
#include "parameters/family_limits.hpp"
#include "predict/row_scores.hpp"
#include "schema/state_values.hpp"

namespace bayes {
namespace {

/// Keeps one impossible row from making the log loss infinite.
constexpr double least_probability = 1e-15;
/// Probabilities are ranked in units of one over this, so that those which differ only by rounding
/// are tied.
constexpr double ranking_scale = 0x1p42;

/// A table's rows as a model sees them.
class ObservedRows {
 public:
  ObservedRows(const Network& network, const RawTable& table, Context& context)
      : memory_(context.reserve(2.0 * network.size() * static_cast<double>(table.rows),
                                "the coded rows")) {
    const NameIndex index = table.names();
    for (VariableId id = 0; id < network.size(); ++id) {
      context.poll();
      const Variable& variable = network.variable(id);
      const auto position = index.find(variable.name);
      if (!position || variable.is_hidden()) continue;
      const RawColumn& raw = table.columns[*position];
      columns_.push_back({id, &raw, encode(raw, variable, table.rows), StateMatcher(variable)});
    }
  }

  bool has(VariableId id) const { return std::ranges::count(columns_, id, &Coded::id) > 0; }

  /// Ascending; all of the variable's states, unless it has over `most`.
  std::vector<State> commonest_states(const Variable& variable, VariableId id,
                                      const RawTable& table, int most) const {
    const Column& column = std::ranges::find(columns_, id, &Coded::id)->states;
    std::vector<double> weights(variable.size());
    for (std::size_t row = 0; row < table.rows; ++row) {
      if (column.at(row) != unobserved) weights[column.at(row)] += table.weight(row);
    }
    std::vector<State> states(variable.size());
    std::iota(states.begin(), states.end(), 0);
    std::ranges::stable_sort(states, std::greater(), [&](State state) { return weights[state]; });
    states.resize(std::min(variable.size(), most));
    std::ranges::sort(states);
    return states;
  }

  /// The columns in which some value matches no state.
  std::vector<std::string> with_unseen_values() const {
    std::vector<std::string> names;
    for (const Coded& column : columns_) {
      const RawColumn& raw = *column.raw;
      const StateMatcher& matcher = column.matcher;
      const auto is_new_label = [&](const std::string& text) {
        return matcher.or_nearest(matcher.text(text)).unseen();
      };
      const auto is_new_number = [&](double number) {
        return matcher.or_nearest(matcher.value(number, raw.info.type)).unseen();
      };
      if (column.states.has_nulls() && (std::ranges::any_of(raw.labels, is_new_label) ||
                                        std::ranges::any_of(raw.numbers, is_new_number))) {
        names.push_back(raw.info.name);
      }
    }
    return names;
  }

  void read(std::size_t row, ObservedRow& observed) const {
    observed.unseen.clear();
    observed.near.clear();
    for (const auto& [id, raw, states, matcher] : columns_) {
      const bool is_text = raw->info.type == ValueType::text;
      const double number = is_text ? std::nan("") : raw->number_at(row);
      const bool has_value = is_text ? raw->codes.at(row) != unobserved : !std::isnan(number);
      observed.evidence.states[id] = states.at(row);
      observed.evidence.numbers[id] = number;
      if (!has_value || states.at(row) != unobserved) continue;
      const Match match = matcher.or_nearest(is_text ? matcher.text(raw->labels[raw->codes.at(row)])
                                                     : matcher.value(number, raw->info.type));
      observed.evidence.states[id] = match.state;
      if (match.is_near) observed.near.push_back({id, matcher.steps_from_neighbour(match)});
      if (match.unseen()) observed.unseen.push_back(id);
    }
  }

 private:
  struct Coded {
    VariableId id;
    const RawColumn* raw;
    Column states;
    StateMatcher matcher;
  };

  std::vector<Coded> columns_;
  Reservation memory_;
};

/// The network without its arcs, each variable keeping its distribution.
Network independent_network(const Network& network, Context& context) {
  std::vector<VariableId> all(network.size());
  std::iota(all.begin(), all.end(), 0);
  Marginals marginals =
      Inference(network, context).posterior(Evidence(network.size()), all, context);
  std::vector<Node> nodes;
  nodes.reserve(all.size());
  for (const VariableId id : all)
    nodes.push_back({network.variable(id), {}, Table{std::move(marginals[id])}});
  return Network(std::move(nodes));
}

/// Judges predictions of one target, and keeps those of the `ranked` states for ranking.
class TargetJudge {
 public:
  TargetJudge(const Variable& target, std::vector<State> ranked, std::size_t rows,
              double training_rows, Tallies& tallies, Context& context)
      : target_(target),
        ranked_(std::move(ranked)),
        matcher_(target),
        is_numeric_(is_quantity(target.codec.type) && has_numbers(target, matcher_)),
        training_rows_(training_rows),
        tallies_(tallies),
        memory_(context.reserve(8.0 * (ranked_.size() + 4) * static_cast<double>(rows),
                                "the predictions")) {
    truths_.reserve(rows);
    predictions_.reserve(rows * ranked_.size());
  }

  /// `truth` is `unobserved` for a value that the model has never seen.
  void judge(std::span<const double> probabilities, State truth, double number, double weight) {
    const State guess = likeliest_ordinary_state(target_, probabilities);
    const double right = guess != unobserved && guess == truth ? 1 : 0;
    const double confidence = guess == unobserved ? 0 : probabilities[guess];
    const double chance = truth == unobserved ? 0 : probabilities[truth];
    const double charged =
        truth == unobserved && guess != unobserved
            ? std::exp(log_unseen_probability(target_, probabilities, training_rows_))
            : chance;
    const double squares =
        std::inner_product(probabilities.begin(), probabilities.end(), probabilities.begin(), 0.0);
    tallies_.accuracy.add(right, weight);
    tallies_.log_loss.add(-std::log(std::max(charged, least_probability)), weight);
    // Two states have the same error twice, and the usual Brier score counts it once.
    tallies_.brier.add((squares - 2 * chance + 1) / (target_.size() == 2 ? 2 : 1), weight);
    tallies_.overconfidence[std::min(static_cast<int>(confidence * 10), 9)].add(confidence - right,
                                                                                weight);
    const double error =
        is_numeric_ ? mean_number(target_, matcher_, probabilities) - number : std::nan("");
    if (std::isfinite(error)) tallies_.squared_error.add(error * error, weight);
    truths_.emplace_back(truth, weight);
    for (const State state : ranked_) predictions_.push_back(probabilities[state]);
  }

  /// Each state against the rest, averaged over the states that some rows have and some lack.
  void rank(Context& context) {
    Mean areas;
    for (std::size_t place = 0; place < ranked_.size(); ++place) {
      const double area = area_under_curve(place, context);
      if (!std::isnan(area)) areas.add(area, 1);
    }
    if (areas.weight > 0) tallies_.auc.add(areas.value(), static_cast<double>(truths_.size()));
  }

 private:
  double area_under_curve(std::size_t place, Context& context) const {
    const State state = ranked_[place];
    std::vector<std::pair<double, std::size_t>> ranked;
    ranked.reserve(truths_.size());
    for (std::size_t row = 0; row < truths_.size(); ++row) {
      ranked.emplace_back(std::round(predictions_[row * ranked_.size() + place] * ranking_scale),
                          row);
    }
    cancellable_sort(
        ranked, [](const auto& left, const auto& right) { return left.first < right.first; },
        context);
    double area = 0;
    double negatives = 0;
    double positives = 0;
    for (std::size_t first = 0, next = 0; first < ranked.size(); first = next) {
      double tied[2] = {0, 0};
      for (; next < ranked.size() && ranked[next].first == ranked[first].first; ++next) {
        const auto [truth, weight] = truths_[ranked[next].second];
        tied[truth == state ? 1 : 0] += weight;
      }
      area += tied[1] * (negatives + tied[0] / 2);
      negatives += tied[0];
      positives += tied[1];
    }
    return area / (positives * negatives);
  }

  const Variable& target_;
  std::vector<State> ranked_;
  StateMatcher matcher_;
  bool is_numeric_;
  double training_rows_;
  Tallies& tallies_;
  Reservation memory_;
  std::vector<std::pair<State, double>> truths_;
  std::vector<double> predictions_;
};

void tally(const Network& network, double training_rows, std::optional<VariableId> target,
           const ObservedRows& rows, const RawTable& table, Tallies& tallies, Context& context) {
  Inference inference(network, context);
  ObservedRow observed(network.size());
  std::optional<TargetJudge> judge;
  if (target) {
    const Variable& variable = network.variable(*target);
    judge.emplace(variable,
                  variable.size() == 2
                      ? std::vector<State>{1}
                      : rows.commonest_states(variable, *target, table, many_states),
                  table.rows, training_rows, tallies, context);
  }
  std::vector<double> probabilities(target ? network.states(*target) : 0);
  for (std::size_t row = 0; row < table.rows; ++row) {
    context.progress("evaluating", static_cast<double>(row) / static_cast<double>(table.rows));
    const double weight = table.weight(row);
    rows.read(row, observed);
    tallies.log_likelihood.add(log_likelihood(inference, observed, training_rows, context), weight);
    if (!target || !judge) continue;
    // To predict the neighbour of a new number is not to predict that number.
    const bool is_new =
        std::ranges::count(observed.unseen, *target) > 0 ||
        std::ranges::count(observed.near, *target, &ObservedRow::NearValue::variable) > 0;
    const State truth = is_new ? unobserved : observed.evidence.states[*target];
    if (!is_new && (truth == network.variable(*target).domain.null_state || truth == unobserved))
      continue;
    if (!inference.posterior(observed.evidence, *target, probabilities, ExactOptions{}, context)) {
      std::ranges::fill(probabilities, 0);
    }
    judge->judge(probabilities, truth, observed.evidence.numbers[*target], weight);
  }
  if (judge) judge->rank(context);
}

double calibration_error(const Tallies& tallies) {
  double error = 0;
  for (const Mean& tenth : tallies.overconfidence) error += std::abs(tenth.sum);
  return error / tallies.accuracy.weight;
}

}  // namespace

std::vector<std::string> Evaluation::add(const Model& model, std::optional<VariableId> target,
                                         const RawTable& rows, Context& context) {
  const ObservedRows observed(model.network, rows, context);
  if (target && !observed.has(*target)) {
    throw Error(ErrorKind::unknown_name, "the source has no column for the target " +
                                             quote(model.network.variable(*target).name));
  }
  const double training_rows = model.provenance.training_rows;
  tally(model.network, training_rows, target, observed, rows, model_, context);
  tally(independent_network(model.network, context), training_rows, target, observed, rows,
        baseline_, context);
  return observed.with_unseen_values();
}

std::vector<Metric> Evaluation::metrics() const {
  std::vector<Metric> metrics;
  const auto report = [&](std::string_view name, auto measure) {
    if (!std::isnan(measure(model_)))
      metrics.push_back({name, measure(model_), measure(baseline_)});
  };
  report("accuracy", [](const Tallies& of) { return of.accuracy.value(); });
  report("log_loss", [](const Tallies& of) { return of.log_loss.value(); });
  report("auc", [](const Tallies& of) { return of.auc.value(); });
  report("brier", [](const Tallies& of) { return of.brier.value(); });
  report("calibration_error", calibration_error);
  report("rmse", [](const Tallies& of) { return std::sqrt(of.squared_error.value()); });
  report("log_likelihood", [](const Tallies& of) { return of.log_likelihood.value(); });
  return metrics;
}

}  // namespace bayes

#include "effects/change.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "data/counting/counting.hpp"
#include "effects/change_model.hpp"
#include "effects/drift_test.hpp"
#include "effects/outcome.hpp"
#include "effects/segments.hpp"
#include "effects/separating_columns.hpp"
#include "effects/within_bins.hpp"
#include "graph/d_separation.hpp"
#include "learning/prepare/column_judgement.hpp"
#include "learning/prepare/column_notices.hpp"

namespace bayes {
namespace {

/// A column whose two sides lie this far apart, in total variation, says which side a row is on.
/// Dates do so sooner, since the periods may overlap.
constexpr double most_distance = 0.98;
constexpr double most_distance_of_moments = 0.5;
/// The rows that all searches for segments may read, and the most variables that get one.
constexpr double segment_row_reads = 1e9;
constexpr std::size_t most_searched_variables = 8;
/// With less of its variance left, the outcome is rather restated than explained.
constexpr double least_unexplained_share = 0.01;

class ChangeExplainer {
 public:
  ChangeExplainer(const RawTable& table, const Prepared& prepared, const ChangeRequest& request,
                  Context& context)
      : table_(table),
        context_(context),
        outcome_(read_outcome(table, request.outcome, request.state, context)),
        memory_(
            context.reserve(28.0 * static_cast<double>(table.rows), "comparing the two sides")) {
    for_each_step(table.rows, context, [&](std::size_t row) {
      if (!std::isnan(outcome_.values[row])) rows_.push_back(row);
    });
    sides_.first_after = std::ranges::lower_bound(rows_, request.first_after) - rows_.begin();
    if (sides_.first_after == 0 || sides_.first_after == rows_.size()) {
      throw Error(ErrorKind::unusable_data,
                  fmt::format("no row of {} has a value of {}",
                              sides_.first_after == 0 ? "before" : "after",
                              quote(table.columns[request.outcome].info.name)));
    }
    const std::vector<VariableId> kept = choose_variables(prepared, request);
    sides_ = code_rows(prepared, kept);
    std::vector<std::vector<VariableId>> tiers;
    for (const std::vector<VariableId>& tier : request.tiers) {
      tiers.emplace_back();
      for (VariableId id = 0; id < outcome_id(); ++id) {
        if (std::ranges::count(tier, kept[id]) > 0) tiers.back().push_back(id);
      }
    }
    dag_ = learn_change_graph(sides_, std::move(tiers), request.seed, context);
  }

  std::vector<Contribution> explain() {
    std::vector<ChangingTable> families(outcome_id());
    context_.parallel_for(families.size(), [&](std::size_t id, int) {
      families[id] = count_family(sides_, dag_, static_cast<VariableId>(id), context_);
    });
    const std::vector<double> values =
        by_row([&](std::size_t row) { return outcome_.values[row]; });
    std::vector<double> residuals = values;
    const std::vector<ChangingTable> terms = fit_outcome(sides_, dag_, residuals, context_);
    const TwoSides::Pair whole = sides_.total({}, values, context_).front();
    const double change = whole[1].mean() - whole[0].mean();
    std::vector<double> parts =
        shapley_values_of_change(families, sides_.data.state_counts(), terms, context_);
    std::vector<double> shifted(rows_.size());
    std::vector<double> shift_p_values(outcome_id(), 1);
    for (const ChangingTable& term : terms) {
      for (const VariableId id : term.variables) {
        if (!sides_.variables[id].is_binned()) continue;
        const ShiftWithinBins shift =
            shift_within_bins(sides_, id, numbers_of(sides_, id), residuals, shifted,
                              design_effect(sides_, id), context_);
        parts[id] += shift.contribution;
        shift_p_values[id] = shift.p_value;
      }
    }
    std::ranges::transform(residuals, shifted, residuals.begin(), std::minus());
    std::vector<Contribution> contributions =
        explain_rest(change - std::accumulate(parts.begin(), parts.end(), 0.0), values, residuals,
                     terms.front());

    std::vector<VariableId> order(parts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](VariableId id) { return std::abs(parts[id]); });
    for (std::size_t place = 0; place < order.size(); ++place) {
      context_.progress("finding segments",
                        static_cast<double>(place) / static_cast<double>(order.size()));
      const VariableId id = order[place];
      Contribution found =
          describe_variable(sides_, id, families[id], parts[id], place < most_searched_variables);
      // The test of the bins keeps most of the level.
      if (shift_p_values[id] < 1)
        found.p_value = std::min({found.p_value / 0.8, shift_p_values[id] / 0.2, 1.0});
      contributions.push_back(std::move(found));
    }
    std::ranges::stable_sort(contributions, std::greater(),
                             [](const Contribution& part) { return std::abs(part.contribution); });
    for (Contribution& part : contributions) {
      if (change != 0) part.share = part.contribution / change;
    }
    if (!ignored_.empty()) context_.notice("left out " + list_reasons(ignored_));
    return contributions;
  }

 private:
  VariableId outcome_id() const { return sides_.data.size() - 2; }

  template <class ValueOf>
  std::vector<double> by_row(const ValueOf& value_of) const {
    std::vector<double> values(rows_.size());
    for_each_step(rows_.size(), context_,
                  [&](std::size_t place) { values[place] = value_of(rows_[place]); });
    return values;
  }

  double distance_between_sides(const Column& column) const {
    std::array<std::vector<double>, 2> weights;
    weights.fill(std::vector<double>(column.states() + 1));
    std::array<double, 2> totals{};
    column.visit([&](auto codes) {
      for_each_step(rows_.size(), context_, [&](std::size_t place) {
        weights[place < sides_.first_after ? 0 : 1][codes[rows_[place]]] +=
            table_.weight(rows_[place]);
      });
    });
    for (int side = 0; side < 2; ++side)
      totals[side] = std::accumulate(weights[side].begin(), weights[side].end(), 0.0);
    double distance = 0;
    for (std::size_t code = 0; code < weights[0].size(); ++code)
      distance += std::abs(weights[0][code] / totals[0] - weights[1][code] / totals[1]) / 2;
    return distance;
  }

  /// The smaller of the sides' shares of numbers that lie beyond all those of the other side.
  double share_beyond_other_side(const RawColumn& column) const {
    std::array<NumberRange, 2> ranges{{{HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, -HUGE_VAL}}};
    for_each_step(rows_.size(), context_, [&](std::size_t place) {
      NumberRange& own = ranges[place < sides_.first_after ? 0 : 1];
      const double number = column.number_at(rows_[place]);
      own = {std::fmin(own.low, number), std::fmax(own.high, number)};
    });
    std::array<TwoSides::Moments, 2> beyond;
    for_each_step(rows_.size(), context_, [&](std::size_t place) {
      const int side = place < sides_.first_after ? 0 : 1;
      const double number = column.number_at(rows_[place]);
      const double weight = table_.weight(rows_[place]);
      const bool is_beyond = number < ranges[1 - side].low || number > ranges[1 - side].high;
      beyond[side] += {weight, is_beyond ? weight : 0};
    });
    return std::min(beyond[0].mean(), beyond[1].mean());
  }

  /// Those of the graph, with the outcome last. It sets the others aside.
  std::vector<VariableId> choose_variables(const Prepared& prepared, const ChangeRequest& request) {
    const auto outcome = static_cast<VariableId>(
        std::ranges::find(prepared.columns, request.outcome) - prepared.columns.begin());
    std::vector<double> distances(prepared.variables.size());
    context_.parallel_for(distances.size(), [&](std::size_t id, int) {
      distances[id] = distance_between_sides(prepared.data.columns[id]);
      // One bin may hold the end of one side and the start of the other.
      if (distances[id] > most_distance_of_moments && prepared.variables[id].is_binned())
        distances[id] =
            std::max(distances[id], share_beyond_other_side(table_.columns[prepared.columns[id]]));
    });
    std::vector<bool> is_later(distances.size());
    bool has_passed_outcome = false;
    for (const std::vector<VariableId>& tier : request.tiers) {
      for (const VariableId id : tier) is_later[id] = has_passed_outcome;
      has_passed_outcome = has_passed_outcome || std::ranges::count(tier, outcome) > 0;
    }
    std::vector<VariableId> kept;
    std::vector<VariableId> separating;
    for (VariableId id = 0; id < std::ssize(distances); ++id) {
      if (id == outcome) continue;
      const Variable& variable = prepared.variables[id];
      const bool is_time = is_moment(variable.codec.type);
      if (is_later[id]) {
        ignored_.push_back({variable.name, "it comes after the outcome"});
      } else if (distances[id] >= (is_time ? most_distance_of_moments : most_distance)) {
        ignored_.push_back(
            {variable.name, "it tells the two sides apart, so its part counts as the outcome's"});
        if (!is_time) separating.push_back(id);
      } else {
        kept.push_back(id);
      }
    }
    kept.push_back(outcome);
    separating.push_back(outcome);
    if (separating.size() > 1) separating_ = code_rows(prepared, separating);
    return kept;
  }

  /// The last of `ids` is the outcome. The side follows it.
  TwoSides code_rows(const Prepared& prepared, const std::vector<VariableId>& ids) const {
    TwoSides sides{.data = select_columns(prepared.data, ids, context_),
                   .first_after = sides_.first_after};
    Dataset& data = sides.data;
    if (rows_.size() < table_.rows) data = select_rows(data, rows_, context_);
    if (outcome_.is_rate) {
      data.columns.back() = Column(2, rows_.size());
      for (std::size_t place = 0; place < rows_.size(); ++place)
        data.columns.back().set(place, static_cast<State>(outcome_.values[rows_[place]]));
    }
    if (data.has_nulls()) data = with_null_states(data, context_);
    data.design = {prepared.data.design.mean, {}};
    for (const VariableId id : ids) {
      Variable& variable = sides.variables.emplace_back(prepared.variables[id]);
      if (data.states(static_cast<VariableId>(sides.columns.size())) > variable.size())
        add_null_state(variable);
      sides.columns.push_back(prepared.columns[id]);
      data.design.correlations.push_back(prepared.data.design.correlation(id));
    }
    Column& side = data.columns.emplace_back(2, rows_.size());
    for (std::size_t place = 0; place < rows_.size(); ++place)
      side.set(place, place < sides.first_after ? 0 : 1);
    // An entity may well lie on one side only.
    data.design.correlations.push_back(1);
    return sides;
  }

  double design_effect(const TwoSides& sides, VariableId id) const {
    return sides.data.design.mean.design_effect(
        table_.columns[sides.columns[id]].evidence.rank_correlation);
  }

  /// NaN for NULL, and for what is too large to sum.
  std::vector<double> numbers_of(const TwoSides& sides, VariableId id) const {
    return by_row([&, &column = table_.columns[sides.columns[id]]](std::size_t row) {
      const double number = column.number_at(row);
      return std::abs(number) < 1e100 ? number : NAN;
    });
  }

  /// Of the outcome's contribution, if nothing has changed. That is the sum over its table's cells
  /// of their share times the difference between the sides' means. `residuals` are from the
  /// pooled means, so that a side without an event does not seem certain.
  double variance_of_outcome_part(const ChangingTable& table,
                                  std::span<const double> residuals) const {
    const std::vector<TwoSides::Pair> totals = sides_.total(table.variables, residuals, context_);
    const TwoSides::Pair whole = sides_.total({}, residuals, context_).front();
    std::array<std::vector<double>, 2> leverages;
    double pooled = 0;
    for (const auto& [before, after] : totals) {
      const bool has_both = before.weight > 0 && after.weight > 0;
      const double share = (before.weight / whole[0].weight + after.weight / whole[1].weight) / 2;
      leverages[0].push_back(has_both ? -share / before.weight : 0);
      leverages[1].push_back(has_both ? share / after.weight : 0);
      pooled -= leverages[0].back() * leverages[1].back() * (before.squares + after.squares);
    }
    pooled *= sides_.data.design.mean.own;
    if (table_.entities.keys.empty()) return pooled;
    const Reservation memory =
        context_.reserve(48.0 * static_cast<double>(rows_.size()), "comparing the two sides");
    std::vector<double> terms(rows_.size());
    sides_.add_cells(table.variables, leverages, 1, terms, context_);
    boost::unordered_flat_map<std::uint64_t, double> by_entity;
    for_each_step(rows_.size(), context_, [&](std::size_t place) {
      by_entity[table_.entities.keys[rows_[place]]] +=
          sides_.data.weight(place) * terms[place] * residuals[place];
    });
    double clustered = 0;
    for (const auto& [key, sum] : by_entity) clustered += sum * sum;
    return std::max(pooled, clustered);
  }

  Segment search(VariableId id, std::span<const double> residuals) const {
    const std::vector<bool> below = descendants(dag_, {&id, 1});
    std::vector<VariableId> candidates;
    for (VariableId other = 0; other < outcome_id(); ++other) {
      if (!below[other]) candidates.push_back(other);
    }
    const double passes =
        segment_row_reads / most_searched_variables / static_cast<double>(rows_.size());
    return find_segment(sides_, candidates, residuals, static_cast<std::size_t>(passes), context_);
  }

  /// The largest among the separating columns, and whose it is.
  std::pair<Claim, VariableId> largest_claim(std::span<const double> residuals, double unexplained,
                                             bool is_everywhere) const {
    std::pair<Claim, VariableId> largest{};
    for (VariableId id = 0; id + 1 < std::ssize(separating_.variables); ++id) {
      const Variable& variable = separating_.variables[id];
      const double effect = design_effect(separating_, id);
      Claim claim;
      if (is_quantity(variable.codec.type) &&
          !holds_codes(table_.columns[separating_.columns[id]].info)) {
        claim = claim_of_number(separating_, numbers_of(separating_, id), residuals, unexplained,
                                effect, context_);
      } else if (is_everywhere) {
        claim = claim_of_category(separating_, id, residuals, unexplained, effect, context_);
      }
      if (std::abs(claim.contribution) > std::abs(largest.first.contribution))
        largest = {claim, id};
    }
    return largest;
  }

  /// Gives what the graph leaves of the change to the outcome, less any claim on it.
  std::vector<Contribution> explain_rest(double unexplained, std::span<const double> values,
                                         std::vector<double>& residuals,
                                         const ChangingTable& table) {
    Contribution found{sides_.variables[outcome_id()].name, unexplained};
    sides_.add_cells(table.variables, table.cells, 1, residuals, context_);
    subtract_means(sides_, table.variables, residuals, context_);
    const TwoSides::Pair left = sides_.total({}, residuals, context_).front();
    auto [all, after] = sides_.total({}, values, context_).front();
    all += after;
    const double squares = left[0].squares + left[1].squares;
    if (squares < least_unexplained_share * (all.squares - all.sum * all.mean()) &&
        !table.variables.empty()) {
      std::vector<std::string> names;
      for (const VariableId id : table.variables) names.push_back(sides_.variables[id].name);
      context_.notice(
          fmt::format("{} all but follows from {}; exclude any column that is a result of it",
                      quote(found.variable), list_names(names)));
    }
    const Segment segment = search(outcome_id(), residuals);
    found.segment = write_segment(segment, sides_.variables, context_);
    found.means = means_in(sides_, segment, values, context_);
    const auto [claim, claimant] = largest_claim(residuals, unexplained, segment.empty());
    found.contribution -= claim.contribution;
    if (const double variance = variance_of_outcome_part(table, residuals) + claim.variance;
        variance > 0)
      found.p_value = std::erfc(std::abs(found.contribution) / std::sqrt(2 * variance));
    if (claim.contribution == 0) return {found};
    std::erase_if(ignored_, [&name = separating_.variables[claimant].name](
                                const IgnoredColumn& column) { return column.name == name; });
    const ChangingTable family =
        count_family(separating_, Dag(separating_.data.size()), claimant, context_);
    return {found, describe_variable(separating_, claimant, family, claim.contribution, false)};
  }

  /// The state whose chance, given the parents, moved by the most standard deviations; of two, the
  /// one that rose.
  static State most_changed_state(const ChangingTable& family, std::span<const double> counts,
                                  std::size_t states) {
    std::vector<double> changes(states);
    std::vector<double> weights(states);
    for (std::size_t first = 0; first < counts.size(); first += states) {
      const double weight = std::accumulate(&counts[first], &counts[first] + states, 0.0);
      for (std::size_t state = 0; state < states; ++state) {
        changes[state] +=
            weight * (family.cells[1][first + state] - family.cells[0][first + state]);
        weights[state] += counts[first + state];
      }
    }
    for (std::size_t state = 0; states > 2 && state < states; ++state)
      changes[state] =
          weights[state] > 0 ? std::abs(changes[state]) / std::sqrt(weights[state]) : 0;
    return static_cast<State>(std::ranges::max_element(changes) - changes.begin());
  }

  /// Only a variable of the graph can be searched for a segment.
  Contribution describe_variable(const TwoSides& sides, VariableId id, const ChangingTable& family,
                                 double contribution, bool is_searched) const {
    const Variable& variable = sides.variables[id];
    Contribution found{variable.name, contribution};
    std::vector<VariableId> by_side = family.variables;
    by_side.insert(by_side.begin(), sides.data.size() - 1);
    std::vector<double> counts = count_table(sides.data, by_side, context_);
    const std::size_t cells = counts.size() / 2;
    DriftTest test(variable.size(), variable.is_binned() ? variable.ordinary_states() : 0);
    for (double& count : counts) count /= design_effect(sides, id);
    for (std::size_t first = 0; first < cells; first += variable.size())
      test.add_stratum(std::span(counts).subspan(first, variable.size()),
                       std::span(counts).subspan(cells + first, variable.size()));
    found.p_value = test.p_value();
    for (std::size_t cell = 0; cell < cells; ++cell) counts[cell] += counts[cells + cell];
    State state = most_changed_state(family, std::span(counts).first(cells), variable.size());

    const RawColumn& column = table_.columns[sides.columns[id]];
    const bool is_by_mean = state < variable.ordinary_states() &&
                            (variable.is_binned() || column.info.type == ValueType::boolean);
    std::vector<double> values(rows_.size());
    for_each_step(rows_.size(), context_, [&](std::size_t place) {
      const double value = is_by_mean ? column.number_at(rows_[place])
                           : sides.data.columns[id].at(place) == state ? 1
                                                                       : 0;
      values[place] = std::abs(value) < 1e100 ? value : NAN;
    });
    Segment segment;
    // Without a change anywhere, a search would only find noise.
    if (is_searched && found.p_value < 0.05) {
      std::vector<double> residuals = values;
      subtract_means(sides, dag_.parents(id), residuals, context_);
      segment = search(id, residuals);
    }
    found.means = means_in(sides, segment, values, context_);
    if (!is_by_mean) segment.push_back({id, state, state});
    found.segment = write_segment(segment, sides.variables, context_);
    return found;
  }

  const RawTable& table_;
  Context& context_;
  Outcome outcome_;
  Reservation memory_;
  /// Those of the table that have an outcome.
  std::vector<std::uint32_t> rows_;
  TwoSides sides_{};
  /// The columns that tell the sides apart, but for dates; empty if there are none.
  TwoSides separating_{};
  std::vector<IgnoredColumn> ignored_;
  Dag dag_;
};

}  // namespace

std::vector<Contribution> explain_change(const RawTable& table, const Prepared& prepared,
                                         const ChangeRequest& request, Context& context) {
  return ChangeExplainer(table, prepared, request, context).explain();
}

}  // namespace bayes

#include "learning/family_checks.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.hpp"
#include "causal/identification.hpp"
#include "data/coarse_states.hpp"
#include "data/counting/counting.hpp"
#include "graph/d_separation.hpp"
#include "inference/inference.hpp"
#include "schema/knots.hpp"
#include "score/association.hpp"
#include "score/chi_squared.hpp"
#include "score/independence.hpp"

namespace bayes {
namespace {

/// The chance that a true graph draws any certain finding, and that it draws one about a given
/// pair.
constexpr double false_alarm_rate = 0.01;
/// A wide network keeps only about this many uncertain findings for each variable.
constexpr double uncertain_per_variable = 0.5;
/// Among very many rows, a dependence can be certain and yet move no probability by 0.005.
constexpr double least_strength = 3e-5;
constexpr std::size_t most_per_family = 32;
constexpr int most_number_states = 4;
constexpr int most_category_states = StratifiedAssociation::most_states;
constexpr int parts_of_bin = 3;

/// The third of its bin's training values in which each value lies.
Column places_in_bins(const Variable& variable, const RawColumn& raw, const Column& bins) {
  std::vector<std::array<double, parts_of_bin - 1>> cuts;
  for (const BinSummary& bin : variable.codec.bins) {
    const Knots knots = knots_of(bin, granularity(variable.codec.type));
    cuts.push_back({HUGE_VAL, HUGE_VAL});
    for (int part = 1; part < parts_of_bin && total_weight(knots) > 0; ++part)
      cuts.back()[part - 1] = value_at_share(knots, static_cast<double>(part) / parts_of_bin);
  }
  Column places(parts_of_bin, bins.rows());
  for (std::size_t row = 0; row < bins.rows(); ++row) {
    const State bin = bins.at(row);
    const double number = bin != unobserved && bin < std::ssize(cuts) ? raw.number_at(row) : NAN;
    // A value on both cuts is the middle one, between the lower and the higher.
    places.set(row, std::isnan(number)
                        ? 0
                        : (number >= cuts[bin][0] ? 1 : 0) + (number > cuts[bin][1] ? 1 : 0));
  }
  return places;
}

/// Writes how many of the cuts each value has reached. NaN keeps the code of NULL.
template <class Code, std::size_t Cuts>
void write_ranks(std::span<const double> values, const double (&cuts)[Cuts],
                 std::span<Code> codes) {
  for (std::size_t row = 0; row < values.size(); ++row) {
    int rank = Cuts;
    for (const double cut : cuts) rank -= values[row] < cut ? 1 : 0;
    codes[row] = static_cast<Code>(rank + (std::isnan(values[row]) ? 1 : 0));
  }
}

/// The quarter of the column in which each value lies, by the quartiles of a few rows.
Column quarters_of(std::span<const double> values) {
  constexpr std::size_t probes = 256;
  std::vector<double> some;
  for (std::size_t row = 0; row < values.size(); row += values.size() / probes + 1) {
    if (!std::isnan(values[row])) some.push_back(values[row]);
  }
  std::ranges::sort(some);
  Column quarters(4, values.size());
  if (some.empty()) return quarters;
  const double cuts[] = {some[some.size() / 4], some[some.size() / 2], some[some.size() * 3 / 4]};
  quarters.edit([&](auto codes) { write_ranks(values, cuts, codes); });
  return quarters;
}

/// The third of its normal distribution in which each row's residual lies.
Column residual_thirds(const Network& network, VariableId id, const Dataset& data,
                       Context& context) {
  const Reservation memory = context.reserve(12.0 * data.rows, "residuals");
  const LinearGaussian& gaussian = network.gaussian(id);
  std::vector<double> residuals(data.columns[id].numbers().begin(),
                                data.columns[id].numbers().end());
  std::vector<std::uint32_t> groups(data.rows);
  for (const VariableId parent : network.parents(id)) {
    for (std::size_t row = 0; row < data.rows && !network.is_continuous(parent); ++row)
      groups[row] =
          groups[row] * network.states(parent) + std::max(data.columns[parent].at(row), 0);
  }
  const std::size_t inputs = gaussian.inputs();
  for (std::size_t input = 0; input < inputs; ++input) {
    const double* values = data.columns[network.numbers_in_family(id)[input]].numbers().data();
    for_each_step(data.rows, context, [&](std::size_t row) {
      residuals[row] -= gaussian.slopes[groups[row] * inputs + input] * values[row];
    });
  }
  std::vector<double> scales;
  for (const double variance : gaussian.variances)
    scales.push_back(variance > 0 ? 1 / std::sqrt(variance) : 0);
  for (std::size_t row = 0; row < data.rows; ++row)
    residuals[row] = (residuals[row] - gaussian.intercepts[groups[row]]) * scales[groups[row]];
  constexpr double cuts[] = {-0.43, 0.43};
  Column thirds(3, data.rows);
  thirds.edit([&](auto codes) { write_ranks(residuals, cuts, codes); });
  return thirds;
}

/// Whether a category has a state that many rows could not have had, by their parents.
bool lacks_overlap(const Network& network, VariableId id) {
  constexpr double most_gap_share = 0.1;
  constexpr double telling_count = 20;
  const Node& node = network.node(id);
  const std::vector<double>& counts = node.statistics.counts;
  if (node.parents.empty() || node.variable.keeps_numbers() || counts.empty() ||
      !std::holds_alternative<Table>(node.distribution))
    return false;
  const std::size_t states = network.states(id);
  std::vector<double> marginal(states);
  for (std::size_t cell = 0; cell < counts.size(); ++cell) marginal[cell % states] += counts[cell];
  const double total = std::accumulate(marginal.begin(), marginal.end(), 0.0);
  std::vector<double> gaps(states);
  for (std::size_t first = 0; first < counts.size(); first += states) {
    const double weight = std::accumulate(&counts[first], &counts[first] + states, 0.0);
    for (std::size_t state = 0; state < states; ++state) {
      if (counts[first + state] == 0 && weight * marginal[state] / total >= telling_count)
        gaps[state] += weight;
    }
  }
  return std::ranges::max(gaps) > most_gap_share * total;
}

class FamilyChecker {
 public:
  FamilyChecker(const Network& network, const RawTable& table, const Dataset& data,
                Context& context)
      : network_(network),
        data_(data),
        context_(context),
        tested_(network.size()),
        places_(network.size(), -1),
        gaps_(network.size(), -1) {
    std::iota(tested_.begin(), tested_.end(), 0);
    states_ = data.state_counts();
    add_columns(table);
    pearson_ =
        make_discrete_tester(counter_.emplace(own_ ? *own_ : data, context), TestKind::x2, context);
  }

  std::vector<Contradiction> check(VariableId child, const Constraints& constraints) const {
    const std::vector<VariableId>& parents = network_.parents(child);
    if (is_hidden(child) ||
        std::ranges::any_of(parents, [&](VariableId id) { return is_hidden(id); }))
      return {};
    std::vector<VariableId> strata = parents;
    std::erase_if(strata, [&](VariableId id) { return network_.is_continuous(id); });
    std::vector<Trial> trials = trials_for(child, constraints);
    test(child, strata, trials);
    for (Trial& trial : trials) test_unmerged(child, strata, trial);
    for (const VariableId parent : strata) {
      if (gaps_[parent] < 0) continue;
      std::vector<VariableId> others = strata;
      std::erase(others, parent);
      trials.push_back({parent, gaps_[parent], Flaw::missing_values});
      test(child, others, std::span(trials).last(1));
    }

    const double size = network_.size();
    std::erase_if(trials, [&](const Trial& trial) {
      return !(trial.result.p_value < level() && trial.result.strength >= least_strength);
    });
    std::ranges::stable_sort(trials, std::greater(),
                             [](const Trial& trial) { return trial.result.strength; });
    trials.resize(std::min(trials.size(), most_per_family));
    std::vector<Contradiction> contradictions;
    for (const Trial& trial : trials) {
      const Contradiction found{network_.variable(child).name, network_.variable(trial.other).name,
                                trial.flaw,
                                trial.result.p_value < false_alarm_rate / (size * (size - 1))};
      if (std::ranges::count(contradictions, found) == 0) contradictions.push_back(found);
    }
    if (lacks_overlap(network_, child))
      contradictions.push_back({network_.variable(child).name,
                                network_.variable(parents.front()).name, Flaw::no_overlap});
    return contradictions;
  }

 private:
  /// One test of a child against a column that stands for something about another variable.
  struct Trial {
    VariableId other = 0;
    VariableId column = 0;
    Flaw flaw = Flaw::omitted_parent;
    StratifiedAssociation::Result result{};
  };

  std::vector<Trial> trials_for(VariableId child, const Constraints& constraints) const {
    std::vector<bool> is_settled = descendants(network_.dag(), {&child, 1});
    std::vector<Trial> trials;
    for (const VariableId parent : network_.parents(child)) {
      is_settled[parent] = true;
      if (network_.is_continuous(parent)) trials.push_back({parent, parent, Flaw::not_linear});
      if (places_[parent] >= 0) trials.push_back({parent, places_[parent], Flaw::coarse_bins});
    }
    for (VariableId other = 0; other < network_.size(); ++other) {
      if (is_settled[other] || is_hidden(other) || !constraints.allows(other, child)) continue;
      trials.push_back({other, network_.is_continuous(other) ? other : tested_[other]});
      if (gaps_[other] >= 0) trials.push_back({other, gaps_[other]});
    }
    return trials;
  }

  /// Merging keeps only the commonest states of a large category, and the dependence may be spread
  /// over all. Where the rows are enough for it, Pearson's test takes them as they are.
  void test_unmerged(VariableId child, std::span<const VariableId> strata, Trial& trial) const {
    const Variable& other = network_.variable(trial.other);
    if (trial.column != tested_[trial.other] || trial.column == trial.other ||
        other.keeps_numbers())
      return;
    const TestResult whole = pearson_->test(tested_[child], trial.other, strata);
    const double effect =
        data_.design.mean.design_effect(data_.design.correlation(child, {&trial.other, 1}));
    const double p_value = 2 * chi_squared_tail(whole.statistic / effect, whole.degrees_of_freedom);
    if (whole.has_power && p_value < trial.result.p_value)
      trial.result = {p_value, (whole.statistic - effect * whole.degrees_of_freedom) /
                                   counter_->total_weight()};
  }

  double level() const {
    return std::min(false_alarm_rate, uncertain_per_variable / network_.size());
  }

  bool has_null_state(VariableId column) const {
    return counter_->data().states(column) > states_[column];
  }

  bool is_hidden(VariableId id) const { return network_.variable(id).is_never_observed(); }

  /// A counter takes no NULLs, so they become states that the tests pass over.
  void add_columns(const RawTable& table) {
    std::vector<std::function<Column()>> makers;
    const NameIndex names = table.names();
    for (VariableId id = 0; id < network_.size(); ++id) {
      const Variable& variable = network_.variable(id);
      const int most = variable.is_binned() ? most_number_states : most_category_states;
      if (variable.is_continuous()) {
        states_[id] = most_number_states;
        tested_[id] = static_cast<VariableId>(network_.size() + makers.size());
        makers.emplace_back([this, id] { return residual_thirds(network_, id, data_, context_); });
      } else if (variable.size() > most) {
        tested_[id] = static_cast<VariableId>(network_.size() + makers.size());
        makers.emplace_back([this, &variable, id, most] {
          return with_merged_states(
              data_.columns[id],
              merge_states(variable, count_table(data_, {&id, 1}, context_), most));
        });
      }
      if (!is_hidden(id) && data_.columns[id].has_nulls()) {
        gaps_[id] = static_cast<VariableId>(network_.size() + makers.size());
        makers.emplace_back([this, id] {
          Column is_null(2, data_.rows);
          for (std::size_t row = 0; row < data_.rows; ++row)
            is_null.set(row, data_.columns[id].is_null(row) ? 1 : 0);
          return is_null;
        });
      }
      const auto column = variable.is_binned() ? names.find(variable.name) : std::nullopt;
      if (!column || !is_quantity(table.columns[*column].info.type) ||
          network_.children(id).empty())
        continue;
      places_[id] = static_cast<VariableId>(network_.size() + makers.size());
      makers.emplace_back([this, &variable, id, &raw = table.columns[*column]] {
        return places_in_bins(variable, raw, data_.columns[id]);
      });
    }
    if (makers.empty() && !data_.has_nulls()) return;
    states_.resize(states_.size() + makers.size(), 1);
    Dataset all = make_dataset(states_, data_.rows, !data_.weights.empty(), context_);
    all.weights = data_.weights;
    context_.parallel_for(all.columns.size(), [&](std::size_t id, int) {
      if (id >= tested_.size()) {
        all.columns[id] = makers[id - tested_.size()]();
      } else {
        const Column& own = data_.columns[id];
        all.columns[id] = own.is_continuous() ? quarters_of(own.numbers()) : own;
      }
    });
    states_ = all.state_counts();
    own_ = all.has_nulls() ? with_null_states(all, context_) : std::move(all);
  }

  bool stands_for_null(std::size_t stratum, std::span<const VariableId> parents) const {
    for (std::size_t position = parents.size(); position-- > 0;) {
      const std::size_t states = counter_->data().states(parents[position]);
      if (static_cast<int>(stratum % states) == states_[parents[position]]) return true;
      stratum /= states;
    }
    return false;
  }

  void test(VariableId child, std::span<const VariableId> parents, std::span<Trial> trials) const {
    if (trials.empty()) return;
    const bool has_null_strata =
        std::ranges::any_of(parents, [&](VariableId id) { return has_null_state(id); });
    std::vector<VariableId> columns;
    for (const Trial& trial : trials) columns.push_back(trial.column);
    StratifiedAssociation association;
    std::vector<double> cells;
    const auto test_table = [&](std::size_t index, const Contingency& table) {
      context_.poll();
      // A sparse table does not tell which of its strata stand for NULL.
      if (has_null_strata && !table.is_dense()) return;
      association.start(states_[columns[index]], states_[tested_[child]],
                        data_.design.mean.design_effect(
                            data_.design.correlation(child, {&trials[index].other, 1})));
      const std::size_t size =
          static_cast<std::size_t>(table.candidate_states) * table.target_states;
      for (std::size_t first = 0; table.is_dense() && first < table.counts.size(); first += size) {
        if (!has_null_strata || !stands_for_null(first / size, parents))
          association.add_stratum(&table.counts[first], table.target_states);
      }
      for (std::size_t position = 0; position < table.cells.size();) {
        cells.assign(size, 0);
        const std::uint64_t first = table.cells[position] - table.cells[position] % size;
        for (; position < table.cells.size() && table.cells[position] < first + size; ++position)
          cells[table.cells[position] - first] = table.counts[position];
        association.add_stratum(cells.data(), table.target_states);
      }
      trials[index].result = association.finish();
    };
    // The screen passes over no NULLs, and knows one design effect for all.
    const bool can_screen =
        !has_null_strata && !has_null_state(tested_[child]) && data_.design.mean.kin == 0;
    const auto test_suspects = [&](const TablesAbreast& tables) {
      const std::vector<bool> suspects =
          can_screen ? may_be_associated(tables, data_.design.mean.own, level())
                     : std::vector(tables.candidates.size(), true);
      std::vector<double> space;
      for (std::size_t index = 0; index < suspects.size(); ++index) {
        const TablesAbreast::Candidate& candidate = tables.candidates[index];
        if (suspects[index] || has_null_state(columns[candidate.position]))
          test_table(candidate.position, tables.table_of(candidate, space));
      }
    };
    counter_->count_each(parents, tested_[child], columns, test_table, test_suspects);
  }

  const Network& network_;
  const Dataset& data_;
  Context& context_;
  /// By variable: the column that stands for it at either end of a test, and that of its places in
  /// bins.
  std::vector<VariableId> tested_;
  std::vector<VariableId> places_;
  /// And that of whether it is NULL, if it ever is.
  std::vector<VariableId> gaps_;
  /// By column, without NULL.
  std::vector<int> states_;
  std::optional<Dataset> own_;
  std::optional<Counter> counter_;
  std::unique_ptr<IndependenceTester> pearson_;
};

/// Pearson's test of the observed members of the families of a hidden variable's children. It is
/// lenient, since it takes no degree of freedom for the fitted parameters.
bool reproduces_rows(const Network& network, VariableId hidden, const Dataset& data,
                     Inference& inference, Context& context) {
  constexpr double most_cells = 1e5;
  constexpr double least_expected = 5;
  std::vector<VariableId> members;
  double cells = 1;
  for (const VariableId id : markov_blanket(network.dag(), hidden)) {
    if (network.variable(id).is_never_observed() || network.is_continuous(id) ||
        cells * network.states(id) > most_cells)
      continue;
    members.push_back(id);
    cells *= network.states(id);
  }
  if (members.size() < 2) return true;
  const std::vector<double> counts = count_table(data, members, context);
  const std::vector<double> joint = inference.joint(Evidence(network.size()), members, context);
  const double weight = std::accumulate(counts.begin(), counts.end(), 0.0);
  const double effect = data.design.mean.design_effect(data.design.correlation(hidden));
  double statistic = 0;
  double degrees = 0;
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    const double expected = weight * joint[cell] / effect;
    if (expected < least_expected) continue;
    statistic += std::pow(counts[cell] / effect - expected, 2) / expected;
    ++degrees;
  }
  return chi_squared_tail(statistic, degrees) > false_alarm_rate / network.size() ||
         statistic < least_strength * weight / effect;
}

}  // namespace

std::vector<Contradiction> check_families(const Network& network, const RawTable& table,
                                          const Dataset& data, const Constraints& constraints,
                                          Context& context) {
  if (data.rows == 0 || network.size() < 2) return {};
  const FamilyChecker checker(network, table, data, context);
  std::vector<std::vector<Contradiction>> by_child(network.size());
  context.parallel_for(by_child.size(), [&](std::size_t child, int) {
    context.progress("checking families", static_cast<double>(child) / network.size());
    by_child[child] = checker.check(static_cast<VariableId>(child), constraints);
  });
  std::optional<Inference> inference;
  std::vector<Contradiction> all;
  for (VariableId id = 0; id < network.size(); ++id) {
    std::ranges::move(by_child[id], std::back_inserter(all));
    if (!network.variable(id).is_never_observed() || is_clustering(network)) continue;
    if (!inference) inference.emplace(network, context);
    if (reproduces_rows(network, id, data, *inference, context)) continue;
    for (const VariableId child : network.children(id))
      all.push_back({network.variable(child).name, network.variable(id).name, Flaw::hidden_states});
  }
  return all;
}

bool wants_family_checks(const Provenance& provenance) {
  return provenance.origin != GraphOrigin::predictive &&
         Options(provenance.settings).boolean("check_families").value_or(true);
}

void add_contradictions(std::vector<Contradiction>& known, std::span<const Contradiction> more) {
  known.insert(known.end(), more.begin(), more.end());
  const auto key = [](const Contradiction& found) {
    return std::tie(found.variable, found.other, found.flaw);
  };
  std::ranges::sort(known, [&](const Contradiction& left, const Contradiction& right) {
    return std::pair(key(left), !left.is_certain) < std::pair(key(right), !right.is_certain);
  });
  known.erase(std::unique(known.begin(), known.end(),
                          [&](const Contradiction& left, const Contradiction& right) {
                            return key(left) == key(right);
                          }),
              known.end());
}

}  // namespace bayes

#include "parameters/row_counts.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "base/tasks.hpp"
#include "data/counting/counting.hpp"
#include "data/kinship.hpp"
#include "parameters/distinct_rows.hpp"
#include "parameters/family_limits.hpp"
#include "parameters/missing/simple_completion.hpp"

namespace bayes {

namespace {

void add_counts(std::vector<double>& sums, std::vector<double> more) {
  if (sums.empty()) return sums.swap(more);
  std::ranges::transform(sums, more, sums.begin(), std::plus());
}

/// Sums the counts over the blocks in which the rows arrive.
class RowCounter {
 public:
  /// `modes` has a state for each variable under `mode`, and else none.
  RowCounter(const FitProblem& problem, DesignEffects design, std::vector<State> modes,
             Context& context)
      : problem_(problem),
        design_(std::move(design)),
        modes_(std::move(modes)),
        context_(context),
        combinations_(problem.families.size()) {
    double cells = 0;
    for (const FamilyProblem& family : problem.families) {
      if (family.is_dense()) {
        cells += family.shape.cells();
      } else {
        // An estimate holds a few copies of each combination, with room to grow.
        combination_bytes_ += 8 * (sizeof(State) * family.family.size() + 16);
      }
    }
    const double copies = design_.are_all_one() ? 2 : 4;
    counts_.memory = context.reserve(copies * cells * sizeof(double), "the tables of counts");
    counts_.observed.resize(problem.families.size());
    counts_.known_weights.resize(problem.families.size());
    counts_.filled_weights.resize(modes_.size());
  }

  void count(const Dataset& rows, std::span<const int> nodes) {
    const double weight = rows.total_weight();
    if (std::ranges::count(nodes, 0) > 0) counts_.total_weight += weight;
    const bool fills = !modes_.empty() && rows.has_nulls();
    const Dataset filled = fills ? fill_with_states(rows, modes_, context_) : Dataset();
    const double steps = static_cast<double>(rows.rows) * static_cast<double>(nodes.size());
    run_tasks(nodes.size(), steps, context_, [&](std::size_t index, int /*worker*/) {
      const VariableId node = nodes[index];
      if (problem_.variables[node].is_continuous()) {
        counts_.known_weights[node] += weight;
        counts_.observed[node].table.resize(
            static_cast<std::size_t>(problem_.families[node].shape.cells()));
        return;
      }
      const std::vector<VariableId> family = family_of(problem_.dag, node);
      counts_.known_weights[node] +=
          rows.columns[node].has_nulls() ? complete_weight(rows, {&node, 1}, context_) : weight;
      if (fills) counts_.filled_weights[node] += weight - complete_weight(rows, family, context_);
      count_family(node, family, fills ? filled : rows);
    });
  }

  void count_incomplete(const Dataset& rows, double sampling_unit) {
    if (!counts_.components) {
      // A compact family holds each drawn completion of a component, in several copies.
      const bool has_compact = std::ranges::any_of(
          problem_.families,
          [](const FamilyProblem& family) { return !family.is_dense() && !family.is_sparse(); });
      counts_.components = std::make_unique<DistinctComponents>(
          problem_.dag, context_.memory().limit() / (has_compact ? 16 : 4), context_);
    }
    counts_.components->add(rows);
    counts_.sampling_unit = std::max(counts_.sampling_unit, sampling_unit);
  }

  RowCounts finish() && {
    const auto has_past = [](const FamilyProblem& family) {
      return !family.past.counts.empty() || family.past.cells.size() > 0;
    };
    if (counts_.total_weight == 0 && problem_.options.missing == Missing::drop_rows &&
        std::ranges::none_of(problem_.families, has_past))
      throw_no_complete_rows();
    std::vector<std::string> sampled;
    for (VariableId node = 0; node < problem_.dag.size(); ++node) {
      FamilyData& data = counts_.observed[node];
      const DistinctRows& combinations = combinations_[node];
      data.design_effect =
          std::max(design_.mean.design_effect(correlation(node)), combinations.sampling_unit());
      if (problem_.families[node].is_dense()) continue;
      data.rows = family_combinations(combinations.distinct(), correlation(node),
                                      data.design_effect, context_);
      if (combinations.sampling_unit() > 0) sampled.push_back(problem_.variables[node].name);
    }
    if (counts_.components) {
      counts_.components->finish();
      counts_.sampling_unit = std::max(counts_.sampling_unit, counts_.components->sampling_unit());
    }
    if (problem_.options.intervals) announce_samples(sampled);
    return std::move(counts_);
  }

 private:
  double correlation(VariableId node) const {
    return design_.correlation(node, problem_.dag.parents(node));
  }

  void count_family(VariableId node, std::span<const VariableId> family, const Dataset& rows) {
    if (!problem_.families[node].is_dense()) {
      constexpr std::size_t fewest_kept = 1000;
      const std::size_t most = context_.memory().limit() / 2 / combination_bytes_;
      return combinations_[node].add(distinct_combinations(rows, family, context_),
                                     std::max(most, fewest_kept), context_);
    }
    FamilyData& data = counts_.observed[node];
    add_counts(data.table, count_table(rows, family, context_));
    if (rows.kinships.empty()) return;
    Dataset members = select_columns(rows, family, context_);
    members.weights.resize(rows.rows);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      members.weights[row] = rows.weight(row) * rows.kinships[row].design_effect(correlation(node));
    }
    std::vector<VariableId> all(family.size());
    std::iota(all.begin(), all.end(), 0);
    add_counts(data.effect_sums, count_table(members, all, context_));
  }

  void announce_samples(const std::vector<std::string>& families) const {
    if (!families.empty()) {
      context_.notice("for want of memory, a sample of the rows gives the probabilities of " +
                      list_names(families));
    }
    if (counts_.components && counts_.components->sampling_unit() > 0) {
      context_.notice("for want of memory, NULLs are inferred in a sample of the rows");
    }
  }

  const FitProblem& problem_;
  DesignEffects design_;
  std::vector<State> modes_;
  Context& context_;
  RowCounts counts_;
  std::vector<DistinctRows> combinations_;
  std::size_t combination_bytes_ = 0;
};

/// Runs a query on rows, wherever they lie.
using RowScan = std::function<void(const CountQuery&)>;

std::vector<State> modes_of(const FitProblem& problem, const RowScan& scan, Context& context) {
  CountQuery query{problem.variables};
  std::vector<std::vector<double>> counts(problem.variables.size());
  for (VariableId id = 0; id < problem.dag.size(); ++id) query.families.push_back({id});
  query.count = [&](const Dataset& rows, std::span<const int> variables) {
    for (const VariableId id : variables)
      add_counts(counts[id], count_table(rows, {&id, 1}, context));
  };
  scan(query);
  std::vector<State> modes;
  for (VariableId id = 0; id < problem.dag.size(); ++id) {
    // Under `add_rows`, the earlier rows have their say.
    const FamilyProblem& family = problem.families[id];
    for (std::size_t cell = 0; family.is_table() && cell < family.past.counts.size(); ++cell) {
      counts[id][cell % family.shape.states] += family.past.counts[cell];
    }
    modes.push_back(mode_of(counts[id], problem.variables[id]));
  }
  return modes;
}

/// `numbers` is null unless the rows have continuous columns.
RowCounts count_scanned_rows(const FitProblem& problem, const RowScan& scan,
                             const DesignEffects& design, std::unique_ptr<NumberCounts> numbers,
                             Context& context) {
  const Missing missing = problem.options.missing;
  RowCounter counter(
      problem, design,
      missing == Missing::mode ? modes_of(problem, scan, context) : std::vector<State>(), context);
  CountQuery query{.variables = problem.variables,
                   .only_complete_rows = missing == Missing::drop_rows};
  for (VariableId node = 0; node < problem.dag.size(); ++node) {
    query.families.push_back(family_of(problem.dag, node));
  }
  query.count = [&](const Dataset& rows, std::span<const int> nodes) {
    if (!numbers) return counter.count(rows, nodes);
    const Dataset states = without_numbers(rows, context);
    numbers->add(rows, context);
    counter.count(states, nodes);
    if (states.has_nulls()) counter.count_incomplete(states, 0);
  };
  if (missing != Missing::drop_rows && missing != Missing::mode && !numbers) {
    query.count_incomplete = [&](const Dataset& rows, double unit) {
      counter.count_incomplete(rows, unit);
    };
  }
  scan(query);
  RowCounts counts = std::move(counter).finish();
  counts.numbers = std::move(numbers);
  return counts;
}

}  // namespace

RowCounts count_rows(const FitProblem& problem, const Dataset& data, Context& context) {
  const auto scan = [&](const CountQuery& query) { count_block(query, data, context); };
  return count_scanned_rows(
      problem, scan, data.design,
      data.has_numbers()
          ? std::make_unique<NumberCounts>(problem, data.design, data.has_nulls(), context)
          : nullptr,
      context);
}

RowCounts count_rows(const FitProblem& problem, RowSource& source, const RawTable& sample,
                     Context& context) {
  const auto scan = [&](CountQuery query) {
    query.entities = &sample.entities;
    source.count(query, context);
  };
  const DesignEffects design{sample.entities.source_kinship,
                             correlations_of(sample, problem.variables)};
  const bool has_nulls = std::ranges::any_of(problem.variables, [](const Variable& variable) {
    return variable.is_hidden() || variable.codec.null_fraction > 0;
  });
  return count_scanned_rows(
      problem, scan, design,
      std::ranges::any_of(problem.variables, &Variable::is_continuous)
          ? std::make_unique<NumberCounts>(problem, design, has_nulls, context)
          : nullptr,
      context);
}

}  // namespace bayes

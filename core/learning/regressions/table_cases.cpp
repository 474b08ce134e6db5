#include "learning/regressions/table_cases.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/row_selection.hpp"
#include "learning/evaluation/folds.hpp"
#include "predict/row_inputs.hpp"
#include "regression/training/fit_regression.hpp"

namespace bayes {
namespace {

/// Sums of weights, and their squares, are taken in floats.
constexpr double most_total_weight = 1e9;
/// Past this, more cases add time and little else.
constexpr std::size_t most_useful_cases = 1'000'000;
constexpr double memory_share_of_cases = 0.4;
constexpr double free_share_of_cases = 0.6;
constexpr std::size_t rows_per_task = 2048;

/// Rows with the same values, and of the same entity.
struct EqualRows {
  std::uint32_t row;
  std::uint32_t count;
  double weight;
  double target;
  bool starts_entity;
};

/// NaN for a row that has none.
std::vector<double> targets_of(const RawTable& table, const ObservedRows& observed,
                               const Variable& variable, VariableId target,
                               const std::vector<std::string>& classes, Context& context) {
  std::vector<double> class_of(variable.size(), no_value);
  for (State state = 0; state < variable.size() && !classes.empty(); ++state) {
    const auto found = std::ranges::find(classes, variable.domain.states[state]);
    if (found != classes.end()) class_of[state] = static_cast<double>(found - classes.begin());
  }
  std::vector<double> targets(table.rows, no_value);
  for_each_step(table.rows, context, [&](std::size_t row) {
    const Match match = observed.match(target, row);
    if (match.state == unobserved || match.is_near) return;
    targets[row] = classes.empty() ? match.number : class_of[match.state];
  });
  return targets;
}

std::vector<EqualRows> merged_rows(const RawTable& table, std::span<const int> columns,
                                   std::span<const double> targets, std::size_t most,
                                   std::uint64_t seed, Context& context) {
  const std::vector<std::uint64_t>& keys = table.entities.keys;
  const std::vector<std::uint64_t> contents = hash_columns(table, columns, seed, context);
  std::vector<KeyedRow> order;
  for_each_step(table.rows, context, [&](std::size_t row) {
    if (std::isfinite(targets[row]))
      order.emplace_back(scramble(keys.empty() ? contents[row] : keys[row] + seed), row);
  });
  sort_by_hash(order, context, [&](std::uint32_t left, std::uint32_t right) {
    return std::pair(contents[left], table.weight(left)) <
           std::pair(contents[right], table.weight(right));
  });
  std::vector<EqualRows> merged;
  for (std::size_t place = 0; place < order.size() && merged.size() <= most; ++place) {
    context.poll_every(place);
    const auto [hash, row] = order[place];
    const bool starts_entity = place == 0 || hash != order[place - 1].first;
    if (starts_entity || contents[row] != contents[merged.back().row])
      merged.push_back({row, 0, 0, targets[row], starts_entity});
    ++merged.back().count;
    merged.back().weight += table.weight(row);
  }
  merged.resize(std::min(merged.size(), most));
  return merged;
}

/// What makes an independent value of the target weigh 1.
double evidence_per_weight(const RawTable& table, const Variable& variable) {
  const double values = table.columns[table.require(variable.name)].evidence.values_per_weight;
  // The rows of a sample already weigh about 1 each.
  return table.sampling ? std::min(1.0, values * table.sampling->weight / table.sampling->rows)
                        : values;
}

}  // namespace

std::size_t cases_that_fit(std::size_t inputs, std::size_t classes, Context& context) {
  const double wanted = static_cast<double>(context.memory().limit()) * memory_share_of_cases;
  const double room = std::min(
      wanted, free_share_of_cases * static_cast<double>(context.memory().available(2 * wanted)));
  const double per_case =
      training_bytes_per_case(inputs, classes) + 12.0 * static_cast<double>(inputs) + 64;
  return std::min(most_useful_cases, static_cast<std::size_t>(room / per_case));
}

std::optional<TableCases> deal_cases(const RawTable& table, const ObservedRows& observed,
                                     const Variable& variable, VariableId target,
                                     std::vector<std::string> classes, std::size_t most_cases,
                                     std::optional<int> given_folds, std::uint64_t seed,
                                     Context& context) {
  const Reservation memory =
      context.reserve(48.0 * static_cast<double>(table.rows) +
                          160.0 * static_cast<double>(std::min(table.rows, most_cases)),
                      "dealing the rows of a regression");
  const std::vector<EqualRows> merged = merged_rows(
      table, observed.columns(), targets_of(table, observed, variable, target, classes, context),
      most_cases, seed, context);
  const int folds = given_folds.value_or(folds_for(static_cast<double>(merged.size())));
  const Entities& entities = table.entities;

  std::vector<std::vector<std::pair<const EqualRows*, double>>> by_fold(folds);
  std::vector<int> next_folds(std::max<std::size_t>(classes.size(), 1));
  for (std::size_t index = 0; index < next_folds.size(); ++index)
    next_folds[index] = static_cast<int>(index % folds);
  FoldDeal deal;
  std::size_t count = 0;
  for (auto rows = merged.begin(); rows != merged.end() && count < most_cases; ++rows) {
    context.poll_every(rows - merged.begin());
    if (rows->starts_entity) {
      double stratum = classes.empty() ? 0 : rows->target;
      for (auto kin = rows + 1; !classes.empty() && kin != merged.end() && !kin->starts_entity;
           ++kin)
        stratum = std::max(stratum, kin->target);
      const double observations = entities.weights_are_counts()
                                      ? std::ceil(rows->weight / entities.observation_weight)
                                      : rows->count;
      deal = deal_next(entities.keys.empty() ? observations : 1,
                       next_folds[static_cast<std::size_t>(stratum)], folds);
    }
    for (int fold = 0; fold < folds; ++fold) {
      const double share = deal.share_in(fold, folds);
      if (share > 0) by_fold[fold].emplace_back(&*rows, share * rows->weight);
      count += share > 0 ? 1 : 0;
    }
  }
  if (std::ranges::any_of(by_fold, [](const auto& fold) { return fold.empty(); }))
    return std::nullopt;

  TableCases dealt{{.classes = std::move(classes), .fold_starts = {0}}};
  Cases& cases = dealt.cases;
  cases.memory = context.reserve(56.0 * static_cast<double>(count), "the rows of a regression");
  for (const auto& fold : by_fold) {
    for (const auto& [rows, weight] : fold) {
      dealt.rows.push_back(rows->row);
      dealt.table_weights.push_back(weight);
      cases.targets.push_back(rows->target);
    }
    cases.fold_starts.push_back(cases.size());
  }
  const double total = std::accumulate(dealt.table_weights.begin(), dealt.table_weights.end(), 0.0);
  const double scale = std::min(evidence_per_weight(table, variable), most_total_weight / total);
  for (const double weight : dealt.table_weights)
    cases.weights.push_back(std::max(scale * weight, least_case_weight));
  return dealt;
}

void read_inputs(TableCases& dealt, std::span<const RegressionInput> inputs, const RawTable& table,
                 const ObservedRows& observed, const Network& network, VariableId target,
                 Context& context) {
  Cases& cases = dealt.cases;
  const std::size_t count = cases.size();
  cases.memory.resize(static_cast<double>(cases.memory.bytes() + count * (9 * inputs.size() + 8)),
                      "the rows of a regression");
  const NameIndex columns = table.names();
  for (const RegressionInput& input : inputs) {
    context.poll();
    const auto column = columns.find(input.name);
    cases.inputs.push_back(
        {.input = input,
         .type = network.variable(network.names().require(input.name, "variable")).codec.type,
         .is_ordered = column && !table.columns[*column].info.declared_labels.empty(),
         .values = std::vector<double>(count),
         .guesses = std::vector<std::uint8_t>(count)});
  }
  struct Reader {
    RowInputs inputs;
    Inference inference;
    ObservedRow row;
  };
  const CompiledNetwork compiled(network);
  std::vector<std::unique_ptr<Reader>> readers(context.threads());
  context.parallel_for(
      (count + rows_per_task - 1) / rows_per_task, [&](std::size_t task, int worker) {
        std::unique_ptr<Reader>& reader = readers[worker];
        if (!reader) {
          reader.reset(new Reader{
              {network, inputs, context}, {compiled, context}, ObservedRow(network.size())});
        }
        for (std::size_t index = task * rows_per_task;
             index < std::min(count, (task + 1) * rows_per_task); ++index) {
          context.poll();
          observed.read(dealt.rows[index], reader->row);
          reader->inputs.read(reader->row);
          if (!reader->inputs.missing().empty())
            reader->inputs.guess(reader->row, target, reader->inference, context);
          for (std::size_t input = 0; input < inputs.size(); ++input) {
            const InputValue value = reader->inputs.values()[input];
            cases.inputs[input].values[index] = value.value;
            cases.inputs[input].guesses[index] = value.is_guess ? 1 : 0;
          }
        }
      });
}

}  // namespace bayes

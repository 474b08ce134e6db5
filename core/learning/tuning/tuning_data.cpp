#include "learning/tuning/tuning_data.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/kinship.hpp"
#include "discretize/binned_variable.hpp"
#include "discretize/cuts.hpp"
#include "learning/prepare/column_judgement.hpp"

namespace bayes {
namespace {

/// The numbers of bins that are tried, each about one and a half times the one before.
constexpr int bin_ladder[] = {2, 3, 5, 8, 12, 18, 27, 40};
/// The ladder ends where a bin would hold fewer pieces of evidence.
constexpr double fewest_rows_per_bin = 8;
/// Cuts where another variable changes, into no more bins than the ladder's finest.
constexpr CutOptions guided_cuts{.method = CutMethod::mdl, .bins = 40};
/// Guided cuts leave a long stretch whole where the guide is constant, so they are also tried
/// together with this many bins by frequency.
constexpr int bins_beside_guided = 5;

/// Whether each row's value is NULL, as a variable.
CodedVariable null_indicator(const CodedVariable& coded) {
  Column flags(2, coded.codes.rows());
  for (std::size_t row = 0; row < flags.rows(); ++row) {
    flags.set(row, coded.codes.at(row) == unobserved ? 1 : 0);
  }
  return {Variable{.name = coded.variable.name, .domain = {"known", "null"}}, std::move(flags),
          coded.correlation};
}

std::vector<double> joined_cuts(std::vector<double> cuts, const std::vector<double>& more) {
  cuts.insert(cuts.end(), more.begin(), more.end());
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  return cuts;
}

}  // namespace

TuningData::TuningData(const RawTable& table, const std::optional<TableSample>& sample,
                       const Prepared& prepared, const PrepareOptions& options, Context& context)
    : table_(sample ? sample->table : table),
      columns_(prepared.columns),
      current_(prepared.variables.size()),
      context_(context),
      memory_(context.reserve(
          static_cast<double>(table_.rows * (2 * current_.size() + sizeof(Kinship))),
          "trying out bins and arcs")) {
  kinships_ = kinships_of(table_, {}, context);
  row_weights_ = {table_.weights, kinships_, mean_kinship(kinships_, table_.weights)};
  observations_ = table_.total_weight() / row_weights_.mean_kinship.own;
  for (VariableId id = 0; id < size(); ++id) {
    const Variable& variable = prepared.variables[id];
    const ColumnOptions* asked = options.options_for(variable.name);
    const bool is_target = id == prepared.target;
    // A prior names states, which other bins would not have.
    bins_are_free_.push_back(
        variable.is_binned() && !is_target &&
        (asked == nullptr || (!asked->fixes_bins() && asked->parameters.prior.empty())));
    null_is_free_.push_back(!is_target && (asked == nullptr || (!asked->null_is_state &&
                                                                asked->parameters.prior.empty())));
  }
  context.parallel_for(current_.size(), [&](std::size_t index, int) {
    const Column& codes = prepared.data.columns[index];
    current_[index] = std::make_unique<CodedVariable>(
        prepared.variables[index], sample ? select_rows(codes, sample->rows, context) : codes,
        raw(static_cast<VariableId>(index)).evidence.correlation);
  });
}

double TuningData::design_effect(VariableId first, VariableId second) const {
  return row_weights_.mean_kinship.design_effect(family_correlation(family(second, {&first, 1})));
}

SortedValues TuningData::sorted_beside(VariableId id, VariableId guide) const {
  SortedValues sorted = sort_values(raw(id), weights(), &current_[guide]->codes, context_);
  scale_weights(sorted, 1 / design_effect(id, guide));
  return sorted;
}

CodedFamily TuningData::family(VariableId child, std::span<const VariableId> parents) const {
  CodedFamily members;
  for (const VariableId parent : parents) members.push_back(current_[parent].get());
  members.push_back(current_[child].get());
  return members;
}

std::vector<Variable> TuningData::variables() const {
  std::vector<Variable> variables;
  for (const auto& coded : current_) variables.push_back(coded->variable);
  return variables;
}

std::vector<int> TuningData::state_counts() const {
  std::vector<int> counts;
  for (const auto& coded : current_) counts.push_back(coded->variable.size());
  return counts;
}

Dataset TuningData::dataset() const {
  Dataset data = make_dataset(state_counts(), rows(), !weights().empty(), context_);
  for (VariableId id = 0; id < size(); ++id) data.columns[id] = current_[id]->codes;
  data.weights = table_.weights;
  data.memory.resize(static_cast<double>(data.memory.bytes() + sizeof(Kinship) * kinships_.size()),
                     "the coded rows");
  data.kinships = kinships_;
  data.design = {row_weights_.mean_kinship, correlations_of(table_, variables())};
  return data;
}

std::unique_ptr<CodedVariable> TuningData::binned(VariableId id, const SortedValues& sorted,
                                                  std::vector<double> cuts) const {
  const Variable& before = current_[id]->variable;
  Variable variable = empty_bins(before.name, before.codec.type,
                                 joined_cuts(std::move(cuts), dominant_value_cuts(sorted)));
  if (before.domain.null_state != unobserved) add_null_state(variable);
  Reservation memory = context_.reserve(static_cast<double>(rows()), "trying out bins");
  Column codes = encode(raw(id), variable, rows());
  auto coded = std::make_unique<CodedVariable>(std::move(variable), std::move(codes),
                                               current_[id]->correlation);
  coded->memory = std::move(memory);
  return coded;
}

std::vector<std::unique_ptr<CodedVariable>> TuningData::other_binnings(VariableId id,
                                                                       VariableId guide) const {
  if (!bins_are_free_[id]) return {};
  const SortedValues sorted = sorted_beside(id, guide);
  std::vector<std::vector<double>> ladder;
  for (const int bins : bin_ladder) {
    if (bins > 2 && bins * fewest_rows_per_bin > sorted.total()) break;
    ladder.push_back(choose_cuts(sorted, {.bins = bins}, context_));
  }
  const std::vector<double> guided = choose_cuts(sorted, guided_cuts, context_);
  ladder.push_back(guided);
  ladder.push_back(
      joined_cuts(guided, choose_cuts(sorted, {.bins = bins_beside_guided}, context_)));
  std::vector<std::unique_ptr<CodedVariable>> binnings(ladder.size());
  context_.parallel_for(ladder.size(), [&](std::size_t rung, int) {
    const std::vector<double>& cuts = ladder[rung];
    const bool is_new =
        cuts != current_[id]->variable.codec.cuts && &*std::ranges::find(ladder, cuts) == &cuts;
    if (is_new && !cuts.empty()) binnings[rung] = binned(id, sorted, cuts);
  });
  std::erase(binnings, nullptr);
  return binnings;
}

void TuningData::supervise_bins(VariableId target) {
  context_.parallel_for(current_.size(), [&](std::size_t index, int) {
    const auto id = static_cast<VariableId>(index);
    if (!bins_are_free_[id]) return;
    const SortedValues sorted = sorted_beside(id, target);
    std::vector<double> cuts = choose_cuts(sorted, guided_cuts, context_);
    if (!cuts.empty()) current_[id] = binned(id, sorted, std::move(cuts));
  });
}

void TuningData::adopt_informative_nulls(VariableId target) {
  constexpr double clear_gain = 4;  // In nats; chance alone rarely gives as much.
  const CodedVariable* label = current_[target].get();
  const double alone = hold_out({label}, row_weights_, context_).log_likelihood();
  context_.parallel_for(current_.size(), [&](std::size_t index, int) {
    const auto id = static_cast<VariableId>(index);
    if (!null_is_free_[id] || !current_[id]->with_null) return;
    const CodedVariable is_null = null_indicator(*current_[id]);
    const double gain =
        hold_out({&is_null, label}, row_weights_, context_).log_likelihood() - alone;
    if (gain <= clear_gain * design_effect(target, target)) return;
    current_[id] = std::make_unique<CodedVariable>(
        current_[id]->as_parent(), current_[id]->codes_with_null, is_null.correlation);
  });
}

}  // namespace bayes

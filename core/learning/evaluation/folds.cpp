#include "learning/evaluation/folds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "data/row_selection.hpp"
#include "learning/entities/time_order.hpp"

namespace bayes {

namespace {

[[noreturn]] void refuse_folds(double count, std::string_view what, int folds,
                               std::string hint = {}) {
  throw Error(ErrorKind::unusable_data,
              fmt::format("{} {} cannot fill {} folds", count, what, folds), std::move(hint));
}

/// Keeps the order within each state of the target, if that is a column with codes.
template <class StateOf>
void stratify(std::vector<std::uint32_t>& order, const RawColumn* target, StateOf state_of) {
  if (target == nullptr) return;
  std::vector<std::vector<std::uint32_t>> strata(target->codes.states() + 1);
  for (const std::uint32_t item : order) strata[state_of(item) + 1].push_back(item);
  order.clear();
  for (const auto& stratum : strata) order.insert(order.end(), stratum.begin(), stratum.end());
}

}  // namespace

double FoldDeal::observations_in(int fold, int folds) const {
  const double skipped = (fold - first_fold + folds) % folds;
  return std::ceil(std::max(observations - skipped, 0.0) / folds);
}

FoldDeal deal_next(double observations, int& next_fold, int folds) {
  return {observations,
          std::exchange(next_fold, static_cast<int>(std::fmod(next_fold + observations, folds)))};
}

Folds::Folds(const RawTable& table, int count, const std::optional<std::string>& target,
             const std::optional<std::string>& order_by, std::uint64_t seed, Context& context)
    : table_(table),
      count_(count),
      memory_(context.reserve(32.0 * static_cast<double>(table.rows), "the folds")) {
  if (order_by) {
    periods_ = periods_of(table, *order_by, count + 1, context);
    const double periods = std::ranges::max(periods_) + 1;
    if (periods <= count) {
      refuse_folds(periods, "periods of time", count, "The first period is only trained on.");
    }
    if (table.entities.keys.empty() || table.entities.are_periods) return;
  }
  const RawColumn* labels = target ? &table.columns[table.require(*target)] : nullptr;
  if (labels != nullptr && labels->codes.rows() == 0) labels = nullptr;
  deals_.resize(table.rows);
  if (const std::optional<EntityRows> entities = resampling_units(table, context)) {
    deal_entities(*entities, labels, seed, context);
  } else {
    deal_observations(labels, seed, context);
  }
}

void Folds::deal_observations(const RawColumn* target, std::uint64_t seed, Context& context) {
  std::vector<std::uint32_t> order = shuffled_rows(table_, seed, context);
  stratify(order, target, [&](std::uint32_t row) { return target->codes.at(row); });
  double total = 0;
  int next_fold = 0;
  for (const std::uint32_t row : order) {
    const double observations = std::ceil(table_.weight(row) / table_.entities.observation_weight);
    deals_[row] = deal_next(observations, next_fold, count_);
    total += observations;
  }
  if (total < count_) refuse_folds(total, "rows", count_);
}

void Folds::deal_entities(const EntityRows& entities, const RawColumn* target, std::uint64_t seed,
                          Context& context) {
  const Lists<std::uint32_t>& rows = entities.rows;
  if (rows.size() < count_) refuse_folds(rows.size(), "entities", count_);
  std::vector<std::uint32_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  Random(seed).shuffle(order);
  stratify(order, target, [&](std::uint32_t entity) {
    context.poll();
    State highest = unobserved;
    for (const std::uint32_t row : rows[entity]) highest = std::max(highest, target->codes.at(row));
    return highest;
  });
  for (std::size_t place = 0; place < order.size(); ++place) {
    for (const std::uint32_t row : rows[order[place]])
      deals_[row] = {1, static_cast<int>(place % count_)};
  }
}

double Folds::share_in(std::uint32_t row, int fold, bool is_test) const {
  if (!periods_.empty()) {
    const auto tested = static_cast<std::uint32_t>(fold + 1);
    if (is_test ? periods_[row] != tested : periods_[row] >= tested) return 0;
  }
  if (deals_.empty()) return 1;
  const double observations = deals_[row].observations;
  const double in_fold = deals_[row].observations_in(fold, count_);
  return (is_test ? in_fold : observations - in_fold) / observations;
}

RawTable Folds::part(int fold, bool is_test, Context& context) const {
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < table_.rows; ++row) {
    context.poll_every(row);
    if (share_in(row, fold, is_test) > 0) rows.push_back(row);
  }
  RawTable part = select_rows(table_, rows, context);
  for (std::size_t index = 0; index < part.weights.size(); ++index) {
    part.weights[index] *= share_in(rows[index], fold, is_test);
  }
  return part;
}

}  // namespace bayes

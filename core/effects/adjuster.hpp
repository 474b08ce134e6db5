#pragma once

#include <optional>
#include <span>
#include <vector>

#include "effects/level_means.hpp"
#include "learning/columns/cross_fitting.hpp"
#include "learning/regressions/table_cases.hpp"

namespace bayes {

/// Predicts any quantity of a table's rows from some of its columns, each row by regressions that
/// have not seen it. Equal rows are one case, and an entity's cases are adjacent and share a fold.
class Adjuster {
 public:
  /// The cases are the rows that have a value in each of `needed`, and are told apart by those, by
  /// `inputs` and by `segments`. Throws `unusable_data` when they are too few. The table must
  /// outlive this.
  Adjuster(const RawTable& table, std::vector<int> inputs, std::span<const int> needed,
           std::optional<int> segments, std::uint64_t seed, Context& context);

  const RawTable& table() const { return table_; }
  std::size_t size() const { return dealt_.rows.size(); }
  /// Of a case: one of its rows, and the weight of them all.
  std::uint32_t row(std::size_t index) const { return dealt_.rows[index]; }
  double weight(std::size_t index) const { return dealt_.table_weights[index]; }
  /// How many like observations a case stands for, where the table has no entities.
  double copies(std::size_t index) const {
    return copies_.empty() ? weight(index) / table_.entities.observation_weight : copies_[index];
  }
  /// By case, in the order of a hash of their names.
  std::span<const InputColumn> inputs() const {
    return std::span(dealt_.cases.inputs).first(inputs_);
  }

  /// Whether some of the columns have many levels, whose means the regressions leave in part.
  bool has_levels() const { return !levels_.empty(); }
  /// `LevelMeans::remove`.
  double remove_level_means(std::span<const std::uint32_t> cases, std::span<double> values) const {
    return levels_.remove(cases, dealt_.table_weights, values, context_);
  }
  /// Makes narrow slices of each numeric input levels too. That removes what the regressions miss
  /// of any curve in one of them.
  void slice_numbers();

  /// From one value per row to one per case.
  template <class ValueOf>
  std::vector<double> by_case(const ValueOf& value_of) const {
    std::vector<double> values(size());
    for_each_step(size(), context_,
                  [&](std::size_t index) { values[index] = value_of(row(index)); });
    return values;
  }

  // Each of these first adds the products of inputs that its values depend on (product_terms.hpp),
  // and later calls keep them.

  /// By case. A `rate` is 0 or 1.
  std::vector<double> means(std::span<const double> values, bool is_rate);
  /// The same by arm and case, had each case been in that arm.
  std::vector<std::vector<double>> means_in_arms(std::span<const double> values, bool is_rate,
                                                 std::span<const double> arms, int arm_count);
  /// By class and case. `classes` count from 0.
  std::vector<std::vector<double>> chances(std::span<const double> classes, int class_count);

 private:
  void count_copies(std::span<const int> columns);
  void add_levels(const RawColumn& column);
  void add_products(std::span<const double> values);
  CrossFit fit(std::span<const double> targets, bool are_classes) const;
  std::vector<double> means_by(const CrossFit& fit, std::span<const double> values,
                               bool is_rate) const;

  const RawTable& table_;
  std::uint64_t seed_;
  Context& context_;
  std::size_t inputs_ = 0;
  std::size_t products_ = 0;
  TableCases dealt_;
  Reservation memory_;
  /// By case, where weights are no counts.
  std::vector<double> copies_;
  LevelMeans levels_;
};

/// Visits the cases in independent units: an entity's together, and otherwise each observation
/// alone. `visit(cases, copies)` stands for `copies` like units, each with that share of the cases'
/// weight.
template <class Visit>
void for_each_unit(const Adjuster& adjuster, std::span<const std::uint32_t> cases, Context& context,
                   const Visit& visit) {
  const RawTable& table = adjuster.table();
  const Entities& entities = table.entities;
  for (std::size_t first = 0, end = 1; first < cases.size(); first = end++) {
    context.poll_every(first);
    const std::uint32_t row = adjuster.row(cases[first]);
    while (!entities.keys.empty() && end < cases.size() &&
           entities.keys[adjuster.row(cases[end])] == entities.keys[row])
      ++end;
    visit(cases.subspan(first, end - first),
          entities.keys.empty() ? adjuster.copies(cases[first]) : 1);
  }
}

}  // namespace bayes

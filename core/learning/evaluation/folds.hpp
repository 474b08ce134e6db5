#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/kinship.hpp"

namespace bayes {

/// A row's observations go to consecutive folds.
struct FoldDeal {
  double observations = 1;
  int first_fold = 0;

  double observations_in(int fold, int folds) const;
  double share_in(int fold, int folds) const { return observations_in(fold, folds) / observations; }
};

/// Deals from `next_fold` on, and moves that past them.
FoldDeal deal_next(double observations, int& next_fold, int folds);

/// Deals a table's rows out for cross-validation, by their content and a seed.
///
/// An entity goes to one fold, whole. Where weights are counts and rows stand alone, a row of
/// weight 3 is dealt out like three rows; otherwise each group of a GROUP BY would be wholly unseen
/// in its fold. Folds are stratified by the target.
///
/// With `order_by`, time has one more period than there are folds. Fold k tests on period k + 1 and
/// trains on all before; with entities too, it tests on its own and trains on the others.
class Folds {
 public:
  /// Throws `unusable_data` when the table cannot fill them. The table must outlive them.
  Folds(const RawTable& table, int count, const std::optional<std::string>& target,
        const std::optional<std::string>& order_by, std::uint64_t seed, Context& context);

  RawTable training_rows(int fold, Context& context) const { return part(fold, false, context); }
  RawTable test_rows(int fold, Context& context) const { return part(fold, true, context); }

 private:
  void deal_observations(const RawColumn* target, std::uint64_t seed, Context& context);
  void deal_entities(const EntityRows& entities, const RawColumn* target, std::uint64_t seed,
                     Context& context);
  /// The share of a row's weight that a fold tests on, or trains on.
  double share_in(std::uint32_t row, int fold, bool is_test) const;
  RawTable part(int fold, bool is_test, Context& context) const;

  const RawTable& table_;
  int count_;
  Reservation memory_;
  /// One per row, or none when only time divides them.
  std::vector<FoldDeal> deals_;
  /// One per row, or none.
  std::vector<std::uint32_t> periods_;
};

}  // namespace bayes

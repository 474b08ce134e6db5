#pragma once

#include <span>
#include <vector>

#include "model/rule.hpp"
#include "regression/training/cases.hpp"
#include "schema/valid_values.hpp"

namespace bayes {

/// A rule must hold in this share of the rows that have its values.
inline constexpr double least_holding_share = 0.99;

/// Counts the rows that keep a candidate, and tells when it is hopeless.
struct RuleTally {
  double kept = 0;
  double broken = 0;

  /// False once more rows are not worth trying.
  bool add(bool keeps) {
    constexpr double early_luck = 3;
    ++(keeps ? kept : broken);
    return broken <= early_luck + 3 * (1 - least_holding_share) * kept;
  }
  double rows() const { return kept + broken; }
  bool holds() const { return rows() > 0 && kept >= least_holding_share * rows(); }
};

/// Sums and products among some rows of columns of quantities.
std::vector<Rule> find_formulas(std::span<const InputColumn> columns,
                                std::span<const Precision> precisions, Context& context);

}  // namespace bayes

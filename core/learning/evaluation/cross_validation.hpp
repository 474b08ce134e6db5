#pragma once

#include "learning/evaluation/evaluation.hpp"
#include "learning/learn.hpp"

namespace bayes {

inline constexpr int max_folds = 1000;

/// Learns each of the `Folds`' own bins, arcs and parameters from its training rows, and judges
/// them on its test rows. The table's entities have been found.
std::vector<Metric> cross_validate(const RawTable& table, int folds,
                                   const std::optional<std::string>& order_by, LearnOptions options,
                                   Context& context);

}  // namespace bayes

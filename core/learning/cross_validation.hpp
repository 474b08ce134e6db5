#pragma once

#include "learning/evaluation.hpp"
#include "learning/learn.hpp"

namespace bayes {

inline constexpr int max_folds = 1000;

/// Learns each fold's own bins, arcs and parameters from the other folds, and judges them on it.
/// Folds are stratified by the target, and go by the rows' content.
std::vector<Metric> cross_validate(const RawTable& table, int folds, LearnOptions options,
                                   Context& context);

}  // namespace bayes

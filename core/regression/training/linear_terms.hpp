#pragma once

#include "regression/training/bagged_fit.hpp"

namespace bayes {

/// A generalised linear model with a ridge penalty, whose strength is the best on the held-out
/// folds. Its terms have a mean of 0 over the rows.
BaggedFit fit_linear_terms(const Objective& objective, int bags, Context& context);

}  // namespace bayes

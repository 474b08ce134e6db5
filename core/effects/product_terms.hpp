#pragma once

#include <span>

#include "regression/training/cases.hpp"

// Trees follow a product of two inputs only in steps. Where a cause and its outcome both depend on
// one, the two regressions miss the same part of it, and that part passes for an effect. So
// products of a term and an input become terms, by forward selection as in MARS (Friedman, 1991).
// With r and f for what a least-squares fit on the terms so far leaves of the target and of a
// product, the next one lowers the squared error most among those whose
//
//     z^2 = (sum of f r)^2 / sum of f^2 r^2
//
// is more than chance gives to the best of so many.

namespace bayes {

/// Appends at most `most` inputs to the cases. `target` has one value per case. Of the inputs, only
/// the first `plain` may be a product's second factor.
void add_product_terms(Cases& cases, std::size_t plain, std::span<const double> target,
                       std::size_t most, Context& context);

}  // namespace bayes

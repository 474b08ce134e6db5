#pragma once

namespace bayes {

/// ln Γ(x) for x > 0. Unlike `std::lgamma` it writes no global, so threads may share it.
double log_gamma(double x);

/// The logarithm of the normalised maximum likelihood's denominator, for `rows` draws of a variable
/// with `cells` states. Like bnlearn's, it is exact up to 1,000 rows and 100 cells, and asymptotic
/// beyond.
double multinomial_regret(double rows, double cells);

}  // namespace bayes

#pragma once

#include <span>

#include "effects/two_sides.hpp"

// A column whose values after a change are not those before it, such as a price that has doubled,
// cannot join the graph. There it would stand for the side, and take the credit for all that
// changed. Nor can its part be read from rows that are alike in it, for there are none. What does
// speak for it is its bearing on the outcome within each side, which a mere name of the period
// lacks. By that it may claim some of the change that the other columns leave.

namespace bayes {

struct Claim {
  double contribution = 0;
  double variance = 0;
};

// `residuals` are the outcome's, by row, and `unexplained` is what is left of its change.

/// The shift of the number's mean times the outcome's slope within the sides, up to `unexplained`.
Claim claim_of_number(const TwoSides& sides, std::span<const double> numbers,
                      std::span<const double> residuals, double unexplained, double design_effect,
                      Context& context);

/// All of `unexplained` if states of one side surely differ by half as much, and otherwise nothing.
Claim claim_of_category(const TwoSides& sides, VariableId id, std::span<const double> residuals,
                        double unexplained, double design_effect, Context& context);

}  // namespace bayes

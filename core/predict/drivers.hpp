#pragma once

#include <functional>
#include <vector>

#include "predict/predictor.hpp"

// A variable's importance is the mean size of its effect (explanation.hpp), as a share of all. With
// several classes, each row counts the effects on its own class.

namespace bayes {

/// Those of the predictor's regression, over some of its training rows. `read(index, row)` returns
/// a row's weight.
std::vector<Driver> regression_drivers(Predictor& predictor, std::size_t rows,
                                       const std::function<double(std::size_t, ObservedRow&)>& read,
                                       Context& context);

/// The regression's, or else the network's over rows that it draws: one for each other observed
/// variable, the largest share first. All shares are 0 when nothing bears on the target.
const std::vector<Driver>& drivers_of(Predictor& predictor, Context& context);

/// The state towards which drivers' directions point: the rarer of two, or else the commonest. None
/// for a number.
std::optional<State> focal_state(Predictor& predictor, Context& context);

}  // namespace bayes

#pragma once

#include <string>

#include "model/model.hpp"
#include "predict/predictor.hpp"

namespace bayes {

/// A page of plain text for someone who did not make the model: its rows, the columns left out, and
/// either its target's drivers and held-out metrics or its strongest arcs. `predictor` is of the
/// target, and null without one.
std::string describe(const Model& model, Inference& inference, Predictor* predictor,
                     Context& context);

}  // namespace bayes

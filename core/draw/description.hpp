#pragma once

#include <string>

#include "model/influence_diagram.hpp"
#include "predict/predictor.hpp"

namespace bayes {

/// A page of plain text for someone who did not make the model: its rows, the columns left out, and
/// either its target's drivers and held-out metrics or its strongest arcs. `predictor` is of the
/// target, and null without one.
std::string describe(const InfluenceDiagram& diagram, Inference& inference, Predictor* predictor,
                     Context& context);

/// The same for a dynamic model. `inference` is on `step`, which is of its `usual_step`.
std::string describe_dynamic(const Model& model, const InfluenceDiagram& step, Inference& inference,
                             Context& context);

}  // namespace bayes

#pragma once

#include <cstdint>
#include <string>

#include "base/names.hpp"
#include "inference/inference.hpp"
#include "model/model.hpp"

namespace bayes {

enum class DrawingFormat : std::uint8_t { text, ascii, dot, mermaid };

inline constexpr Choice<DrawingFormat> drawing_formats[] = {{"text", DrawingFormat::text},
                                                            {"ascii", DrawingFormat::ascii},
                                                            {"dot", DrawingFormat::dot},
                                                            {"mermaid", DrawingFormat::mermaid}};

/// The graph with each variable's posterior. When exact inference is out of reach, it warns and
/// draws the graph alone. `engine` is the model's.
std::string draw(const Model& model, Inference& inference, const Evidence& evidence,
                 DrawingFormat format, Context& context);

}  // namespace bayes

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/context.hpp"
#include "base/names.hpp"
#include "model/model.hpp"

namespace bayes {

/// The text formats. Only `json` holds the whole model; the others hold its network.
enum class Format : std::uint8_t { json, bif, xmlbif, net, xdsl, dne, dsc, uai };

inline constexpr Choice<Format> formats[] = {
    {"json", Format::json}, {"bif", Format::bif}, {"xmlbif", Format::xmlbif}, {"net", Format::net},
    {"xdsl", Format::xdsl}, {"dne", Format::dne}, {"dsc", Format::dsc},       {"uai", Format::uai}};

/// Reads UTF-8 text; without `format`, recognises it from the content. Safe on any bytes.
Model read_model(std::string_view content, std::optional<Format> format, Context& context);

std::string write_model(const Model& model, Format format, Context& context);

/// The type's text form: JSON on one line and in ASCII, so that every database encoding holds it.
std::string write_text_form(const Model& model, Context& context);

}  // namespace bayes

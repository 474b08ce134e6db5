#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/context.hpp"
#include "base/names.hpp"
#include "model/model.hpp"

// Models as text. json/ has this project's own form, and codecs.hpp lists the formats of other
// programs, each of which has its reader and writer in files of its name. recognition.hpp tells
// them apart by their content.
//
// A reader takes tokens from a `Scanner` (scanner.hpp) or elements from an `XmlDocument`
// (xml_document.hpp), and hands what it finds to a `NetworkBuilder` (builder.hpp), which applies
// the same checks and limits (limits.hpp) to every format. A writer appends to a `TextWriter`
// (text_writer.hpp). In both directions, name_mapping.hpp escapes the names that a format cannot
// hold, and levels.hpp translates between bins and a format's bounds.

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

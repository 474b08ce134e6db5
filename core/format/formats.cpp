#include "format/formats.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "format/codecs.hpp"
#include "format/json.hpp"

namespace bayes {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr Choice<Format> first_words[] = {
    {"network", Format::bif},  {"variable", Format::bif},   {"probability", Format::bif},
    {"net", Format::net},      {"node", Format::net},       {"class", Format::net},
    {"discrete", Format::net}, {"continuous", Format::net}, {"bnet", Format::dne},
    {"bayes", Format::uai},    {"markov", Format::uai}};

Format recognize(SourceText source, Context& context) {
  // Each format's comments may come before its first word.
  for (const std::string_view comment : {"//", "%", "#"}) {
    Scanner scanner(
        source, {.punctuation = "{(<", .line_comment = comment, .block_comments = comment == "//"},
        context);
    if (scanner.peek() == '{') return Format::json;
    if (scanner.peek() == '<') {
      return source.text().find("<smile") == std::string_view::npos ? Format::xmlbif : Format::xdsl;
    }
    for (const auto& [word, format] : first_words) {
      if (scanner.accept_keyword(word)) return format;
    }
  }
  throw Error(ErrorKind::malformed_input, "the content is in no known format",
              "Pass the text of a json, bif, xmlbif, net, xdsl, dne or uai file, not its name. "
              "With the argument format, an error gives the line at fault.");
}

struct Codec {
  Format format;
  Network (*read)(SourceText, Context&);
  std::string (*write)(const Network&, Context&);
};

constexpr Codec codecs[] = {
    {Format::bif, read_bif, write_bif}, {Format::xmlbif, read_xmlbif, write_xmlbif},
    {Format::net, read_net, write_net}, {Format::xdsl, read_xdsl, write_xdsl},
    {Format::dne, read_dne, write_dne}, {Format::uai, read_uai, write_uai}};

const Codec& codec_of(Format format) {
  return *std::find_if(std::begin(codecs), std::end(codecs),
                       [format](const Codec& codec) { return codec.format == format; });
}

}  // namespace

Model read_model(std::string_view content, std::optional<Format> format, Context& context) {
  if (content.size() > max_text_bytes) {
    throw Error(ErrorKind::limit_exceeded,
                fmt::format("the content is longer than {}", format_bytes(max_text_bytes)));
  }
  if (content.starts_with(byte_order_mark)) content.remove_prefix(byte_order_mark.size());
  require_text(content, context);
  if (trim(content).empty()) throw Error(ErrorKind::malformed_input, "the content is empty");

  const SourceText source(content);
  if (!format) format = recognize(source, context);
  if (format == Format::json) return read_json(source, context);
  return {codec_of(*format).read(source, context)};
}

std::string write_model(const Model& model, Format format, Context& context) {
  if (format == Format::json) return write_json(model, JsonStyle::indented, context);
  return codec_of(format).write(model.network, context);
}

std::string write_text_form(const Model& model, Context& context) {
  return write_json(model, JsonStyle::one_ascii_line, context);
}

}  // namespace bayes

#include "format/xml_document.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

namespace bayes {
namespace {

constexpr std::string_view xml_blanks = " \t\r\n";

bool is_character_data(pugi::xml_node node) {
  return node.type() == pugi::node_pcdata || node.type() == pugi::node_cdata;
}

Reservation reserve_for_xml(std::string_view text, Context& context) {
  constexpr std::size_t bytes_per_poll = 1 << 20;
  // A tag makes at most an element and a text, and an equals sign an attribute.
  constexpr double part_bytes = 136;
  std::size_t parts = 0;
  for (std::size_t done = 0; done < std::min(text.size(), max_xml_bytes); done += bytes_per_poll) {
    context.poll();
    const std::string_view piece = text.substr(done, bytes_per_poll);
    parts += std::count_if(piece.begin(), piece.end(),
                           [](char byte) { return byte == '<' || byte == '='; });
  }
  if (text.size() > max_xml_bytes || parts > max_xml_parts) {
    throw Error(ErrorKind::limit_exceeded,
                fmt::format("XML is limited to {} and to {} tags and attributes",
                            format_bytes(max_xml_bytes), max_xml_parts),
                "Save the network as bif or net.");
  }
  return context.reserve(static_cast<double>(text.size()) + part_bytes * static_cast<double>(parts),
                         "reading XML");
}

}  // namespace

XmlDocument::XmlDocument(SourceText source, std::string_view root_name, Context& context)
    : source_(source),
      context_(context),
      memory_(reserve_for_xml(source.text(), context)),
      scanner_(source, {.punctuation = ","}, context) {
  // Line ends stay as they are, so that places in a text are places in the source.
  const pugi::xml_parse_result result = document_.load_buffer(
      source.text().data(), source.text().size(),
      pugi::parse_cdata | pugi::parse_escapes | pugi::parse_doctype, pugi::encoding_utf8);
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
  if (!result) {
    source.fail(result.offset, "the text is not valid XML: " + fold(result.description()));
  }
  for (const pugi::xml_node node : document_.children()) {
    if (node.type() == pugi::node_doctype &&
        std::string_view(node.value()).find("<!ENTITY") != std::string_view::npos) {
      source.fail(where(node), "the document declares an entity, and none is ever resolved",
                  "Write the entity's text in its place.", ErrorKind::unsupported);
    }
    if (node.type() == pugi::node_element && (node != root() || !is(node, root_name))) {
      source.fail(where(node), fmt::format("expected one element {}, found {}", quote(root_name),
                                           quote(node.name())));
    }
  }
}

Offset XmlDocument::where(Element element) {
  return std::max<std::ptrdiff_t>(element.offset_debug(), 0);
}

bool XmlDocument::is(Element element, std::string_view name) {
  return equal_ignoring_case(element.name(), name);
}

void XmlDocument::each(Element parent, std::string_view name,
                       const std::function<void(Element)>& visit) const {
  for (const Element child : parent.children()) {
    context_.poll();
    if (child.type() == pugi::node_element && (name.empty() || is(child, name))) visit(child);
  }
}

XmlDocument::Element XmlDocument::find(Element parent, std::string_view name) const {
  Element found;
  each(parent, name, [&](Element child) {
    if (!found.empty()) {
      source_.fail(where(child), fmt::format("the element {} occurs twice", quote(name)));
    }
    found = child;
  });
  return found;
}

XmlDocument::Element XmlDocument::require(Element parent, std::string_view name) const {
  const Element found = find(parent, name);
  if (found.empty()) {
    source_.fail(where(parent),
                 fmt::format("the element {} has no {}", quote(parent.name()), quote(name)));
  }
  return found;
}

std::string XmlDocument::checked(std::string_view text, Element element) const {
  // An escaped name takes up to seven bytes for each of its own.
  if (text.size() > 8 * max_name_bytes) {
    source_.fail(where(element), fmt::format("a name is longer than {} bytes", max_name_bytes), {},
                 ErrorKind::limit_exceeded);
  }
  if (!is_utf8(text)) source_.fail(where(element), "a character reference names no character");
  return std::string(text);
}

std::string XmlDocument::attribute(Element element, std::string_view name) const {
  for (const pugi::xml_attribute attribute : element.attributes()) {
    if (equal_ignoring_case(attribute.name(), name)) return checked(attribute.value(), element);
  }
  return {};
}

std::string XmlDocument::text(Element element) const {
  std::string text;
  for (const pugi::xml_node node : element.children()) {
    if (is_character_data(node)) text += node.value();
  }
  text.erase(text.find_last_not_of(xml_blanks) + 1);
  text.erase(0, text.find_first_not_of(xml_blanks));
  return checked(text, element);
}

/// Comments divide an element's text into pieces.
void XmlDocument::scan(Element element, const std::function<void()>& read) {
  for (const pugi::xml_node node : element.children()) {
    if (!is_character_data(node)) {
      source_.fail(where(node), fmt::format("the element {} holds another", quote(element.name())));
    }
    require_text(node.value(), context_);
    scanner_.enter(node.value(), where(node));
    read();
    if (!scanner_.at_end()) scanner_.fail_expected("the end of the element");
  }
}

std::vector<double> XmlDocument::numbers(Element element) {
  std::vector<double> values;
  scan(element, [&] { scanner_.numbers(values); });
  return values;
}

std::vector<std::string> XmlDocument::words(Element element) {
  std::vector<std::string> all;
  scan(element, [&] {
    std::vector<std::string> found = scanner_.names("a name");
    all.insert(all.end(), std::make_move_iterator(found.begin()),
               std::make_move_iterator(found.end()));
  });
  return all;
}

std::string escape_xml(std::string_view text) {
  constexpr std::string_view special = "&<>\"";
  constexpr std::string_view entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
  std::string escaped;
  for (const char byte : text) {
    const std::size_t index = special.find(byte);
    escaped += index == std::string_view::npos ? std::string_view(&byte, 1) : entities[index];
  }
  return escaped;
}

}  // namespace bayes

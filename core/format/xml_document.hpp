#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <pugixml.hpp>

#include "base/context.hpp"
#include "format/scanner.hpp"

namespace bayes {

/// The parser cannot be cancelled, and these limits keep it within a fraction of a second.
inline constexpr std::size_t max_xml_bytes = 128 << 20;
inline constexpr std::size_t max_xml_parts = 4'000'000;

/// Parsed XML, in which names ignore letter case. A document that declares an entity is refused, so
/// none is ever resolved.
class XmlDocument {
 public:
  using Element = pugi::xml_node;

  XmlDocument(SourceText source, std::string_view root_name, Context& context);

  Element root() const { return document_.document_element(); }
  static Offset where(Element element);
  static bool is(Element element, std::string_view name);

  /// Visits the child elements called `name`, or all of them when it is empty.
  void each(Element parent, std::string_view name, const std::function<void(Element)>& visit) const;
  /// The one such child; empty if there is none, and an error if there are two.
  Element find(Element parent, std::string_view name) const;
  Element require(Element parent, std::string_view name) const;

  /// Empty when absent.
  std::string attribute(Element element, std::string_view name) const;
  /// Without outer blanks.
  std::string text(Element element) const;
  std::vector<double> numbers(Element element);
  std::vector<std::string> words(Element element);

 private:
  void scan(Element element, const std::function<void()>& read);
  std::string checked(std::string_view text, Element element) const;

  SourceText source_;
  Context& context_;
  Reservation memory_;
  Scanner scanner_;
  pugi::xml_document document_;
};

/// `text` as character data or an attribute's value.
std::string escape_xml(std::string_view text);

}  // namespace bayes

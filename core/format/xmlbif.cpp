// XMLBIF 0.3, as Weka, JavaBayes, pgmpy and aGrUM write it.

#include <utility>

#include "format/builder.hpp"
#include "format/codecs.hpp"
#include "format/name_mapping.hpp"
#include "format/text_writer.hpp"
#include "format/xml_document.hpp"

namespace bayes {

Network read_xmlbif(SourceText source, Context& context) {
  using Element = XmlDocument::Element;
  XmlDocument xml(source, "BIF", context);
  NetworkBuilder builder(source, RowRule::rounded, context);
  const Element network = xml.require(xml.root(), "NETWORK");
  const auto name_in = [&](Element element) {
    return decode_name(xml.text(element), Alphabet::xml);
  };
  const auto variable_in = [&](Element element) {
    return builder.require_variable(name_in(element), XmlDocument::where(element));
  };

  xml.each(network, "VARIABLE", [&](Element element) {
    Variable variable{.name = name_in(xml.require(element, "NAME"))};
    const std::string type = xml.attribute(element, "TYPE");
    if (!type.empty() && !equal_ignoring_case(type, "nature") &&
        !equal_ignoring_case(type, "chance")) {
      builder.refuse_node(variable.name, type, XmlDocument::where(element));
    }
    xml.each(element, "OUTCOME", [&](Element state) { variable.states.push_back(name_in(state)); });
    builder.add_variable(std::move(variable), XmlDocument::where(element));
  });

  xml.each(network, "DEFINITION", [&](Element element) {
    const VariableId id = variable_in(xml.require(element, "FOR"));
    std::vector<VariableId> parents;
    xml.each(element, "GIVEN", [&](Element given) { parents.push_back(variable_in(given)); });
    builder.set_parents(id, std::move(parents), XmlDocument::where(element));
    const Element table = xml.require(element, "TABLE");
    builder.set_table(id, xml.numbers(table), XmlDocument::where(table));
  });
  return std::move(builder).finish();
}

std::string write_xmlbif(const Network& network, Context& context) {
  const FileNames names(network, Alphabet::xml, Alphabet::xml, context);
  const std::vector<Position> positions = lay_out(network);
  TextWriter out(context);
  const auto element = [&](std::string_view tag, const std::string& text) {
    out.write("  <", tag, ">", escape_xml(text), "</", tag, ">\n");
  };
  out.write("<?xml version=\"1.0\"?>\n<BIF VERSION=\"0.3\">\n<NETWORK>\n<NAME>network</NAME>\n");
  for (VariableId id = 0; id < network.size(); ++id) {
    out.write("<VARIABLE TYPE=\"nature\">\n");
    element("NAME", names.variables[id]);
    for (const std::string& state : names.states[id]) element("OUTCOME", state);
    out.write("  <PROPERTY>position = (", positions[id].x, ", ", positions[id].y,
              ")</PROPERTY>\n</VARIABLE>\n");
  }
  for (VariableId id = 0; id < network.size(); ++id) {
    out.write("<DEFINITION>\n");
    element("FOR", names.variables[id]);
    for (const VariableId parent : network.parents(id)) element("GIVEN", names.variables[parent]);
    out.write("  <TABLE>\n    ");
    out.plain_table(network, id, "\n    ");
    out.write("\n  </TABLE>\n</DEFINITION>\n");
  }
  out.write("</NETWORK>\n</BIF>\n");
  return std::move(out).finish();
}

}  // namespace bayes

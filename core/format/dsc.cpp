// The DSC format of Microsoft's MSBN, as bnlearn and GeNIe write it.

#include <utility>

#include <fmt/core.h>

#include "format/builder.hpp"
#include "format/codecs.hpp"
#include "format/cpt_assembler.hpp"
#include "format/family_reader.hpp"
#include "format/name_mapping.hpp"
#include "format/text_writer.hpp"

namespace bayes {
namespace {

constexpr Syntax dsc_syntax{
    .punctuation = "{}()[],;|:=", .line_comment = "//", .block_comments = true};
constexpr Alphabet dsc_variables = Alphabet::dsc_identifier;
constexpr Alphabet dsc_states = Alphabet::dsc_quoted;

class DscReader {
 public:
  DscReader(SourceText source, Context& context)
      : source_(source),
        scanner_(source, dsc_syntax, context),
        builder_(source, CptRowRule::rounded, context),
        families_(scanner_, builder_, dsc_variables, ParentSeparator::comma) {}

  Network read() && {
    scanner_.expect_keyword("belief");
    scanner_.expect_keyword("network");
    if (scanner_.peek() == '"') scanner_.quoted_text();
    if (scanner_.accept('{')) scanner_.skip_past('}');
    while (!scanner_.at_end()) {
      if (scanner_.accept_keyword("node")) {
        read_node();
      } else if (scanner_.accept_keyword("probability")) {
        read_probability();
      } else if (scanner_.accept_keyword("properties")) {
        scanner_.expect('{');
        scanner_.skip_past('}');
      } else if (!scanner_.accept(';')) {
        scanner_.fail_expected(R"("node" or "probability")");
      }
    }
    return std::move(builder_).finish();
  }

 private:
  void accept_assignment() {
    if (!scanner_.accept(':')) scanner_.accept('=');
  }

  void read_node() {
    const Offset where = scanner_.offset();
    Variable variable{.name = families_.read_declared_name()};
    scanner_.expect('{');
    while (!scanner_.accept('}')) {
      if (!scanner_.accept_keyword("type")) {
        scanner_.skip_past(';', "type");
        continue;
      }
      accept_assignment();
      if (!scanner_.accept_keyword("discrete")) {
        builder_.refuse_node(variable.name, scanner_.name("a type"), where);
      }
      variable.domain.states = read_states();
    }
    builder_.add_variable(std::move(variable), where);
  }

  std::vector<std::string> read_states() {
    scanner_.expect('[');
    const int count = scanner_.integer("the number of states", 1, max_states);
    scanner_.expect(']');
    accept_assignment();
    scanner_.expect('{');
    const Offset start = scanner_.offset();
    std::vector<std::string> states;
    MemoryMeter memory(builder_.context(), "reading a model");
    while (std::ssize(states) < count && scanner_.at_name()) {
      states.push_back(decode_name(scanner_.name("a state"), dsc_states));
      memory.add(static_cast<double>(states.back().size()));
      scanner_.accept(',');
    }
    if (std::ssize(states) != count || !scanner_.accept('}')) {
      source_.fail(start, fmt::format("expected {} states and then \"}}\"", count));
    }
    scanner_.accept(';');
    return states;
  }

  /// GeNIe labels every CPT row with zeros, one more than there are parents, and lists them in
  /// order.
  bool accept_zeros(std::size_t parents) {
    const Offset start = scanner_.offset();
    std::size_t zeros = 0;
    for (; zeros <= parents && scanner_.accept_keyword("0"); ++zeros) scanner_.accept(',');
    if (zeros == parents + 1) return true;
    scanner_.rewind(start);
    return false;
  }

  /// A parent's state is given by its position, or by its label in quotes.
  std::size_t read_configuration(VariableId id) {
    std::size_t configuration = 0;
    for (const VariableId parent : builder_.parents(id)) {
      const int states = builder_.variable(parent).size();
      const Offset where = scanner_.offset();
      const State state =
          scanner_.peek() == '"'
              ? builder_.require_state(parent, decode_name(scanner_.name("a state"), dsc_states),
                                       where)
              : scanner_.integer("a state's position", 0, states - 1);
      configuration = configuration * states + state;
      scanner_.accept(',');
    }
    return configuration;
  }

  void read_probability() {
    const Offset start = scanner_.offset();
    const VariableId id = families_.read_family();
    CptAssembler cpt_rows(builder_, id, start);
    scanner_.expect('{');
    std::size_t cpt_rows_in_order = 0;
    while (!scanner_.accept('}')) {
      const Offset where = scanner_.offset();
      if (scanner_.accept_keyword("function")) {
        builder_.fail(id, where,
                      "its rows are the parameters of a function, which is not supported",
                      "Save the network as xdsl, which holds noisy nodes.", ErrorKind::unsupported);
      }
      if (scanner_.accept_keyword("default")) {
        accept_assignment();
        cpt_rows.put_default(scanner_.number_list(), where);
        continue;
      }
      std::size_t configuration = 0;
      if (const std::size_t parents = builder_.parents(id).size();
          parents > 0 || scanner_.peek() == '(') {
        scanner_.expect('(');
        configuration = accept_zeros(parents) ? cpt_rows_in_order++ : read_configuration(id);
        scanner_.expect(')');
        accept_assignment();
      }
      if (static_cast<double>(configuration) >= builder_.shape(id).configurations()) {
        builder_.fail(id, where, "it has more rows than its parents have combinations of states");
      }
      const std::span<double> cpt_row = scanner_.number_list();
      // bnlearn takes these for uniform too.
      if (std::ssize(cpt_row) == builder_.shape(id).states && is_all_zeros(cpt_row)) {
        cpt_rows.put_uniform(configuration, where);
      } else {
        cpt_rows.put(configuration, cpt_row, where);
      }
    }
    std::move(cpt_rows).finish();
  }

  SourceText source_;
  Scanner scanner_;
  NetworkBuilder builder_;
  FamilyReader families_;
};

}  // namespace

Network read_dsc(SourceText source, Context& context) {
  return DscReader(source, context).read();
}

std::string write_dsc(const Network& network, Context& context) {
  const FileNames names(network, dsc_variables, dsc_states, context);
  TextWriter out(context);
  out.write("belief network \"unknown\"\n");
  for (VariableId id = 0; id < network.size(); ++id) {
    out.write("node ", names.variables[id], " {\n  type : discrete [ ", network.states(id),
              " ] = { \"");
    out.join(names.states[id], "\", \"");
    out.write("\" };\n}\n");
  }
  for (VariableId id = 0; id < network.size(); ++id) {
    out.write("probability ");
    out.family(network, id, names.variables, ", ");
    out.write(" {\n");
    out.each_cpt_row(network, id,
                     [&](std::span<const State> given, std::span<const double> cpt_row) {
                       out.write(given.empty() ? "  " : "  (");
                       out.join(given, ", ");
                       out.write(given.empty() ? "" : ") : ");
                       out.join(cpt_row, ", ");
                       out.write(";\n");
                     });
    out.write("}\n");
  }
  return std::move(out).finish();
}

}  // namespace bayes

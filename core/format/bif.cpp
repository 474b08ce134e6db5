// The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and aGrUM write it.

#include <algorithm>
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

constexpr Syntax bif_syntax{
    .punctuation = "{}()[],;|", .line_comment = "//", .block_comments = true};
constexpr Alphabet bif_variables = Alphabet::identifier;
constexpr Alphabet bif_states = Alphabet::identifier_or_integer;

class BifReader {
 public:
  BifReader(SourceText source, Context& context)
      : source_(source),
        scanner_(source, bif_syntax, context),
        builder_(source, CptRowRule::rounded, context),
        families_(scanner_, builder_, bif_variables, ParentSeparator::comma) {}

  Network read() && {
    while (!scanner_.at_end()) {
      if (accept_block()) continue;
      if (scanner_.accept_keyword("network")) {
        read_network();
      } else if (!scanner_.accept(';')) {
        scanner_.fail_expected(R"("network", "variable" or "probability")");
      }
    }
    return std::move(builder_).finish();
  }

 private:
  bool accept_block() {
    if (scanner_.accept_keyword("variable")) {
      read_variable();
    } else if (scanner_.accept_keyword("probability")) {
      read_probability();
    } else {
      return false;
    }
    return true;
  }

  /// Early versions of the format have the other blocks inside this one.
  void read_network() {
    scanner_.skip_past('{', "variable");
    while (!scanner_.accept('}')) {
      if (scanner_.accept_keyword("property")) {
        scanner_.skip_free_text();
      } else if (!accept_block()) {
        scanner_.skip_past(';', "variable");
      }
    }
  }

  /// Reads `count` labels and `close` into `labels_`.
  void read_labels(std::size_t count, char close) {
    const Offset start = scanner_.offset();
    labels_.clear();
    while (labels_.size() <= count && scanner_.at_name()) {
      labels_.push_back(decode_name(scanner_.name("a state"), bif_states));
      scanner_.accept(',');
    }
    if (labels_.size() == count && scanner_.accept(close) && scanner_.peek() != close) return;
    if (scanner_.at_end()) scanner_.fail_expected(quote({&close, 1}));
    scanner_.rewind(start);
    if (!read_loose_labels(count, close)) {
      source_.fail(start, fmt::format("expected {} states and then \"{}\"", count, close),
                   "Put double quotes around a label that holds commas or brackets.");
    }
  }

  /// bnlearn and pgmpy leave labels such as `very low` and `(0_5]` unquoted, on one line, where
  /// only commas divide them.
  bool read_loose_labels(std::size_t count, char close) {
    const Offset start = scanner_.offset();
    std::string_view line = scanner_.rest().substr(0, count * max_name_bytes);
    line = line.substr(0, line.find_first_of(";\r\n\""));
    const std::size_t end = line.rfind(close);
    if (end == std::string_view::npos) return false;
    labels_.clear();
    for (std::size_t from = 0; from <= end && labels_.size() <= count;) {
      const std::size_t comma = std::min(end, line.find(',', from));
      labels_.push_back(decode_name(trim(line.substr(from, comma - from)), bif_states));
      from = comma + 1;
    }
    scanner_.rewind(start + end + 1);
    return labels_.size() == count;
  }

  void read_variable() {
    const Offset where = scanner_.offset();
    Variable variable{.name = families_.read_declared_name()};
    scanner_.expect('{');
    while (!scanner_.accept('}')) {
      if (scanner_.accept_keyword("property")) {
        scanner_.skip_free_text();
        continue;
      }
      scanner_.expect_keyword("type");
      if (!scanner_.accept_keyword("discrete")) {
        builder_.refuse_node(variable.name, scanner_.name("a type"), where);
      }
      scanner_.expect('[');
      const int count = scanner_.integer("the number of states", 1, max_states);
      scanner_.expect(']');
      scanner_.expect('{');
      read_labels(count, '}');
      scanner_.accept(';');
      variable.domain.states = labels_;
    }
    builder_.add_variable(std::move(variable), where);
  }

  std::size_t read_configuration(VariableId id) {
    const Offset where = scanner_.offset();
    const std::vector<VariableId>& parents = builder_.parents(id);
    read_labels(parents.size(), ')');
    std::size_t configuration = 0;
    for (std::size_t position = 0; position < parents.size(); ++position) {
      configuration = configuration * builder_.shape(id).parent_states[position] +
                      builder_.require_state(parents[position], labels_[position], where);
    }
    return configuration;
  }

  void read_probability() {
    const Offset start = scanner_.offset();
    const VariableId id = families_.read_family();
    CptAssembler cpt_rows(builder_, id, start);
    scanner_.expect('{');
    while (!scanner_.accept('}')) {
      const Offset where = scanner_.offset();
      if (scanner_.accept('(')) {
        const std::size_t configuration = read_configuration(id);
        cpt_rows.put(configuration, scanner_.number_list(), where);
      } else if (scanner_.accept_keyword("table")) {
        cpt_rows.put_child_slowest(scanner_.number_list(), where);
      } else if (scanner_.accept_keyword("default")) {
        cpt_rows.put_default(scanner_.number_list(), where);
      } else if (scanner_.accept_keyword("property")) {
        scanner_.skip_free_text();
      } else {
        scanner_.fail_expected(R"(a row, "table", "default" or "}")");
      }
    }
    std::move(cpt_rows).finish();
  }

  SourceText source_;
  Scanner scanner_;
  NetworkBuilder builder_;
  FamilyReader families_;
  std::vector<std::string> labels_;
};

}  // namespace

Network read_bif(SourceText source, Context& context) {
  return BifReader(source, context).read();
}

std::string write_bif(const Network& network, Context& context) {
  const FileNames names(network, bif_variables, bif_states, context);
  TextWriter out(context);
  out.write("network unknown {\n}\n");
  for (VariableId id = 0; id < network.size(); ++id) {
    out.write("variable ", names.variables[id], " {\n  type discrete [ ", network.states(id),
              " ] { ");
    out.join(names.states[id], ", ");
    out.write(" };\n}\n");
  }
  for (VariableId id = 0; id < network.size(); ++id) {
    const std::vector<VariableId>& parents = network.parents(id);
    out.write("probability ");
    out.family(network, id, names.variables, ", ");
    out.write(" {\n");
    out.each_cpt_row(network, id,
                     [&](std::span<const State> given, std::span<const double> cpt_row) {
                       for (std::size_t position = 0; position < given.size(); ++position) {
                         out.write(position == 0 ? "  (" : ", ",
                                   names.states[parents[position]][given[position]]);
                       }
                       out.write(given.empty() ? "  table " : ") ");
                       out.join(cpt_row, ", ");
                       out.write(";\n");
                     });
    out.write("}\n");
  }
  return std::move(out).finish();
}

}  // namespace bayes

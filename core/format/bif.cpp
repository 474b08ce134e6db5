// The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and aGrUM write it.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "format/builder.hpp"
#include "format/codecs.hpp"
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
        builder_(source, RowRule::rounded, context) {}

  Network read() && {
    while (!scanner_.at_end()) {
      if (scanner_.accept_keyword("variable")) {
        read_variable();
      } else if (scanner_.accept_keyword("probability")) {
        read_probability();
      } else if (scanner_.accept_keyword("network")) {
        scanner_.skip_past('{', "variable");
        scanner_.skip_past('}');
      } else if (!scanner_.accept(';')) {
        scanner_.fail_expected(R"("network", "variable" or "probability")");
      }
    }
    return std::move(builder_).finish();
  }

 private:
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
    Variable variable{.name = decode_name(scanner_.name("a variable's name"), bif_variables)};
    scanner_.expect('{');
    while (!scanner_.accept('}')) {
      if (scanner_.accept_keyword("property")) {
        scanner_.skip_past(';');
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
      variable.states = labels_;
    }
    builder_.add_variable(std::move(variable), where);
  }

  VariableId read_reference() {
    const Offset where = scanner_.offset();
    return builder_.require_variable(decode_name(scanner_.name("a variable's name"), bif_variables),
                                     where);
  }

  VariableId read_family() {
    scanner_.expect('(');
    const Offset where = scanner_.offset();
    const VariableId id = read_reference();
    if (!scanner_.accept('|')) scanner_.accept(',');
    std::vector<VariableId> parents;
    // A longer list repeats a parent, which the builder reports.
    while (std::ssize(parents) <= builder_.size() && !scanner_.accept(')')) {
      parents.push_back(read_reference());
      scanner_.accept(',');
    }
    builder_.set_parents(id, std::move(parents), where);
    return id;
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

  void read_numbers(std::vector<double>& numbers) {
    numbers.clear();
    scanner_.numbers(numbers);
    scanner_.expect(';');
  }

  void put_row(VariableId id, std::size_t configuration, std::span<double> row, Offset where) {
    builder_.normalize(id, row, where, [&] { return builder_.describe_row(id, configuration); });
    std::copy(row.begin(), row.end(), &cells_[configuration * row.size()]);
  }

  /// In a `table` the child's state varies slowest, unlike in any other format.
  void read_whole_table(VariableId id, RowTracker& rows, Offset where) {
    read_numbers(numbers_);
    if (numbers_.size() != cells_.size()) {
      builder_.fail(
          id, where,
          fmt::format("its table has {} numbers, but needs {}", numbers_.size(), cells_.size()));
    }
    std::vector<double> row(builder_.shape(id).states);
    const std::size_t configurations = cells_.size() / row.size();
    for (std::size_t configuration = 0; configuration < configurations; ++configuration) {
      for (std::size_t state = 0; state < row.size(); ++state) {
        row[state] = numbers_[state * configurations + configuration];
      }
      rows.mark(configuration, where);
      put_row(id, configuration, row, where);
    }
  }

  void read_probability() {
    const Offset start = scanner_.offset();
    const VariableId id = read_family();
    cells_.assign(builder_.claim_cells(id, builder_.shape(id).cells(), start), 0);
    RowTracker rows(builder_, id);
    std::vector<double> default_row;
    scanner_.expect('{');
    while (!scanner_.accept('}')) {
      const Offset where = scanner_.offset();
      if (scanner_.accept('(')) {
        const std::size_t configuration = read_configuration(id);
        rows.mark(configuration, where);
        read_numbers(numbers_);
        put_row(id, configuration, numbers_, where);
      } else if (scanner_.accept_keyword("table")) {
        read_whole_table(id, rows, where);
      } else if (scanner_.accept_keyword("default")) {
        if (!default_row.empty()) builder_.fail(id, where, "the default row is given twice");
        read_numbers(default_row);
        builder_.normalize(id, default_row, where, [] { return "the default row"; });
      } else if (scanner_.accept_keyword("property")) {
        scanner_.skip_past(';');
      } else {
        scanner_.fail_expected(R"(a row, "table", "default" or "}")");
      }
    }
    if (default_row.empty()) {
      rows.finish(start);
    } else {
      rows.finish(start, [&](std::size_t row) { put_row(id, row, default_row, start); });
    }
    builder_.set_distribution(id, Table{std::move(cells_)});
  }

  SourceText source_;
  Scanner scanner_;
  NetworkBuilder builder_;
  std::vector<std::string> labels_;
  std::vector<double> numbers_;
  std::vector<double> cells_;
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
    out.write("probability ( ", names.variables[id], parents.empty() ? "" : " | ");
    out.join(parents, ", ", [&](VariableId parent) { out.write(names.variables[parent]); });
    out.write(" ) {\n");
    out.each_row(network, id, [&](std::span<const State> given, std::span<const double> row) {
      for (std::size_t position = 0; position < given.size(); ++position) {
        out.write(position == 0 ? "  (" : ", ", names.states[parents[position]][given[position]]);
      }
      out.write(given.empty() ? "  table " : ") ");
      out.join(row, ", ");
      out.write(";\n");
    });
    out.write("}\n");
  }
  return std::move(out).finish();
}

}  // namespace bayes

// The format of the UAI inference competitions. It has no names: variables and states are numbers.

#include <utility>

#include <fmt/core.h>

#include "format/builder.hpp"
#include "format/codecs.hpp"
#include "format/name_mapping.hpp"
#include "format/text_writer.hpp"
#include "format/written_states.hpp"

namespace bayes {
namespace {

constexpr Syntax uai_syntax{.punctuation = "", .line_comment = "#"};

/// Names follow this word as comments, after the last table, where solvers have stopped reading.
constexpr std::string_view uai_names_heading = "pg_bayes_names";

void read_uai_variables(SourceText source, Scanner& scanner, NetworkBuilder& builder) {
  const std::size_t heading = source.text().find(uai_names_heading);
  const bool has_names = heading != std::string_view::npos;
  Scanner names(source, {.punctuation = "#"}, builder.context());
  if (has_names) names.rewind(heading + uai_names_heading.size());

  const int variables = scanner.integer("the number of variables", 1, max_variables);
  std::size_t all_states = 0;
  for (VariableId id = 0; id < variables; ++id) {
    const Offset where = scanner.offset();
    const int states = scanner.integer("the number of states", 1, max_states);
    all_states += states;
    if (all_states > source.text().size()) {
      source.fail(where, "the text is too short to hold a probability for each state");
    }
    Variable variable{.name = std::to_string(id), .states = numbered_states(states)};
    if (has_names) {
      names.expect('#');
      variable.name = decode_name(names.name("a variable's name"), Alphabet::title);
      for (std::string& state : variable.states) {
        state = decode_name(names.name("a state"), Alphabet::title);
      }
    }
    builder.add_variable(std::move(variable), where);
  }
}

/// Returns the child of each factor, which is the last variable of its scope.
std::vector<VariableId> read_uai_scopes(Scanner& scanner, NetworkBuilder& builder) {
  std::vector<VariableId> children(scanner.integer("the number of factors", 1, builder.size()));
  for (VariableId& child : children) {
    const Offset where = scanner.offset();
    std::vector<VariableId> scope(scanner.integer("the size of a scope", 1, builder.size()));
    for (VariableId& id : scope) id = scanner.integer("a variable", 0, builder.size() - 1);
    child = scope.back();
    scope.pop_back();
    builder.set_parents(child, std::move(scope), where);
  }
  return children;
}

void read_uai_table(VariableId id, Scanner& scanner, NetworkBuilder& builder) {
  const Offset start = scanner.offset();
  const FamilyShape& shape = builder.shape(id);
  if (const double size = scanner.number(); size != shape.cells()) {
    builder.fail(id, start,
                 fmt::format("its table has {} numbers, but needs {}", size, shape.cells()));
  }
  const std::size_t size = builder.claim_cells(id, shape.cells(), start);
  std::vector<double> cells;
  cells.reserve(size);
  for (std::size_t row = 0; cells.size() < size; ++row) {
    const Offset where = scanner.offset();
    for (State state = 0; state < shape.states; ++state) cells.push_back(scanner.number());
    builder.normalize(id, std::span(cells).last(shape.states), where,
                      [&] { return builder.describe_row(id, row); });
  }
  builder.set_distribution(id, Table{std::move(cells)});
}

}  // namespace

Network read_uai(SourceText source, Context& context) {
  Scanner scanner(source, uai_syntax, context);
  if (const Offset where = scanner.offset(); scanner.accept_keyword("MARKOV")) {
    source.fail(where, "the file holds a Markov network, which is not supported",
                "Only files that start with BAYES can be imported.", ErrorKind::unsupported);
  }
  scanner.expect_keyword("BAYES");
  NetworkBuilder builder(source, RowRule::rounded, context);
  read_uai_variables(source, scanner, builder);
  for (const VariableId id : read_uai_scopes(scanner, builder))
    read_uai_table(id, scanner, builder);
  if (!scanner.at_end()) scanner.fail_expected("nothing after the last table");
  return std::move(builder).finish();
}

std::string write_uai(const Network& network, Context& context) {
  TextWriter out(context);
  out.write("BAYES\n", network.size(), "\n");
  out.join(network.nodes(), " ", [&](const Node& node) { out.write(node.variable.size()); });
  out.write("\n", network.size(), "\n");
  for (VariableId id = 0; id < network.size(); ++id) {
    out.write(static_cast<int>(network.parents(id).size()) + 1);
    for (const VariableId parent : network.parents(id)) out.write(" ", parent);
    out.write(" ", id, "\n");
  }
  for (VariableId id = 0; id < network.size(); ++id) {
    out.write(fmt::format("\n{:.0f}\n", network.shape(id).cells()));
    out.plain_table(network, id, "\n");
    out.write("\n");
  }
  bool has_names = false;
  for (VariableId id = 0; id < network.size() && !has_names; ++id) {
    context.poll();
    has_names = network.variable(id).name != std::to_string(id) ||
                network.variable(id).states != numbered_states(network.states(id));
  }
  if (!has_names) return std::move(out).finish();
  out.write("\n# ", uai_names_heading, "\n");
  for (const Node& node : network.nodes()) {
    out.write("# \"", encode_name(node.variable.name, Alphabet::title), "\"");
    for (const std::string& state : node.variable.states) {
      out.write(" \"", encode_name(state, Alphabet::title), "\"");
    }
    out.write("\n");
  }
  return std::move(out).finish();
}

}  // namespace bayes

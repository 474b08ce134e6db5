// The format of the UAI inference competitions. It has no names: variables and states are numbers.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "format/builder.hpp"
#include "format/codecs.hpp"
#include "format/cpt_assembler.hpp"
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
    Variable variable{.name = std::to_string(id), .domain = numbered_states(states)};
    if (has_names) {
      names.expect('#');
      variable.name = decode_name(names.name("a variable's name"), Alphabet::title);
      for (std::string& state : variable.domain.states) {
        state = decode_name(names.name("a state"), Alphabet::title);
      }
    }
    builder.add_variable(std::move(variable), where);
  }
}

struct Scope {
  Offset where = 0;
  std::vector<VariableId> variables;
  bool has_comment = false;
};

std::vector<Scope> read_uai_scopes(Scanner& scanner, const NetworkBuilder& builder,
                                   MemoryMeter& memory) {
  constexpr std::size_t widest_gap = 200;
  const int count = scanner.integer("the number of factors", 1, builder.size());
  memory.add(static_cast<double>(count * sizeof(Scope)));
  std::vector<Scope> scopes(count);
  for (Scope& scope : scopes) {
    scope.where = scanner.offset();
    const int size = scanner.integer("the size of a scope", 1, builder.size());
    memory.add(static_cast<double>(size * sizeof(VariableId)));
    scope.variables.resize(size);
    for (VariableId& id : scope.variables)
      id = scanner.integer("a variable", 0, builder.size() - 1);
    const std::string_view rest = scanner.rest().substr(0, widest_gap);
    scope.has_comment =
        rest.substr(std::min(rest.size(), rest.find_first_not_of(" \t"))).starts_with('#');
  }
  return scopes;
}

/// aGrUM lists the variables in order. Before 0.13.3 it put each first in its scope, and not last.
void move_leading_children_last(std::vector<Scope>& scopes) {
  for (VariableId id = 0; id < std::ssize(scopes); ++id) {
    if (scopes[id].variables.front() != id) return;
  }
  for (Scope& scope : scopes) {
    std::rotate(scope.variables.begin(), scope.variables.begin() + 1, scope.variables.end());
  }
}

void read_uai_table(VariableId id, bool is_from_agrum, Scanner& scanner, NetworkBuilder& builder) {
  const Offset start = scanner.offset();
  const FamilyShape& shape = builder.shape(id);
  builder.require_cells(id, scanner.number(), start);
  CptAssembler cpt_rows(builder, id, start);
  std::vector<double> cpt_row(shape.states);
  const auto count = static_cast<std::size_t>(shape.configurations());
  for (std::size_t position = 0; position < count; ++position) {
    const Offset where = scanner.offset();
    for (double& cell : cpt_row) cell = scanner.number();
    cpt_rows.put(is_from_agrum ? from_first_parent_fastest(shape, position) : position, cpt_row,
                 where);
  }
  std::move(cpt_rows).finish();
}

}  // namespace

Network read_uai(SourceText source, Context& context) {
  Scanner scanner(source, uai_syntax, context);
  if (const Offset where = scanner.offset(); scanner.accept_keyword("MARKOV")) {
    source.fail(where, "the file holds a Markov network, which is not supported",
                "Only files that start with BAYES can be imported.", ErrorKind::unsupported);
  }
  scanner.expect_keyword("BAYES");
  NetworkBuilder builder(source, CptRowRule::rounded, context);
  read_uai_variables(source, scanner, builder);
  MemoryMeter memory(context, "reading a model");
  std::vector<Scope> scopes = read_uai_scopes(scanner, builder, memory);
  // aGrUM lets the first parent vary fastest, against the format. All that tells its files from
  // others is the name that it puts after each scope.
  const bool is_from_agrum = std::ranges::all_of(scopes, &Scope::has_comment);
  if (is_from_agrum) move_leading_children_last(scopes);
  for (const auto& [where, variables, has_comment] : scopes) {
    builder.set_parents(variables.back(), {variables.begin(), variables.end() - 1}, where);
  }
  for (const Scope& scope : scopes) {
    read_uai_table(scope.variables.back(), is_from_agrum, scanner, builder);
  }
  if (!scanner.at_end()) scanner.fail_expected("nothing after the last table");
  const auto has_several_parents = [](const Scope& scope) { return scope.variables.size() > 2; };
  if (is_from_agrum && std::ranges::any_of(scopes, has_several_parents)) {
    context.notice(
        "read the tables in aGrUM's order, with the first parent varying fastest, because a "
        "comment follows each scope");
  }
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
                network.variable(id).domain.states != numbered_states(network.states(id));
  }
  if (!has_names) return std::move(out).finish();
  out.write("\n# ", uai_names_heading, "\n");
  for (const Node& node : network.nodes()) {
    out.write("# \"", encode_name(node.variable.name, Alphabet::title), "\"");
    for (const std::string& state : node.variable.domain.states) {
      out.write(" \"", encode_name(state, Alphabet::title), "\"");
    }
    out.write("\n");
  }
  return std::move(out).finish();
}

}  // namespace bayes

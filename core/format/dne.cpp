// Netica's DNET-1 format.

#include <algorithm>
#include <deque>
#include <utility>

#include <fmt/core.h>

#include "base/value.hpp"
#include "format/builder.hpp"
#include "format/codecs.hpp"
#include "format/name_mapping.hpp"
#include "format/text_writer.hpp"
#include "format/written_states.hpp"

namespace bayes {
namespace {

constexpr Syntax dne_syntax{
    .punctuation = "{}(),;=", .line_comment = "//", .block_comments = true, .escapes = true};

/// A name that Netica cannot hold goes into a title, beside this prefix and a number.
constexpr std::string_view stand_in_prefix = "x__";
constexpr std::size_t longest_netica_name = 30;

std::string netica_name(const std::string& name, int position) {
  const bool fits = name.size() <= longest_netica_name && !name.starts_with(stand_in_prefix) &&
                    encode_name(name, Alphabet::identifier) == name;
  return fits ? name : fmt::format("{}{}", stand_in_prefix, position + 1);
}

std::string true_name(const std::string& name, const std::string& title) {
  const bool stands_in = name.empty() || name.starts_with(stand_in_prefix);
  return stands_in && !title.empty() ? decode_name(title, Alphabet::title) : name;
}

/// A node as the file gives it. It may name parents that come later.
struct DneNode {
  Offset where = 0;
  std::string name;
  std::string title;
  bool is_discrete = true;
  bool is_constant = false;
  bool has_value = false;
  std::vector<std::string> states;
  std::vector<std::string> state_titles;
  std::vector<double> levels;
  std::vector<std::string> parents;
  Offset table_where = 0;
  std::vector<double> probabilities;
  std::vector<std::string> outcomes;
};

class DneReader {
 public:
  DneReader(SourceText source, Context& context)
      : source_(source),
        scanner_(source, dne_syntax, context),
        builder_(source, RowRule::rounded, context) {}

  Network read() && {
    scanner_.expect_keyword("bnet");
    scanner_.skip_past('{');
    while (!scanner_.accept('}')) {
      if (scanner_.accept_keyword("node")) {
        read_node();
      } else if (const Offset where = scanner_.offset(); scanner_.accept_keyword("define")) {
        scanner_.accept_keyword("node");
        builder_.refuse_node(scanner_.name("a name"), "class", where);
      } else {
        scanner_.skip_past(';', "node");
      }
    }
    scanner_.accept(';');
    if (!scanner_.at_end()) scanner_.fail_expected("one network only");
    for (VariableId id = 0; id < builder_.size(); ++id) add_family(id, nodes_[id]);
    if (!captions_.empty()) {
      builder_.context().notice("left out the captions " + list_names(captions_) +
                                ", which are not variables");
    }
    return std::move(builder_).finish();
  }

 private:
  /// Returns false, having read nothing, for a field without bearing on the probabilities.
  bool read_field(std::string_view field, DneNode& node) {
    if (field == "kind") {
      const std::string kind(scanner_.name("a kind"));
      node.is_constant =
          equal_ignoring_case(kind, "constant") || equal_ignoring_case(kind, "assume");
      if (!node.is_constant && !equal_ignoring_case(kind, "nature")) {
        builder_.refuse_node(node.name, kind, node.where);
      }
    } else if (field == "value") {
      node.has_value = true;
      return false;
    } else if (field == "delays") {
      builder_.refuse_node(node.name, "time-delayed", node.where);
    } else if (field == "discrete") {
      node.is_discrete = !equal_ignoring_case(scanner_.name("TRUE or FALSE"), "false");
    } else if (field == "title" && node.name.starts_with(stand_in_prefix)) {
      node.title = scanner_.name("a title");
    } else if (field == "numstates") {
      node.states.resize(scanner_.integer("the number of states", 1, max_states));
    } else if (field == "states") {
      node.states = scanner_.names("a state");
    } else if (field == "statetitles") {
      node.state_titles = scanner_.names("a title");
    } else if (field == "levels") {
      scanner_.numbers(node.levels);
    } else if (field == "parents") {
      node.parents = scanner_.names("a parent");
    } else if (field == "probs") {
      node.table_where = scanner_.offset();
      scanner_.numbers(node.probabilities);
    } else if (field == "functable") {
      node.table_where = scanner_.offset();
      node.outcomes = scanner_.names("a state");
    } else {
      return false;
    }
    return true;
  }

  void read_node() {
    DneNode& node = nodes_.emplace_back();
    node.where = scanner_.offset();
    node.name = scanner_.name("a node's name");
    scanner_.expect('{');
    while (!scanner_.accept('}')) {
      const std::string field = fold(scanner_.name("a field or \"}\""));
      if (scanner_.accept('=') && read_field(field, node)) {
        scanner_.expect(';');
      } else {
        scanner_.skip_past(';');
      }
    }
    scanner_.accept(';');
    if (node.is_constant) return take_caption();
    if (!ids_.emplace(node.name, builder_.size()).second) {
      source_.fail(node.where, fmt::format("node {} is declared twice", quote(node.name)));
    }
    builder_.add_variable(variable_of(node), node.where);
  }

  /// Netica keeps the captions of its diagram as constants that have nothing but a title.
  void take_caption() {
    const DneNode& node = nodes_.back();
    if (node.has_value || !node.states.empty() || !node.state_titles.empty() ||
        !node.levels.empty() || captions_.size() == max_variables) {
      builder_.refuse_node(node.name, "CONSTANT", node.where);
    }
    captions_.push_back(node.name);
    nodes_.pop_back();
  }

  Variable variable_of(const DneNode& node) const {
    Variable variable{.name = true_name(node.name, node.title), .states = node.states};
    if (variable.states.empty()) variable.states.resize(node.state_titles.size());
    for (std::size_t at = 0; at < std::min(variable.states.size(), node.state_titles.size());
         ++at) {
      variable.states[at] = true_name(variable.states[at], node.state_titles[at]);
    }
    apply_levels(variable, node.levels, !node.is_discrete);
    if (variable.states.empty() && !node.is_discrete) {
      builder_.refuse_node(node.name, "continuous", node.where);
    }
    if (lacks_labels(variable.states)) variable.states = numbered_states(variable.states.size());
    return variable;
  }

  /// An outcome is a state's name, `#` and its position, or its level.
  State state_of(VariableId id, const DneNode& node, const std::string& outcome) {
    builder_.context().poll();
    const int states = builder_.variable(id).size();
    const auto position_in = [](const auto& items, const auto& item) {
      const auto found = std::find(items.begin(), items.end(), item);
      return found == items.end() ? -1 : static_cast<double>(found - items.begin());
    };
    double state = position_in(node.states, outcome);
    if (outcome.starts_with('#')) {
      state = parse_value(outcome.substr(1), ValueType::integer).value_or(-1);
    } else if (state < 0 && node.is_discrete) {
      if (const auto level = parse_value(outcome, ValueType::real)) {
        state = position_in(node.levels, *level);
      }
    }
    if (state >= 0 && state < states) return static_cast<State>(state);
    return builder_.require_state(id, outcome, node.table_where);
  }

  void add_family(VariableId id, DneNode& node) {
    std::vector<VariableId> parents;
    for (const std::string& name : node.parents) {
      const auto found = ids_.find(name);
      parents.push_back(found != ids_.end() ? found->second
                                            : builder_.require_variable(name, node.where));
    }
    builder_.set_parents(id, std::move(parents), node.where);
    if (!node.probabilities.empty()) {
      return builder_.set_table(id, std::move(node.probabilities), node.table_where);
    }
    if (node.outcomes.empty()) {
      builder_.fail(id, node.where, "it has no probabilities",
                    "If it has an equation, turn that into a table in Netica and save again.");
    }
    std::vector<State> outcomes;
    for (const std::string& outcome : node.outcomes)
      outcomes.push_back(state_of(id, node, outcome));
    builder_.set_function(id, std::move(outcomes), node.table_where);
  }

  SourceText source_;
  Scanner scanner_;
  NetworkBuilder builder_;
  std::deque<DneNode> nodes_;
  std::map<std::string, VariableId> ids_;
  std::vector<std::string> captions_;
};

void write_dne_states(const Variable& variable, TextWriter& out) {
  std::vector<std::string> names;
  for (const std::string& state : variable.states) {
    names.push_back(netica_name(state, static_cast<int>(names.size())));
  }
  out.write("  states = (");
  out.join(names, ", ");
  out.write(");\n");
  if (names == variable.states) return;
  out.write("  statetitles = (");
  out.join(variable.states, ", ", [&](const std::string& state) {
    out.write("\"", encode_name(state, Alphabet::title), "\"");
  });
  out.write(");\n");
}

}  // namespace

Network read_dne(SourceText source, Context& context) {
  return DneReader(source, context).read();
}

std::string write_dne(const Network& network, Context& context) {
  const std::vector<Position> positions = lay_out(network);
  const auto name_of_node = [&](VariableId id) {
    return netica_name(network.variable(id).name, id);
  };
  TextWriter out(context);
  out.write(
      "// ~->[DNET-1]->~\n\nbnet network {\n\nvisual V1 {\n  defdispform = BELIEFBARS;\n};\n");
  for (const VariableId id : parents_first(network)) {
    out.write("\nnode ", name_of_node(id),
              " {\n  kind = NATURE;\n  discrete = TRUE;\n  chance = CHANCE;\n");
    write_dne_states(network.variable(id), out);
    out.write("  parents = (");
    out.join(network.parents(id), ", ",
             [&](VariableId parent) { out.write(name_of_node(parent)); });
    out.write(");\n  probs =\n    ");
    out.nested_table(network, id, ", ");
    out.write(";\n  title = \"", encode_name(network.variable(id).name, Alphabet::title), "\";\n");
    out.write("  visual V1 {\n    center = (", positions[id].x, ", ", positions[id].y,
              ");\n  };\n};\n");
  }
  out.write("};\n");
  return std::move(out).finish();
}

}  // namespace bayes

// Writes a model as JSON. limits.cpp bounds the length of what is written here.

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>
#include <utf8proc.h>

#include "base/value.hpp"
#include "format/json.hpp"
#include "format/text_writer.hpp"

namespace bayes {
namespace {

class JsonWriter {
 public:
  JsonWriter(const Model& model, JsonStyle style, Context& context)
      : model_(model), network_(model.network), style_(style), out_(context) {}

  std::string write() && {
    open("{", true);
    member("version", json_version);
    key("variables");
    open("[", true);
    for (const Node& node : network_.nodes()) write_node(node);
    close("]");
    write_provenance(model_.provenance);
    close("}");
    if (style_ == JsonStyle::indented) out_.write("\n");
    return std::move(out_).finish();
  }

 private:
  struct Level {
    bool is_block;
    bool is_empty = true;
  };

  void new_line() { out_.write("\n", std::string(2 * levels_.size(), ' ')); }

  /// Starts an item of the open container, unless it is the value of the key just written.
  void next_item() {
    if (std::exchange(after_key_, false) || levels_.empty()) return;
    const bool is_first = std::exchange(levels_.back().is_empty, false);
    if (!is_first) out_.write(",");
    if (levels_.back().is_block) return new_line();
    if (!is_first && style_ == JsonStyle::indented) out_.write(" ");
  }

  /// A block has a line for each item.
  void open(std::string_view bracket, bool is_block = false) {
    next_item();
    out_.write(bracket);
    levels_.push_back({.is_block = is_block && style_ == JsonStyle::indented});
  }

  void close(std::string_view bracket) {
    const Level level = levels_.back();
    levels_.pop_back();
    if (level.is_block && !level.is_empty) new_line();
    out_.write(bracket);
  }

  void key(std::string_view name) {
    value(name);
    out_.write(style_ == JsonStyle::indented ? ": " : ":");
    after_key_ = true;
  }

  void escape(utf8proc_int32_t character) {
    constexpr int first_paired = 0x10000;
    if (character == '"' || character == '\\')
      return out_.write(character == '"' ? "\\\"" : "\\\\");
    if (character < first_paired) return out_.write(fmt::format("\\u{:04x}", character));
    const int bits = character - first_paired;
    out_.write(fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + (bits >> 10), 0xDC00 + (bits & 0x3FF)));
  }

  void value(std::string_view text) {
    next_item();
    out_.write("\"");
    const auto needs_escape = [this](unsigned char byte) {
      return byte < ' ' || byte == '"' || byte == '\\' ||
             (byte > '~' && style_ == JsonStyle::one_ascii_line);
    };
    while (true) {
      const std::size_t plain = std::find_if(text.begin(), text.end(), needs_escape) - text.begin();
      out_.write(text.substr(0, plain));
      text.remove_prefix(plain);
      if (text.empty()) break;
      utf8proc_int32_t character = 0;
      const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                           std::ssize(text), &character);
      escape(length > 0 ? character : '?');
      text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
    }
    out_.write("\"");
  }

  void value(double number) {
    next_item();
    out_.write(number);
  }

  template <class Item>
  void value(std::span<const Item> items) {
    open("[");
    for (const Item& item : items) value(item);
    close("]");
  }

  template <class Item>
  void value(const std::vector<Item>& items) {
    value(std::span(items));
  }

  void member(std::string_view name, const auto& content) {
    key(name);
    value(content);
  }

  void member_if_any(std::string_view name, const auto& content) {
    if (!content.empty()) member(name, content);
  }

  void member_if_any(std::string_view name, double number) {
    if (number != 0 || std::signbit(number)) member(name, number);
  }

  static std::span<const double> row_of(const Node& node, const std::vector<double>& cells,
                                        std::size_t row) {
    return std::span(cells).subspan(row * node.variable.states.size(), node.variable.states.size());
  }

  void write_distribution(const Node& node, const Table& table) {
    if (node.parents.empty()) return member("table", table.probabilities);
    key("table");
    open("[", true);
    for (std::size_t row = 0; row < table.probabilities.size() / node.variable.size(); ++row) {
      value(row_of(node, table.probabilities, row));
    }
    close("]");
  }

  void write_states(std::string_view name, const Node& node, const std::vector<State>& states) {
    key(name);
    open("[");
    for (const State state : states) value(node.variable.states[state]);
    close("]");
  }

  void write_distribution(const Node& node, const Deterministic& function) {
    write_states("deterministic", node, function.outcomes);
  }

  void write_distribution(const Node& node, const DecisionGraph& graph) {
    const auto id_of = [](int branch) {
      return branch < 0 ? fmt::format("leaf {}", ~branch + 1) : fmt::format("split {}", branch + 1);
    };
    key("diagram");
    open("[", true);
    int index = 0;
    for (const DecisionGraph::Split& split : graph.splits) {
      const Variable& parent = network_.variable(node.parents[split.parent]);
      open("{");
      member("id", id_of(index++));
      member("split", parent.name);
      key("branches");
      open("{");
      for (State state = 0; state < parent.size(); ++state) {
        member(parent.states[state], id_of(split.branches[state]));
      }
      close("}");
      close("}");
    }
    for (int leaf = 0; leaf < std::ssize(graph.leaves) / node.variable.size(); ++leaf) {
      open("{");
      member("id", id_of(~leaf));
      member("probabilities", row_of(node, graph.leaves, leaf));
      close("}");
    }
    close("]");
  }

  void write_distribution(const Node& node, const Noisy& noisy) {
    key(name_of(noisy.gate, gates));
    open("{", true);
    std::vector<State> order = noisy.dominance;
    if (lowest_dominates(noisy.gate)) std::reverse(order.begin(), order.end());
    write_states("order", node, order);
    key("effects");
    open("{", true);
    for (std::size_t position = 0; position < node.parents.size(); ++position) {
      const Variable& parent = network_.variable(node.parents[position]);
      key(parent.name);
      open("{");
      for (State state = 0; state < parent.size(); ++state) {
        member(parent.states[state], row_of(node, noisy.effects[position], state));
      }
      close("}");
    }
    close("}");
    member("leak", noisy.leak);
    close("}");
  }

  void write_distribution(const Node& node, const SparseTable& table) {
    FamilyShape shape;
    for (const VariableId parent : node.parents) {
      shape.parent_states.push_back(network_.states(parent));
    }
    std::vector<State> given(node.parents.size());
    key("sparse");
    open("{", true);
    key("rows");
    open("[", true);
    for (std::size_t row = 0; row < table.configurations.size(); ++row) {
      shape.states_of(table.configurations[row], given);
      open("{");
      key("given");
      open("{");
      for (std::size_t position = 0; position < given.size(); ++position) {
        const Variable& parent = network_.variable(node.parents[position]);
        member(parent.name, parent.states[given[position]]);
      }
      close("}");
      key("probabilities");
      open("{");
      for (std::size_t cell = table.starts[row]; cell < table.starts[row + 1]; ++cell) {
        member(node.variable.states[table.states[cell]], table.own[cell]);
      }
      close("}");
      member("spare", table.spare[row]);
      close("}");
    }
    close("]");
    member("fallback", table.fallback);
    close("}");
  }

  void write_variable(const Variable& variable) {
    member("name", variable.name);
    member("states", variable.states);
    if (variable.kind != VariableKind::category)
      member("kind", name_of(variable.kind, variable_kinds));
    if (variable.type != ValueType::text) member("type", name_of(variable.type, value_types));
    member_if_any("cuts", variable.cuts);
    if (!variable.bins.empty()) {
      key("bins");
      open("[", true);
      for (const BinSummary& bin : variable.bins) {
        open("{");
        member("mean", bin.mean);
        member_if_any("quantiles", bin.quantiles);
        member_if_any("infinite_share", bin.infinite_share);
        member_if_any("weights", bin.weights);
        member_if_any("chosen_share", bin.chosen_share);
        close("}");
      }
      close("]");
    }
    if (variable.pooled_state != unobserved) {
      member("pooled_state", variable.states[variable.pooled_state]);
    }
    member_if_any("pooled_values", variable.pooled_values);
    member_if_any("pooled_weights", variable.pooled_weights);
    if (variable.null_state != unobserved)
      member("null_state", variable.states[variable.null_state]);
    member_if_any("null_fraction", variable.null_fraction);
    member_if_any("note", variable.note);
    if (variable.follows_values) {
      key("follows_values");
      write_setting(true);
    }
  }

  void write_node(const Node& node) {
    open("{", true);
    write_variable(node.variable);
    if (!node.parents.empty()) {
      key("parents");
      open("[");
      for (const VariableId parent : node.parents) value(network_.variable(parent).name);
      close("]");
    }
    std::visit([&](const auto& form) { this->write_distribution(node, form); }, node.distribution);
    if (node.statistics != Statistics{}) {
      key("statistics");
      open("{", true);
      member_if_any("counts", node.statistics.counts);
      member_if_any("prior", node.statistics.prior);
      member_if_any("concentrations", node.statistics.concentrations);
      member_if_any("imputed", node.statistics.imputed);
      member_if_any("design_effects", node.statistics.design_effects);
      if (const RandomGroups& groups = node.statistics.random_groups; !groups.totals.empty()) {
        key("random_groups");
        open("{");
        member_if_any("totals", groups.totals);
        member("batch_squares", groups.batch_squares);
        member("mean", groups.mean);
        close("}");
      }
      close("}");
    }
    close("}");
  }

  void write_setting(const Setting& setting) {
    if (const auto* text = std::get_if<std::string>(&setting)) return value(*text);
    if (const auto* truth = std::get_if<bool>(&setting)) {
      next_item();
      return out_.write(*truth ? "true" : "false");
    }
    const double number = std::get<double>(setting);
    if (std::isfinite(number)) return value(number);
    open("{");
    member("number", format_value(number, ValueType::real));
    close("}");
  }

  void write_settings(const Settings& settings) {
    key("settings");
    open("{", true);
    for (const auto& [name, setting] : settings) {
      key(name);
      write_setting(setting);
    }
    close("}");
  }

  /// A list of objects of two texts each, unless it is empty.
  void write_pairs(std::string_view name, const auto& items, const auto& write_members) {
    if (items.empty()) return;
    key(name);
    open("[", true);
    for (const auto& item : items) {
      open("{");
      write_members(item);
      close("}");
    }
    close("]");
  }

  void write_provenance(const Provenance& provenance) {
    key("provenance");
    open("{", true);
    member_if_any("source", provenance.source);
    member_if_any("learned_at", provenance.learned_at);
    member_if_any("training_rows", provenance.training_rows);
    member_if_any("target", provenance.target);
    member("origin", name_of(provenance.origin, graph_origins));
    write_pairs("fixed_arcs", provenance.fixed_arcs, [this](const Arc& arc) {
      member("parent", network_.variable(arc.parent).name);
      member("child", network_.variable(arc.child).name);
    });
    write_pairs("ignored", provenance.ignored, [this](const IgnoredColumn& column) {
      member("name", column.name);
      member("reason", column.reason);
    });
    if (!provenance.settings.empty()) write_settings(provenance.settings);
    close("}");
  }

  const Model& model_;
  const Network& network_;
  JsonStyle style_;
  TextWriter out_;
  std::vector<Level> levels_;
  bool after_key_ = false;
};

}  // namespace

std::string write_json(const Model& model, JsonStyle style, Context& context) {
  return JsonWriter(model, style, context).write();
}

}  // namespace bayes

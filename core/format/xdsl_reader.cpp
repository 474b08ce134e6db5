#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "format/builder.hpp"
#include "format/codecs.hpp"
#include "format/name_mapping.hpp"
#include "format/state_order.hpp"
#include "format/xdsl.hpp"
#include "format/xml_document.hpp"

namespace bayes {
namespace {

bool is_permutation_of_states(std::vector<double> numbers) {
  std::sort(numbers.begin(), numbers.end());
  for (std::size_t state = 0; state < numbers.size(); ++state) {
    if (numbers[state] != static_cast<double>(state)) return false;
  }
  return true;
}

class XdslReader {
 public:
  XdslReader(SourceText source, Context& context)
      : xml_(source, "smile", context), builder_(source, RowRule::rounded, context) {}

  Network read() && {
    Context& context = builder_.context();
    const Element nodes = xml_.require(xml_.root(), "nodes");
    xml_.each(nodes, {}, [this](Element node) { read_variable(node); });
    orders_.resize(builder_.size());
    const Element editor = xml_.find(xml_.find(xml_.root(), "extensions"), "genie");
    is_from_agrum_ = xml_.attribute(editor, "app").starts_with("aGrUM");
    VariableId id = 0;
    xml_.each(nodes, {}, [&](Element node) { read_family(id++, node); });
    std::vector<Node> read = std::move(builder_).finish().release();
    reorder_states(read, orders_, context);
    return Network(std::move(read));
  }

 private:
  using Element = XmlDocument::Element;

  std::string id_of(Element element) const {
    return decode_name(xml_.attribute(element, "id"), xdsl_names);
  }

  void read_variable(Element node) {
    Variable variable{.name = id_of(node)};
    const Offset where = XmlDocument::where(node);
    if (!XmlDocument::is(node, "cpt") && !XmlDocument::is(node, "deterministic") &&
        !XmlDocument::is(node, "noisymax")) {
      builder_.refuse_node(variable.name, node.name(), where);
    }
    if (!xml_.attribute(node, "dynamic").empty()) {
      builder_.refuse_node(variable.name, "dynamic", where);
    }
    xml_.each(node, "state", [&](Element state) { variable.states.push_back(id_of(state)); });
    builder_.add_variable(std::move(variable), where);
  }

  void read_family(VariableId id, Element node) {
    const Element list = xml_.find(node, "parents");
    std::vector<VariableId> parents;
    for (const std::string& name : xml_.words(list)) {
      parents.push_back(
          builder_.require_variable(decode_name(name, xdsl_names), XmlDocument::where(list)));
    }
    // aGrUM 2.3 lets the first parent vary fastest, against the format; other releases may not.
    if (is_from_agrum_ && parents.size() > 1) {
      builder_.fail(id, XmlDocument::where(list),
                    "the order of its rows is uncertain in an XDSL file that aGrUM saved",
                    "Save the network from pyAgrum as bif or net.", ErrorKind::unsupported);
    }
    builder_.set_parents(id, std::move(parents), XmlDocument::where(node));
    if (XmlDocument::is(node, "cpt")) {
      const Element table = xml_.require(node, "probabilities");
      builder_.set_table(id, xml_.numbers(table), XmlDocument::where(table));
    } else if (XmlDocument::is(node, "deterministic")) {
      read_function(id, xml_.require(node, "resultingstates"));
    } else {
      Noisy noisy = read_noisy(id, node);
      xml_.each(node, "property", [&](Element property) { read_property(id, property, noisy); });
      builder_.set_distribution(id, std::move(noisy));
    }
  }

  void read_function(VariableId id, Element list) {
    const Offset where = XmlDocument::where(list);
    std::vector<State> outcomes;
    for (const std::string& state : xml_.words(list)) {
      builder_.context().poll();
      outcomes.push_back(builder_.require_state(id, decode_name(state, xdsl_names), where));
    }
    builder_.set_function(id, std::move(outcomes), where);
  }

  /// For each parent, its states in the order in which the parameters take them.
  std::vector<std::vector<double>> read_strengths(VariableId id, Element list) {
    const std::vector<double> numbers = xml_.numbers(list);
    std::vector<std::vector<double>> strengths;
    std::size_t used = 0;
    bool is_valid = true;
    for (const int states : builder_.shape(id).parent_states) {
      std::vector<double>& order = strengths.emplace_back(states);
      std::iota(order.begin(), order.end(), 0);
      if (used + states <= numbers.size()) std::copy_n(&numbers[used], states, order.begin());
      used += states;
      const auto is_number = [](double number) { return number >= 0; };
      is_valid = is_valid && std::all_of(order.begin(), order.end(), is_number) &&
                 is_permutation_of_states(order);
    }
    if (!is_valid || (!list.empty() && used != numbers.size())) {
      builder_.fail(id, XmlDocument::where(list),
                    "its strengths must list the position of each state of each parent once");
    }
    return strengths;
  }

  Noisy read_noisy(VariableId id, Element node) {
    const FamilyShape& shape = builder_.shape(id);
    const Element list = xml_.require(node, "parameters");
    const Offset where = XmlDocument::where(list);
    std::vector<double> numbers = xml_.numbers(list);
    const double needed =
        shape.states * std::accumulate(shape.parent_states.begin(), shape.parent_states.end(), 1.0);
    if (static_cast<double>(numbers.size()) != needed) {
      builder_.fail(id, where,
                    fmt::format("it has {} parameters, but needs {}", numbers.size(), needed));
    }
    builder_.claim_cells(id, needed, where);

    std::size_t rows = 0;
    const auto take_row = [&](double* target) {
      const std::span<double> row = std::span(numbers).subspan(rows++ * shape.states, shape.states);
      builder_.normalize(id, row, where,
                         [&] { return fmt::format("row {} of its parameters", rows); });
      std::copy(row.begin(), row.end(), target);
    };
    Noisy noisy{.gate = default_gate(shape.states),
                .dominance = std::vector<State>(shape.states),
                .leak = std::vector<double>(shape.states)};
    std::iota(noisy.dominance.rbegin(), noisy.dominance.rend(), 0);
    for (const std::vector<double>& order : read_strengths(id, xml_.find(node, "strengths"))) {
      std::vector<double>& effect = noisy.effects.emplace_back(order.size() * shape.states);
      for (const double state : order)
        take_row(&effect[static_cast<std::size_t>(state) * shape.states]);
    }
    take_row(noisy.leak.data());
    return noisy;
  }

  /// A property that no longer fits, after an edit in GeNIe, is passed over: neither changes any
  /// probability.
  void read_property(VariableId id, Element property, Noisy& noisy) {
    const std::string name = xml_.attribute(property, "id");
    const std::vector<std::string>& states = builder_.variable(id).states;
    if (name == gate_property) {
      const std::string text = xml_.text(property);
      for (const auto& [gate_name, gate] : gates) {
        const bool fits = states.size() == 2 || gate == Gate::noisy_max || gate == Gate::noisy_min;
        if (gate_name == text && fits) noisy.gate = gate;
      }
    } else if (name == order_property) {
      const NameIndex positions(states);
      std::vector<double> order;
      for (const std::string& state : xml_.words(property)) {
        order.push_back(positions.find_exact(decode_name(state, xdsl_names)).value_or(-1));
      }
      if (order.size() == states.size() && is_permutation_of_states(order)) {
        orders_[id].assign(order.begin(), order.end());
      }
    }
  }

  XmlDocument xml_;
  NetworkBuilder builder_;
  StateOrders orders_;
  bool is_from_agrum_ = false;
};

}  // namespace

Network read_xdsl(SourceText source, Context& context) {
  return XdslReader(source, context).read();
}

}  // namespace bayes

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "format/json/authoring.hpp"
#include "format/json/json.hpp"
#include "model/influence_diagram.hpp"
#include "model/state_order.hpp"

namespace bayes {
namespace {

/// The variable that a definition describes. `old` is null for a new one.
Variable defined_variable(Json entry, const std::string& name, const Variable* old, NodeKind kind) {
  if (kind == NodeKind::utility) return continuous_variable(name);
  if (kind == NodeKind::decision && old != nullptr && !entry.find("states")) {
    entry.allow_keys(with_distribution_keys({"name", "kind", "parents", "remembers"}));
    Variable chosen = *old;
    chosen.role = Role::observed;
    return chosen;
  }
  const bool is_described = entry.find("states") ||
                            (entry.find("gaussian") && (old == nullptr || !old->is_continuous() ||
                                                        entry.find("kind") || entry.find("type")));
  if (old != nullptr && !is_described) {
    entry.allow_keys(with_distribution_keys({"name", "parents", "statistics"}));
    return *old;
  }
  if (!is_described) {
    entry.fail(
        fmt::format("the model has no variable {}, and a new one needs \"states\" or \"gaussian\"",
                    quote(name)),
        entry.find("values") ? R"(A utility needs "kind": "utility".)" : "");
  }
  Variable variable = read_json_variable(entry, name);
  // Repeating the states alone must not cost a learned variable its bins or its type.
  const bool only_repeats =
      old != nullptr && !old->is_continuous() && variable == Variable{name, old->domain.states} &&
      (kind == NodeKind::decision || !entry.find("kind")) && !entry.find("type");
  return only_repeats ? *old : variable;
}

/// Its children's distributions follow a variable's states by label.
void follow_states(VariableId id, const Variable& variable, std::vector<Node>& nodes,
                   Context& context) {
  const Variable& old = nodes[id].variable;
  const auto child = std::ranges::find_if(
      nodes, [&](const Node& node) { return std::ranges::count(node.parents, id) > 0; });
  if (child == nodes.end() || (variable.domain.states == old.domain.states &&
                               variable.is_continuous() == old.is_continuous()))
    return;
  const NameIndex positions(old.domain.states);
  StateOrders orders(nodes.size());
  for (const std::string& state : variable.domain.states) {
    if (const auto position = positions.find_exact(state)) orders[id].push_back(*position);
  }
  if (variable.size() != old.size() || variable.is_continuous() != old.is_continuous() ||
      orders[id].size() != old.domain.states.size()) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("the states of {} cannot change while it is a parent of {}",
                            quote(old.name), quote(child->variable.name)),
                "Give its children definitions without this parent first, or export the model as "
                "json, edit it and import it again.");
  }
  reorder_states(nodes, orders, context);
}

Provenance edited_provenance(const Model& model, const Network& edited, VariableId id) {
  Provenance provenance = model.provenance;
  provenance.held_out.clear();
  std::erase_if(provenance.contradictions, [&](const Contradiction& found) {
    return found.variable == edited.variable(id).name;
  });
  provenance.settings.erase("regressions");
  if (provenance.origin == GraphOrigin::given) return provenance;
  for (const VariableId parent : edited.parents(id)) {
    const bool is_new = id == model.network.size() || !model.network.dag().has_arc(parent, id);
    if (is_new) provenance.fixed_arcs.push_back({parent, id});
  }
  return provenance;
}

/// A regression would overrule what is written about its variable, its inputs or a new child.
std::vector<Regression> untouched_regressions(const Model& model, const Network& edited,
                                              VariableId id, Context& context) {
  const auto is_touched = [&](const Regression& regression) {
    const VariableId target = edited.names().require(regression.variable, "variable");
    return id == target || edited.is_continuous(id) || edited.dag().has_arc(target, id) ||
           std::ranges::count(regression.inputs, edited.variable(id).name, &RegressionInput::name) >
               0;
  };
  std::vector<Regression> kept;
  for (const Regression& regression : model.regressions) {
    if (is_touched(regression)) {
      context.notice(fmt::format(
          "the regression of {} is dropped, so that predictions follow the edited network",
          quote(regression.variable)));
    } else {
      kept.push_back(regression);
    }
  }
  return kept;
}

/// One edit. Its nodes are the model's variables, a new variable if there is one, the model's
/// utilities and a new utility if there is one.
class Edit {
 public:
  Edit(const Model& model, std::string_view name, Json entry, Context& context)
      : model_(model),
        diagram_(model, context),
        entry_(entry),
        context_(context),
        copy_(context.reserve(static_cast<double>(model.network.bytes()), "editing a model")),
        builder_(SourceText(), CptRowRule::lossless, context) {
    old_ = diagram_.names().find(name).value_or(unobserved);
    name_ = is_new() ? std::string(name) : diagram_.name(old_);
    if (const auto stated = entry.find("name"); stated && stated->label() != name_) {
      stated->fail(
          fmt::format("the definition of {} has the name {}", quote(name_), quote(stated->label())),
          "Leave the name out of the definition.");
    }
    kind_ = defined_kind();
    adds_variable_ = is_new() && kind_ != NodeKind::utility;
    id_ = !is_new() ? old_ : adds_variable_ ? model.network.size() : diagram_.dag().size();
  }

  Model apply() && {
    const bool was_variable = !is_new() && !diagram_.is_utility(old_);
    const Variable* old = was_variable ? &model_.network.variable(old_) : nullptr;
    const Variable variable = defined_variable(entry_, name_, old, kind_);
    validate(variable);
    std::vector<Node> nodes = copy_nodes();
    if (was_variable) follow_states(id_, variable, nodes, context_);
    nodes[id_].variable = variable;
    const bool keeps_variable = was_variable && variable == *old;
    for (VariableId id = 0; id < std::ssize(nodes); ++id) {
      if (id < model_.network.size() + (adds_variable_ ? 1 : 0)) {
        builder_.add_variable(std::move(nodes[id].variable), 0);
      } else {
        builder_.add_utility(std::move(nodes[id].variable.name), 0);
      }
    }
    builder_.match_names_loosely();
    for (VariableId node = 0; node < diagram_.dag().size(); ++node) {
      if (node != old_) restore(node, nodes[place_of(node)]);
    }
    const bool keeps_parents = !is_new() && !entry_.find("states") &&
                               (!was_variable || old->is_continuous() == variable.is_continuous());
    read_definition(nodes[id_], keeps_parents, keeps_variable);
    Model edited = std::move(builder_).finish_model();
    carry_over(edited, keeps_variable);
    return edited;
  }

 private:
  bool is_new() const { return old_ == unobserved; }
  VariableId place_of(VariableId node) const {
    return node + (adds_variable_ && diagram_.is_utility(node) ? 1 : 0);
  }

  /// A decision stays one until it is given probabilities.
  NodeKind defined_kind() const {
    const NodeKind stated = node_kind_of(entry_);
    if (is_new()) return stated;
    const auto is_given = [&](std::string_view key) { return entry_.find(key).has_value(); };
    const bool is_restated = is_given("kind") || std::ranges::any_of(distribution_keys(), is_given);
    const NodeKind kind = is_restated                  ? stated
                          : diagram_.is_utility(old_)  ? NodeKind::utility
                          : diagram_.is_decision(old_) ? NodeKind::decision
                                                       : NodeKind::chance;
    if ((kind == NodeKind::utility) == diagram_.is_utility(old_)) return kind;
    throw Error(ErrorKind::invalid_argument,
                fmt::format("{} cannot change between a variable and a utility", quote(name_)),
                "Give the new one a name of its own. A utility takes a variable's number with the "
                "key \"times\".");
  }

  std::vector<Node> copy_nodes() const {
    std::vector<Node> nodes;
    for (const Node& node : model_.network.nodes()) {
      context_.poll();
      nodes.push_back(node);
    }
    if (adds_variable_) nodes.emplace_back();
    for (const VariableId node : diagram_.utilities()) {
      const std::span<const VariableId> parents = diagram_.value_parents(node);
      nodes.push_back(utility_node(diagram_.name(node), {parents.begin(), parents.end()},
                                   diagram_.utility(node).values));
    }
    if (is_new() && !adds_variable_) nodes.emplace_back();
    return nodes;
  }

  void restore_family(VariableId id, Node& node) {
    builder_.set_parents(id, std::move(node.parents), 0);
    builder_.set_distribution(id, std::move(node.distribution));
    builder_.set_statistics(id, std::move(node.statistics));
  }

  void restore(VariableId old, Node& node) {
    const VariableId id = place_of(old);
    if (diagram_.is_utility(old)) {
      builder_.set_parents(id, std::move(node.parents), 0);
      builder_.set_values(id, std::move(std::get<LinearGaussian>(node.distribution).intercepts), 0,
                          diagram_.utility(old).times);
    } else if (diagram_.is_decision(old)) {
      const Decision& decision = diagram_.decision(old);
      if (decision.has_history) restore_family(id, node);
      builder_.make_decision(id, std::string(decision.remembers ? "" : limited_memory), 0);
      builder_.set_parents(id, diagram_.dag().parents(old), 0);
    } else {
      restore_family(id, node);
    }
  }

  void read_definition(Node& node, bool keeps_parents, bool keeps_variable) {
    const bool was_decision = !is_new() && diagram_.is_decision(old_);
    std::vector<VariableId> parents;
    if (keeps_parents) parents = was_decision ? diagram_.dag().parents(old_) : node.parents;
    if (kind_ == NodeKind::chance) return read_json_family(entry_, id_, builder_, parents);
    if (kind_ == NodeKind::utility) {
      if (is_new() || entry_.find("kind")) return read_json_utility(entry_, id_, builder_);
      return read_json_utility(entry_, id_, builder_, parents, diagram_.utility(old_).times);
    }
    const bool has_history =
        was_decision ? diagram_.decision(old_).has_history : node.statistics != Statistics{};
    if (has_history && keeps_variable && !entry_.find("history")) restore_family(id_, node);
    read_json_decision(entry_, id_, builder_, parents,
                       !was_decision || diagram_.decision(old_).remembers);
  }

  /// A decision or a utility leaves the network's predictions as they were.
  void carry_over(Model& edited, bool keeps_variable) const {
    const bool keeps_predictions =
        kind_ == NodeKind::utility || (kind_ == NodeKind::decision && (is_new() || keeps_variable));
    edited.rules = model_.rules;
    if (keeps_predictions) {
      edited.provenance = model_.provenance;
      edited.regressions = model_.regressions;
    } else {
      edited.provenance = edited_provenance(model_, edited.network, id_);
      edited.regressions = untouched_regressions(model_, edited.network, id_, context_);
      std::erase_if(edited.rules, [&](const Rule& rule) {
        return edited.network.is_continuous(id_) || std::ranges::count(rule.variables, name_) > 0;
      });
    }
    std::erase_if(edited.provenance.ignored,
                  [&](const IgnoredColumn& column) { return column.name == name_; });
    std::erase_if(edited.provenance.fixed_arcs,
                  [&](Arc arc) { return !edited.network.dag().has_arc(arc.parent, arc.child); });
  }

  const Model& model_;
  InfluenceDiagram diagram_;
  Json entry_;
  Context& context_;
  Reservation copy_;
  NetworkBuilder builder_;
  /// The edited node in the model's diagram, and among the edit's own nodes.
  VariableId old_ = unobserved;
  VariableId id_ = 0;
  std::string name_;
  NodeKind kind_ = NodeKind::chance;
  bool adds_variable_ = false;
};

}  // namespace

Model set_variable(const Model& model, std::string_view name, std::string_view definition,
                   Context& context) {
  const JsonDocument document(definition, SourceText(), context);
  return Edit(model, name, document.root(), context).apply();
}

}  // namespace bayes

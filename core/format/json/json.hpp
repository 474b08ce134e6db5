#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/context.hpp"
#include "format/builder.hpp"
#include "format/json/json_document.hpp"
#include "format/json/json_output.hpp"
#include "model/model.hpp"

// The JSON form of a model, described in docs/topics/model-json.md. Text is parsed into a
// `JsonDocument` (json_document.hpp), which remembers where each value stood, for errors.
// json_reader.cpp reads the variables and the provenance, and json_family.cpp each variable's
// parents and distribution. Decision graphs, noisy gates, sparse tables, regressions and the nodes
// of an influence diagram have a syntax and a file of their own; a plain record is read as the
// object of its members (json_record.hpp). json_writer.cpp writes to either output of
// json_output.hpp, of which one makes the text and the other only bounds its length.
//
// authoring.hpp uses the same readers to define a network from single probabilities (define.cpp),
// and to add or replace one variable (set_variable.cpp).

namespace bayes {

inline constexpr int json_version = 2;

Model read_json(SourceText source, Context& context);
std::string write_json(const Model& model, JsonStyle style, Context& context);
/// An upper bound on the text form in a dump.
double most_json_bytes(const Model& model, Context& context);

/// The keys under which an entry of "variables" may give its distribution.
std::span<const std::string_view> distribution_keys();
std::vector<std::string_view> with_distribution_keys(std::vector<std::string_view> keys);

/// Visits, in order, what lies within the arrays that `is_group` accepts, however they are nested.
/// A document is at most `max_nesting` deep.
template <class IsGroup, class Visit>
void for_each_nested(Json value, const IsGroup& is_group, const Visit& visit) {
  if (!is_group(value)) return visit(value);
  for (const Json item : value.items()) for_each_nested(item, is_group, visit);
}

/// What one entry of "variables" says about the variable itself.
Variable read_json_variable(Json entry, std::string name);

/// Its parents, distribution and statistics. Every variable has been added. `parents` stand unless
/// the entry names its own.
void read_json_family(Json entry, VariableId id, NetworkBuilder& builder,
                      const std::vector<VariableId>& parents = {});

std::vector<VariableId> read_json_parents(Json list, const NetworkBuilder& builder);

NodeKind node_kind_of(Json entry);
/// In place of `read_json_family`. The other arguments stand unless the entry has its own.
void read_json_decision(Json entry, VariableId id, NetworkBuilder& builder,
                        std::vector<VariableId> parents = {}, bool remembers = true);
void read_json_utility(Json entry, VariableId id, NetworkBuilder& builder,
                       std::vector<VariableId> parents = {}, std::string times = {});

/// Reads rules `{"given": {...}, key: value}`. `read` takes a rule's value, and `put` then gives it
/// to a configuration. A rule without "given" takes the configurations that no other has.
void read_rules(Json rules, std::string_view key, VariableId id, NetworkBuilder& builder,
                const std::function<void(Json, const std::string&)>& read,
                const std::function<void(std::size_t)>& put);

/// Visits each configuration that a "given" object allows. A parent has one state in it or a list
/// of them, and any state when it is left out.
void for_each_given(Json given, VariableId id, NetworkBuilder& builder,
                    const std::function<void(std::size_t)>& visit);

/// Appends a CPT row: an array of probabilities, an object from states to them, or a certain state.
/// `what` words it for an error.
void read_json_cpt_row(Json cpt_row, VariableId id, NetworkBuilder& builder,
                       const std::function<std::string()>& what, std::vector<double>& cells);

DecisionGraph read_json_tree(Json tree, VariableId id, NetworkBuilder& builder);
DecisionGraph read_json_diagram(Json diagram, VariableId id, NetworkBuilder& builder);
SparseTable read_json_sparse(Json sparse, VariableId id, NetworkBuilder& builder);
LinearGaussian read_json_gaussian(Json gaussian, VariableId id, NetworkBuilder& builder);
void for_each_slope(Json gaussian, const std::function<void(Json)>& visit);
/// Appends the variables that have a slope in it, and are not yet among `parents`.
void add_sloped_parents(Json gaussian, const NetworkBuilder& builder,
                        std::vector<VariableId>& parents);
Noisy read_json_noisy(Json noisy, Gate gate, VariableId id, NetworkBuilder& builder);

/// Whether a gate's dominant state is the first in its "order", which runs from low to high.
constexpr bool lowest_dominates(Gate gate) {
  return gate == Gate::noisy_and || gate == Gate::noisy_min;
}

}  // namespace bayes

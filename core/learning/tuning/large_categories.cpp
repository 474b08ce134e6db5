#include "learning/tuning/large_categories.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "graph/triangulation.hpp"
#include "learning/entities/row_groups.hpp"
#include "learning/tuning/held_out.hpp"
#include "learning/tuning/target_blanket.hpp"
#include "parameters/compact/sparse_learning.hpp"
#include "parameters/family_limits.hpp"

// Screening asks whether rows that share a large category's value agree on another variable more
// often than by chance. It ranks those variables by Cohen's kappa times the logarithm of their
// states, as a rough measure of the information at stake. An arc to or from one of the best gains
//
//     L(child | parent) - L(child | its present parents) - D (ln(variables) + first_parent_price K)
//
// where L is the leave-one-out log-likelihood, the first of them under a sparse table. D is the
// family's design effect, and the child has K states.

namespace bayes {

namespace {

/// For each large category, the variables that are scored in full.
constexpr std::size_t most_partners = 4;
/// About how many rows show which those are.
constexpr double screening_rows = 1 << 16;
/// Standard errors by which rows of one value must agree more than chance.
constexpr double clear_agreement = 3;
/// With more observations than this to a row, the rows are taken for the counts of a GROUP BY.
constexpr double grouped_observations = 2;
/// Keeps the merit positive, so that variables without agreement still rank by their states.
constexpr double least_kappa = 1e-6;

struct Link {
  Arc arc;
  double gain = 0;
  /// The share of the table's cells that inference on it visits.
  double density = 1;
};

class Linker {
 public:
  Linker(const Dag& dag, const Prepared& prepared, const StructureOptions& structure,
         Context& context)
      : dag_(dag),
        prepared_(prepared),
        data_(prepared.data),
        structure_(structure),
        observations_(data_.total_weight() / data_.design.mean.own),
        context_(context) {}

  /// Best first.
  std::vector<Link> links() const {
    std::set<Arc> arcs;
    for (VariableId id = 0; id < data_.size(); ++id) {
      if (data_.states(id) <= many_states) continue;
      for (const VariableId partner : partners_of(id)) {
        for (const Arc& arc : {Arc{id, partner}, Arc{partner, id}}) {
          if (may_link(arc)) arcs.insert(arc);
        }
      }
    }
    std::vector<Link> links;
    for (const Arc& arc : arcs) {
      context_.progress("linking large categories", 1.0 * links.size() / arcs.size());
      links.push_back(score(arc));
    }
    std::erase_if(links, [](const Link& link) { return link.gain <= 0; });
    // Rounded, so that the order of rows breaks no tie.
    std::ranges::stable_sort(links, std::greater(),
                             [](const Link& link) { return static_cast<float>(link.gain); });
    return links;
  }

 private:
  /// Whether the two are adjacent, or their table was small enough for tuning to try.
  bool was_tried(VariableId first, VariableId second) const {
    const double cells = 1.0 * data_.states(first) * data_.states(second);
    const std::optional<VariableId> target = prepared_.target;
    const bool has_target =
        (first == target || second == target) && data_.states(*target) <= many_states;
    return dag_.adjacent(first, second) ||
           cells <= (has_target ? most_target_pair_cells(observations_)
                                : most_family_cells(joint_cells_per_row * observations_));
  }

  bool may_link(const Arc& arc) const {
    const Constraints& constraints = structure_.constraints;
    const std::optional<VariableId> target = prepared_.target;
    const bool changes_blanket =
        target && (dag_.has_arc(*target, arc.child) ||
                   (arc.child == target && constraints.allows(arc.child, arc.parent)));
    return !changes_blanket && constraints.allows(arc.parent, arc.child) &&
           constraints.max_parents() > 0 && constraints.required_parents(arc.child).empty();
  }

  /// The rows of some of a variable's states, each state a group.
  RowGroups screening_groups(VariableId id) const {
    const auto step = static_cast<int>(
        std::clamp<double>(data_.rows / screening_rows, 1, 1.0 * data_.states(id) / many_states));
    std::vector<Rows> by_state(data_.states(id) / step + 1);
    for (std::uint32_t row = 0; row < data_.rows; ++row) {
      const State state = data_.columns[id].at(row);
      if (state != unobserved && state % step == 0) by_state[state / step].push_back(row);
    }
    RowGroups groups;
    for (const Rows& rows : by_state) groups.add(rows);
    return groups;
  }

  std::vector<VariableId> partners_of(VariableId id) const {
    std::vector<VariableId> others;
    for (VariableId other = 0; other < data_.size(); ++other) {
      if (other != id && !was_tried(id, other)) others.push_back(other);
    }
    if (others.empty()) return {};
    const Reservation memory = context_.reserve(16.0 * data_.rows, "linking large categories");
    const RowGroups groups = screening_groups(id);
    // A row of weight 100 is 100 rows that agree, which the groups do not show.
    const bool is_grouped = observations_ > grouped_observations * data_.rows;
    std::vector<std::pair<float, VariableId>> ranked;
    Rows codes(data_.rows);
    for (const VariableId other : others) {
      for (const std::uint32_t row : groups.items()) codes[row] = data_.columns[other].at(row) + 1;
      const Agreement found = agreement_within(groups, codes, data_.states(other) + 1, context_);
      const double noise = std::sqrt(found.by_chance / std::max(found.rows, 1.0));
      if (!is_grouped && found.within - found.by_chance <= clear_agreement * noise) continue;
      ranked.emplace_back(-std::max(found.kappa(), least_kappa) * std::log(data_.states(other)),
                          other);
    }
    std::ranges::sort(ranked);
    others.clear();
    for (const auto& [merit, other] : ranked) {
      if (others.size() < most_partners || other == prepared_.target) others.push_back(other);
    }
    return others;
  }

  /// What the child's present parents gain over none.
  double present_gain(VariableId child) const {
    if (dag_.parents(child).empty()) return 0;
    const Reservation memory = context_.reserve(4.0 * data_.rows * (dag_.parents(child).size() + 1),
                                                "linking large categories");
    std::vector<CodedVariable> members;
    for (const VariableId id : family_of(dag_, child)) {
      members.emplace_back(prepared_.variables[id], data_.columns[id],
                           data_.design.correlation(id));
    }
    CodedFamily family;
    for (const CodedVariable& member : members) family.push_back(&member);
    const RowWeights rows{data_.weights, data_.kinships, data_.design.mean};
    return hold_out(family, rows, context_).log_likelihood() -
           hold_out({family.back()}, rows, context_).log_likelihood();
  }

  Link score(const Arc& arc) const {
    const VariableId family[] = {arc.parent, arc.child};
    const double correlation = data_.design.correlation(arc.child, std::span(family).first(1));
    const double effect = data_.design.mean.design_effect(correlation);
    const FamilyShape shape{{data_.states(arc.parent)}, data_.states(arc.child)};
    const FamilyCombinations cells = family_combinations(
        distinct_combinations(data_, family, context_), correlation, effect, context_);
    const SparseEstimate estimate =
        estimate_sparse_table(cells, shape, prepared_.variables[arc.child], std::nullopt, context_);
    const double price = effect * (std::log(data_.size()) + first_parent_price * shape.states);
    const double gain = estimate.held_out - estimate.held_out_alone - price;
    return {arc, gain > 0 ? gain - present_gain(arc.child) : 0,
            std::min(1.0, (cells.size() + shape.configurations()) / shape.cells())};
  }

  const Dag& dag_;
  const Prepared& prepared_;
  const Dataset& data_;
  const StructureOptions& structure_;
  double observations_;
  Context& context_;
};

bool has_given_form(const Variable& variable, const ParameterOptions& parameters) {
  const auto asked = parameters.variables.find(variable.name);
  return asked != parameters.variables.end() &&
         (asked->second.distribution || !asked->second.prior.empty());
}

}  // namespace

std::vector<VariableId> link_large_categories(Dag& dag, const Prepared& prepared,
                                              const StructureOptions& structure,
                                              const ParameterOptions& parameters,
                                              Context& context) {
  const std::vector<Link> links = Linker(dag, prepared, structure, context).links();
  if (links.empty()) return {};
  const std::vector<int> states = prepared.data.state_counts();
  const double budget =
      std::max(structure.budget.max_cells, junction_tree_cells(dag, states, context));
  std::vector<SparseLink> taken;
  std::vector<VariableId> children;
  for (const Link& link : links) {
    const auto [parent, child] = link.arc;
    if (std::ranges::count(children, child) > 0 || dag.has_path(child, parent) ||
        has_given_form(prepared.variables[child], parameters)) {
      continue;
    }
    Dag linked = dag;
    for (const VariableId old : dag.parents(child)) linked.remove_arc(old, child);
    linked.add_arc(parent, child);
    taken.push_back({parent, child, link.density});
    if (junction_tree_cells(linked, states, context, taken) > budget) {
      taken.pop_back();
      continue;
    }
    dag = std::move(linked);
    children.push_back(child);
  }
  return children;
}

}  // namespace bayes

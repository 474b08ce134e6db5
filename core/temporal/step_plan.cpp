#include "temporal/step_plan.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <set>

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/core.h>

#include "parameters/family_limits.hpp"

namespace bayes {
namespace {

constexpr int most_gaussian_unknowns = 2000;
constexpr std::size_t most_inner_cells = 1024;
constexpr const char* particle_hint =
    "The method \"particle_filter\" estimates the answer from samples.";

enum Status : char { known_value, unknown_value, ignored_value };

/// Ascending; in a table the last varies fastest.
using Scope = std::vector<Slot>;
using Strides = std::map<Slot, std::size_t>;

bool in_scope(const Scope& scope, Slot slot) {
  return std::ranges::binary_search(scope, slot);
}

std::size_t stride_in(const Strides& strides, Slot slot) {
  const auto found = strides.find(slot);
  return found == strides.end() ? 0 : found->second;
}

}  // namespace

class StepPlanBuilder {
 public:
  StepPlanBuilder(StepPlanner& planner, std::string_view statuses, int step, Context& context)
      : planner_(planner),
        slices_(*planner.slices_),
        network_(slices_.network()),
        wanted_(*planner.wanted_),
        statuses_(statuses),
        step_(step),
        context_(context) {}

  StepPlan build() && {
    find_messages();
    std::vector<VariableId> continuous;
    for (const VariableId node : live_nodes()) {
      if (network_.is_continuous(node)) {
        continuous.push_back(node);
      } else {
        add_discrete_family(node);
      }
    }
    group_equations(continuous);
    plan_moves();
    return std::move(plan_);
  }

 private:
  struct Factor {
    FrontierMove move;
    Strides strides{};
  };

  Status status(Slot slot) const {
    const Scope& watched = planner_.watched_;
    const auto found = std::ranges::lower_bound(watched, slot);
    return found == watched.end() || *found != slot
               ? known_value
               : static_cast<Status>(statuses_[found - watched.begin()]);
  }
  bool is_number(Slot slot) const { return network_.is_continuous(slot.variable); }
  int states(Slot slot) const { return network_.states(slot.variable); }
  std::ptrdiff_t offset(Slot slot) const {
    return StepValues{nullptr, nullptr, slices_.size()}.offset(slot);
  }
  std::optional<std::size_t> wanted_position(Slot slot) const {
    const auto found = std::ranges::find(wanted_.variables, slot.variable);
    if (slot.lag > 0 || found == wanted_.variables.end()) return std::nullopt;
    return found - wanted_.variables.begin();
  }
  double cells_of(const Scope& scope) const {
    double cells = 1;
    for (const Slot slot : scope) cells *= states(slot);
    return cells;
  }
  Strides strides_of(const Scope& scope) const {
    Strides strides;
    std::size_t stride = 1;
    for (auto slot = scope.rbegin(); slot != scope.rend(); stride *= states(*slot++))
      strides[*slot] = stride;
    return strides;
  }
  /// The parents, and then the child.
  Scope family_of(VariableId node) const {
    Scope family;
    for (const VariableId parent : network_.parents(node)) family.push_back(slices_.slot(parent));
    family.push_back(slices_.slot(node));
    return family;
  }
  void claim(double bytes) {
    planner_.memory_.resize(static_cast<double>(planner_.memory_.bytes()) + bytes, "the plans");
  }

  [[noreturn]] void refuse_size(std::string_view size) const {
    throw OutOfReach(ErrorKind::limit_exceeded,
                     fmt::format("the message between steps would be too large: {}", size),
                     particle_hint);
  }
  void require_cells(double cells) const {
    if (cells > planner_.limits_.most_cells)
      refuse_size(fmt::format("a step needs {:.3g} cells", cells));
  }

  void find_messages() {
    for (const Slot slot : planner_.watched_) {
      if (status(slot) != unknown_value) continue;
      const bool is_constant = slices_.is_constant(slot.variable);
      if (is_constant ? step_ > 0 : slot.lag > 0) incoming_[is_number(slot)].push_back(slot);
      if (is_constant || slot.lag < slices_.reach(slot.variable))
        outgoing_[is_number(slot)].push_back(slot);
    }
    require_cells(std::max(cells_of(incoming_[0]), cells_of(outgoing_[0])));
    plan_.incoming_cells = static_cast<std::size_t>(cells_of(incoming_[0]));
    plan_.outgoing_cells = static_cast<std::size_t>(cells_of(outgoing_[0]));
  }

  /// Parents first, and without the barren ones.
  std::vector<VariableId> live_nodes() {
    std::vector<VariableId> nodes;
    std::set<Slot> needed;
    for (auto id = planner_.members_.rbegin(); id != planner_.members_.rend(); ++id) {
      const Slot own{*id, 0};
      const bool is_unknown = status(own) == unknown_value;
      if (status(own) == ignored_value || (slices_.is_constant(*id) && step_ > 0) ||
          (slices_.is_calendar(*id) && !is_unknown) ||
          (is_unknown && !needed.contains(own) && !wanted_position(own) &&
           !in_scope(outgoing_[is_number(own)], own)))
        continue;
      const VariableId node = slices_.node_at(*id, step_);
      const Scope family = family_of(node);
      if (std::ranges::none_of(family, [&](Slot slot) { return status(slot) == ignored_value; })) {
        nodes.push_back(node);
        needed.insert(family.begin(), family.end());
      } else if (is_unknown && is_number(own)) {
        throw OutOfReach(ErrorKind::unsupported,
                         fmt::format("the hidden {} depends on values that cannot be inferred",
                                     quote(slices_.variable(*id).name)));
      } else if (is_unknown) {
        factors_.push_back({{FrontierMove::Factor::one, 0}, {{own, 0}}});
      }
    }
    claim(400.0 * static_cast<double>(planner_.members_.size()));
    return {nodes.rbegin(), nodes.rend()};
  }

  /// Splits the discrete members of a family into the known and the unknown ones.
  Strides split_members(VariableId node, KnownMembers& known) const {
    Strides unknown;
    const Scope family = family_of(node);
    std::size_t stride = 1;
    for (auto slot = family.rbegin(); slot != family.rend(); stride *= states(*slot++)) {
      if (planner_.is_optional_[slot->variable]) known.optional.push_back(offset(*slot));
      if (is_number(*slot)) continue;
      if (status(*slot) == known_value) known.terms.emplace_back(offset(*slot), stride);
      if (status(*slot) == unknown_value) unknown[*slot] = stride;
    }
    return unknown;
  }

  void add_discrete_family(VariableId node) {
    Factor factor{{FrontierMove::Factor::family, node}};
    factor.strides = split_members(node, factor.move.known);
    if (factor.strides.empty()) {
      plan_.known_families.push_back({node, std::move(factor.move.known)});
      return;
    }
    if (!factor.move.known.optional.empty()) {
      factor.move.factor = FrontierMove::Factor::optional_family;
      std::size_t cells = plan_.ones.size();
      for (const auto& [slot, stride] : factor.strides)
        cells = std::max(cells, stride * states(slot));
      claim(16.0 * static_cast<double>(cells - plan_.ones.size()));
      plan_.ones.resize(cells, 1);
      plan_.zeros.resize(cells, 0);
    }
    factors_.push_back(std::move(factor));
  }

  /// The offsets of each combination of some variables.
  std::vector<FrontierMove::Offsets> offsets_of(std::span<const Slot> scope, const Strides& table,
                                                const Strides& factor) {
    std::vector<FrontierMove::Offsets> all{{0, 0}};
    claim(sizeof(FrontierMove::Offsets) * cells_of({scope.begin(), scope.end()}));
    for (const Slot slot : scope) {
      const auto in_table = static_cast<std::uint32_t>(stride_in(table, slot));
      const auto in_factor = static_cast<std::uint32_t>(stride_in(factor, slot));
      std::vector<FrontierMove::Offsets> finer;
      finer.reserve(all.size() * states(slot));
      for (const FrontierMove::Offsets coarse : all) {
        context_.poll();
        for (std::uint32_t state = 0; state < static_cast<std::uint32_t>(states(slot)); ++state)
          finer.push_back({coarse.table + state * in_table, coarse.factor + state * in_factor});
      }
      all = std::move(finer);
    }
    return all;
  }

  /// Families that share an unknown number share their switches.
  void group_equations(const std::vector<VariableId>& nodes) {
    const std::size_t message = nodes.size();
    boost::disjoint_sets_with_storage<> blocks(nodes.size() + 1);
    std::map<Slot, std::size_t> holders;
    for (const Scope& scope : {incoming_[1], outgoing_[1]}) {
      for (const Slot slot : scope) holders[slot] = message;
    }
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      for (const Slot slot : family_of(nodes[index])) {
        if (is_number(slot) && status(slot) == unknown_value)
          blocks.union_set(index, holders.emplace(slot, index).first->second);
      }
    }
    std::vector<std::set<Slot>> switches(nodes.size() + 1);
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      for (const Slot slot : family_of(nodes[index])) {
        if (is_number(slot) || status(slot) != unknown_value) continue;
        if (blocks.find_set(index) == blocks.find_set(message)) refuse_regimes(nodes[index], slot);
        switches[blocks.find_set(index)].insert(slot);
      }
    }
    std::map<Scope, std::vector<VariableId>> groups{{{}, {}}};
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      const std::set<Slot>& own = switches[blocks.find_set(index)];
      groups[{own.begin(), own.end()}].push_back(nodes[index]);
    }
    for (const auto& [scope, members] : groups) add_group(scope, members);
  }

  [[noreturn]] void refuse_regimes(VariableId node, Slot cause) const {
    throw OutOfReach(
        ErrorKind::unsupported,
        fmt::format("no exact answer: the unobserved {} switches {} between regimes, while a "
                    "number is unobserved too",
                    quote(slices_.variable(cause.variable).name),
                    quote(slices_.variable(slices_.slot(node).variable).name)),
        particle_hint);
  }

  void add_group(const Scope& switches, const std::vector<VariableId>& nodes) {
    require_cells(cells_of(switches));
    GaussianGroup group{.cases = static_cast<std::size_t>(cells_of(switches))};
    std::map<Slot, int> positions;
    const auto position_of = [&](Slot slot) {
      return positions.emplace(slot, positions.size()).first->second;
    };
    for (const Slot slot : switches.empty() ? incoming_[1] : Scope()) position_of(slot);
    group.incoming = static_cast<int>(positions.size());
    for (const VariableId node : nodes) {
      Equation equation{node};
      for (const auto [table, factor] :
           offsets_of(switches, {}, split_members(node, equation.known)))
        equation.by_case.push_back(factor);
      bool is_observed = true;
      for (const VariableId member : network_.numbers_in_family(node)) {
        const Slot slot = slices_.slot(member);
        const bool is_known = status(slot) == known_value;
        equation.numbers.push_back(
            {offset(slot), is_known ? Equation::is_known : position_of(slot)});
        is_observed = is_observed && is_known;
      }
      (is_observed ? group.observed : group.equations).push_back(std::move(equation));
    }
    for (const Slot slot : switches.empty() ? outgoing_[1] : Scope())
      group.outgoing.push_back(position_of(slot));
    group.unknowns = static_cast<int>(positions.size());
    if (group.unknowns > most_gaussian_unknowns)
      refuse_size(fmt::format("a step has {} unobserved numbers", group.unknowns));
    for (const auto& [slot, position] : positions) {
      if (const auto wanted = wanted_position(slot))
        group.readouts.emplace_back(wanted_.places[*wanted], position);
    }
    group.weights = std::exchange(plan_.workspace, plan_.workspace + group.cases);
    plan_.operations +=
        static_cast<double>(group.cases * nodes.size()) * (10 + std::pow(group.unknowns, 2));
    if (!switches.empty()) {
      factors_.push_back({{FrontierMove::Factor::group, static_cast<int>(plan_.groups.size())},
                          strides_of(switches)});
    }
    plan_.groups.push_back(std::move(group));
  }

  static Scope joined(Scope scope, const Factor& factor) {
    for (const auto& [slot, stride] : factor.strides) {
      if (!in_scope(scope, slot)) scope.insert(std::ranges::lower_bound(scope, slot), slot);
    }
    return scope;
  }

  /// Takes the cheapest factor next, and of those the one that leaves the smallest table.
  void plan_moves() {
    Scope scope = incoming_[0];
    for (const Factor& factor : factors_) {
      for (const auto& [slot, stride] : factor.strides) ++mentions_[slot];
    }
    const auto kept_of = [&](const Factor& factor) {
      Scope kept = joined(scope, factor);
      std::erase_if(kept, [&](Slot slot) {
        const bool is_new_answer = wanted_position(slot) && !in_scope(scope, slot);
        return mentions_[slot] == (factor.strides.contains(slot) ? 1 : 0) && !is_new_answer &&
               !in_scope(outgoing_[0], slot);
      });
      return kept;
    };
    while (!factors_.empty() || scope != outgoing_[0] || (plan_.moves.empty() && !scope.empty())) {
      if (factors_.empty()) factors_.push_back({{FrontierMove::Factor::one, 0}});
      const auto best = std::ranges::min_element(factors_, {}, [&](const Factor& factor) {
        context_.poll();
        return std::pair(cells_of(joined(scope, factor)), cells_of(kept_of(factor)));
      });
      Scope kept = kept_of(*best);
      for (const auto& [slot, stride] : best->strides) --mentions_[slot];
      add_move(std::move(*best), scope, kept);
      factors_.erase(best);
      scope = std::move(kept);
    }
    for (const auto& [slot, readout] : readouts_) plan_.readouts.push_back(readout);
  }

  void add_move(Factor factor, const Scope& before, const Scope& kept) {
    Scope summed = joined(before, factor);
    require_cells(cells_of(summed));
    plan_.operations += cells_of(summed);
    std::erase_if(summed, [&](Slot slot) { return in_scope(kept, slot); });
    std::size_t split = kept.size();
    for (std::size_t cells = 1; split > 0 && cells < most_inner_cells;)
      cells *= states(kept[--split]);
    const Strides table = strides_of(before);
    FrontierMove& move = factor.move;
    move.outer = offsets_of(std::span(kept).first(split), table, factor.strides);
    move.inner = offsets_of(std::span(kept).subspan(split), table, factor.strides);
    move.summed = offsets_of(summed, table, factor.strides);
    move.result = std::exchange(plan_.workspace, plan_.workspace + move.cells());
    for (const auto& [slot, stride] : strides_of(kept)) {
      if (const auto wanted = wanted_position(slot))
        readouts_[slot] = {*wanted, wanted_.places[*wanted], plan_.moves.size(), stride,
                           states(slot)};
    }
    plan_.moves.push_back(std::move(move));
  }

  StepPlanner& planner_;
  const Slices& slices_;
  const Network& network_;
  const Wanted& wanted_;
  std::string_view statuses_;
  int step_;
  Context& context_;
  /// The discrete part of each message, and then the continuous one.
  Scope incoming_[2];
  Scope outgoing_[2];
  /// Those that the table has yet to take in, and how many of them hold each variable.
  std::vector<Factor> factors_;
  std::map<Slot, int> mentions_;
  std::map<Slot, StateReadout> readouts_;
  StepPlan plan_;
};

Wanted::Wanted(const Slices& slices, std::vector<VariableId> ids, bool intervals)
    : variables(std::move(ids)), has_intervals(intervals) {
  for (const VariableId id : variables) {
    const Variable& variable = slices.variable(id);
    places.push_back(places.back() + (variable.is_continuous() ? summaries : variable.size()));
  }
}

void Wanted::write_known(const Slices& slices, StepValues values, double* answers) const {
  for (std::size_t index = 0; index < variables.size(); ++index) {
    const VariableId id = variables[index];
    if (values.states[id] < 0) continue;
    const bool is_number = slices.variable(id).is_continuous();
    std::fill(answers + places[index], answers + places[index + 1],
              is_number ? values.numbers[id] : 0);
    answers[places[index] + (is_number ? deviation : values.states[id])] = is_number ? 0 : 1;
  }
}

StepPlanner::StepPlanner(const Slices& slices, std::vector<VariableId> members,
                         const std::vector<bool>& uncertain, const Wanted& wanted, Limits limits,
                         Context& context)
    : slices_(&slices),
      members_(std::move(members)),
      wanted_(&wanted),
      limits_(std::move(limits)),
      memory_(context.memory()) {
  find_optional(uncertain);
  for (const VariableId id : members_) {
    for (int lag = 0; uncertain[id] && !is_optional_[id] && lag <= slices.reach(id); ++lag)
      watched_.push_back({id, lag});
  }
  std::ranges::sort(watched_);
  key_.resize(watched_.size() + sizeof(int));
}

// Beside a NULL that is inferred, a family that drops out may leave that one barren. And an unknown
// number cannot do without its family. Both take plans of their own.
void StepPlanner::find_optional(const std::vector<bool>& uncertain) {
  const auto is_inferred = [&](VariableId id) { return uncertain[id] && limits_.infers[id]; };
  is_optional_.resize(slices_->size());
  for (const VariableId id : members_) is_optional_[id] = uncertain[id] && !is_inferred(id);
  for (const VariableId id : members_) {
    for (const VariableId node : slices_->nodes_of(id)) {
      std::vector<VariableId> family = family_of(slices_->network().dag(), node);
      for (VariableId& member : family) member = slices_->slot(member).variable;
      const bool infers_null = std::ranges::any_of(family, [&](VariableId member) {
        return is_inferred(member) && !slices_->variable(member).is_never_observed();
      });
      if (!infers_null && !(is_inferred(id) && slices_->variable(id).is_continuous())) continue;
      for (const VariableId member : family) is_optional_[member] = false;
    }
  }
}

void StepPlanner::forget_plans() {
  plans_.clear();
  last_key_.clear();
  memory_.resize(0, {});
}

const StepPlan& StepPlanner::plan_at(StepValues values, std::size_t step, Context& context) {
  const auto level = static_cast<int>(std::min<std::size_t>(step, slices_->warm_up()));
  char* status = key_.data();
  for (const Slot slot : watched_) {
    const State state = slot.lag > level ? left_out : values.state(slot);
    const bool is_inferred = limits_.infers[slot.variable];
    *status++ = state >= 0                           ? known_value
                : state == unobserved && is_inferred ? unknown_value
                                                     : ignored_value;
  }
  std::memcpy(status, &level, sizeof level);
  if (key_ == last_key_) return *last_;
  auto found = plans_.find(key_);
  if (found == plans_.end()) {
    memory_.resize(static_cast<double>(memory_.bytes() + key_.size()), "the plans");
    auto plan = std::make_unique<StepPlan>(StepPlanBuilder(*this, key_, level, context).build());
    found = plans_.emplace(key_, std::move(plan)).first;
  }
  last_key_ = key_;
  last_ = found->second.get();
  return *last_;
}

std::vector<StepPlanner> plan_chains(const Slices& slices, const std::vector<bool>& uncertain,
                                     const Wanted& wanted, const StepPlanner::Limits& limits,
                                     Context& context) {
  // Families without an uncertain member all go to one more chain.
  const VariableId certain = slices.size();
  boost::disjoint_sets_with_storage<> chains(slices.size() + 1);
  for (VariableId id = 0; id < slices.size(); ++id) {
    bool is_certain = !uncertain[id];
    for (const VariableId node : slices.nodes_of(id)) {
      for (const VariableId parent : slices.network().parents(node)) {
        if (!uncertain[slices.slot(parent).variable]) continue;
        chains.union_set(id, slices.slot(parent).variable);
        is_certain = false;
      }
    }
    if (is_certain) chains.union_set(id, certain);
  }
  std::map<VariableId, std::vector<VariableId>> members;
  for (const VariableId id : slices.order()) members[chains.find_set(id)].push_back(id);
  std::vector<StepPlanner> planners;
  planners.reserve(members.size());
  for (auto& [root, own] : members)
    planners.emplace_back(slices, std::move(own), uncertain, wanted, limits, context);
  return planners;
}

}  // namespace bayes

#include "inference/exact/component_plan.hpp"

#include <algorithm>
#include <limits>

// Turns a component into a `Plan` (factor/plan.hpp). Its leaves are the component's factors and
// likelihoods, cut down to the free variables and to the states that those may still take:
//
//     leaf[cell] = values[anchor + offsets[cell]]
//     anchor     = sum over the fixed members of  state * stride
//
// Only the anchor depends on the fixed states, so one plan serves all of them. The goal decides
// what the plan computes, with m the selected variables and h the others:
//
//     sum, marginals, trace   sum over all but the kept variables of  product of the leaves
//     likeliest               max over m of  sum over h of  product of the leaves
//
// The second, marginal MAP, must eliminate h before m. `Goal::bound` lifts that constraint, and a
// maximum that moves inside a sum can only raise the result (Park and Darwiche, 2003).
//
// The cost is exponential in the width of the elimination order, and the best order is NP-hard to
// find. So a sketch takes an order that was found once for the whole graph, and `improve` searches
// for a better one only as long as the plan's own cost warrants.

namespace bayes {
namespace {

/// A search for an order pays only past this many multiplications per variable.
constexpr double search_cost_per_variable = 12000;
/// The order from the roots down is tried too while the best plan still costs this many searches.
constexpr double searches_worth_a_sweep = 2;
/// The nanoseconds of searching that each cell of a plan is worth.
constexpr double search_work_per_cell = 0.05;
/// The most greedy eliminations in one search, however costly the plan.
constexpr int most_search_attempts = 300;
/// Finding a CPT row of a sparse table takes as long as this many multiplications.
constexpr double operations_per_look_up = 16;
/// In choosing where to read a marginal, this many cells of a step count as one cell that is read.
constexpr double step_cells_per_read_cell = 4;

}  // namespace

std::size_t ComponentPlan::bytes() const {
  return sizeof(*this) + plan.bytes() + states.bytes() + anchors.bytes() + offsets.bytes() +
         leaves.capacity() * sizeof(Leaf) +
         (variables.capacity() + fixed.capacity() + homes.capacity()) * sizeof(int);
}

Planner::Planner(const FactorGraph& graph, const Domains& domains)
    : graph_(&graph), domains_(&domains), positions_(graph.variables()) {}

std::uint8_t Planner::stage(int variable) const {
  if (request_.goal == Goal::likeliest) return request_.selected[variable];
  return std::ranges::find(request_.kept, variable) == request_.kept.end() ? 0 : 1;
}

void Planner::sort_by(std::span<const int> ranks) {
  std::vector<int>& variables = current_.variables;
  keys_.clear();
  for (const std::uint64_t variable : variables) {
    const std::uint64_t late = stage(static_cast<int>(variable));
    // Stage, rank and variable in one integer, which sorts by them in that order.
    keys_.push_back(late << 63 | static_cast<std::uint64_t>(ranks[variable]) << 32 | variable);
  }
  std::sort(keys_.begin(), keys_.end());
  std::ranges::transform(keys_, variables.begin(), [](auto key) { return static_cast<int>(key); });
}

void Planner::follow(std::span<const int> positions) {
  const std::vector<int> previous = current_.variables;
  std::ranges::transform(positions, current_.variables.begin(),
                         [&](int at) { return previous[at]; });
}

void Planner::sketch(const Component& component, const PlanRequest& request, Context& context) {
  component_ = &component;
  request_ = request;
  current_.variables = component.variables;
  // Two variables have no order to speak of, and the graph's takes a search on first use.
  if (component.variables.size() > 2) {
    sort_by(graph_->ranks(context));
  } else {
    sort_by(graph_->sweep_ranks());
  }
  revise(context);
}

void Planner::revise(Context& context) {
  const auto is_fixed = [&](int variable) { return domains_->is_fixed(variable); };
  current_.fixed.clear();
  std::ranges::copy_if(component_->variables, std::back_inserter(current_.fixed), is_fixed);
  if (!current_.fixed.empty()) std::erase_if(current_.variables, is_fixed);
  build(context);
}

void Planner::order_by(Heuristic heuristic, Context& context) {
  follow(eliminate_greedily(hypergraph(), heuristic, context).order);
  build(context);
}

void Planner::improve(double uses, Context& context) {
  const double search_cost =
      search_cost_per_variable * static_cast<double>(current_.variables.size());
  if (plan().operations * uses < search_cost) return;
  std::vector<int> best = current_.variables;
  double least = plan().operations;
  const auto try_order = [&] {
    build(context);
    if (plan().operations >= least) return;
    least = plan().operations;
    best = current_.variables;
  };
  const EliminationEffort effort{most_search_attempts, search_work_per_cell * uses, least};
  if (const Elimination found = search_elimination(hypergraph(), effort, context);
      !found.order.empty()) {
    follow(found.order);
    try_order();
  }
  if (least * uses > searches_worth_a_sweep * search_cost) {
    sort_by(graph_->sweep_ranks());
    try_order();
  }
  if (current_.variables == best) return;
  current_.variables = std::move(best);
  build(context);
}

Hypergraph Planner::hypergraph() const {
  Hypergraph graph{.sizes = plan().sizes};
  for (int leaf = 1; leaf <= plan().leaves(); ++leaf) {
    if (plan().scopes[leaf].size() > 1) graph.scopes.add(plan().scopes[leaf]);
  }
  for (const int variable : current_.variables) graph.stages.push_back(stage(variable));
  for (const auto& [table, child, cells_per_cpt_row] : plan().sparse_leaves) {
    const int largest =
        std::ranges::max(plan().scopes[table], {}, [&, child = child](int position) {
          return position == child ? 0 : plan().sizes[position];
        });
    graph.links.push_back({largest, child, (1 + cells_per_cpt_row) / plan().sizes[child]});
  }
  return graph;
}

std::span<const FactorGraph::Member> Planner::members_of(const ComponentPlan::Leaf& leaf) {
  using enum ComponentPlan::Source;
  if (leaf.source == factor || leaf.source == sparse_factor) return graph_->members(leaf.index);
  single_ = {leaf.index, 1};
  return {&single_, 1};
}

void Planner::add_leaf(ComponentPlan::Source source, int index) {
  Lists<int>& scopes = current_.plan.scopes;
  current_.leaves.push_back({source, index});
  for (const auto& member : members_of(current_.leaves.back())) {
    if (domains_->is_fixed(member.variable)) continue;
    scopes.push(positions_[member.variable]);
    const std::span<int> scope = scopes.open();
    for (std::size_t at = scope.size() - 1; at > 0 && scope[at - 1] > scope[at]; --at) {
      std::swap(scope[at - 1], scope[at]);
    }
  }
  scopes.close();
}

/// Returns the CPT rows of the table that filling the leaf looks up.
double Planner::add_sparse_leaf(int factor) {
  Plan& plan = current_.plan;
  const int table = plan.scopes.size();
  add_leaf(ComponentPlan::Source::sparse_factor, factor);
  const VariableId node = graph_->factor(factor).owner;
  const int child = domains_->is_fixed(node) ? Plan::none : positions_[node];
  double cpt_rows = 1;
  for (const int position : plan.scopes[table]) {
    if (position != child) cpt_rows *= plan.sizes[position];
    current_.sparse_size += plan.sizes[position];
  }
  if (child == Plan::none || plan.scopes[table].size() == 1 || request_.dense_leaves)
    return cpt_rows;

  const Network& network = graph_->network();
  const auto& sparse = std::get<SparseTable>(network.node(node).distribution);
  const double per_cpt_row = cells_per_cpt_row(sparse, network.shape(node).configurations());
  plan.sparse_leaves.push_back({table, child, per_cpt_row});
  current_.sparse_size += cpt_rows * per_cpt_row;
  // A marginal is read from a dense table, and the child may be in no other.
  if (request_.goal == Goal::marginals) add_leaf(ComponentPlan::Source::toggle, node);
  return cpt_rows;
}

void Planner::build(Context& context) {
  Plan& plan = current_.plan;
  std::vector<int>& variables = current_.variables;
  std::ranges::copy(request_.kept, variables.end() - std::ssize(request_.kept));
  const bool maximises = request_.goal == Goal::likeliest || request_.goal == Goal::bound;
  plan.sizes.clear();
  plan.reductions.clear();
  current_.states.clear();
  for (const int variable : variables) {
    positions_[variable] = static_cast<int>(plan.sizes.size());
    domains_->for_each_state(variable, [&](State state) { current_.states.push(state); });
    plan.sizes.push_back(static_cast<int>(current_.states.open().size()));
    current_.states.close();
    plan.reductions.push_back(maximises && request_.selected[variable] != 0 ? Reduction::max
                                                                            : Reduction::sum);
  }
  plan.reductions.resize(variables.size() - request_.kept.size());

  plan.scopes.clear();
  plan.scopes.close();
  plan.sparse_leaves.clear();
  current_.leaves.clear();
  current_.sparse_size = 0;
  if (request_.goal == Goal::bound) {
    for (const int variable : variables) add_leaf(ComponentPlan::Source::toggle, variable);
  }
  double look_ups = 0;
  for (const int factor : component_->factors) {
    if (graph_->factor(factor).is_sparse()) {
      look_ups += add_sparse_leaf(factor);
    } else {
      add_leaf(ComponentPlan::Source::factor, factor);
    }
  }
  for (const int variable : component_->variables) {
    if (!domains_->likelihood(variable).empty())
      add_leaf(ComponentPlan::Source::likelihood, variable);
  }
  builder_.build(plan, request_.goal == Goal::sum || request_.goal == Goal::marginals, context);
  plan.operations += operations_per_look_up * look_ups;
}

void Planner::bind_leaf(int leaf) {
  if (current_.leaves[leaf].source == ComponentPlan::Source::sparse_factor) {
    current_.anchors.close();
    current_.offsets.close();
    return;
  }
  for (const auto& member : members_of(current_.leaves[leaf])) {
    if (domains_->is_fixed(member.variable)) {
      current_.anchors.push(member);
    } else {
      strides_[positions_[member.variable]] = member.stride;
    }
  }
  current_.anchors.close();

  const std::span<std::uint32_t> offsets =
      current_.offsets.extend(static_cast<std::size_t>(plan().tables[leaf + 1].cells));
  current_.offsets.close();
  const std::span<const int> scope = plan().scopes[leaf + 1];
  offsets[0] = 0;
  std::size_t count = 1;
  for (std::size_t index = scope.size(); index-- > 0;) {
    const std::span<const State> states = current_.states[scope[index]];
    const std::uint32_t stride = strides_[scope[index]];
    // The first state comes last, because it overwrites the offsets that the others repeat.
    for (std::size_t state = states.size(); state-- > 0;) {
      const std::uint32_t shift = states[state] * stride;
      std::uint32_t* copy = &offsets[state * count];
      for (std::size_t cell = 0; cell < count; ++cell) copy[cell] = offsets[cell] + shift;
    }
    count *= states.size();
  }
}

void Planner::find_homes() {
  const Plan& plan = current_.plan;
  current_.homes.resize(plan.sizes.size());
  home_costs_.assign(plan.sizes.size(), std::numeric_limits<double>::infinity());
  for (int table = plan.root(); table > Plan::unit; --table) {
    // A result gets its message back anyway, while a leaf's takes one more pass over its step.
    const Plan::Table& entry = plan.tables[table];
    const bool extra = table <= plan.leaves() && entry.reader != Plan::none;
    if (extra && entry.sparse != Plan::none) continue;
    const double cost =
        entry.cells + (extra ? plan.steps[entry.reader].cells / step_cells_per_read_cell : 0);
    for (const int position : plan.scopes[table]) {
      if (cost >= home_costs_[position]) continue;
      home_costs_[position] = cost;
      current_.homes[position] = table;
    }
  }
}

void Planner::bind(bool lay_out) {
  current_.anchors.clear();
  current_.offsets.clear();
  strides_.resize(current_.variables.size());
  for (int leaf = 0; leaf < std::ssize(current_.leaves); ++leaf) bind_leaf(leaf);
  if (request_.goal == Goal::marginals) find_homes();
  if (lay_out) builder_.lay_out(current_.plan);
}

}  // namespace bayes

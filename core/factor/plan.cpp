#include "factor/plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "factor/sparse_contraction.hpp"

// Bucket elimination (Dechter, 1996), on scopes only. Each table waits in the bucket of the first
// of its variables to be eliminated. At the turn of variable x, its bucket's tables become one,
//
//     message = sum over x of  product of the bucket's tables,
//
// which moves on to the bucket of its own first variable. The product is taken two tables at a
// time: the smallest joins whichever of the next smallest gives the fewest cells. The last
// multiplication also sums x out, so the product of the whole bucket is never stored. The steps
// thus form a binary join tree (Shenoy, 1997), and one pass costs
//
//     operations = cells of the leaves + sum over steps of (cells visited + `step_overhead`).
//
// `lay_out` then places the tables in one arena, and turns each step's variables into loops.

namespace bayes {
namespace {

/// A plan with a table of more variables is given up, since no memory could hold it.
constexpr std::size_t widest_scope = 62;
/// Steps up to this size list their cells, which spares them the set-up of loops.
constexpr double most_listed_cells = 96;
/// Longer axes would not fit a block of the contraction.
constexpr std::uint32_t longest_merged_axis = 64;
/// The innermost axis may be this many times as long, since it can be run in vectors and then needs
/// no list of offsets.
constexpr std::uint32_t innermost_axis_factor = 8;
/// How many of a bucket's smallest tables are tried as a partner for the smallest.
constexpr std::size_t partners_tried = 6;

constexpr double given_up = std::numeric_limits<double>::infinity();

double union_cells(const Plan& plan, int first, int second) {
  double cells = plan.tables[second].cells;
  const std::span<const int> held = plan.scopes[second];
  auto next = held.begin();
  for (const int variable : plan.scopes[first]) {
    while (next != held.end() && *next < variable) ++next;
    if (next == held.end() || *next != variable) cells *= plan.sizes[variable];
  }
  return cells;
}

/// Whether `outer` steps exactly over the whole of `inner` in all three tables.
bool continues(const Axis& inner, const Offsets& outer) {
  return outer.output == inner.strides.output * inner.size &&
         outer.first == inner.strides.first * inner.size &&
         outer.second == inner.strides.second * inner.size;
}

void list_cells(std::span<const Axis> innermost_first, std::span<std::uint32_t> cells) {
  cells[0] = 0;
  std::size_t count = 1;
  for (const Axis& axis : innermost_first) {
    // No byte carries into the next, so one addition moves all three places.
    const auto stride =
        std::bit_cast<std::uint32_t>(Plan::Cell{static_cast<std::uint8_t>(axis.strides.output),
                                                static_cast<std::uint8_t>(axis.strides.first),
                                                static_cast<std::uint8_t>(axis.strides.second), 0});
    const std::size_t total = count * axis.size;
    for (std::size_t index = count; index < total; ++index)
      cells[index] = cells[index - count] + stride;
    count = total;
  }
}

/// A variable's stride in a table without the variable `skipped`; 0 if the table lacks it.
std::uint32_t stride_in(const Plan& plan, int table, int variable, int skipped = Plan::none) {
  const std::span<const int> scope = plan.scopes[table];
  std::uint32_t stride = 1;
  for (auto member = scope.rbegin(); member != scope.rend(); ++member) {
    if (*member == skipped) continue;
    if (*member == variable) return stride;
    stride *= plan.sizes[*member];
  }
  return 0;
}

/// The axes that `contract_sparse` takes.
void list_sparse_axes(Plan& plan, const Plan::Step& step) {
  const int child = plan.sparse_leaves[plan.tables[step.first].sparse].child;
  const auto add_axis = [&](int variable) {
    plan.axes.push(
        {static_cast<std::uint32_t>(plan.sizes[variable]),
         {stride_in(plan, step.result, variable), stride_in(plan, step.first, variable, child),
          stride_in(plan, step.second, variable)}});
  };
  add_axis(child);
  for (const int variable : plan.scopes[step.second]) {
    if (!std::ranges::binary_search(plan.scopes[step.first], variable)) add_axis(variable);
  }
  for (const int variable : plan.scopes[step.first]) {
    if (variable != child) add_axis(variable);
  }
}

void charge_leaf(Plan& plan, int leaf) {
  plan.cells += plan.tables[leaf].cells;
  plan.operations += plan.scopes[leaf].size() > widest_scope ? given_up : plan.tables[leaf].cells;
}

}  // namespace

std::size_t Plan::cell_of(int table, std::span<const int> states, int skipped) const {
  std::size_t cell = 0;
  for (const int variable : scopes[table]) {
    if (variable != skipped) cell = cell * sizes[variable] + states[variable];
  }
  return cell;
}

std::size_t Plan::bytes() const {
  return sizes.capacity() * sizeof(int) + reductions.capacity() + scopes.bytes() +
         tables.capacity() * sizeof(Table) + steps.capacity() * sizeof(Step) + axes.bytes() +
         listed_cells.bytes() + sparse_leaves.capacity() * sizeof(SparseLeaf);
}

void PlanBuilder::file(const Plan& plan, int table) {
  const int last = static_cast<int>(plan.reductions.size());
  const std::span<const int> scope = plan.scopes[table];
  int& head = heads_[scope.empty() ? last : std::min(scope.front(), last)];
  next_[table] = head;
  head = table;
}

void PlanBuilder::build(Plan& plan, bool merge, Context& context) {
  const int eliminated = static_cast<int>(plan.reductions.size());
  const int inputs = plan.scopes.size();
  heads_.assign(eliminated + 1, Plan::none);
  next_.resize(2 * inputs + eliminated + 1);
  mentions_.assign(plan.sizes.size(), 0);
  plan.steps.clear();
  plan.tables.assign(inputs, {});
  plan.operations = 0;
  plan.cells = 1;
  for (int index = 0; index < std::ssize(plan.sparse_leaves); ++index) {
    plan.tables[plan.sparse_leaves[index].table].sparse = index;
  }
  for (int leaf = 1; leaf < inputs; ++leaf) {
    double& cells = plan.tables[leaf].cells;
    for (const int variable : plan.scopes[leaf]) {
      cells *= plan.sizes[variable];
      ++mentions_[variable];
    }
    if (!plan.is_sparse(leaf)) charge_leaf(plan, leaf);
    file(plan, leaf);
  }
  for (int variable = 0; variable <= eliminated && plan.operations != given_up; ++variable) {
    empty_bucket(plan, variable < eliminated ? variable : Plan::none, merge, context);
  }
}

void PlanBuilder::empty_bucket(Plan& plan, int variable, bool merge, Context& context) {
  bucket_.clear();
  const int head = variable == Plan::none ? heads_.back() : heads_[variable];
  for (int table = head; table != Plan::none; table = next_[table]) bucket_.push_back(table);
  if (bucket_.empty()) return;
  const int sparse = plan.sparse_leaves.empty() ? Plan::none : take_sparse_leaf(plan, variable);
  if (variable == Plan::none && bucket_.size() == 1) return;

  const auto larger = [&](int first, int second) {
    return std::pair(plan.tables[first].cells, second) >
           std::pair(plan.tables[second].cells, first);
  };
  const std::size_t last_inputs = sparse == Plan::none ? 2 : 1;
  if (bucket_.size() > last_inputs) std::sort(bucket_.begin(), bucket_.end(), larger);
  while (bucket_.size() > last_inputs) {
    const int smallest = bucket_.back();
    bucket_.pop_back();
    auto partner = bucket_.end();
    double least = given_up;
    for (std::size_t tried = 1; tried <= std::min(partners_tried, bucket_.size()); ++tried) {
      const auto candidate = bucket_.end() - static_cast<std::ptrdiff_t>(tried);
      if (tried > 1 && plan.tables[*candidate].cells >= least) break;
      const double cells = union_cells(plan, smallest, *candidate);
      if (tried == 1 || cells < least) partner = candidate;
      least = std::min(least, cells);
    }
    const int product = add_step(plan, *partner, smallest, Plan::none, false);
    if (plan.operations == given_up) return;
    bucket_.erase(partner);
    const auto place = std::partition_point(bucket_.begin(), bucket_.end(), [&](int table) {
      return plan.tables[table].cells >= least;
    });
    bucket_.insert(place, product);
    context.poll();
  }
  const int second = bucket_.size() == last_inputs ? bucket_.back() : Plan::unit;
  const int result = sparse == Plan::none ? add_step(plan, bucket_[0], second, variable, merge)
                                          : add_sparse_step(plan, sparse, second, variable, merge);
  if (variable != Plan::none) file(plan, result);
}

/// Removes from the bucket the leaf that stays sparse, if one can. The others become dense.
int PlanBuilder::take_sparse_leaf(Plan& plan, int variable) {
  int chosen = Plan::none;
  for (const int leaf : bucket_) {
    if (variable == Plan::none || !plan.is_sparse(leaf)) continue;
    const int child = plan.sparse_leaves[plan.tables[leaf].sparse].child;
    const auto shares_child = [&](int other) {
      return other != leaf && std::ranges::binary_search(plan.scopes[other], child);
    };
    if (child != variable && std::ranges::any_of(bucket_, shares_child)) continue;
    if (chosen == Plan::none || plan.tables[leaf].cells > plan.tables[chosen].cells) chosen = leaf;
  }
  std::erase(bucket_, chosen);
  for (const int leaf : bucket_) {
    if (std::exchange(plan.tables[leaf].sparse, Plan::none) != Plan::none) charge_leaf(plan, leaf);
  }
  return chosen;
}

int PlanBuilder::add_sparse_step(Plan& plan, int leaf, int other, int variable, bool merge) {
  const Plan::SparseLeaf& sparse = plan.sparse_leaves[plan.tables[leaf].sparse];
  const double states = plan.sizes[sparse.child];
  plan.tables[leaf].cells = SparseFactor::cells_needed(plan.tables[leaf].cells / states, states);
  charge_leaf(plan, leaf);

  const double before = plan.operations;
  const int result = add_step(plan, leaf, other, variable, merge);
  double& cells = plan.steps.back().cells;
  cells = cells / states * (1 + sparse.cells_per_cpt_row) + plan.tables[other].cells +
          plan.tables[result].cells;
  if (plan.operations != given_up) plan.operations = before + cells + step_overhead;
  return result;
}

int PlanBuilder::add_step(Plan& plan, int first, int second, int variable, bool merge) {
  std::array<int, 2 * widest_scope> scope;  // NOLINT(*-member-init): filled up to `width`.
  std::size_t width = 0;
  const std::span<const int> others = plan.scopes[second];
  auto other = others.begin();
  for (const int member : plan.scopes[first]) {
    while (other != others.end() && *other < member) scope[width++] = *other++;
    if (other != others.end() && *other == member) {
      --mentions_[member];
      ++other;
    }
    scope[width++] = member;
  }
  while (other != others.end()) scope[width++] = *other++;

  Plan::Step step{first, second, plan.scopes.size(), variable};
  std::size_t index = 0;
  if (variable != Plan::none) {
    step.reduction = plan.reductions[variable];
    do {
      step.cells *= plan.sizes[scope[index++]];
    } while (merge && index < width && scope[index] < std::ssize(plan.reductions) &&
             mentions_[scope[index]] == 1);
  }
  double cells = 1;
  for (; index < width; ++index) {
    cells *= plan.sizes[scope[index]];
    plan.scopes.push(scope[index]);
  }
  plan.scopes.close();
  step.cells *= cells;

  plan.tables[first].reader = plan.tables[second].reader = static_cast<int>(plan.steps.size());
  plan.tables.push_back({.cells = cells});
  plan.steps.push_back(step);
  plan.cells += cells;
  plan.operations += width > widest_scope ? given_up : step.cells + step_overhead;
  return step.result;
}

void PlanBuilder::find_axes(const Plan& plan, const Plan::Step& step) {
  const std::span<const int> firsts = plan.scopes[step.first];
  const std::span<const int> seconds = plan.scopes[step.second];
  std::size_t first = firsts.size();
  std::size_t second = seconds.size();
  std::size_t kept = plan.scopes[step.result].size();
  Offsets next{1, 1, 1};
  axes_.clear();
  while (first > 0 || second > 0) {
    const int of_first = first > 0 ? firsts[first - 1] : Plan::none;
    const int of_second = second > 0 ? seconds[second - 1] : Plan::none;
    const int variable = std::max(of_first, of_second);
    const auto size = static_cast<std::uint32_t>(plan.sizes[variable]);
    const auto take = [size](bool held, std::size_t& left, std::uint32_t& stride) {
      const std::uint32_t taken = held ? stride : 0;
      left -= held ? 1 : 0;
      stride *= held ? size : 1;
      return taken;
    };
    const Offsets strides{take(kept > 0, kept, next.output),
                          take(of_first == variable, first, next.first),
                          take(of_second == variable, second, next.second)};
    if (size == 1) continue;
    if (!axes_.empty() && continues(axes_.back(), strides) &&
        axes_.back().size * size <=
            (axes_.size() == 1 ? innermost_axis_factor : 1) * longest_merged_axis) {
      axes_.back().size *= size;
    } else {
      axes_.push_back({size, strides});
    }
  }
}

void PlanBuilder::lay_out(Plan& plan) {
  std::size_t offset = 0;
  for (Plan::Table& table : plan.tables) {
    table.offset = offset;
    offset += static_cast<std::size_t>(table.cells);
  }
  plan.axes.clear();
  plan.listed_cells.clear();
  for (const Plan::Step& step : plan.steps) {
    if (plan.is_sparse(step.first)) {
      list_sparse_axes(plan, step);
    } else {
      find_axes(plan, step);
      std::ranges::reverse_copy(axes_, plan.axes.extend(axes_.size()).begin());
      if (step.cells <= most_listed_cells) {
        list_cells(axes_, plan.listed_cells.extend(static_cast<std::size_t>(step.cells)));
      }
    }
    plan.axes.close();
    plan.listed_cells.close();
  }
}

}  // namespace bayes

#include "inference/exact/recursive_conditioning.hpp"

#include <algorithm>
#include <numeric>

// Recursive conditioning (Darwiche, 2001) evaluates a plan from the root down, one cell at a time.
// The plan's steps are its decomposition tree (dtree), the variable x that a step eliminates is
// that node's cutset, and the variables y of the step's result are its context:
//
//     result(y) = sum over x of  first(x, y) * second(x, y)
//
// A result with a cache computes each cell at most once, and one without computes it whenever it is
// asked for. With every cache this does the work of variable elimination; with none, it stores only
// the leaves. Where `first` is zero, `second` is not evaluated.

namespace bayes {
namespace {

/// One case of one node costs as much as this many multiplications in a table.
constexpr double operations_per_case = 50;
/// The caches may take half of the free memory.
constexpr std::size_t free_bytes_per_cached_cell = 2 * sizeof(double);
constexpr double not_cached = std::numeric_limits<double>::quiet_NaN();

/// Works with logarithms throughout.
class RecursiveConditioner {
 public:
  RecursiveConditioner(ComponentSolver& solver, Context& context)
      : bound_(solver.planner.current()),
        plan_(bound_.plan),
        context_(context),
        caches_(plan_.tables.size()),
        states_(plan_.sizes.size(), 0) {
    const auto room =
        static_cast<double>(context.memory().available()) / free_bytes_per_cached_cell;
    const std::vector<bool> cached =
        choose_caches(std::min(room, solver.options().cache_cells.value_or(room)));
    solver.spend(operations(cached));
    solver.planner.bind(false);
    double cells = 0;
    for (int table = 1; table <= plan_.root(); ++table) {
      if (cached[table] || is_leaf(table)) cells += plan_.tables[table].cells;
    }
    memory_ = context.reserve(cells * sizeof(double), "the caches of recursive conditioning");
    caches_[Plan::unit] = {0};
    for (int table = 1; table <= plan_.root(); ++table) {
      context.poll();
      if (cached[table])
        caches_[table].assign(static_cast<std::size_t>(plan_.tables[table].cells), not_cached);
      if (!is_leaf(table)) continue;
      std::vector<double>& leaf = caches_[table];
      leaf.resize(static_cast<std::size_t>(plan_.tables[table].cells));
      solver.runner.fill_leaf(bound_, table - 1, solver.domains.states(), leaf, context);
      for_each_step(leaf.size(), context,
                    [&](std::size_t cell) { leaf[cell] = std::log(leaf[cell]); });
    }
  }

  /// The places of the root's variables are set by the caller.
  std::span<int> states() { return states_; }

  double evaluate_root() {
    double value = 0;
    bool returning = look_up(plan_.root(), value);
    while (!frames_.empty()) {
      Frame& frame = frames_.back();
      const Plan::Step& step = step_of(frame.table);
      if (!returning) {
        returning = look_up(step.first, value);
      } else if (!frame.has_first && value != log_zero) {
        frame.has_first = true;
        frame.first = value;
        returning = look_up(step.second, value);
      } else {
        frame.total = log_add(frame.total, frame.has_first ? frame.first + value : log_zero);
        frame.has_first = false;
        returning =
            step.variable == Plan::none || ++states_[step.variable] == plan_.sizes[step.variable];
        if (returning) value = finish_frame();
        context_.poll();
      }
    }
    return value;
  }

 private:
  /// A call in progress; the tree may be too deep for the stack.
  struct Frame {
    int table;
    double* slot;
    double total = log_zero;
    double first = 0;
    bool has_first = false;
  };

  bool is_leaf(int table) const { return table <= plan_.leaves(); }
  const Plan::Step& step_of(int table) const { return plan_.steps[table - plan_.leaves() - 1]; }

  std::vector<bool> choose_caches(double cells) const {
    std::vector<int> results(plan_.steps.size());
    std::iota(results.begin(), results.end(), plan_.leaves() + 1);
    std::ranges::stable_sort(results, {}, [&](int table) { return plan_.tables[table].cells; });
    std::vector<bool> cached(plan_.tables.size(), false);
    for (const int table : results) {
      cells -= plan_.tables[table].cells;
      cached[table] = cells >= 0;
    }
    return cached;
  }

  double operations(const std::vector<bool>& cached) const {
    if (std::isinf(plan_.operations)) return plan_.operations;
    std::vector<double> calls(plan_.tables.size(), plan_.tables.back().cells);
    double cases = 0;
    for (int table = plan_.root(); !is_leaf(table); --table) {
      const Plan::Step& step = step_of(table);
      const double evaluations =
          cached[table] ? std::min(calls[table], plan_.tables[table].cells) : calls[table];
      calls[step.first] = calls[step.second] = evaluations * step.cells / plan_.tables[table].cells;
      cases += calls[step.first];
    }
    return cases * operations_per_case;
  }

  /// Gives a known value, or starts the call that will find it.
  bool look_up(int table, double& value) {
    double* slot =
        caches_[table].empty() ? nullptr : &caches_[table][plan_.cell_of(table, states_)];
    if (slot != nullptr && !std::isnan(*slot)) {
      value = *slot;
      return true;
    }
    frames_.push_back({table, slot});
    if (const int variable = step_of(table).variable; variable != Plan::none) states_[variable] = 0;
    return false;
  }

  double finish_frame() {
    const Frame frame = frames_.back();
    frames_.pop_back();
    if (frame.slot != nullptr) *frame.slot = frame.total;
    return frame.total;
  }

  const ComponentPlan& bound_;
  const Plan& plan_;
  Context& context_;
  Reservation memory_;
  /// Per table; a leaf's is full from the start.
  std::vector<std::vector<double>> caches_;
  std::vector<int> states_;
  std::vector<Frame> frames_;
};

}  // namespace

double condition_recursively(ComponentSolver& solver, const Component& component,
                             std::span<const int> kept, std::span<const std::size_t> strides,
                             double* output, Context& context) {
  solver.planner.sketch(component, {.goal = Goal::trace, .kept = kept, .dense_leaves = true},
                        context);
  solver.planner.improve(operations_per_case, context);
  RecursiveConditioner conditioner(solver, context);

  const ComponentPlan& plan = solver.planner.current();
  const std::size_t first_kept = plan.variables.size() - kept.size();
  const auto cells = static_cast<std::size_t>(plan.plan.tables.back().cells);
  using PlacedWeight = std::pair<std::size_t, double>;
  const Reservation memory =
      context.reserve(sizeof(PlacedWeight) * static_cast<double>(cells), "a joint table");
  std::vector<PlacedWeight> weights;
  double total = log_zero;
  for (std::size_t cell = 0; cell < cells; ++cell) {
    std::size_t rest = cell;
    std::size_t place = 0;
    for (std::size_t index = 0; index < kept.size(); ++index) {
      const std::span<const State> states = plan.states[static_cast<int>(first_kept + index)];
      conditioner.states()[first_kept + index] = static_cast<int>(rest % states.size());
      place += states[rest % states.size()] * strides[index];
      rest /= states.size();
    }
    weights.emplace_back(place, conditioner.evaluate_root());
    total = log_add(total, weights.back().second);
  }
  if (total == log_zero) return total;
  for (const auto& [place, weight] : weights) output[place] += std::exp(weight - total);
  return total;
}

}  // namespace bayes

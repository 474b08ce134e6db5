#include "factor/executor.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <numeric>

#include <sys/mman.h>

// `collect` runs the steps from the leaves to the root, whose total is Z. `distribute` then passes
// back, only towards the tables that are wanted, and leaves in each the posterior of its variables.
// In the form of Shafer and Shenoy (1990), each table t gets a message back(t):
//
//     back(root)  = 1 / Z
//     back(first) = sum over the step's variables that `first` lacks of  back(result) * second
//     belief(t)   = t * back(t)
//
// and likewise for `second`. Thus back(t) is the derivative of log Z by t (Darwiche, 2003). In the
// Hugin form (Jensen, Lauritzen and Olesen, 1990), each step keeps its clique, first * second, and
// its result serves as the separator:
//
//     belief(root)  = 1
//     belief(first) = sum over the same variables of  clique * belief(result) / result

namespace bayes {
namespace {

/// A small step takes too little time to be worth a poll, and a large one polls by itself.
constexpr std::size_t steps_per_poll = 256;

template <class Ring>
void collect_listed(std::span<const std::uint32_t> cells, std::span<double> result,
                    const double* first, const double* second) {
  // The eliminated variables vary slowest, so the first cells reach each result once.
  std::size_t index = 0;
  for (; index < result.size(); ++index) {
    const auto cell = std::bit_cast<Plan::Cell>(cells[index]);
    result[index] = Ring::times(first[cell.first], second[cell.second]);
  }
  for (; index < cells.size(); ++index) {
    const auto cell = std::bit_cast<Plan::Cell>(cells[index]);
    double& total = result[cell.result];
    total = Ring::plus(total, Ring::times(first[cell.first], second[cell.second]));
  }
}

}  // namespace

double Executor::bytes_needed(const Plan& plan, ReturnPass pass) {
  double cells = plan.cells * (pass == ReturnPass::none ? 1 : 2);
  if (pass == ReturnPass::hugin) cells += plan.operations;
  return (cells + Contractor::padding) * sizeof(double);
}

void Executor::Unmap::operator()(double* cells) const {
  munmap(cells, bytes);
}

void Executor::release() {
  arena_.reset();
  memory_ = {};
}

void Executor::start(const Plan& plan, Scale scale, ReturnPass pass, Context& context) {
  const double bytes = bytes_needed(plan, pass);
  if (bytes > static_cast<double>(memory_.bytes())) {
    release();
    Reservation memory = context.reserve(bytes, "the tables of exact inference");
    // The allocator would keep a released arena resident, beside the next one and past the limit.
    void* pages =
        mmap(nullptr, memory.bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    arena_ = {static_cast<double*>(pages), {memory.bytes()}};
    memory_ = std::move(memory);
  }
  plan_ = &plan;
  scale_ = scale;
  pass_ = pass;
  arena_[0] = scale == Scale::linear ? 1 : 0;
  if (sparse_factors_.size() < plan.sparse_leaves.size())
    sparse_factors_.resize(plan.sparse_leaves.size());
  if (pass == ReturnPass::none) return;
  returns_ = arena_.get() + static_cast<std::size_t>(plan.cells);
  needs_.assign(plan.tables.size(), Need::none);
  if (pass != ReturnPass::hugin) return;
  cliques_.clear();
  double* next = returns_ + static_cast<std::size_t>(plan.cells);
  for (const Plan::Step& step : plan.steps) {
    cliques_.push_back(next);
    next += static_cast<std::size_t>(step.cells);
  }
}

void Executor::contract_sparse_step(int step, std::span<double> output, TableRole output_role,
                                    Operand input, Context& context) {
  sparse_axes_.clear();
  for (const auto& [size, strides] : plan_->axes[step]) {
    sparse_axes_.push_back(
        {size,
         {stride_of(output_role, strides, 0), strides.first, stride_of(input.role, strides, 0)}});
  }
  contract_sparse(sparse_factor(plan_->steps[step].first), sparse_axes_, scale_,
                  plan_->steps[step].reduction, output, input.cells, context);
}

void Executor::collect_step(int index, Context& context) {
  const Plan::Step& step = plan_->steps[index];
  const Operand result = value(step.result, TableRole::result);
  const Operand first = value(step.first, TableRole::first);
  const Operand second = value(step.second, TableRole::second);
  const std::span<const std::uint32_t> cells = plan_->listed_cells[index];
  if (pass_ == ReturnPass::hugin) {
    const Operand clique{cliques_[index], TableRole::clique};
    contract(index, clique, first, second, context);
    contract(index, result, clique, value(Plan::unit, TableRole::scalar), context);
  } else if (!cells.empty()) {
    with_semiring(scale_, step.reduction, [&]<class Ring>(Ring) {
      collect_listed<Ring>(cells, values(step.result), first.cells, second.cells);
    });
  } else if (plan_->is_sparse(step.first)) {
    contract_sparse_step(index, values(step.result), TableRole::result, second, context);
  } else {
    contract(index, result, first, second, context);
  }
}

void Executor::collect(Context& context) {
  for (int index = 0; index < std::ssize(plan_->steps); ++index) {
    context.poll_every(index + 1, steps_per_poll);
    collect_step(index, context);
  }
}

double Executor::recollect(int leaf, Context& context) {
  double operations = 0;
  for (int index = plan_->tables[leaf].reader; index != Plan::none;) {
    collect_step(index, context);
    const Plan::Step& step = plan_->steps[index];
    operations += step.cells + step_overhead;
    index = plan_->tables[step.result].reader;
    context.poll();
  }
  return operations;
}

double Executor::total() const {
  const std::span<const double> root = values(plan_->root());
  if (scale_ == Scale::linear) return std::accumulate(root.begin(), root.end(), 0.0);
  return std::accumulate(root.begin(), root.end(), log_zero, log_add);
}

double Executor::log_total() const {
  return scale_ == Scale::linear ? std::log(total()) : total();
}

void Executor::want(int table) {
  const bool known = needs_[table] != Need::none;
  needs_[table] = Need::wanted;
  for (int step = plan_->tables[table].reader; !known && step != Plan::none;) {
    const int result = plan_->steps[step].result;
    if (needs_[result] != Need::none) break;
    needs_[result] = Need::passing;
    step = plan_->tables[result].reader;
  }
}

void Executor::send_back(int index, Context& context) {
  const Plan::Step& step = plan_->steps[index];
  const bool to_first = needs_[step.first] != Need::none;
  const bool to_second = needs_[step.second] != Need::none;
  if (!to_first && !to_second) return;
  const Operand above = returned(step.result, TableRole::result);
  const Operand first = value(step.first, TableRole::first);
  const Operand second = value(step.second, TableRole::second);
  const std::span<const std::uint32_t> cells = plan_->listed_cells[index];
  if (cells.empty() || scale_ != Scale::linear) {
    if (plan_->is_sparse(step.first)) {
      return contract_sparse_step(index, slice(returns_, step.second), TableRole::second, above,
                                  context);
    }
    if (to_first) contract(index, returned(step.first, TableRole::first), above, second, context);
    if (to_second) contract(index, returned(step.second, TableRole::second), above, first, context);
    return;
  }
  const std::span<double> first_return = slice(returns_, step.first);
  const std::span<double> second_return = slice(returns_, step.second);
  std::fill(first_return.begin(), first_return.end(), 0.0);
  std::fill(second_return.begin(), second_return.end(), 0.0);
  for (const std::uint32_t bytes : cells) {
    const auto cell = std::bit_cast<Plan::Cell>(bytes);
    const double message = above.cells[cell.result];
    first_return[cell.first] += message * second.cells[cell.second];
    second_return[cell.second] += message * first.cells[cell.first];
  }
}

void Executor::absorb(int index, Context& context) {
  const Plan::Step& step = plan_->steps[index];
  const std::span<double> separator = values(step.result);
  const std::span<const double> updated = slice(returns_, step.result);
  const bool linear = scale_ == Scale::linear;
  // The old separator gives way to the quotient, in which 0 / 0 is 0.
  for_each_step(separator.size(), context, [&](std::size_t cell) {
    if (separator[cell] == (linear ? 0 : log_zero)) return;
    separator[cell] = linear ? updated[cell] / separator[cell] : updated[cell] - separator[cell];
  });
  const Operand clique{cliques_[index], TableRole::clique};
  const Operand unit = value(Plan::unit, TableRole::scalar);
  contract(index, clique, clique, value(step.result, TableRole::result), context);
  for (const auto& [input, role] :
       {std::pair(step.first, TableRole::first), {step.second, TableRole::second}}) {
    if (needs_[input] != Need::none) contract(index, returned(input, role), clique, unit, context);
  }
}

void Executor::to_beliefs(int table, Context& context) {
  const std::span<double> cells = slice(returns_, table);
  const double* collected = values(table).data();
  const bool multiply = pass_ == ReturnPass::shafer_shenoy;
  if (scale_ == Scale::logarithmic) {
    for_each_step(cells.size(), context, [&](std::size_t cell) {
      cells[cell] = std::exp(cells[cell] + (multiply ? collected[cell] : 0));
    });
  } else if (multiply) {
    for_each_step(cells.size(), context, [&](std::size_t cell) { cells[cell] *= collected[cell]; });
  }
}

void Executor::distribute(Context& context) {
  // Starting from the inverse of the total makes every belief a probability.
  double& start = slice(returns_, plan_->root())[0];
  if (pass_ == ReturnPass::hugin) {
    start = arena_[0];
  } else {
    start = scale_ == Scale::linear ? 1 / total() : -total();
  }
  for (int table = plan_->root(); table > Plan::unit; --table) {
    context.poll_every(table, steps_per_poll);
    if (needs_[table] == Need::none) continue;
    if (const int step = table - plan_->leaves() - 1; step >= 0) {
      pass_ == ReturnPass::hugin ? absorb(step, context) : send_back(step, context);
    }
    if (needs_[table] == Need::wanted) to_beliefs(table, context);
  }
}

std::span<double> Executor::sparse_choices(const Plan::Step& step, std::span<const int> states) {
  const SparseFactor& factor = sparse_factor(step.first);
  const int child = plan_->sparse_leaves[plan_->tables[step.first].sparse].child;
  const std::size_t cpt_row = plan_->cell_of(step.first, states, child);
  const std::span<double> choices(choices_.data(), plan_->sizes[step.variable]);
  if (step.variable == child) {
    write_sparse_cpt_row(factor, scale_, cpt_row, choices);
  } else {
    write_sparse_column(factor, scale_, cpt_row, factor.spare.size() / choices.size(),
                        states[child], choices);
  }
  return choices;
}

std::span<double> Executor::choices(const Plan::Step& step, std::span<int> states) {
  const std::size_t size = plan_->sizes[step.variable];
  if (choices_.size() < size) choices_.resize(size);
  states[step.variable] = 0;
  const bool sparse = plan_->is_sparse(step.first);
  const std::span<const double> first = sparse ? sparse_choices(step, states) : values(step.first);
  const std::span<const double> second = values(step.second);
  const double* from_first = &first[sparse ? 0 : plan_->cell_of(step.first, states)];
  const double* from_second = &second[plan_->cell_of(step.second, states)];
  const std::size_t first_stride = first.size() / size;
  const std::size_t second_stride = second.size() / size;
  for (std::size_t state = 0; state < size; ++state) {
    const double left = from_first[state * first_stride];
    const double right = from_second[state * second_stride];
    choices_[state] = scale_ == Scale::linear ? left * right : left + right;
  }
  return {choices_.data(), size};
}

}  // namespace bayes

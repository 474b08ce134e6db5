#include "factor/expectation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace bayes {
namespace {

/// A message is brought back to 1 when its total weight is this far off, either way.
constexpr double farthest_weight = 1e30;

std::uint8_t Plan::Cell::*place_for(TableRole role) {
  if (role == TableRole::result) return &Plan::Cell::result;
  return role == TableRole::first ? &Plan::Cell::first : &Plan::Cell::second;
}

/// In steps, so that it can be cancelled.
void grow(std::vector<double>& cells, std::size_t size, Context& context) {
  cells.reserve(size);
  while (cells.size() < size) {
    context.poll();
    cells.resize(std::min(size, cells.size() + Context::steps_per_poll));
  }
}

}  // namespace

ExpectationExecutor::ExpectationExecutor(const Plan& plan, Context& context)
    : plan_(plan),
      spare_(static_cast<std::size_t>(plan.cells)),
      has_sums_(plan.tables.size()),
      points_down_(plan.tables.size()) {
  const double largest = std::ranges::max(plan.tables, {}, &Plan::Table::cells).cells;
  memory_ = context.reserve(sizeof(double) * (2 * plan.cells + 3 * (largest + Contractor::padding)),
                            "the tables of expected utilities");
  half_ = spare_ + static_cast<std::size_t>(largest) + Contractor::padding;
  grow(arena_, 2 * half_, context);
  grow(scratch_, half_ - spare_, context);
  weights(Plan::unit)[0] = 1;
  weights(plan.root())[0] = 1;
  points_down_[plan.root()] = 1;
}

std::span<double> ExpectationExecutor::terms(int leaf) {
  std::ranges::fill(weights(leaf), 1);
  has_sums_[leaf] = 1;
  return {sums_at(plan_.tables[leaf].offset), cells(leaf)};
}

void ExpectationExecutor::multiply_listed(int step, Pairs output, std::size_t size, Pairs first,
                                          Pairs second) {
  double* weights = weights_at(output.offset);
  double* sums = sums_at(output.offset);
  std::fill_n(weights, size, 0.0);
  std::fill_n(sums, size, 0.0);
  const auto to = place_for(output.role);
  const auto from_first = place_for(first.role);
  const auto from_second = place_for(second.role);
  for (const std::uint32_t bytes : plan_.listed_cells[step]) {
    const auto cell = std::bit_cast<Plan::Cell>(bytes);
    const std::size_t left = first.offset + cell.*from_first;
    const std::size_t right = second.offset + cell.*from_second;
    weights[cell.*to] += *weights_at(left) * *weights_at(right);
    sums[cell.*to] += *weights_at(left) * *sums_at(right) + *sums_at(left) * *weights_at(right);
  }
}

bool ExpectationExecutor::multiply(int step, Pairs output, std::size_t size, Pairs first,
                                   Pairs second, Context& context) {
  context.poll();
  if (!plan_.listed_cells[step].empty()) {
    multiply_listed(step, output, size, first, second);
  } else {
    const auto product = [&](double* target, double* left, double* right) {
      contractor_.contract(plan_.axes[step], Scale::linear, Reduction::sum, {target, output.role},
                           {left, first.role}, {right, second.role}, context);
    };
    if (!first.has_sums) std::swap(first, second);
    double* sums = sums_at(output.offset);
    product(weights_at(output.offset), weights_at(first.offset), weights_at(second.offset));
    if (first.has_sums) {
      product(sums, sums_at(first.offset), weights_at(second.offset));
    } else if (output.has_sums) {
      for_each_step(size, context, [&](std::size_t cell) { sums[cell] = 0; });
    }
    if (second.has_sums) {
      product(scratch_.data(), weights_at(first.offset), sums_at(second.offset));
      for_each_step(size, context, [&](std::size_t cell) { sums[cell] += scratch_[cell]; });
    }
  }
  rescale(output.offset, size, context);
  return first.has_sums || second.has_sums;
}

void ExpectationExecutor::rescale(std::size_t offset, std::size_t size, Context& context) {
  double* weights = weights_at(offset);
  double* sums = sums_at(offset);
  double total = 0;
  for_each_step(size, context, [&](std::size_t cell) { total += weights[cell]; });
  if (total == 0 || (total > 1 / farthest_weight && total < farthest_weight)) return;
  for_each_step(size, context, [&](std::size_t cell) {
    weights[cell] /= total;
    sums[cell] /= total;
  });
}

void ExpectationExecutor::send_up(int table, Context& context) {
  const int index = table - plan_.leaves() - 1;
  const Plan::Step& step = plan_.steps[index];
  has_sums_[table] = static_cast<char>(multiply(index, pairs(table, TableRole::result),
                                                cells(table), pairs(step.first, TableRole::first),
                                                pairs(step.second, TableRole::second), context));
  points_down_[table] = 0;
}

bool ExpectationExecutor::send_down(int table, std::size_t offset, Context& context) {
  const int index = plan_.tables[table].reader;
  const Plan::Step& step = plan_.steps[index];
  const bool is_first = table == step.first;
  return multiply(
      index, {offset, is_first ? TableRole::first : TableRole::second, true}, cells(table),
      pairs(step.result, TableRole::result),
      is_first ? pairs(step.second, TableRole::second) : pairs(step.first, TableRole::first),
      context);
}

ExpectationExecutor::Message ExpectationExecutor::focus(int leaf, Context& context) {
  path_.clear();
  int fork = above(leaf);
  for (; points_down_[fork] == 0; fork = above(fork)) path_.push_back(fork);
  if (focus_ == Plan::none) {
    for (const int table : path_) points_down_[table] = 1;
    for (int table = plan_.leaves() + 1; table < plan_.root(); ++table) {
      if (points_down_[table] == 0) send_up(table, context);
    }
  } else {
    for (int table = above(focus_); table != fork; table = above(table)) send_up(table, context);
  }
  for (auto table = path_.rbegin(); table != path_.rend(); ++table) {
    has_sums_[*table] = static_cast<char>(send_down(*table, plan_.tables[*table].offset, context));
    points_down_[*table] = 1;
  }
  focus_ = leaf;
  send_down(leaf, spare_, context);
  return {{weights_at(spare_), cells(leaf)}, {sums_at(spare_), cells(leaf)}};
}

}  // namespace bayes

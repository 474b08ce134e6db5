#include "learning/held_out.hpp"

#include <algorithm>
#include <cmath>

#include "learning/column_roles.hpp"
#include "parameters/back_off.hpp"

namespace bayes {
namespace {

/// A fixed count lets the compiler vectorise the loops over a block.
constexpr std::size_t cell_block = 64;

template <class Code, class Step>
void update_cells(std::span<const Code> codes, std::span<std::uint32_t> cells, Step step) {
  const auto update = [&](const Code* __restrict code, std::uint32_t* __restrict cell,
                          std::size_t rows) {
    for (std::size_t row = 0; row < rows; ++row) cell[row] = step(cell[row], code[row]);
  };
  std::size_t start = 0;
  for (; start + cell_block <= cells.size(); start += cell_block) {
    update(&codes[start], &cells[start], cell_block);
  }
  update(codes.data() + start, cells.data() + start, cells.size() - start);
}

std::vector<const Variable*> family_variables(const Family& family) {
  std::vector<const Variable*> variables;
  for (const CodedVariable* member : family) variables.push_back(&member->as_parent());
  variables.back() = &family.back()->variable;
  return variables;
}

}  // namespace

CodedVariable::CodedVariable(Variable variable, Column codes)
    : variable(std::move(variable)), codes(std::move(codes)) {
  if (!this->codes.has_nulls()) return;
  with_null = this->variable;
  add_null_state(*with_null);
}

double family_cells(const Family& family) {
  double cells = 1;
  for (const Variable* variable : family_variables(family)) cells *= variable->size();
  return cells;
}

double HeldOutTable::log_likelihood() const {
  double sum = 0;
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    if (counts[cell] > 0) sum += counts[cell] * std::log(left_out[cell]);
  }
  return sum;
}

void find_cells(const Family& family, std::span<std::uint32_t> cells) {
  std::ranges::fill(cells, 0);
  for (const CodedVariable* member : family) {
    const bool is_child = member == family.back();
    const std::uint32_t states = is_child ? member->variable.size() : member->as_parent().size();
    const auto none = static_cast<std::uint32_t>(family_cells(family));
    member->codes.visit([&](auto codes) {
      update_cells(codes, cells, [=](std::uint32_t cell, std::uint32_t code) {
        return code == states ? none : cell * states + code;
      });
    });
  }
}

HeldOutTable hold_out(const Family& family, std::span<const std::uint32_t> cells,
                      std::span<const double> weights, Context& context) {
  context.poll();
  const auto size = static_cast<std::size_t>(family_cells(family));
  std::vector<double> counts(size + 1);
  if (weights.empty()) {
    std::vector<std::uint32_t> tallies(size + 1);
    for (const std::uint32_t cell : cells) ++tallies[cell];
    std::ranges::copy(tallies, counts.begin());
  } else {
    for (std::size_t row = 0; row < cells.size(); ++row) counts[cells[row]] += weights[row];
  }
  counts.pop_back();
  SmoothedTable smoothed = smooth_table(counts, family_variables(family), std::nullopt, context);
  return {std::move(counts), std::move(smoothed.estimate), std::move(smoothed.left_out)};
}

HeldOutTable hold_out(const Family& family, std::span<const double> weights, Context& context) {
  std::vector<std::uint32_t> cells(family.back()->codes.rows());
  find_cells(family, cells);
  return hold_out(family, cells, weights, context);
}

double most_family_cells(double wanted) {
  return std::clamp(wanted, 1024.0, 32768.0);
}

}  // namespace bayes

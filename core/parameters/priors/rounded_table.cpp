#include "parameters/priors/rounded_table.hpp"

#include <algorithm>
#include <cmath>

namespace bayes {
namespace {

constexpr std::size_t fewest_rounded_cells = 1 << 13;
constexpr int kept_binary_digits = 4;

double with_few_digits(double number) {
  int exponent = 0;
  const double fraction = std::frexp(number, &exponent);
  return std::ldexp(std::round(std::ldexp(fraction, kept_binary_digits)),
                    exponent - kept_binary_digits);
}

void round_row(std::span<double> row, std::span<const double> counts) {
  const double largest = std::ranges::max(row);
  // Equal cells must stay equal, so that the order of the states decides nothing.
  const auto is_rounded = [&](std::size_t state) {
    return counts[state] == 0 && row[state] < 0.9 * largest;
  };
  double exact = 0;
  double excess = 0;
  for (std::size_t state = 0; state < row.size(); ++state) {
    if (is_rounded(state)) {
      excess += with_few_digits(row[state]) - row[state];
    } else {
      exact += row[state];
    }
  }
  if (std::abs(excess) > std::ldexp(exact, -kept_binary_digits)) return;
  for (std::size_t state = 0; state < row.size(); ++state) {
    row[state] =
        is_rounded(state) ? with_few_digits(row[state]) : row[state] * (1 - excess / exact);
  }
}

}  // namespace

void round_empty_cells(std::span<double> probabilities, std::span<const double> counts,
                       std::size_t states, Context& context) {
  if (probabilities.size() < fewest_rounded_cells) return;
  for (std::size_t row = 0; row < probabilities.size(); row += states) {
    context.poll();
    round_row(probabilities.subspan(row, states), counts.subspan(row, states));
  }
}

}  // namespace bayes

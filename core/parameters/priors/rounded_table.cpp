#include "parameters/priors/rounded_table.hpp"

#include <algorithm>
#include <cmath>

namespace bayes {
namespace {

/// A smaller table takes too little room to be worth any error.
constexpr std::size_t fewest_rounded_cells = 1 << 13;
constexpr int kept_binary_digits = 4;
/// A cell that reaches this share of its CPT row's largest is among the likeliest, and is not
/// rounded.
constexpr double likeliest_share = 0.9;

double with_few_digits(double number) {
  int exponent = 0;
  const double fraction = std::frexp(number, &exponent);
  return std::ldexp(std::round(std::ldexp(fraction, kept_binary_digits)),
                    exponent - kept_binary_digits);
}

void round_cpt_row(std::span<double> cpt_row, std::span<const double> counts) {
  const double largest = std::ranges::max(cpt_row);
  // Equal cells must stay equal, so that the order of the states decides nothing.
  const auto is_rounded = [&](std::size_t state) {
    return counts[state] == 0 && cpt_row[state] < likeliest_share * largest;
  };
  double exact = 0;
  double excess = 0;
  for (std::size_t state = 0; state < cpt_row.size(); ++state) {
    if (is_rounded(state)) {
      excess += with_few_digits(cpt_row[state]) - cpt_row[state];
    } else {
      exact += cpt_row[state];
    }
  }
  if (std::abs(excess) > std::ldexp(exact, -kept_binary_digits)) return;
  for (std::size_t state = 0; state < cpt_row.size(); ++state) {
    cpt_row[state] =
        is_rounded(state) ? with_few_digits(cpt_row[state]) : cpt_row[state] * (1 - excess / exact);
  }
}

}  // namespace

void round_empty_cells(std::span<double> probabilities, std::span<const double> counts,
                       std::size_t states, Context& context) {
  if (probabilities.size() < fewest_rounded_cells) return;
  for (std::size_t cpt_row = 0; cpt_row < probabilities.size(); cpt_row += states) {
    context.poll();
    round_cpt_row(probabilities.subspan(cpt_row, states), counts.subspan(cpt_row, states));
  }
}

}  // namespace bayes

#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "discretize/cuts.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {

inline RawColumn dense_column(std::vector<double> numbers, ValueType type = ValueType::real,
                              std::string name = "x") {
  return {.info = {std::move(name), type}, .numbers = std::move(numbers), .dense = true};
}

inline std::vector<double> numbers_from(int count, const std::function<double(int)>& number_at) {
  std::vector<double> numbers(count);
  for (int row = 0; row < count; ++row) numbers[row] = number_at(row);
  return numbers;
}

inline Column target_from(const std::vector<double>& numbers, int classes,
                          const std::function<State(double)>& class_of) {
  Column target(classes, numbers.size());
  for (std::size_t row = 0; row < numbers.size(); ++row) target.set(row, class_of(numbers[row]));
  return target;
}

inline std::vector<double> cuts_of(const std::vector<double>& numbers, const CutOptions& options,
                                   ValueType type = ValueType::real,
                                   const Column* target = nullptr) {
  TestContext context;
  return choose_cuts(sort_values(dense_column(numbers, type), {}, target, context), options,
                     context);
}

/// The weight of each target state in each bin, states varying fastest; finite values only.
inline std::vector<double> class_weights_by_bin(const SortedValues& sorted,
                                                std::span<const double> cuts) {
  std::vector<double> weights((cuts.size() + 1) * sorted.classes);
  if (sorted.classes == 0) return weights;
  std::size_t first = 0;
  for (std::size_t bin = 0; bin <= cuts.size(); ++bin) {
    const std::size_t last = bin < cuts.size() ? sorted.boundary_of(cuts[bin]) : sorted.size();
    for (const auto& [state, weight] : sorted.classes_of(first, last)) {
      weights[bin * sorted.classes + state] += weight;
    }
    first = last;
  }
  return weights;
}

}  // namespace bayes::testing

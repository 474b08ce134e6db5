#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "score/independence.hpp"

namespace bayes {

/// A value for each unordered pair of different variables.
template <class Value>
class PairTable {
 public:
  PairTable(int size, Context& context)
      : memory_(context.reserve(0.5 * size * size * sizeof(Value), "a table of all pairs")) {
    rows_.reserve(size);
    for (int row = 0; row < size; ++row) {
      context.poll();
      rows_.emplace_back(row);
    }
  }

  Value& operator()(VariableId first, VariableId second) {
    return rows_[std::max(first, second)][std::min(first, second)];
  }
  const Value& operator()(VariableId first, VariableId second) const {
    return rows_[std::max(first, second)][std::min(first, second)];
  }

 private:
  Reservation memory_;
  std::vector<std::vector<Value>> rows_;
};

/// Tests each pair of variables outside `given` once. `visit` runs on any thread.
void test_all_pairs(const IndependenceTester& tester, std::span<const VariableId> given,
                    Context& context,
                    const std::function<void(VariableId, VariableId, const TestResult&)>& visit);

}  // namespace bayes

#pragma once

#include <vector>

#include "base/context.hpp"
#include "base/moments.hpp"
#include "model/network.hpp"

namespace bayes {

/// The expected sufficient statistics of each node: one of the two, by its kind.
struct FamilyTotals {
  /// All 0.
  FamilyTotals(const Network& network, Context& context);
  FamilyTotals(std::vector<std::vector<double>> of_states, std::vector<Moments> of_numbers)
      : counts(std::move(of_states)), moments(std::move(of_numbers)) {}

  void add(const FamilyTotals& other);
  /// Of all the rows that count for a node.
  double weight(VariableId node) const;

  std::vector<std::vector<double>> counts;
  std::vector<Moments> moments;
  Reservation memory;
};

}  // namespace bayes

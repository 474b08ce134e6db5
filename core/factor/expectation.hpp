#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "factor/contraction.hpp"
#include "factor/plan.hpp"

// Runs a plan whose leaves are weights, which multiply, and terms, which add up. Each table holds
// pairs (w, s) of a weight and a weighted sum, in the expectation semiring (Eisner, 2002):
//
//     (w1, s1) * (w2, s2) = (w1 w2,  w1 s2 + s1 w2)
//
// A leaf of weights is (w, 0) and one of terms is (1, u), so the whole plan sums to the total
// weight and the weighted sum of all terms.
//
// The plan is a tree, and each table is an edge that holds one message: the one towards the leaf
// that is in focus. No message depends on that leaf, which may thus change freely. To move the
// focus turns round only the messages on the path between the old leaf and the new one.

namespace bayes {

class ExpectationExecutor {
 public:
  /// What the other leaves sum to, for each cell of one. Both have one unknown, positive factor.
  struct Message {
    std::span<const double> weights;
    std::span<const double> sums;
  };

  /// The plan is laid out, has only sums and dense leaves, and outlives this.
  ExpectationExecutor(const Plan& plan, Context& context);

  /// These are to be filled before the first `focus`, and later only for the leaf in focus.
  std::span<double> weights(int leaf) {
    return {weights_at(plan_.tables[leaf].offset), cells(leaf)};
  }
  /// Makes it a leaf of terms.
  std::span<double> terms(int leaf);

  /// The leaf has a variable. The message is valid until the next call.
  Message focus(int leaf, Context& context);

 private:
  /// A table's weights and sums, by their place in each half of the arena.
  struct Pairs {
    std::size_t offset;
    TableRole role;
    bool has_sums;
  };

  std::size_t cells(int table) const { return static_cast<std::size_t>(plan_.tables[table].cells); }
  double* weights_at(std::size_t offset) { return arena_.data() + offset; }
  double* sums_at(std::size_t offset) { return arena_.data() + half_ + offset; }
  Pairs pairs(int table, TableRole role) const {
    return {plan_.tables[table].offset, role, has_sums_[table] != 0};
  }
  int above(int table) const { return plan_.steps[plan_.tables[table].reader].result; }

  void send_up(int table, Context& context);
  bool send_down(int table, std::size_t offset, Context& context);
  /// Returns whether the output has sums.
  bool multiply(int step, Pairs output, std::size_t size, Pairs first, Pairs second,
                Context& context);
  void multiply_listed(int step, Pairs output, std::size_t size, Pairs first, Pairs second);
  void rescale(std::size_t offset, std::size_t size, Context& context);

  const Plan& plan_;
  /// Each half of the arena has the plan's tables, and then room for one more.
  std::size_t spare_;
  std::size_t half_ = 0;
  Reservation memory_;
  std::vector<double> arena_;
  std::vector<double> scratch_;
  std::vector<char> has_sums_;
  /// Whether the table's message runs away from the root.
  std::vector<char> points_down_;
  int focus_ = Plan::none;
  std::vector<int> path_;
  Contractor contractor_;
};

}  // namespace bayes

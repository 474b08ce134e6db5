#pragma once

#include <memory>
#include <span>

#include "base/context.hpp"
#include "data/counting/counting.hpp"
#include "score/test_kind.hpp"

namespace bayes {

struct TestResult {
  double statistic = 0;
  double degrees_of_freedom = 0;
  /// 1 when there is no degree of freedom.
  double p_value = 1;
  /// The conditional mutual information of the rows used, in nats.
  double information = 0;
  /// False when a table has under five rows for each degree of freedom.
  bool has_power = true;
  /// The given variables all but determine one of the two, so no dependence could have shown.
  bool is_void = false;
  /// The statistic is the strongest of this many, so its tail is multiplied by that.
  int comparisons = 1;

  bool separates(double alpha) const { return p_value > alpha && !is_void; }
};

/// Tests of conditional independence, each on the rows that have no NULL in its variables.
/// Thread-safe.
class IndependenceTester {
 public:
  explicit IndependenceTester(int size) : size_(size) {}
  IndependenceTester(const IndependenceTester&) = delete;
  IndependenceTester& operator=(const IndependenceTester&) = delete;
  virtual ~IndependenceTester() = default;

  int size() const { return size_; }

  /// Tests `variable` against each of `others`, which is much faster than a call for each. No
  /// variable occurs twice in the arguments.
  virtual void test_each(VariableId variable, std::span<const VariableId> others,
                         std::span<const VariableId> given,
                         std::span<TestResult> results) const = 0;

  TestResult test(VariableId first, VariableId second, std::span<const VariableId> given) const {
    TestResult result;
    test_each(first, {&second, 1}, given, {&result, 1});
    return result;
  }

  /// A ceiling on the p-value of a test whose information is known to be at least `information`.
  /// It reads no row.
  virtual double highest_p_value(VariableId /*first*/, VariableId /*second*/,
                                 std::span<const VariableId> /*given*/,
                                 double /*information*/) const {
    return 1;
  }

 private:
  int size_;
};

/// Both throw `invalid_argument` for `fisher_z`. The rows, which may have NULLs, or the counter
/// must outlive the tester.
std::unique_ptr<IndependenceTester> make_discrete_tester(const Dataset& data, TestKind kind,
                                                         Context& context);
std::unique_ptr<IndependenceTester> make_discrete_tester(const Counter& counter, TestKind kind,
                                                         Context& context);

}  // namespace bayes

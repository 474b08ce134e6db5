#include "score/testers.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "score/clustered.hpp"
#include "score/gaussian.hpp"

namespace bayes {

TestKind test_for(const Dataset& data, std::optional<TestKind> asked, TestKind for_states) {
  if (!data.is_continuous()) return asked.value_or(for_states);
  if (asked.value_or(TestKind::fisher_z) == TestKind::fisher_z) return TestKind::fisher_z;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("the test {} needs discrete data",
                          name_of(asked.value_or(for_states), test_kinds)),
              "Use fisher_z with Gaussian data.");
}

std::unique_ptr<IndependenceTester> make_tester(const Dataset& data, TestKind kind,
                                                Context& context) {
  kind = test_for(data, kind, kind);
  return test_by_entities(data.is_continuous() ? make_gaussian_tester(data, context)
                                               : make_discrete_tester(data, kind, context),
                          data.design, kind);
}

}  // namespace bayes

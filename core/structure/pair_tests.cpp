#include "structure/pair_tests.hpp"

namespace bayes {

void test_all_pairs(const IndependenceTester& tester, std::span<const VariableId> given,
                    Context& context,
                    const std::function<void(VariableId, VariableId, const TestResult&)>& visit) {
  std::vector<VariableId> variables;
  for (VariableId id = 0; id < tester.size(); ++id) {
    if (std::ranges::find(given, id) == given.end()) variables.push_back(id);
  }
  context.parallel_for(variables.size(), [&](std::size_t index, int /*worker*/) {
    const auto later = std::span(variables).subspan(index + 1);
    if (later.empty()) return;
    const double left = static_cast<double>(later.size()) / static_cast<double>(variables.size());
    context.progress("testing pairs of variables", 1 - left * left);
    std::vector<TestResult> results(later.size());
    tester.test_each(variables[index], later, given, results);
    for (std::size_t other = 0; other < later.size(); ++other) {
      visit(variables[index], later[other], results[other]);
    }
  });
}

}  // namespace bayes

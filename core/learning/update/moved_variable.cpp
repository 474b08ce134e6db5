#include "learning/update/moved_variable.hpp"

#include <numeric>

namespace bayes {

MovedVariable MovedVariable::unmoved(const Variable& variable, std::vector<double> weights) {
  std::vector<State> states(variable.size());
  std::iota(states.begin(), states.end(), 0);
  return {variable, moves_to(states), std::move(weights)};
}

void MovedVariable::move(Variable changed, const StateMoves& next) {
  variable = std::move(changed);
  for (std::vector<StateShare>& parts : moves) {
    std::vector<StateShare> further;
    for (const auto& [state, share] : parts) {
      for (const StateShare& part : next[state])
        further.push_back({part.state, share * part.share});
    }
    parts = std::move(further);
  }
  std::vector<double> moved(variable.size());
  for (std::size_t state = 0; state < weights.size(); ++state) {
    for (const StateShare& part : next[state]) moved[part.state] += part.share * weights[state];
  }
  weights = std::move(moved);
}

}  // namespace bayes

#include "conditional/family_shape.hpp"

namespace bayes {

double FamilyShape::configurations() const {
  double product = 1;
  for (const int count : parent_states) product *= count;
  return product;
}

std::size_t FamilyShape::configuration_of(std::span<const State> parents) const {
  std::size_t index = 0;
  for (std::size_t parent = 0; parent < parents.size(); ++parent) {
    index = index * parent_states[parent] + parents[parent];
  }
  return index;
}

void FamilyShape::states_of(std::size_t configuration, std::span<State> parents) const {
  for (std::size_t parent = parents.size(); parent-- > 0;) {
    parents[parent] = static_cast<State>(configuration % parent_states[parent]);
    configuration /= parent_states[parent];
  }
}

bool FamilyShape::advance(std::span<State> parents) const {
  for (std::size_t parent = parents.size(); parent-- > 0;) {
    if (++parents[parent] < parent_states[parent]) return true;
    parents[parent] = 0;
  }
  return false;
}

}  // namespace bayes

#include "regression/training/cases.hpp"

#include <set>

namespace bayes {

bool drop_absent_classes(Cases& learned, Cases& tried) {
  std::vector<int> places(learned.classes.size(), -1);
  if (places.empty()) return true;
  for (const double target : learned.targets) places[static_cast<std::size_t>(target)] = 0;
  std::vector<std::string> present;
  for (std::size_t index = 0; index < places.size(); ++index) {
    if (places[index] < 0) continue;
    places[index] = static_cast<int>(present.size());
    present.push_back(learned.classes[index]);
  }
  for (Cases* cases : std::set{&learned, &tried}) {
    for (double& target : cases->targets) target = places[static_cast<std::size_t>(target)];
    cases->classes = present;
  }
  return present.size() > 1;
}

}  // namespace bayes

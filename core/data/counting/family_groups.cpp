#include "data/counting/family_groups.hpp"

#include <algorithm>
#include <iterator>

namespace bayes {

double cells_among(std::span<const Variable> variables, std::span<const VariableId> members) {
  double cells = 1;
  for (const VariableId member : members) {
    const Variable& variable = variables[member];
    cells *= variable.size() + (variable.codec.null_fraction > 0 ? 1 : 0);
  }
  return cells;
}

std::vector<FamilyGroup> group_families(std::span<const Variable> variables,
                                        std::span<const std::vector<VariableId>> members,
                                        Context& context) {
  std::vector<FamilyGroup> families;
  for (int family = 0; family < std::ssize(members); ++family) {
    families.push_back({{family}, members[family]});
    std::ranges::sort(families.back().members);
  }
  std::stable_sort(families.begin(), families.end(), [&](const auto& one, const auto& other) {
    return cells_among(variables, one.members) > cells_among(variables, other.members);
  });

  std::vector<FamilyGroup> groups;
  std::vector<VariableId> joined;
  for (const FamilyGroup& family : families) {
    context.poll();
    const auto host = std::find_if(groups.begin(), groups.end(), [&](const FamilyGroup& group) {
      joined.clear();
      std::ranges::set_union(group.members, family.members, std::back_inserter(joined));
      return cells_among(variables, joined) <=
             std::max(cheap_cells, cells_among(variables, group.members));
    });
    if (host == groups.end()) {
      groups.push_back(family);
    } else {
      host->families.push_back(family.families.front());
      host->members = joined;
    }
  }
  return groups;
}

}  // namespace bayes

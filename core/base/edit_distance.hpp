#pragma once

#include <algorithm>
#include <numeric>
#include <string_view>

namespace bayes {

/// Levenshtein distance between the first few dozen bytes.
inline int edit_distance(std::string_view first, std::string_view second) {
  constexpr std::size_t compared = 48;
  first = first.substr(0, compared);
  second = second.substr(0, compared);
  int row[compared + 1];
  std::iota(row, row + second.size() + 1, 0);
  for (const char letter : first) {
    int diagonal = row[0]++;
    for (std::size_t column = 1; column <= second.size(); ++column) {
      const int substituted = diagonal + (letter == second[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({substituted, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row[second.size()];
}

}  // namespace bayes

#include "schema/codec.hpp"

namespace bayes {

std::size_t cuts_up_to(std::span<const double> cuts, double value) {
  // A binary search without branches, which the values of a column would mispredict. Each of its
  // steps waits for the last, so the final few cuts are compared all at once.
  constexpr std::size_t compared_at_once = 12;
  std::size_t first = 0;
  std::size_t left = cuts.size();
  for (; left > compared_at_once; left /= 2)
    first += static_cast<std::size_t>(cuts[first + left / 2] <= value) * ((left + 1) / 2);
  std::size_t bin = first;
  for (const double cut : cuts.subspan(first, left)) bin += static_cast<std::size_t>(cut <= value);
  return bin;
}

State Codec::bin_of(double value) const {
  return static_cast<State>(cuts_up_to(cuts, value));
}

}  // namespace bayes

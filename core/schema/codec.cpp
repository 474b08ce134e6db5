#include "schema/codec.hpp"

namespace bayes {

std::size_t cuts_up_to(std::span<const double> cuts, double value) {
  // A binary search without branches, which the values of a column would mispredict.
  std::size_t bin = 0;
  for (std::size_t left = cuts.size(); left > 0; left /= 2) {
    bin += static_cast<std::size_t>(cuts[bin + left / 2] <= value) * ((left + 1) / 2);
  }
  return bin;
}

State Codec::bin_of(double value) const {
  return static_cast<State>(cuts_up_to(cuts, value));
}

}  // namespace bayes

#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "base/context.hpp"
#include "schema/variable.hpp"

namespace bayes {

/// A fixed number of samples, as one column of states per variable.
class SampleBatch {
 public:
  static constexpr std::size_t size = 256;
  using Column = std::span<State, size>;
  using ConstColumn = std::span<const State, size>;

  /// The columns start undefined.
  SampleBatch(int variables, Context& context)
      : memory_(context.reserve(1.0 * variables * size * sizeof(State), "a batch of samples")),
        states_(std::make_unique_for_overwrite<State[]>(variables * size)) {}

  Column column(VariableId id) { return Column(&states_[id * size], size); }
  ConstColumn column(VariableId id) const { return ConstColumn(&states_[id * size], size); }

 private:
  Reservation memory_;
  std::unique_ptr<State[]> states_;
};

}  // namespace bayes

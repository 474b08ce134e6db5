#pragma once

#include <span>
#include <vector>

#include "inference/inference.hpp"
#include "predict/observed_row.hpp"

namespace bayes {

/// Where NULL is a state, it meant something in training, such as "has no job". A NULL that the
/// rest of its row all but rules out, whatever the target, is more likely a value that went
/// missing.
class StrayNulls {
 public:
  /// The inference must outlive it.
  StrayNulls(Inference& inference, VariableId target, std::span<const VariableId> inputs);

  /// `row`, or a copy in which such NULLs are unobserved. It lasts until the next call.
  const ObservedRow& without_them(const ObservedRow& row, Context& context);

 private:
  bool is_stray(const ObservedRow& row, VariableId id, Context& context);

  Inference& inference_;
  VariableId target_;
  std::vector<VariableId> nullable_;
  ObservedRow cleared_{0};
  Evidence others_{0};
  std::vector<double> probabilities_;
};

}  // namespace bayes

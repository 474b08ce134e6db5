#pragma once

#include "model/model.hpp"
#include "regression/training/cases.hpp"

namespace bayes {

/// A model whose rows are gone, but which can stand in for them: its network draws the inputs, and
/// its predictions the target (pseudo-rehearsal; Robins, 1995).
struct Rehearsal {
  const Model& model;
  /// The weight of its rows over that of the new ones.
  double relative_weight;
};

/// `count` drawn cases in one fold, with the inputs and classes of `like`, and `weight` in all.
/// `target` is a variable of the model.
Cases draw_cases(const Model& model, VariableId target, const Cases& like, std::size_t count,
                 double weight, std::uint64_t seed, Context& context);

/// `cases` with drawn ones added to each fold, at most `most_added` in all.
Cases with_rehearsal(const Cases& cases, const Rehearsal& rehearsal, VariableId target,
                     std::size_t most_added, std::uint64_t seed, Context& context);

}  // namespace bayes

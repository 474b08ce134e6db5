#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "regression/scoring/regression_scorer.hpp"
#include "regression/training/fit_regression.hpp"

namespace bayes::testing {

using Inputs = std::vector<double>;

/// Cases with three uniform numbers and a category of `levels`.
struct Population {
  std::function<double(const Inputs&, Random&)> draw_target;
  int classes = 0;
  int levels = 5;

  Inputs draw_inputs(Random& random) const {
    return {random.uniform(), random.uniform(), random.uniform(),
            static_cast<double>(random.below(levels))};
  }

  Cases cases(std::size_t count, std::uint64_t seed, int folds = 4) const {
    Cases drawn{.inputs = {{{"a"}}, {{"b"}}, {{"c"}}, {{"kind"}}}, .fold_starts = {0}};
    for (int level = 0; level < levels; ++level)
      drawn.inputs.back().input.levels.push_back(std::to_string(level));
    for (int index = 0; index < classes; ++index) drawn.classes.push_back(std::to_string(index));
    Random random(seed);
    for (int fold = 0; fold < folds; ++fold) {
      while (drawn.size() < count * (fold + 1) / folds) {
        const Inputs inputs = draw_inputs(random);
        for (std::size_t input = 0; input < inputs.size(); ++input)
          drawn.inputs[input].add({inputs[input]});
        drawn.targets.push_back(draw_target(inputs, random));
        drawn.weights.push_back(1);
      }
      drawn.fold_starts.push_back(drawn.size());
    }
    return drawn;
  }

  Regression learn(std::size_t count, Context& context) const {
    return fit_regression(cases(count, 1), Effort::thorough, 0, context).value().whole;
  }
};

inline std::vector<InputValue> values_of(const Inputs& inputs) {
  std::vector<InputValue> values;
  for (const double input : inputs) values.push_back({input});
  return values;
}

/// The root mean square of the first output's distance from the truth, on new inputs.
inline double distance_from(const std::function<double(const Inputs&)>& truth,
                            const Regression& regression, const Population& population,
                            Context& context) {
  constexpr int trials = 1000;
  RegressionScorer scorer(regression, context);
  Random random(99);
  double squares = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const Inputs inputs = population.draw_inputs(random);
    squares += std::pow(scorer.predict(values_of(inputs)).front() - truth(inputs), 2);
  }
  return std::sqrt(squares / trials);
}

/// With a standard deviation of 1.
inline double noise(Random& random) {
  return (random.uniform() + random.uniform() + random.uniform() - 1.5) * 2;
}

}  // namespace bayes::testing

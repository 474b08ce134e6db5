#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "regression/training/loss.hpp"

namespace bayes {

/// Held-out scores of several members, to be combined as base + sum of weight member (Wolpert,
/// 1992; Breiman, 1996). Rows are laid out as in regression/lanes.hpp.
struct Stack {
  Loss loss;
  int outputs;
  std::vector<float> targets{};
  std::vector<float> weights{};
  std::vector<float> base{};
  std::vector<std::vector<float>> members{};
  /// By member, or none: the nats that are charged for each unit of its weight.
  std::vector<double> prices{};

  std::vector<float> scores(std::span<const double> member_weights) const;
  double loss_at(std::span<const double> member_weights) const;
  double priced_loss_at(std::span<const double> member_weights) const;
};

/// The weights, none negative, that minimise the priced loss in nats plus strength |weights -
/// prior|^2 / 2. Similar members are told apart only by much evidence, and until then the prior
/// decides.
std::vector<double> fit_stack(const Stack& stack, std::span<const double> prior, double strength,
                              Context& context);

}  // namespace bayes

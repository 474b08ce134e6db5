#pragma once

#include <memory>

#include "base/context.hpp"
#include "data/dataset.hpp"
#include "model/network.hpp"
#include "score/discrete_scorer.hpp"

namespace bayes {

/// The score of a network's graph on rows that may have NULLs; its parameters are estimated anew.
///
/// `loglik`, `aic` and `bic` use the maximised likelihood of the observed values, and keep compact
/// distributions compact. The others treat every node as a table, and with NULLs take the
/// form of Cheeseman and Stutz (1996). With the fitted cells p and their expected counts n, that is
///
///     score(n) + ln P(the observed values | p) - sum over cells of n ln p
double score_network(const std::shared_ptr<const Network>& network, const Dataset& data,
                     const ScoreOptions& options, Context& context);

/// Laplace's approximation, over the logits, of the log marginal likelihood under the BDeu prior.
double gaussian_approximation(const std::shared_ptr<const Network>& network, const Dataset& data,
                              double sample_size, Context& context);

}  // namespace bayes

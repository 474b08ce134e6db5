#pragma once

#include <functional>
#include <span>
#include <vector>

#include "parameters/family_totals.hpp"
#include "parameters/fit_problem.hpp"

// EM's expected counts and moments tell less than observed ones would. curvature.hpp allows for
// that in discrete networks. This file does for those with numbers or lags, of which it needs only
// the E step. With g(p, t) for the gradient of the totals' log-likelihood at the parameters p,
//
//     C = -d g(p, t) / dp           the information of complete rows, with t fixed
//     H = -d g(p, E(p)) / dp        that of the observed values (Oakes, 1999)
//
// The variance of parameter i is (H^-1)ii / (C^-1)ii times what the totals suggest. That ratio
// hardly depends on the number of rows, so a sample serves.

namespace bayes {

/// At most how many E steps `discount_hidden_families` takes.
std::size_t passes_for_hidden_families(const FitProblem& problem);

/// Lowers the concentrations and the observations of the families that have a hidden member, by
/// that ratio. `expect` weighs a row about 1. Where it leaves a node's totals at 0, the node stays.
void discount_hidden_families(std::vector<Node>& nodes, const FitProblem& problem,
                              const std::function<FamilyTotals(const Network&)>& expect,
                              Context& context);

/// Makes the rows that a node has just been fitted on count for a share of their evidence: one for
/// each CPT row, or one for all. Its estimate stays, and so does what later rows make of it.
void discount_evidence(Node& node, const FamilyProblem& family, std::span<const double> shares);

}  // namespace bayes

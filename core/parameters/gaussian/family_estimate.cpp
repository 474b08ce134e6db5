#include "parameters/gaussian/family_estimate.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/error.hpp"

namespace bayes {

bool has_hidden_member(const FamilyProblem& family) {
  return std::ranges::any_of(family.family, &Variable::is_never_observed);
}

GaussianStatistics with_prior_rows(GaussianStatistics statistics, const FamilyProblem& family,
                                   const ParameterOptions& options) {
  Moments& moments = statistics.moments;
  if (family.past.gaussian) {
    const GaussianStatistics& past = *family.past.gaussian;
    // Beside a hidden variable, the recorded observations are those of the standard errors.
    statistics.observations += has_hidden_member(family) ? past.moments.pooled().weight() /
                                                               observation_weight_of(statistics)
                                                         : past.observations;
    moments.add(past.moments);
  } else if (options.prior == Prior::template_network && moments.pooled().weight() > 0) {
    const double strength = options.prior_strength.value_or(default_template_strength);
    moments.add(imagined_rows(std::get<LinearGaussian>(family.start.value()), moments, strength));
    statistics.observations += strength;
  }
  return statistics;
}

GaussianPrior gaussian_prior(const FamilyProblem& family, const ParameterOptions& options,
                             bool infers_nulls, const Moments& marginal) {
  GaussianPrior prior{.is_moderated = options.prior != Prior::none || infers_nulls};
  if (has_hidden_member(family) && marginal.weight() > 0) {
    prior.least_variance =
        std::max(least_cluster_variance * marginal.products()[0] / marginal.weight(),
                 std::pow(granularity(family.child().codec.type), 2) / 12);
  }
  return prior;
}

void estimate_node(Node& node, const FamilyProblem& family, GaussianStatistics statistics,
                   const GaussianPrior& prior, Context& context) {
  using Start = FamilyProblem::GaussianStart;
  if (family.gaussian_start == Start::result ||
      (statistics.observations == 0 && family.gaussian_start == Start::guess))
    return;
  const int size = statistics.moments.size;
  if (statistics.observations + 1e-9 < (size > 1 ? size + 1 : 1) && !family.past.gaussian) {
    throw Error(ErrorKind::unusable_data,
                fmt::format("the regression of {} needs at least {} rows with a value of it",
                            quote(family.child().name), size + 1),
                "Give it fewer parents, or more rows.");
  }
  if (statistics.observations > 0)
    node.distribution = estimate_gaussian(statistics, prior, context).distribution;
  node.statistics.gaussian = std::move(statistics);
}

}  // namespace bayes

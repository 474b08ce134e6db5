#pragma once

#include <span>
#include <vector>

#include "data/dataset.hpp"
#include "data/kinship.hpp"
#include "graph/pdag.hpp"
#include "parameters/parameter_options.hpp"
#include "structure/structure_options.hpp"

// Runs the searches of structure/ on rows that may have NULLs. structural_em.hpp completes discrete
// rows between searches, and gaussian_em.hpp gives the expected moments of continuous ones. This
// file turns the result into an equivalence class (a CPDAG), and measures confidence in its arcs by
// the bootstrap (Friedman, Goldszmidt and Wyner, 1999). model_score.hpp scores a given graph on
// such rows, and joint_prior.hpp makes a model the prior of the `bde` score.

namespace bayes {

struct DiscoverOptions {
  StructureOptions structure{};
  /// How discrete rows with NULLs are completed.
  ParameterOptions parameters{};
};

/// The score that `discover` takes when none is named: `basis` for numbers, unless they are alone
/// and the search `is_linear`, and else `bic`.
///
/// Under the algorithm `auto`, each arc costs the logarithm of the number of variables, which is a
/// prior of about one arc for each, and states are scored by qNML. BIC charges too much for rare
/// states, and qNML alone too little where a variable is all but determined.
ScoreOptions discovery_score(const Dataset& data, const StructureOptions& structure,
                             bool is_linear);

/// The continuous variables in an earlier tier than some discrete one. A model could have no arc
/// between the two in either direction.
std::vector<VariableId> numbers_before_categories(std::span<const Variable> variables,
                                                  const Constraints& constraints);

/// The options as they apply to these variables. A graph that is to be a model, or is scored as
/// one, gives no continuous variable a discrete child. Throws for what numbers cannot take.
StructureOptions for_variables(StructureOptions structure, std::span<const Variable> variables,
                               const ParameterOptions& parameters, bool makes_model);

/// The equivalence class that an algorithm finds, directed also where the constraints decide. The
/// rows may have NULLs.
Pdag discover(std::span<const Variable> variables, const Dataset& data,
              const DiscoverOptions& options, Context& context);

struct ArcFrequency {
  Arc arc;
  /// The share of replicates in which the two are adjacent.
  double strength = 0;
  /// The share of those with this direction; an undirected edge counts half for each.
  double direction = 0;

  bool operator==(const ArcFrequency&) const = default;
};

/// `discover` on bootstrap replicates, each of as many draws as the rows weigh. Lists the arcs that
/// occur at all, sorted. With `units`, which are of the same rows, those are drawn instead.
std::vector<ArcFrequency> arc_frequencies(std::span<const Variable> variables, const Dataset& data,
                                          const DiscoverOptions& options, int replicates,
                                          Context& context, const EntityRows* units = nullptr);

}  // namespace bayes

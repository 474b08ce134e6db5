#pragma once

#include <functional>
#include <span>

#include "base/random.hpp"
#include "data/dataset.hpp"
#include "model/evidence.hpp"
#include "model/network.hpp"

namespace bayes::testing {

struct NetworkRecipe {
  int variables = 7;
  int min_states = 2;
  int max_states = 3;
  int max_parents = 3;
  double arc_probability = 0.4;
  /// The chance that a cell is 0.
  double zeros = 0;
  /// Cells are uniform draws to this power; higher makes dependence stronger.
  double sharpness = 1;
  /// Also use noisy, deterministic and decision-graph nodes.
  bool compact = false;
  /// The chance that a node is a sparse table.
  double sparse = 0;
};

/// Variables are named v0, v1, ... and states s0, s1, ...; ids are not in topological order.
Network random_network(const NetworkRecipe& recipe, Random& random);

/// Observes about `share` of the variables, a third of them softly. May be impossible.
Evidence random_evidence(const Network& network, double share, Random& random);

/// Forward samples, with about `null_share` of the cells hidden at random.
Dataset sample_rows(const Network& network, std::size_t rows, double null_share, Random& random,
                    Context& context);

/// Brute force: every full assignment that agrees with the evidence, with P(assignment, evidence).
void enumerate(const Network& network, const Evidence& evidence,
               const std::function<void(std::span<const State>, double)>& visit);

struct BruteForce {
  double evidence_probability = 0;
  /// Per variable; meaningless when the evidence is impossible.
  std::vector<std::vector<double>> marginals;
};

BruteForce brute_force(const Network& network, const Evidence& evidence);

}  // namespace bayes::testing

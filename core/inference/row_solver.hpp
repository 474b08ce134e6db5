#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "base/random.hpp"
#include "network/network.hpp"

namespace bayes {

/// Which states a completion may use.
enum class FillStates : std::uint8_t { ordinary, all };

/// Per node, counts laid out like its `Table`; an empty span for a node that is not to be counted,
/// as every node must be whose distribution is not a table.
using CountTables = std::span<const std::span<double>>;

/// Exact inference on rows: one state per variable, `unobserved` where it is missing.
///
/// The missing variables fall apart into pieces that share no family. Each is solved alone, and the
/// plans of recurring pieces are kept in a cache of bounded size. The network must outlive the
/// solver; one thread at a time may use it.
///
/// An impossible row gives false or minus infinity, and leaves outputs and missing states
/// undefined. A piece too large for exact inference throws `limit_exceeded`.
class RowSolver {
 public:
  RowSolver(const Network& network, Context& context);
  ~RowSolver();

  /// Call after the network's distributions have changed. Plans are kept.
  void refresh(Context& context);

  /// The target's Markov blanket and the members of all families that have zeros, without the
  /// target, ascending. When all of them are observed, `posterior` reads no other state of the row.
  std::vector<VariableId> needed_for(VariableId target) const;

  /// Writes one probability per state of `target`, whose own state in the row is ignored.
  bool posterior(std::span<const State> row, VariableId target, std::span<double> probabilities,
                 Context& context);

  double log_probability(std::span<const State> row, Context& context);

  /// Finds the posterior of each of `wanted`, which are missing, for `marginal` to return.
  bool solve_marginals(std::span<const State> row, std::span<const VariableId> wanted,
                       Context& context);
  std::span<const double> marginal(VariableId variable) const;

  /// Fills `wanted`, which are missing, with their likeliest combination; other missing variables
  /// are summed out. False also when no combination of the allowed states is possible.
  bool fill_likeliest(std::span<State> row, std::span<const VariableId> wanted, FillStates allowed,
                      Context& context);

  /// Fills `wanted`, which are missing, with one draw from their posterior.
  bool fill_random(std::span<State> row, std::span<const VariableId> wanted, FillStates allowed,
                   Random& random, Context& context);

  // These work on the piece that holds the missing variable `member`, and read only the states of
  // its families' members. Each returns the log of the sum, over the piece's completions, of the
  // product of its families; `fill_piece_likeliest` returns the log of the largest term.

  /// Adds `weight` times each family's posterior. An impossible piece adds nothing.
  double add_piece_counts(std::span<const State> row, VariableId member, double weight,
                          CountTables counts, Context& context);
  double fill_piece_likeliest(std::span<State> row, VariableId member, Context& context);
  double fill_piece_random(std::span<State> row, VariableId member, Random& random,
                           Context& context);

 private:
  class Pieces;
  std::unique_ptr<Pieces> pieces_;
};

}  // namespace bayes

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/context.hpp"
#include "base/error.hpp"
#include "data/dataset.hpp"
#include "inference/inference.hpp"
#include "parameters/estimate.hpp"
#include "parameters/family_data.hpp"
#include "parameters/fit_problem.hpp"
#include "parameters/missing/distinct_components.hpp"

namespace bayes {

/// What stands in for a row's NULLs.
enum class Completion : std::uint8_t { expected, likeliest, drawn };

/// Counts the families that NULLs leave incomplete, by exact inference on each distinct component.
/// The results do not depend on the thread count. The problem and the components must outlive it.
class IncompleteRows {
 public:
  IncompleteRows(const FitProblem& problem, const DistinctComponents& components, Context& context);
  ~IncompleteRows();

  /// Whether some row lacks a member of the node's family, which is not that of a sparse table.
  bool touches(VariableId node) const {
    return touched_[node] && !problem_.families[node].is_sparse();
  }

  /// Sets `counts`. Returns what the incomplete families add to the log-likelihood of the observed
  /// values under `Completion::expected`, which needs all of them dense; otherwise 0, or minus
  /// infinity when a row is impossible.
  double complete(const NetworkEstimate& estimate, Completion completion, std::uint64_t seed);
  const FamilyData& counts(VariableId node) const { return counts_[node]; }

  /// Per node and configuration, how many complete rows' worth of information the NULLs cost. By
  /// Louis (1982), that is the posterior variance of the rows' scores, summed over the CPT row's
  /// cells, over the sum of p (1 - p), which is what one complete row gives.
  std::vector<std::vector<double>> lost_rows(const NetworkEstimate& estimate);

 private:
  struct Worker;
  struct Tally;
  using ComponentTask = std::function<void(std::size_t component, Worker&, Tally&)>;

  void load(const NetworkEstimate& estimate);
  Tally make_tally() const;
  /// Runs `task` on every component, and returns the sum of the tallies.
  Tally tally_components(const ComponentTask& task);
  template <class Fill>
  bool fill_component(std::size_t component, Worker& worker, Tally& tally, Fill fill) const;
  void tally_completion(std::size_t component, double weight, const Worker& worker,
                        Tally& tally) const;
  void tally_draws(std::size_t component, std::uint64_t seed, Worker& worker, Tally& tally) const;
  void tally_variances(VariableId node, double weight, Worker& worker, Tally& tally) const;

  const FitProblem& problem_;
  Context& context_;
  /// The network that inference runs on. It has dense families as tables, and nothing of the
  /// untouched ones.
  CompiledNetwork compiled_;
  const Network& network_;
  const DistinctComponents& components_;
  std::vector<bool> touched_;
  /// Where each node's table lies in a tally; only touched, dense nodes have one.
  std::vector<std::size_t> offsets_{0};
  /// Whether a touched family is too large for a table, so that its completions are listed as
  /// `FamilyCombinations`.
  bool has_listed_families_ = false;
  /// The components are tallied in this many runs, each by one thread.
  std::size_t runs_ = 1;
  double steps_ = 0;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<FamilyData> counts_;
  Reservation memory_;
};

/// Throws `error`, with a hint that suits learning if inference was too costly.
[[noreturn]] void throw_for_learning(const Error& error);

}  // namespace bayes

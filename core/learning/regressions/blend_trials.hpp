#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "learning/regressions/blend_fitting.hpp"
#include "learning/regressions/table_cases.hpp"
#include "parameters/parameter_options.hpp"
#include "regression/training/fit_regression.hpp"

// A blend needs rows that neither the regression nor the network has seen, so each bag is paired
// with a network that is fitted without the bag's fold. Their held-out rows are tried as they are,
// and again with inputs hidden at random, and blend_fitting.hpp chooses the weights.

namespace bayes {

/// Fits the model's graph to some of the table's rows, with other weights.
using FoldFitter =
    std::function<Network(std::span<const std::uint32_t> rows, std::span<const double> weights)>;

/// `fit` estimates a network from coded rows. All arguments must outlive the result.
FoldFitter fold_fitter(const Dataset& data, std::function<Network(const Dataset&)> fit,
                       Context& context);
/// Those networks only weigh a blend, for which EM need not converge.
ParameterOptions for_folds(ParameterOptions options);

/// For each of the first folds, the network that has not seen it.
class FoldNetworks {
 public:
  FoldNetworks(const TableCases& dealt, int folds, const FoldFitter& fit_fold, Context& context);

  const CompiledNetwork& operator[](std::size_t fold) const { return folds_[fold]->compiled; }
  /// The cells of exact inference on any of them.
  double cells() const { return cells_; }

 private:
  struct Fold {
    explicit Fold(Network fitted) : network(std::move(fitted)), compiled(network) {}

    Network network;
    CompiledNetwork compiled;
  };

  std::vector<std::unique_ptr<Fold>> folds_;
  double cells_ = 0;
};

/// Held-out cases of one variable's regression, and the predictors that have not seen them.
class BlendTrials {
 public:
  /// A held-out case that is tried.
  struct Tried {
    std::uint32_t row;
    double target;
    /// What it stands for, in evidence.
    double weight;
  };

  struct Fold {
    std::vector<Tried> tried{};
    std::optional<Inference> inference{};
    std::optional<Predictor> predictor{};
  };

  /// `rows` has each case's row of the table. The inputs of `fitted` have their shares before
  /// `blend` is called. All arguments must outlive this.
  BlendTrials(VariableId target, const Cases& cases, std::span<const std::uint32_t> rows,
              const ObservedRows& observed, FittedRegression& fitted, Effort effort,
              Context& context);

  /// Sets the blend of all of `fitted`.
  Saving blend(const FoldNetworks& networks, std::uint64_t seed);

  std::deque<Fold>& folds() { return folds_; }

 private:
  void choose_cases(const Cases& cases, std::span<const std::uint32_t> rows);
  void try_fold(Fold& fold, std::size_t hidden_count, Random random, std::vector<Trial>& trials,
                std::vector<Trial>& hidden);

  VariableId target_;
  const ObservedRows& observed_;
  FittedRegression& fitted_;
  Effort effort_;
  Context& context_;
  std::deque<Fold> folds_;
};

/// Changes the whole regression and those of its bags alike.
template <class Change>
void change_all(FittedRegression& fitted, const Change& change) {
  change(fitted.whole);
  for (Regression& bag : fitted.held_out) change(bag);
}

}  // namespace bayes

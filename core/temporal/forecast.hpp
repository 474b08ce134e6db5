#pragma once

#include <deque>

#include "learning/evaluation/target_judge.hpp"
#include "model/model.hpp"
#include "temporal/forecasters.hpp"
#include "temporal/series_inference.hpp"

namespace bayes {

/// Values known in advance, by series and time.
class Future {
 public:
  /// Rows without a key hold for all series. The arguments must outlive it.
  Future(const Slices& slices, const SeriesRows& rows, const Series& past, Context& context);

  /// Writes those of a series into the `count` steps of `steps` from `first` on.
  void write(std::size_t series, Steps& steps, std::size_t first, std::size_t count) const;

 private:
  const Slices& slices_;
  const Series& past_;
  Timeline timeline_;
  Steps steps_;
  /// By series of the past, its own here.
  std::vector<std::optional<std::size_t>> matches_;
};

/// Forecasts one series after another, on one thread: a number by its regressions if it has any,
/// and all else by inference. A named method gives the network's own answer, as if its parameters
/// were certain. The arguments must outlive it.
class SeriesForecaster {
 public:
  SeriesForecaster(const Model& model, const Slices& slices, const Series& all,
                   std::vector<VariableId> variables, const SeriesMethod& method, Context& context);

  /// For `count` steps after the first `known` ones of a series. It is fastest with `known`
  /// ascending.
  void forecast(std::size_t series, std::size_t known, std::size_t count, const Future* future);

  // These are about the last call. `step` counts from 0, and `variable` among the wanted ones.
  const Forecast& at(std::size_t step, std::size_t variable);
  double time_at(std::size_t step) const { return all_.timeline.time_after(last_time_, step + 1); }
  /// Whether `auto` has had to turn to the particle filter.
  bool has_fallen_back() const { return has_fallen_back_; }

 private:
  /// The steps behind a continuous variable's coefficients, and how many those are. None for
  /// parameters that were written.
  struct EstimatedFrom {
    EstimatedFrom(const Slices& slices, VariableId id);

    double steps = 0;
    double coefficients = 0;
  };

  StepValues ahead(std::size_t step) const { return scratch_.value().at(slices_.warm_up() + step); }
  void lay_out(std::size_t first, std::size_t known, std::size_t count);
  void leave_out_irrelevant(std::size_t count);
  /// The latest step from which on the past says no more than its last values do.
  std::size_t anchor(std::size_t first, std::size_t known) const;
  void infer(std::size_t series, std::size_t known, std::size_t count);
  /// Widens the intervals of a wanted continuous variable, since its parameters are estimates.
  void allow_for_estimates(std::size_t variable, std::size_t count);

  const Slices& slices_;
  const Series& all_;
  SeriesMethod method_;
  Context& context_;
  bool has_hidden_;
  Wanted wanted_;
  StepTables tables_;
  std::vector<bool> uncertain_;
  std::unique_ptr<SeriesInference> inference_;
  bool has_fallen_back_ = false;
  /// The series that inference is in, and the steps that it has taken.
  std::optional<std::size_t> series_;
  std::size_t position_ = 0;

  /// By wanted variable.
  std::vector<StateMatcher> matchers_;
  std::deque<NumberForecaster> regressions_;
  std::vector<bool> is_regressed_;
  std::vector<EstimatedFrom> estimates_;
  /// The last steps of the past, and those to come.
  std::optional<Steps> scratch_;
  double last_time_ = 0;
  Reservation memory_;
  std::vector<double> answers_;
  Forecast result_{0};
};

}  // namespace bayes

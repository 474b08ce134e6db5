#pragma once

#include <memory>
#include <vector>

#include "base/options.hpp"
#include "temporal/step_runner.hpp"

// Series in time. A dynamic model is one step of a network whose parents may lie in earlier steps
// (model/dynamics.hpp).
//
// - timeline.hpp puts a source's rows into series and steps, and steps.hpp codes their values.
// - This file is the door to inference. Behind it, step_plan.hpp plans each step, step_runner.hpp
//   runs steps that share a plan, and chain_solver.hpp a whole series. Numbers go through
//   observed_numbers.hpp, or through kalman_step.hpp if unknown. particle_filter.cpp samples
//   instead.
// - track.hpp and forecast.hpp answer for a whole source. smoothing.hpp and the regressions of
//   forecasters.hpp forecast numbers. history_inputs.hpp chooses their inputs, and
//   forecaster_training.hpp learns them.
// - learn_dynamic.hpp finds the arcs (lag_search.hpp). series_em.hpp finds the parameters, by turns
//   of series_counts.hpp and series_estimate.hpp, and series_update.hpp adds later rows.
//   forecast_evaluation.hpp judges a model on later rows.

namespace bayes {

struct SeriesMethod {
  enum class Kind : std::uint8_t { automatic, exact, particle_filter };

  Kind kind = Kind::automatic;
  int samples = 2000;
  std::uint64_t seed = 0;
  /// The largest table of an exact step.
  double most_cells = 1 << 22;
};

/// Reads the options `samples` and `seed`.
SeriesMethod read_series_method(const std::optional<std::string>& name, Options& options);

/// Follows one series after another, on one thread. A call throws `ImpossibleStep` with the step's
/// position in the series, and an exact one may throw `OutOfReach`.
class SeriesInference {
 public:
  virtual ~SeriesInference() = default;

  /// Starts anew. The next step is `step` of its series. If that is not the first, what came before
  /// is taken to say no more than its last values do.
  virtual void restart(std::size_t step) = 0;
  /// Takes the next step, and returns the log-density of its values given the past. Writes the
  /// answers given the same, unless that is null.
  virtual double advance(StepValues values, double* answers) = 0;
  /// Looks at the next steps without taking them. Writes each one's answers given them all, and
  /// adds to its log-density unless that is null.
  virtual void look_ahead(StepValues values, std::size_t steps, double* answers,
                          double* log_densities) = 0;
  /// The same from a series' start. For each step it also writes the states of the wanted variables
  /// that are unobserved and discrete on the likeliest path. False if it cannot tell those.
  virtual bool decode(StepValues values, std::size_t steps, double* answers, double* log_densities,
                      State* /*path*/) {
    look_ahead(values, steps, answers, log_densities);
    return false;
  }
};

/// Only the `uncertain` variables are ever unobserved. All arguments must outlive the result.
std::unique_ptr<SeriesInference> make_exact_inference(const Slices& slices,
                                                      const StepTables& tables,
                                                      const std::vector<bool>& uncertain,
                                                      const Wanted& wanted, double most_cells,
                                                      Context& context);
std::unique_ptr<SeriesInference> make_particle_filter(const Slices& slices,
                                                      const StepTables& tables,
                                                      const Wanted& wanted,
                                                      const SeriesMethod& method, Context& context);

/// Throws `impossible_evidence` for a step of a series.
[[noreturn]] void refuse_impossible_step(const Series& all, std::size_t series, std::size_t step,
                                         bool was_sampled);

}  // namespace bayes

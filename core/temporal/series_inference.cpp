#include "temporal/series_inference.hpp"

#include <algorithm>

#include "temporal/chain_solver.hpp"

namespace bayes {
namespace {

/// A leaf that nobody asks about sums to 1, and the likeliest path must not choose a state for it.
std::vector<bool> worth_inferring(const Slices& slices, const Wanted& wanted) {
  std::vector<bool> infers(slices.size());
  for (VariableId id = 0; id < slices.size(); ++id) infers[id] = !slices.is_leaf(id);
  for (const VariableId id : wanted.variables) infers[id] = true;
  return infers;
}

class ExactSeries final : public SeriesInference {
 public:
  ExactSeries(const Slices& slices, const StepTables& tables, const std::vector<bool>& uncertain,
              const Wanted& wanted, double most_cells, Context& context)
      : tables_(tables),
        slices_(slices),
        wanted_(wanted),
        context_(context),
        trellis_(context),
        solver_(tables, trellis_, context),
        planners_(plan_chains(slices, uncertain, wanted,
                              {most_cells, worth_inferring(slices, wanted)}, context)),
        plans_(planners_.size()),
        memory_(context.memory()) {
    for (const StepPlanner& planner : planners_) {
      starts_.emplace_back();
      if (needs_logarithms(slices, planner.members(), uncertain)) starts_.back().take_logarithms(1);
    }
  }

  void restart(std::size_t step) override {
    beliefs_ = starts_;
    step_ = step;
  }

  double advance(StepValues values, double* answers) override {
    context_.poll();
    bound_plans();
    double log_density = 0;
    try {
      for (std::size_t chain = 0; chain < planners_.size(); ++chain) {
        log_density += solver_.filter(planners_[chain].plan_at(values, step_, context_), values,
                                      beliefs_[chain], {nullptr, answers, wanted_.has_intervals});
      }
    } catch (const ImpossibleStep&) {
      throw ImpossibleStep{step_};
    }
    if (answers != nullptr) wanted_.write_known(slices_, values, answers);
    ++step_;
    return log_density;
  }

  void look_ahead(StepValues values, std::size_t steps, double* answers,
                  double* log_densities) override {
    plan(values, steps);
    smooth(values, steps, answers, log_densities);
  }

  bool decode(StepValues values, std::size_t steps, double* answers, double* log_densities,
              State* path) override {
    constexpr std::size_t fewest_steps_for_two_threads = 10'000;
    plan(values, steps);
    const auto find_path = [&](ChainSolver& solver) {
      for (const std::vector<const StepPlan*>& plans : plans_)
        solver.decode({plans, values}, wanted_.variables.size(), path);
    };
    if (steps < fewest_steps_for_two_threads) {
      smooth(values, steps, answers, log_densities);
      find_path(solver_);
      return true;
    }
    context_.parallel_for(2, [&](std::size_t task, int) {
      if (task == 0) return smooth(values, steps, answers, log_densities);
      Trellis trellis(context_);
      ChainSolver solver(tables_, trellis, context_);
      find_path(solver);
    });
    return true;
  }

 private:
  /// Patterns of NULLs that never recur would otherwise fill the memory.
  void bound_plans() {
    std::size_t bytes = 0;
    for (const StepPlanner& planner : planners_) bytes += planner.bytes();
    if (bytes > context_.memory().limit() / 8)
      std::ranges::for_each(planners_, &StepPlanner::forget_plans);
  }

  void plan(StepValues values, std::size_t steps) {
    bound_plans();
    if (const std::size_t bytes = 8 * steps * planners_.size(); bytes > memory_.bytes())
      memory_.resize(static_cast<double>(bytes), "the plans");
    for (std::size_t chain = 0; chain < planners_.size(); ++chain) {
      plans_[chain].resize(steps);
      for_each_step(steps, context_, [&](std::size_t step) {
        plans_[chain][step] = &planners_[chain].plan_at(values + static_cast<std::ptrdiff_t>(step),
                                                        step_ + step, context_);
      });
    }
  }

  void smooth(StepValues values, std::size_t steps, double* answers, double* log_densities) {
    try {
      for (std::size_t chain = 0; chain < planners_.size(); ++chain) {
        solver_.smooth({plans_[chain], values}, beliefs_[chain],
                       {nullptr, answers, wanted_.has_intervals}, wanted_.size(), log_densities);
      }
    } catch (const ImpossibleStep& impossible) {
      throw ImpossibleStep{step_ + impossible.step};
    }
    for (std::size_t step = 0; step < steps; ++step)
      wanted_.write_known(slices_, values + static_cast<std::ptrdiff_t>(step),
                          answers + step * wanted_.size());
  }

  const StepTables& tables_;
  const Slices& slices_;
  const Wanted& wanted_;
  Context& context_;
  Trellis trellis_;
  ChainSolver solver_;
  std::vector<StepPlanner> planners_;
  /// By chain.
  std::vector<std::vector<const StepPlan*>> plans_;
  std::vector<Belief> starts_;
  std::vector<Belief> beliefs_;
  std::size_t step_ = 0;
  Reservation memory_;
};

}  // namespace

SeriesMethod read_series_method(const std::optional<std::string>& name, Options& options) {
  using Kind = SeriesMethod::Kind;
  constexpr Choice<Kind> kinds[] = {{"auto", Kind::automatic},
                                    {"exact", Kind::exact},
                                    {"particle_filter", Kind::particle_filter}};
  SeriesMethod method{choose("method", name.value_or("auto"), kinds)};
  if (method.kind == Kind::exact) return method;
  method.samples =
      static_cast<int>(options.integer("samples", 1, 10'000'000).value_or(method.samples));
  method.seed = options.integer("seed", -(1LL << 53), 1LL << 53).value_or(0);
  return method;
}

std::unique_ptr<SeriesInference> make_exact_inference(const Slices& slices,
                                                      const StepTables& tables,
                                                      const std::vector<bool>& uncertain,
                                                      const Wanted& wanted, double most_cells,
                                                      Context& context) {
  return std::make_unique<ExactSeries>(slices, tables, uncertain, wanted, most_cells, context);
}

void refuse_impossible_step(const Series& all, std::size_t series, std::size_t step,
                            bool was_sampled) {
  const Timeline& timeline = all.timeline;
  const bool is_future = step >= timeline.length(series);
  const std::string moment = describe_moment(
      all.source, series,
      timeline.times[timeline.starts[series] + std::min(step, timeline.length(series) - 1)]);
  const std::string what = (is_future ? "the future after the row " : "the row ") + moment;
  if (was_sampled)
    throw Error(ErrorKind::impossible_evidence, "no sample fits " + what,
                "Raise the option samples.");
  throw Error(ErrorKind::impossible_evidence,
              what + " has probability zero, given those before it");
}

}  // namespace bayes

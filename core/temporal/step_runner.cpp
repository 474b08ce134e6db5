#include "temporal/step_runner.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "temporal/run_kernels.hpp"

namespace bayes {
namespace {

/// In a step that is less likely, cells that have underflowed might have mattered.
constexpr double least_linear_total = 1e-100;

template <class Ring>
double as_probability(double value) {
  return Ring::linear ? value : std::exp(value);
}

template <class Ring>
double inverse_in(double value) {
  return Ring::linear ? 1 / value : -value;
}

const double* table_before(std::size_t move, const StepRun& step, const double* incoming) {
  return move == 0 ? incoming : step.work + step.plan->moves[move - 1].result;
}

bool reads_table(const FrontierMove& move, StepValues values) {
  return move.factor == FrontierMove::Factor::family ||
         (move.factor == FrontierMove::Factor::optional_family && !move.known.lack_a_value(values));
}

/// Calls `visit(step, cell)` for each step of the run that holds the whole family.
template <class Visit>
void for_each_known_cell(const KnownFamily& family, const StepRun& run, const Visit& visit) {
  const bool is_optional = !family.known.optional.empty();
  for (std::size_t step = 0; step < run.steps; ++step) {
    if (is_optional && family.known.lack_a_value(run.values_at(step))) continue;
    visit(step, family.known.first_cell(run.values_at(step)));
  }
}

/// Calls `visit(offsets)` for each cell of the move's next table, in order.
template <class Visit>
void for_each_next_cell(const FrontierMove& move, Context& context, const Visit& visit) {
  for (const auto outer : move.outer) {
    if (outer.table + outer.factor > 0) context.poll();
    for (const auto inner : move.inner)
      visit(std::size_t{outer.table} + inner.table, std::size_t{outer.factor} + inner.factor);
  }
}

/// Most moves sum over a few cells, and are several times faster when the compiler knows how many.
template <class Visit>
void with_summed(const FrontierMove& move, const Visit& visit) {
  const std::span summed(move.summed);
  switch (summed.size()) {
    case 1:
      return visit(std::array{FrontierMove::Offsets{0, 0}});
    case 2:
      return visit(std::array{summed[0], summed[1]});
    case 3:
      return visit(std::array{summed[0], summed[1], summed[2]});
    case 4:
      return visit(std::array{summed[0], summed[1], summed[2], summed[3]});
    default:
      return visit(summed);
  }
}

}  // namespace

template <class Ring>
inline const double* StepRunner::factor_of(const FrontierMove& move, const StepRun& step) const {
  static constexpr double one = Ring::linear ? 1 : 0;
  if (reads_table(move, step.values))
    return (Ring::linear ? tables_.cells : tables_.logs)[move.source].data() +
           move.known.first_cell(step.values);
  if (move.factor == FrontierMove::Factor::optional_family)
    return (Ring::linear ? step.plan->ones : step.plan->zeros).data();
  return move.factor == FrontierMove::Factor::one
             ? &one
             : step.work + step.plan->groups[move.source].weights;
}

void StepRunner::filter_numbers(const StepRun& step, double* incoming, bool is_linear,
                                double* log_density) {
  const StepPlan& plan = *step.plan;
  for (const GaussianGroup& group : plan.groups) {
    if (group.unknowns == 0) continue;
    observed_.weigh(group, step);
    for (std::size_t index = 0; index < group.cases; ++index)
      observed_.add(index, kalman_.filter(group, index, tables_.network, step.values,
                                          incoming + plan.incoming_cells, context_));
    observed_.write(group, step, is_linear, log_density);
    if (!group.outgoing.empty())
      kalman_.write_message(incoming + plan.incoming_size() + plan.outgoing_cells);
  }
}

template <class Ring>
std::size_t StepRunner::forward(const StepRun& run, double* messages, double* log_densities) {
  const StepPlan& plan = *run.plan;
  if (returns_.size() < plan.workspace) {
    memory_ = context_.reserve(24.0 * static_cast<double>(plan.workspace), "a step");
    returns_.resize(plan.workspace);
  }
  std::fill_n(log_densities, run.steps, 0);
  for (const KnownFamily& family : plan.known_families) {
    for_each_known_cell(family, run, [&](std::size_t step, std::size_t cell) {
      log_densities[step] += tables_.logs[family.node][cell];
    });
  }
  bool has_unknowns = false;
  for (const GaussianGroup& group : plan.groups) {
    has_unknowns |= group.unknowns > 0;
    if (group.unknowns > 0 || group.observed.empty()) continue;
    observed_.weigh(group, run);
    observed_.write(group, run, Ring::linear, log_densities);
  }
  totals_.resize(run.steps);
  const std::size_t incoming_size = plan.incoming_size();
  for (std::size_t index = 0; index < run.steps; ++index, messages += incoming_size) {
    const StepRun step = run.only(index);
    if (has_unknowns) filter_numbers(step, messages, Ring::linear, log_densities + index);
    if (!(log_densities[index] > log_zero)) return index;
    const double* table = messages;
    for (const FrontierMove& move : plan.moves) {
      const double* factor = factor_of<Ring>(move, step);
      double* next = step.work + move.result;
      with_summed(move, [&](const auto summed) {
        for_each_next_cell(move, context_, [&](std::size_t cell, std::size_t weight) {
          double sum = Ring::times(table[cell], factor[weight]);
          for (std::size_t term = 1; term < summed.size(); ++term)
            sum = Ring::plus(sum, Ring::times(table[cell + summed[term].table],
                                              factor[weight + summed[term].factor]));
          *next++ = sum;
        });
      });
      table = step.work + move.result;
    }
    double total = table[0];
    for (std::size_t cell = 1; cell < plan.outgoing_cells; ++cell)
      total = Ring::plus(total, table[cell]);
    if (Ring::linear ? total < least_linear_total : total == log_zero) return index;
    totals_[index] = total;
    const double inverse = step.work[0] = inverse_in<Ring>(total);
    for (std::size_t cell = 0; cell < plan.outgoing_cells; ++cell)
      messages[incoming_size + cell] = Ring::times(table[cell], inverse);
  }
  if (plan.moves.empty()) return run.steps;
  if (Ring::linear) take_logarithms(totals_);
  for (std::size_t step = 0; step < run.steps; ++step) log_densities[step] += totals_[step];
  return run.steps;
}

template <class Ring>
void StepRunner::backward(const StepRun& run, const double* messages, std::vector<double>& later,
                          const StepOutput& output, std::size_t width) {
  const std::size_t incoming_size = run.plan->incoming_size();
  for (std::size_t step = run.steps; step-- > 0;) {
    StepOutput own = output;
    if (own.answers != nullptr) own.answers += step * width;
    earlier_.resize(incoming_size);
    step_back<Ring>(run.only(step), messages + step * incoming_size, later.data(), earlier_.data(),
                    own);
    later.swap(earlier_);
  }
  if (output.totals == nullptr) return;
  for (const KnownFamily& family : run.plan->known_families) {
    for_each_known_cell(family, run, [&](std::size_t /*step*/, std::size_t cell) {
      output.totals->counts[family.node][cell] += 1;
    });
  }
  for (const GaussianGroup& group : run.plan->groups) {
    if (!group.observed.empty()) observed_.count(group, run, *output.totals);
  }
}

template <class Ring>
inline void StepRunner::step_back(const StepRun& step, const double* incoming, const double* later,
                                  double* earlier, const StepOutput& output) {
  const StepPlan& plan = *step.plan;
  std::fill_n(returns_.begin(), plan.workspace, Ring::zero);
  std::fill_n(earlier, plan.incoming_cells, Ring::zero);
  double* last = plan.moves.empty() ? earlier : &returns_[plan.moves.back().result];
  for (std::size_t cell = 0; cell < plan.outgoing_cells; ++cell)
    last[cell] = Ring::times(later[cell], step.work[0]);
  for (std::size_t index = plan.moves.size(); index-- > 0;) {
    const FrontierMove& move = plan.moves[index];
    const double* factor = factor_of<Ring>(move, step);
    const double* table = table_before(index, step, incoming);
    const double* next = &returns_[move.result];
    double* back = index == 0 ? earlier : &returns_[plan.moves[index - 1].result];
    double* posterior = nullptr;
    if (move.factor == FrontierMove::Factor::group) {
      posterior = &returns_[plan.groups[move.source].weights];
      if (!Ring::linear) std::fill_n(posterior, plan.groups[move.source].cases, 0);
    } else if (output.totals != nullptr && reads_table(move, step.values)) {
      posterior = output.totals->counts[move.source].data() + move.known.first_cell(step.values);
    }
    with_summed(move, [&](const auto summed) {
      for_each_next_cell(move, context_, [&](std::size_t first_cell, std::size_t first_weight) {
        const double returned = *next++;
        for (const auto offsets : summed) {
          const std::size_t cell = first_cell + offsets.table;
          const std::size_t weight = first_weight + offsets.factor;
          const double passed = Ring::times(factor[weight], returned);
          back[cell] = Ring::plus(back[cell], passed);
          if (posterior != nullptr)
            posterior[weight] += as_probability<Ring>(Ring::times(passed, table[cell]));
        }
      });
    });
  }
  if (output.answers != nullptr) {
    for (const StateReadout& readout : plan.readouts) read_out<Ring>(readout, step, output.answers);
  }
  returns_[plan.groups.front().weights] = 1;
  for (const GaussianGroup& group : plan.groups) {
    for (std::size_t place = group.weights; place < group.weights + group.cases; ++place)
      step.work[place] = returns_[place];
    if (group.unknowns > 0)
      smooth_numbers(group, step, incoming + plan.incoming_cells, later + plan.outgoing_cells,
                     earlier + plan.incoming_cells, output);
  }
}

template <class Ring>
void StepRunner::read_out(const StateReadout& readout, const StepRun& step, double* answers) const {
  const FrontierMove& move = step.plan->moves[readout.move];
  double* posterior = answers + readout.answer;
  std::fill_n(posterior, readout.states, 0);
  for (std::size_t cell = move.result; cell < move.result + move.cells();) {
    for (State state = 0; state < readout.states; ++state) {
      for (const std::size_t end = cell + readout.stride; cell < end; ++cell)
        posterior[state] += as_probability<Ring>(Ring::times(step.work[cell], returns_[cell]));
    }
  }
  for (State state = 0; state < readout.states; ++state)
    posterior[state] = std::min(posterior[state], 1.0);
}

void StepRunner::smooth_numbers(const GaussianGroup& group, const StepRun& step,
                                const double* incoming, const double* later, double* earlier,
                                const StepOutput& output) {
  const double* chances = step.work + group.weights;
  const std::size_t readouts = output.answers != nullptr ? group.readouts.size() : 0;
  mixtures_.resize(std::max(mixtures_.size(), readouts));
  for (std::size_t place = 0; place < readouts; ++place) mixtures_[place].parts.clear();
  for (std::size_t index = 0; index < group.cases; ++index) {
    if (chances[index] < least_counted_chance) continue;
    kalman_.filter(group, index, tables_.network, step.values, incoming, context_);
    if (group.incoming > 0 || !group.outgoing.empty()) kalman_.smooth(later, earlier, context_);
    for (std::size_t place = 0; place < readouts; ++place) {
      const int unknown = group.readouts[place].second;
      mixtures_[place].parts.push_back(
          {chances[index], kalman_.mean(unknown),
           std::sqrt(std::max(kalman_.covariance(unknown, unknown), 0.0))});
    }
    if (output.totals == nullptr) continue;
    for (const Equation& equation : group.equations)
      add_moments(equation, step.values, index, chances[index], *output.totals);
  }
  for (std::size_t place = 0; place < readouts; ++place)
    summarise(mixtures_[place], output.has_intervals, output.answers + group.readouts[place].first,
              context_);
}

void StepRunner::add_moments(const Equation& equation, StepValues values, std::size_t index,
                             double chance, FamilyTotals& totals) {
  if (equation.known.lack_a_value(values)) return;
  means_.clear();
  covariances_.clear();
  for (const auto [offset, row] : equation.numbers) {
    means_.push_back(row == Equation::is_known ? values.numbers[offset] : kalman_.mean(row));
    for (const auto [other_offset, other] : equation.numbers) {
      covariances_.push_back(row == Equation::is_known || other == Equation::is_known
                                 ? 0
                                 : kalman_.covariance(std::min(row, other), std::max(row, other)));
    }
  }
  totals.moments[equation.node].add(equation.known.first_cell(values) + equation.by_case[index],
                                    chance, means_, covariances_, chance);
}

std::size_t StepRunner::trace_back(const StepRun& run, const double* messages, std::size_t cell,
                                   State* path, std::size_t width) const {
  const StepPlan& plan = *run.plan;
  for (std::size_t place = run.steps; place-- > 0;) {
    const StepRun step = run.only(place);
    for (std::size_t index = plan.moves.size(); index-- > 0;) {
      const FrontierMove& move = plan.moves[index];
      for (const StateReadout& readout : plan.readouts) {
        if (readout.move == index)
          path[place * width + readout.wanted] =
              static_cast<State>(cell / readout.stride % readout.states);
      }
      const auto outer = move.outer[cell / move.inner.size()];
      const auto inner = move.inner[cell % move.inner.size()];
      const double* cells = table_before(index, step, messages + place * plan.incoming_size()) +
                            outer.table + inner.table;
      const double* weights = factor_of<LogMaximum>(move, step) + outer.factor + inner.factor;
      const auto best = std::ranges::max(move.summed, {}, [&](FrontierMove::Offsets summed) {
        return cells[summed.table] + weights[summed.factor];
      });
      cell = outer.table + inner.table + best.table;
    }
  }
  return cell;
}

void summarise(const NormalMixture& number, bool has_interval, double* answers, Context& context) {
  answers[Wanted::mean] = number.mean();
  answers[Wanted::deviation] = std::sqrt(number.variance());
  if (!has_interval) return;
  answers[Wanted::lower] = number.quantile(Wanted::interval_levels[0], context);
  answers[Wanted::upper] = number.quantile(Wanted::interval_levels[1], context);
}

template std::size_t StepRunner::forward<SumProduct>(const StepRun&, double*, double*);
template std::size_t StepRunner::forward<LogSum>(const StepRun&, double*, double*);
template std::size_t StepRunner::forward<LogMaximum>(const StepRun&, double*, double*);
template void StepRunner::backward<SumProduct>(const StepRun&, const double*, std::vector<double>&,
                                               const StepOutput&, std::size_t);
template void StepRunner::backward<LogSum>(const StepRun&, const double*, std::vector<double>&,
                                           const StepOutput&, std::size_t);

}  // namespace bayes

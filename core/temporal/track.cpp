#include "temporal/track.hpp"

#include <algorithm>

#include "schema/state_values.hpp"

namespace bayes {
namespace {

/// What the values say beyond their states.
double log_within_states(const Slices& slices, std::span<const VariableId> coarse,
                         StepValues values, std::size_t step) {
  double sum = 0;
  for (const VariableId id : coarse) {
    if (values.states[id] < 0 || (step > 0 && slices.is_constant(id))) continue;
    sum += log_share_of_state(slices.variable(id), values.states[id],
                              values.numbers != nullptr ? values.numbers[id] : no_value);
  }
  return sum;
}

}  // namespace

void track(const Slices& slices, const Series& all, const Wanted& wanted, TrackUse use,
           const SeriesMethod& method, const std::function<void(const TrackedRow&)>& visit,
           Context& context) {
  std::vector<VariableId> coarse;
  for (VariableId id = 0; id < slices.size(); ++id) {
    const Variable& variable = slices.variable(id);
    if (variable.is_binned() || variable.domain.pooled_state != unobserved) coarse.push_back(id);
  }
  const StepTables tables(slices, context);
  const std::vector<bool> uncertain = all.steps.ever_unobserved(context);
  const bool samples = method.kind == SeriesMethod::Kind::particle_filter;
  const std::unique_ptr<SeriesInference> inference =
      samples ? make_particle_filter(slices, tables, wanted, method, context)
              : make_exact_inference(slices, tables, uncertain, wanted, method.most_cells, context);

  const Timeline& timeline = all.timeline;
  const bool smooths = use == TrackUse::all && !wanted.variables.empty();
  const std::size_t kept = smooths ? timeline.longest_series() : 1;
  const std::size_t width = wanted.variables.size();
  const Reservation memory = context.reserve(
      8.0 * static_cast<double>(kept * (wanted.size() + width + 1)), "the posteriors");
  std::vector<double> answers(kept * wanted.size());
  std::vector<double> densities(kept);
  std::vector<State> path(kept * width);
  for (std::size_t series = 0; series < timeline.series_count(); ++series) {
    const std::size_t first = timeline.starts[series];
    const std::size_t length = timeline.length(series);
    inference->restart(0);
    try {
      bool has_path = false;
      if (smooths) {
        std::fill_n(densities.begin(), length, 0);
        has_path = inference->decode(all.steps.at(first), length, answers.data(), densities.data(),
                                     path.data());
      }
      for (std::size_t step = 0; step < length; ++step) {
        context.poll();
        const StepValues values = all.steps.at(first + step);
        const std::size_t place = smooths ? step : 0;
        if (!smooths)
          densities[0] = inference->advance(values, width > 0 ? answers.data() : nullptr);
        if (timeline.rows[first + step] == Timeline::no_row) continue;
        for (std::size_t index = 0; has_path && index < width; ++index) {
          if (const State known = values.states[wanted.variables[index]]; known >= 0)
            path[step * width + index] = known;
        }
        visit({series, step, timeline.times[first + step], answers.data() + place * wanted.size(),
               has_path ? &path[step * width] : nullptr,
               densities[place] + log_within_states(slices, coarse, values, step)});
      }
    } catch (const ImpossibleStep& impossible) {
      refuse_impossible_step(all, series, impossible.step, samples);
    }
  }
}

}  // namespace bayes

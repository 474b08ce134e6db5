#include "temporal/observed_numbers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "factor/semiring.hpp"
#include "temporal/run_kernels.hpp"

namespace bayes {

template <class Visit>
void ObservedNumbers::for_each_stretch(const Equation& equation, const StepRun& run,
                                       const Visit& visit) {
  columns_.resize(std::max(columns_.size(), equation.numbers.size() * run.steps));
  for (std::size_t first = 0, end = 0; first < run.steps; first = end) {
    const KnownMembers& known = equation.known;
    end = known.terms.empty() && known.optional.empty() ? run.steps : first + 1;
    if (known.lack_a_value(run.values_at(first))) continue;
    const std::size_t cell = known.first_cell(run.values_at(first));
    while (end < run.steps && !known.lack_a_value(run.values_at(end)) &&
           known.first_cell(run.values_at(end)) == cell)
      ++end;
    double* column = columns_.data();
    for (const Equation::Number number : equation.numbers) {
      const double* values = run.values.numbers + number.offset;
      for (std::size_t step = first; step < end; ++step)
        *column++ = values[step * run.values.width];
    }
    visit(cell, first, end - first);
  }
}

void ObservedNumbers::add(std::size_t place, Density density) {
  weights_[place] += density.log_value;
  if (density.point_masses == 0) return;
  point_masses_.resize(weights_.size());
  point_masses_[place] += density.point_masses;
}

void ObservedNumbers::weigh(const GaussianGroup& group, const StepRun& run) {
  weights_.assign(group.cases * run.steps, 0);
  point_masses_.clear();
  by_step_.resize(run.steps);
  for (const Equation& equation : group.observed) {
    const LinearGaussian& gaussian = tables_.network.gaussian(equation.node);
    const std::size_t inputs = equation.numbers.size() - 1;
    for_each_stretch(equation, run, [&](std::size_t cell, std::size_t first, std::size_t steps) {
      const double* values = &columns_[inputs * steps];
      for (std::size_t index = 0; index < group.cases; ++index) {
        const std::size_t configuration = cell + equation.by_case[index];
        const double* slopes = gaussian.slopes.data() + configuration * inputs;
        const double* rests = values;
        for (std::size_t parent = 0; parent < inputs; ++parent, rests = by_step_.data()) {
          for (std::size_t step = 0; step < steps; ++step)
            by_step_[step] = rests[step] - slopes[parent] * columns_[parent * steps + step];
        }
        const double intercept = gaussian.intercepts[configuration];
        const double half_precision = tables_.cells[equation.node][configuration];
        const double peak = tables_.logs[equation.node][configuration];
        const std::size_t place = index * run.steps + first;
        if (half_precision < HUGE_VAL) {
          double* weights = &weights_[place];
          for (std::size_t step = 0; step < steps; ++step)
            weights[step] +=
                peak - (rests[step] - intercept) * (rests[step] - intercept) * half_precision;
          continue;
        }
        for (std::size_t step = 0; step < steps; ++step) {
          double magnitude = std::abs(values[step]);
          for (std::size_t parent = 0; parent < inputs; ++parent)
            magnitude += std::abs(slopes[parent] * columns_[parent * steps + step]);
          Density density;
          add_normal_density(density, rests[step] - intercept, 0, magnitude);
          add(place + step, density);
        }
      }
    });
  }
}

void ObservedNumbers::write(const GaussianGroup& group, const StepRun& run, bool is_linear,
                            double* log_densities) {
  // A point mass outweighs any density.
  for (std::size_t step = 0; !point_masses_.empty() && step < run.steps; ++step) {
    int most = 0;
    for (std::size_t place = step; place < weights_.size(); place += run.steps)
      most = weights_[place] > log_zero ? std::max(most, point_masses_[place]) : most;
    for (std::size_t place = step; place < weights_.size(); place += run.steps)
      weights_[place] = point_masses_[place] < most ? log_zero : weights_[place];
  }
  by_step_.assign(run.steps, log_zero);
  double* highest = by_step_.data();
  for (std::size_t index = 0; index < group.cases; ++index) {
    const double* weights = &weights_[index * run.steps];
    for (std::size_t step = 0; step < run.steps; ++step)
      highest[step] = weights[step] > highest[step] ? weights[step] : highest[step];
  }
  for (std::size_t index = 0; index < group.cases; ++index) {
    double* weights = &weights_[index * run.steps];
    for (std::size_t step = 0; step < run.steps; ++step) weights[step] -= highest[step];
  }
  if (is_linear) exponentiate(weights_);
  for (std::size_t step = 0; step < run.steps; ++step) {
    log_densities[step] += highest[step];
    double* weights = run.work_at(step) + group.weights;
    for (std::size_t index = 0; index < group.cases; ++index)
      weights[index] = weights_[index * run.steps + step];
  }
}

void ObservedNumbers::count(const GaussianGroup& group, const StepRun& run, FamilyTotals& totals) {
  weights_.resize(group.cases * run.steps);
  for (std::size_t step = 0; step < run.steps; ++step) {
    const double* chances = run.work_at(step) + group.weights;
    for (std::size_t index = 0; index < group.cases; ++index)
      weights_[index * run.steps + step] =
          chances[index] < least_counted_chance ? 0 : chances[index];
  }
  by_step_.assign(run.steps, 1);
  const double* ones = by_step_.data();
  for (const Equation& equation : group.observed) {
    const std::size_t size = equation.numbers.size();
    Moments& moments = totals.moments[equation.node];
    means_.resize(size);
    products_.resize(size * size);
    for_each_stretch(equation, run, [&](std::size_t cell, std::size_t first, std::size_t steps) {
      for (std::size_t index = 0; index < group.cases; ++index) {
        const std::span chances = std::span(weights_).subspan(index * run.steps + first, steps);
        if (steps == 1) {
          moments.add(cell + equation.by_case[index], chances[0], std::span(columns_).first(size));
          continue;
        }
        const double weight = centred_product(chances, ones, 0, ones, 0);
        if (weight == 0) continue;
        // Around one of the case's own values, so that a constant stays exact.
        const std::size_t likely =
            std::ranges::find_if(
                chances,
                [&](double chance) { return 2 * chance * static_cast<double>(steps) >= weight; }) -
            chances.begin();
        for (std::size_t row = 0; row < size; ++row) {
          const double* numbers = &columns_[row * steps];
          means_[row] = numbers[likely] +
                        centred_product(chances, numbers, numbers[likely], ones, 0) / weight;
          for (std::size_t column = 0; column <= row; ++column) {
            products_[row * size + column] = products_[column * size + row] = centred_product(
                chances, numbers, means_[row], &columns_[column * steps], means_[column]);
          }
        }
        moments.add(cell + equation.by_case[index], weight, means_, products_);
      }
    });
  }
}

}  // namespace bayes

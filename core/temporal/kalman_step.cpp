#include "temporal/kalman_step.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bayes {
namespace {

/// A variance below this share of what it was is rounding.
constexpr double vanished_share = 1e-13;

/// Calls `visit(unknown, h)` for each unknown parent.
template <class Visit>
void for_each_unknown_parent(const Equation& equation, std::span<const double> slopes,
                             const Visit& visit) {
  for (std::size_t parent = 0; parent < slopes.size(); ++parent) {
    if (const int unknown = equation.numbers[parent].position; unknown != Equation::is_known)
      visit(static_cast<std::size_t>(unknown), slopes[parent]);
  }
}

void add_multiple(double* sum, double factor, const double* values, std::size_t size) {
  for (std::size_t index = 0; index < size; ++index) sum[index] += factor * values[index];
}

}  // namespace

void add_normal_density(Density& density, double distance, double variance, double magnitude) {
  constexpr double rounding = 1e-9;
  if (variance > 0) {
    density.log_value += log_normal_density(distance, variance);
  } else if (std::abs(distance) <= rounding * magnitude) {
    ++density.point_masses;
  } else {
    density.log_value = -HUGE_VAL;
  }
}

Density KalmanStep::filter(const GaussianGroup& group, std::size_t index, const Network& network,
                           StepValues values, const double* message, Context& context) {
  group_ = &group;
  const std::size_t size = size_ = group.unknowns;
  if (const std::size_t bytes = 8 * size * (3 * size + group.equations.size() + 4);
      bytes > memory_.bytes())
    memory_ = context.reserve(static_cast<double>(bytes), "the covariances");
  means_.assign(size, 0);
  scales_.assign(size, 0);
  covariances_.assign(size * size, 0);
  gains_.assign(size * group.equations.size(), 0);
  records_.clear();
  const std::size_t incoming = group.incoming;
  for (std::size_t row = 0; row < incoming; ++row) {
    means_[row] = message[row];
    std::copy_n(message + incoming * (row + 1), incoming, &covariances_[row * size]);
    scales_[row] = covariances_[row * size + row];
  }

  Density density;
  for (const Equation& equation : group.equations) {
    context.poll();
    if (equation.known.lack_a_value(values)) continue;
    const LinearGaussian& gaussian = network.gaussian(equation.node);
    const std::size_t configuration = equation.known.first_cell(values) + equation.by_case[index];
    const std::size_t inputs = equation.numbers.size() - 1;
    const std::span slopes = std::span(gaussian.slopes).subspan(configuration * inputs, inputs);
    double* gains = &gains_[size * records_.size()];
    double mean = gaussian.intercepts[configuration];
    double magnitude = std::abs(mean);
    for (std::size_t parent = 0; parent < inputs; ++parent) {
      const auto [offset, unknown] = equation.numbers[parent];
      const double term = slopes[parent] * (unknown == Equation::is_known ? values.numbers[offset]
                                                                          : means_[unknown]);
      mean += term;
      magnitude += std::abs(term);
    }
    double explained = 0;
    double scale = 0;
    for_each_unknown_parent(equation, slopes, [&](std::size_t unknown, double slope) {
      add_multiple(gains, slope, &covariances_[unknown * size], size);
      scale += slope * slope * scales_[unknown];
    });
    for_each_unknown_parent(equation, slopes, [&](std::size_t unknown, double slope) {
      explained += slope * gains[unknown];
    });
    const double noise = gaussian.variances[configuration];
    const double variance = noise + (explained > vanished_share * scale ? explained : 0);
    Record& record = records_.emplace_back(Record{&equation, slopes, 0, 0});

    const auto [offset, child] = equation.numbers.back();
    if (child != Equation::is_known) {
      for (std::size_t other = 0; other < size; ++other)
        covariances_[child * size + other] = covariances_[other * size + child] = gains[other];
      means_[child] = mean;
      covariances_[child * size + child] = variance;
      scales_[child] = noise + scale;
      continue;
    }
    const double surprise = values.numbers[offset] - mean;
    add_normal_density(density, surprise, variance, magnitude + std::abs(values.numbers[offset]));
    if (variance == 0) continue;
    record.precision = 1 / variance;
    record.surprise = surprise;
    add_multiple(means_.data(), surprise / variance, gains, size);
    for (std::size_t row = 0; row < size; ++row)
      add_multiple(&covariances_[row * size], -gains[row] / variance, gains, size);
  }
  // What the observations have fixed must not pass for a tiny variance at a later step.
  for (std::size_t row = 0; row < size; ++row) {
    if (covariances_[row * size + row] > 1e-2 * vanished_share * scales_[row]) continue;
    for (std::size_t other = 0; other < size; ++other)
      covariances_[row * size + other] = covariances_[other * size + row] = 0;
  }
  return density;
}

void KalmanStep::write_message(double* message) const {
  for (const int row : group_->outgoing) *message++ = mean(row);
  for (const int row : group_->outgoing) {
    for (const int column : group_->outgoing)
      *message++ = (covariance(row, column) + covariance(column, row)) / 2;
  }
}

void KalmanStep::smooth(const double* later, double* earlier, Context& context) {
  const std::size_t size = size_;
  const std::vector<int>& outgoing = group_->outgoing;
  scores_.assign(size, 0);
  information_.assign(size * size, 0);
  // N P, of which only the outgoing rows are not 0.
  scratch_.assign(size * size, 0);
  for (std::size_t row = 0; row < outgoing.size(); ++row) {
    context.poll();
    scores_[outgoing[row]] = later[row];
    add_multiple(means_.data(), later[row], &covariances_[outgoing[row] * size], size);
    for (std::size_t column = 0; column < outgoing.size(); ++column) {
      const double cell = later[outgoing.size() * (row + 1) + column];
      information_[outgoing[row] * size + outgoing[column]] = cell;
      add_multiple(&scratch_[row * size], cell, &covariances_[outgoing[column] * size], size);
    }
  }
  std::vector<double> filtered(outgoing.size());
  for (std::size_t row = 0; row < size; ++row) {
    context.poll();
    std::ranges::transform(outgoing, filtered.begin(),
                           [&](int column) { return covariances_[row * size + column]; });
    for (std::size_t index = 0; index < outgoing.size(); ++index)
      add_multiple(&covariances_[row * size], -filtered[index], &scratch_[index * size], size);
  }

  for (std::size_t index = records_.size(); index-- > 0; context.poll())
    pass_back(records_[index], &gains_[index * size]);
  const std::size_t incoming = group_->incoming;
  earlier = std::copy_n(scores_.begin(), incoming, earlier);
  for (std::size_t row = 0; row < incoming; ++row)
    earlier = std::copy_n(&information_[row * size], incoming, earlier);
}

/// Both kinds of family give  r += a h  and  N += w h' + h w' + b h h'.
void KalmanStep::pass_back(const Record& record, const double* gains) {
  const std::size_t size = size_;
  double* mixed = scratch_.data();
  double score = 0;
  double information = 0;
  if (const int child = record.equation->numbers.back().position; child != Equation::is_known) {
    score = std::exchange(scores_[child], 0);
    information = std::exchange(information_[child * size + child], 0);
    for (std::size_t other = 0; other < size; ++other) {
      mixed[other] = std::exchange(information_[child * size + other], 0);
      information_[other * size + child] = 0;
    }
  } else {
    const auto with_gains = [&](const double* values) {
      return record.precision * std::inner_product(gains, gains + size, values, 0.0);
    };
    for (std::size_t row = 0; row < size; ++row)
      mixed[row] = -with_gains(&information_[row * size]);
    score = record.precision * record.surprise - with_gains(scores_.data());
    information = record.precision - with_gains(mixed);
  }
  for_each_unknown_parent(*record.equation, record.slopes, [&](std::size_t unknown, double slope) {
    scores_[unknown] += score * slope;
    mixed[unknown] += information / 2 * slope;
  });
  for_each_unknown_parent(*record.equation, record.slopes, [&](std::size_t unknown, double slope) {
    for (std::size_t other = 0; other < size; ++other) {
      information_[unknown * size + other] += slope * mixed[other];
      information_[other * size + unknown] += slope * mixed[other];
    }
  });
}

}  // namespace bayes

#include "discretize/kmeans.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <tuple>

namespace bayes {
namespace {

// The stopping rule is scikit-learn's, so that both give the same bins.
constexpr int kmeans_iterations = 300;
constexpr double kmeans_tolerance = 1e-4;

struct Cluster {
  std::size_t first;
  std::size_t last;
  double centre;
};

/// The values scaled to [0, 1], with running sums that give any cluster's mean in constant time.
class UnitLine {
 public:
  UnitLine(const SortedValues& sorted, Context& context)
      : sorted_(sorted),
        memory_(context.reserve(8 * static_cast<double>(sorted.size()), "k-means")) {
    sums_.reserve(sorted.size() + 1);
    double squares = 0;
    for (std::size_t index = 0; index < sorted.size(); ++index) {
      context.poll_every(index);
      const double moment = sorted.weight(index, index + 1) * at(index);
      sums_.push_back(sums_.back() + moment);
      squares += moment * at(index);
    }
    variance_ = squares / sorted.total() - std::pow(mean(0, sorted.size()), 2);
  }

  double at(std::size_t index) const {
    const long double lowest = sorted_.values.front();  // The range may not fit a double.
    return static_cast<double>((sorted_.values[index] - lowest) / (sorted_.values.back() - lowest));
  }
  double unscaled(double point) const {
    return std::lerp(sorted_.values.front(), sorted_.values.back(), point);
  }
  double mean(std::size_t first, std::size_t last) const {
    const double weight = sorted_.weight(first, last);
    if (weight <= 0) return at(first);
    return std::clamp((sums_[last] - sums_[first]) / weight, at(first), at(last - 1));
  }
  double weight(std::size_t first, std::size_t last) const { return sorted_.weight(first, last); }
  double variance() const { return variance_; }

  /// The values nearest to each of the ascending centres, for those that have any.
  std::vector<Cluster> assign(const std::vector<double>& centres) const {
    std::vector<Cluster> clusters;
    std::size_t first = 0;
    for (std::size_t index = 0; index < centres.size(); ++index) {
      const std::size_t last =
          index + 1 < centres.size()
              ? sorted_.boundary_of(unscaled(std::midpoint(centres[index], centres[index + 1])))
              : sorted_.size();
      if (last > first) clusters.push_back({first, last, centres[index]});
      first = last;
    }
    return clusters;
  }

 private:
  const SortedValues& sorted_;
  Reservation memory_;
  std::vector<double> sums_{0.0};
  double variance_ = 0;
};

/// Makes up for empty clusters: the rows farthest from their centres become clusters. Equal rows
/// give equal centres, all but one of which are empty again in the next iteration. `lean` is added
/// to distances above a centre, and so settles ties.
void refill_clusters(const UnitLine& line, std::vector<Cluster>& clusters, std::size_t wanted,
                     double lean) {
  std::priority_queue<std::tuple<double, std::size_t, bool>> farthest;
  const auto offer = [&](std::size_t index) {
    const double below = clusters[index].centre - line.at(clusters[index].first);
    const double above = line.at(clusters[index].last - 1) - clusters[index].centre + lean;
    farthest.emplace(std::max(below, above), index, below > above);
  };
  for (std::size_t index = 0; index < clusters.size(); ++index) offer(index);
  while (clusters.size() < wanted) {
    const auto [distance, index, at_front] = farthest.top();
    farthest.pop();
    Cluster& cluster = clusters[index];
    const std::size_t value = at_front ? cluster.first : cluster.last - 1;
    if (cluster.last - cluster.first > 1) {
      at_front ? ++cluster.first : --cluster.last;
      offer(index);
    }
    const double rows =
        std::clamp<double>(line.weight(value, value + 1), 1, wanted - clusters.size());
    clusters.insert(clusters.end(), static_cast<std::size_t>(rows),
                    {value, value + 1, line.at(value)});
  }
  std::ranges::sort(clusters, {}, &Cluster::first);
}

std::vector<double> lloyd_centres(const UnitLine& line, int bins, double lean, Context& context) {
  std::vector<double> centres(bins);
  for (int bin = 0; bin < bins; ++bin) centres[bin] = (bin + 0.5) / bins;
  for (int iteration = 0; iteration < kmeans_iterations; ++iteration) {
    context.poll();
    std::vector<Cluster> clusters = line.assign(centres);
    const bool all_filled = clusters.size() == centres.size();
    if (!all_filled) refill_clusters(line, clusters, centres.size(), lean);
    double shift = 0;
    for (int bin = 0; bin < bins; ++bin) {
      const double mean = line.mean(clusters[bin].first, clusters[bin].last);
      shift += std::pow(mean - centres[bin], 2);
      centres[bin] = mean;
    }
    if (all_filled && shift <= kmeans_tolerance * line.variance()) break;
  }
  return centres;
}

/// The squared error is a constant minus this.
double explained_squares(const UnitLine& line, const std::vector<double>& centres) {
  double sum = 0;
  for (const Cluster& cluster : line.assign(centres)) {
    sum += line.weight(cluster.first, cluster.last) *
           std::pow(line.mean(cluster.first, cluster.last), 2);
  }
  return sum;
}

}  // namespace

std::vector<double> kmeans_positions(const SortedValues& sorted, int bins, Context& context) {
  const UnitLine line(sorted, context);
  // At the start the lowest and the highest value are equally far from their centres, so that tie
  // is broken both ways and the better result kept.
  constexpr double lean = 1e-12;
  std::vector<double> centres = lloyd_centres(line, bins, lean, context);
  std::vector<double> others = lloyd_centres(line, bins, -lean, context);
  if (explained_squares(line, others) > explained_squares(line, centres)) centres.swap(others);
  std::vector<double> positions;
  for (int bin = 1; bin < bins; ++bin) {
    positions.push_back(line.unscaled(std::midpoint(centres[bin - 1], centres[bin])));
  }
  return positions;
}

}  // namespace bayes

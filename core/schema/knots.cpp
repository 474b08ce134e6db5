#include "schema/knots.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bayes {

namespace {

constexpr std::size_t even_parts = 8;
constexpr std::size_t most_knots = 24;
/// Up to this many values are all kept when each comes several times, as prices and codes do.
constexpr std::size_t most_listed_values = 64;
constexpr double repeats_of_listed_values = 3;
/// The error, as a share of the bin, that is not worth a knot.
constexpr double tolerated_error = 0.01;

/// The share of the stretch strictly between two values that lies below `end`.
double share_between(double low, double high, double end, double grain) {
  const long double start = static_cast<long double>(low) + grain;
  if (end <= start || end >= high) return end >= high ? 1 : 0;
  return static_cast<double>((end - start) / (high - start));
}

/// Adds a knot at each of the ascending `values` that lies between two and has none.
Knots with_knots_at(const Knots& knots, std::span<const double> values, double grain) {
  Knots finer;
  auto value = values.begin();
  for (Knot knot : knots) {
    for (; value != values.end() && *value <= knot.value; ++value) {
      if (finer.empty() || *value == knot.value || *value == finer.back().value) continue;
      const auto below = [&, low = finer.back().value](double end) {
        return knot.weight_before * share_between(low, knot.value, end, grain);
      };
      const double up_to = below(*value + grain);
      finer.push_back({*value, up_to - below(*value), below(*value)});
      knot.weight_before -= up_to;
    }
    finer.push_back(knot);
  }
  return finer;
}

std::vector<double> values_of(const Knots& knots) {
  std::vector<double> values(knots.size());
  std::ranges::transform(knots, values.begin(), &Knot::value);
  return values;
}

/// Chooses knots by their positions among candidates.
class KnotChooser {
 public:
  KnotChooser(const Knots& knots, double mean) : knots_(knots), below_(knots.size()) {
    long double deviations = 0;
    for (std::size_t index = 0; index < knots.size(); ++index) {
      const Knot& knot = knots[index];
      below_[index] = total_ + knot.weight_before;
      total_ = below_[index] + knot.weight;
      deviations += (knot.weight + knot.weight_before) * std::abs(knot.value - 1.0L * mean);
    }
    spread_ = deviations / total_;
  }

  std::vector<std::size_t> choose() const {
    std::vector<std::size_t> chosen(knots_.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    const auto is_listed = [](const Knot& knot) { return knot.weight_before == 0; };
    const bool repeat = total_ >= repeats_of_listed_values * static_cast<double>(knots_.size());
    if (knots_.size() <=
        (repeat && std::ranges::all_of(knots_, is_listed) ? most_listed_values : even_parts + 1)) {
      return chosen;
    }
    chosen = {0};
    for (std::size_t part = 1; part <= even_parts; ++part) {
      const double end =
          part < even_parts ? total_ * static_cast<double>(part) / even_parts : HUGE_VAL;
      const auto above =
          static_cast<std::size_t>(std::ranges::upper_bound(below_, end) - below_.begin());
      if (above - 1 > chosen.back()) chosen.push_back(above - 1);
    }
    while (chosen.size() < most_knots && add_worst(chosen)) {
    }
    return chosen;
  }

  /// Strictly between two candidates.
  double weight_between(std::size_t first, std::size_t last) const {
    if (last == first + 1) return knots_[last].weight_before;
    return std::max(below_[last] - below_[first] - knots_[first].weight, 0.0);
  }

 private:
  bool add_worst(std::vector<std::size_t>& chosen) const {
    // What sampling alone would give is no error.
    long double worst = std::max(tolerated_error, 0.3 / std::sqrt(std::max(total_, 1.0)));
    std::size_t found = 0;
    for (std::size_t part = 1; part < chosen.size(); ++part) {
      const std::size_t first = chosen[part - 1];
      const double low = knots_[first].value;
      const double high = knots_[chosen[part]].value;
      const double weight = weight_between(first, chosen[part]);
      const long double reach = spread_ > 0 ? std::max((1.0L * high - low) / spread_, 1.0L) : 1;
      for (std::size_t index = first + 1; index < chosen[part]; ++index) {
        const double line = weight * share_between(low, high, knots_[index].value, 0);
        const double below = weight_between(first, index);
        const double gap =
            std::max(std::abs(below - line), std::abs(below + knots_[index].weight - line));
        if (reach * gap / total_ <= worst) continue;
        worst = reach * gap / total_;
        found = index;
      }
    }
    if (found > 0) chosen.insert(std::ranges::upper_bound(chosen, found), found);
    return found > 0;
  }

  const Knots& knots_;
  /// The weight below each candidate.
  std::vector<double> below_;
  double total_ = 0;
  /// The mean distance from the mean.
  long double spread_ = 0;
};

}  // namespace

double total_weight(const Knots& knots) {
  double total = 0;
  for (const Knot& knot : knots) total += knot.weight + knot.weight_before;
  return total;
}

Knots knots_of(const BinSummary& bin, double grain, double weight) {
  Knots knots;
  const std::vector<double>& values = bin.quantiles;
  if (values.size() == 1 && bin.weights.empty()) return {{values.front(), weight}};
  for (std::size_t index = 0; index < values.size(); ++index) {
    Knot knot{values[index]};
    if (!bin.weights.empty()) {
      knot.weight = bin.weights[2 * index];
      knot.weight_before = index > 0 ? bin.weights[2 * index - 1] : 0;
    } else if (index > 0) {
      // A stretch of whole numbers between two quantiles holds half of each of them too.
      const double part = weight / static_cast<double>(values.size() - 1);
      const double steps =
          grain > 0 ? std::max((knot.value - values[index - 1]) / grain, 1.0) : HUGE_VAL;
      knots.back().weight += knot.weight = part / steps / 2;
      knot.weight_before = part - 2 * knot.weight;
    }
    if (knots.empty() || knots.back().value != knot.value) {
      knots.push_back(knot);
    } else {
      knots.back().weight += knot.weight + knot.weight_before;
    }
  }
  return knots;
}

double weight_below(const Knots& knots, double end, double grain) {
  double weight = 0;
  for (std::size_t index = 0; index < knots.size(); ++index) {
    const Knot& knot = knots[index];
    if (index > 0) {
      weight += knot.weight_before * share_between(knots[index - 1].value, knot.value, end, grain);
    }
    if (knot.value < end) weight += knot.weight;
  }
  return weight;
}

Knots knots_within(const Knots& knots, double low, double high, double grain) {
  const double ends[] = {
      grain > 0 ? std::ceil(low / grain) * grain : low,
      grain > 0 ? std::ceil(high / grain) * grain - grain : std::nextafter(high, -HUGE_VAL)};
  if (ends[0] > ends[1]) return {};
  Knots part = with_knots_at(knots, ends, grain);
  std::erase_if(part, [&](const Knot& knot) { return knot.value < low || knot.value >= high; });
  if (!part.empty()) part.front().weight_before = 0;
  return total_weight(part) > 0 ? part : Knots();
}

Knots merge_knots(const Knots& first, const Knots& second, double grain) {
  Knots both;
  std::ranges::merge(with_knots_at(first, values_of(second), grain),
                     with_knots_at(second, values_of(first), grain), std::back_inserter(both), {},
                     &Knot::value, &Knot::value);
  Knots merged;
  for (const Knot& knot : both) {
    if (merged.empty() || merged.back().value != knot.value) merged.push_back({knot.value});
    merged.back().weight += knot.weight;
    merged.back().weight_before += knot.weight_before;
  }
  return merged;
}

double value_at_share(const Knots& knots, double share) {
  double left = share * total_weight(knots);
  for (std::size_t index = 0; index < knots.size(); ++index) {
    const Knot& knot = knots[index];
    if (index > 0 && left < knot.weight_before)
      return std::lerp(knots[index - 1].value, knot.value, left / knot.weight_before);
    left -= knot.weight_before + knot.weight;
    if (left <= 0) return knot.value;
  }
  return knots.back().value;
}

double mean_of(const Knots& knots) {
  long double sum = 0;
  for (std::size_t index = 0; index < knots.size(); ++index) {
    const Knot& knot = knots[index];
    sum += 1.0L * knot.weight * knot.value;
    if (index > 0)
      sum += 1.0L * knot.weight_before * std::midpoint(knots[index - 1].value, knot.value);
  }
  return static_cast<double>(sum / total_weight(knots));
}

BinSummary summarise_knots(const Knots& knots, double mean) {
  BinSummary summary{.mean = std::clamp(mean, knots.front().value, knots.back().value)};
  const KnotChooser chooser(knots, summary.mean);
  const std::vector<std::size_t> chosen = chooser.choose();
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    if (index > 0)
      summary.weights.push_back(chooser.weight_between(chosen[index - 1], chosen[index]));
    summary.quantiles.push_back(knots[chosen[index]].value);
    summary.weights.push_back(std::max(knots[chosen[index]].weight, 0.0));
  }
  return summary;
}

}  // namespace bayes

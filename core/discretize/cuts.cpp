#include "discretize/cuts.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/options.hpp"
#include "discretize/equal_frequency.hpp"
#include "discretize/kmeans.hpp"
#include "discretize/rounding.hpp"
#include "discretize/supervised.hpp"

namespace bayes {
namespace {

std::vector<double> width_cuts(const SortedValues& sorted, int bins) {
  std::vector<double> positions;
  for (int cut = 1; cut < bins; ++cut) {
    positions.push_back(std::lerp(sorted.values.front(), sorted.values.back(), 1.0 * cut / bins));
  }
  return cuts_at_positions(sorted, positions);
}

std::vector<double> kmeans_cuts(const SortedValues& sorted, int bins, Context& context) {
  std::vector<std::size_t> boundaries;
  if (std::ssize(sorted.values) <= bins) {
    for (std::size_t value = 1; value < sorted.size(); ++value) boundaries.push_back(value);
    return cuts_at_boundaries(sorted, boundaries, 0);
  }
  std::vector<double> cuts = cuts_at_positions(sorted, kmeans_positions(sorted, bins, context));
  const auto enclose_nothing = [&](double low, double high) {
    return sorted.boundary_of(low) == sorted.boundary_of(high);
  };
  cuts.erase(std::unique(cuts.begin(), cuts.end(), enclose_nothing), cuts.end());
  return cuts;
}

int pkid_bins(double weight) {
  return static_cast<int>(std::clamp<double>(std::sqrt(weight), 1, max_bins));
}

std::vector<double> supervised_cuts(const SortedValues& sorted, const CutOptions& options,
                                    Context& context) {
  const ClassBlocks blocks(sorted, context);
  if (options.method == CutMethod::mdl) {
    return blocks.cuts_at(mdl_edges(blocks, options.bins.value_or(max_bins), context));
  }
  const int bins = options.bins.value_or(default_bins(sorted.total()));
  return blocks.cuts_at(accuracy_edges(blocks, bins, options.search, options.seed, context));
}

}  // namespace

void require_target_for(CutMethod method, bool has_target) {
  if (has_target || !needs_target(method)) return;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("method {} needs a target", quote(name_of(method, cut_methods))),
              "Name the column to predict as target, or choose an unsupervised method.");
}

int default_bins(double weight) {
  return static_cast<int>(std::clamp(std::round(std::cbrt(weight) / 2), 2.0, 10.0));
}

std::vector<double> choose_cuts(const SortedValues& sorted, const CutOptions& options,
                                Context& context) {
  if (options.bins) require_range("bins", *options.bins, 1, max_bins);
  require_target_for(options.method, sorted.classes > 0);
  if (sorted.size() < 2) return {};
  const int bins = options.bins.value_or(default_bins(sorted.total()));
  switch (options.method) {
    case CutMethod::automatic:
      return automatic_cuts(sorted, options.bins);
    case CutMethod::width:
      return width_cuts(sorted, bins);
    case CutMethod::quantile:
      return quantile_cuts(sorted, bins);
    case CutMethod::pkid:
      return quantile_cuts(sorted,
                           std::min(pkid_bins(sorted.total()), options.bins.value_or(max_bins)));
    case CutMethod::kmeans:
      return kmeans_cuts(sorted, bins, context);
    case CutMethod::mdl:
    case CutMethod::accuracy:
      return supervised_cuts(sorted, options, context);
    case CutMethod::hartemink:
      break;
  }
  throw Error(ErrorKind::unsupported, "method \"hartemink\" cannot bin a column by itself");
}

}  // namespace bayes

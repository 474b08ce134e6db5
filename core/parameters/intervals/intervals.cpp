#include "parameters/intervals/intervals.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/special_functions/beta.hpp>

namespace bayes {
namespace {

/// What a 95% interval leaves out on each side, and where that tail begins in the standard normal.
constexpr double tail = 0.025;
constexpr double normal_quantile = 1.959963984540054;
/// Below this smaller shape, a Beta has all its mass at the two ends, in the proportion that gives
/// the mean.
constexpr double two_point_shape = 1e-4;
/// Above this smaller shape, it is as good as normal.
constexpr double normal_shape = 1e6;
/// Past this concentration the quantiles only shrink in proportion, and their computation slows
/// down.
constexpr double largest_concentration = 1e12;

namespace policies = boost::math::policies;
using BetaPolicy = policies::policy<policies::promote_double<false>, policies::digits10<12>,
                                    policies::evaluation_error<policies::ignore_error>,
                                    policies::overflow_error<policies::ignore_error>>;

/// For a mean of at most one half.
CredibleInterval lower_half_interval(double mean, double concentration) {
  const double small = mean * concentration;
  if (small < two_point_shape) return {0, mean < tail ? mean : 1};
  if (small > normal_shape) {
    const double reach = normal_quantile * std::sqrt(mean * (1 - mean) / (concentration + 1));
    return {mean - reach, mean + reach};
  }
  const double scale = std::min(largest_concentration / concentration, 1.0);
  const double large = (concentration - small) * scale;
  return {scale * boost::math::ibeta_inv(small, large, tail, BetaPolicy()),
          scale * boost::math::ibeta_inv(small, large, 1 - tail, BetaPolicy())};
}

}  // namespace

CredibleInterval credible_interval(double mean, double concentration) {
  if (concentration <= 0) return {};
  CredibleInterval interval = lower_half_interval(std::clamp(1 - mean, 0.0, mean), concentration);
  if (mean > 0.5) interval = {1 - interval.upper, 1 - interval.lower};
  return {std::min(interval.lower, mean), std::max(interval.upper, mean)};
}

CellReport report_sparse_cell(const Node& node, std::optional<std::size_t> cpt_row, State state) {
  const auto& table = std::get<SparseTable>(node.distribution);
  const Statistics& statistics = node.statistics;
  CellReport report{cpt_row_probability(table, cpt_row, state)};
  if (!statistics.counts.empty()) {
    const std::optional<std::size_t> cell =
        cpt_row ? find_cell(table, *cpt_row, state) : std::nullopt;
    report.count = cell ? statistics.counts[*cell] : 0;
  }
  if (!statistics.concentrations.empty()) {
    report.interval =
        credible_interval(report.probability, cpt_row ? statistics.concentrations[*cpt_row] : 0);
  }
  return report;
}

CptRowReporter::CptRowReporter(const Network& network, VariableId id)
    : node_(network.node(id)), shape_(network.shape(id)) {
  if (const auto* noisy = std::get_if<Noisy>(&node_.distribution)) proposals_.emplace(*noisy);
}

std::vector<CellReport> CptRowReporter::report(std::span<const State> parents,
                                               Context& context) const {
  const Statistics& statistics = node_.statistics;
  if (const auto* table = std::get_if<SparseTable>(&node_.distribution)) {
    const std::optional<std::size_t> cpt_row =
        find_cpt_row(*table, shape_.configuration_of(parents));
    std::vector<CellReport> reports;
    for (State state = 0; state < shape_.states; ++state) {
      context.poll();
      reports.push_back(report_sparse_cell(node_, cpt_row, state));
    }
    return reports;
  }
  std::vector<double> chances(shape_.states);
  write_cpt_row(node_.distribution, shape_, parents, chances);
  const std::optional<std::size_t> stored = stored_cpt_row(node_.distribution, shape_, parents);

  std::vector<CellReport> reports;
  for (State state = 0; state < shape_.states; ++state) {
    context.poll();
    const double chance = chances[state];
    CellReport report{chance};
    if (!statistics.counts.empty() && stored) {
      report.count = statistics.counts[*stored * shape_.states + state];
    }
    if (!statistics.concentrations.empty() && proposals_) {
      const double variance = proposals_->variance(parents, state, statistics.concentrations);
      report.interval = variance > 0
                            ? credible_interval(chance, chance * (1 - chance) / variance - 1)
                            : CredibleInterval{chance, chance};
    } else if (!statistics.concentrations.empty() && stored) {
      report.interval = credible_interval(chance, statistics.concentrations[*stored]);
    }
    reports.push_back(report);
  }
  return reports;
}

}  // namespace bayes

#include "learning/discovery/discover.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <string>
#include <utility>

#include <boost/random/binomial_distribution.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "graph/equivalence.hpp"
#include "learning/discovery/structural_em.hpp"

namespace bayes {
namespace {

/// Rows without weights are counted so much faster that repeating them this often still pays.
constexpr double most_repeats_per_row = 8;
/// Up to here, a double still counts single draws exactly.
constexpr double most_resampled_weight = 1e15;
/// Replicates run side by side only if the memory limit is over this many times their rows.
constexpr int replicate_headroom = 16;

Pdag class_of(LearnedStructure learned, const Constraints& constraints, Context& context) {
  if (learned.pattern) return std::move(*learned.pattern);
  return equivalence_class(learned.dag, context, constraints.fixed_arcs(learned.dag));
}

/// A search spends its time on the way to the optimum, and few rows show that way as well as many.
/// So it first runs on a sample, and then goes on from there.
LearnedStructure search_coarse_to_fine(const Dataset& data, const StructureOptions& structure,
                                       Context& context) {
  constexpr std::size_t fewest_rows = 2500;
  constexpr std::size_t thinning = 8;
  if (data.rows < 2 * fewest_rows) return learn_structure(data, structure, context);
  const Dag start =
      search_coarse_to_fine(
          sample_by_content(data, std::max(data.rows / thinning, fewest_rows), context), structure,
          context)
          .dag;
  return learn_structure(data, structure, context, &start);
}

/// How often each row is drawn: a multinomial, as one binomial per row.
std::vector<double> bootstrap_counts(std::span<const double> weights, Random& random,
                                     Context& context) {
  double weight_left = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (weight_left > most_resampled_weight) {
    throw Error(ErrorKind::limit_exceeded, "the weights sum to more than 1e15 rows to resample",
                "Scale them so that they sum to the number of observations.");
  }
  std::int64_t draws_left = std::max<std::int64_t>(std::llround(weight_left), 1);
  std::vector<double> counts(weights.size());
  for (std::size_t row = 0; row < weights.size() && draws_left > 0; ++row) {
    context.poll();
    const bool takes_rest = row + 1 == weights.size() || weights[row] >= weight_left;
    const std::int64_t drawn = takes_rest ? draws_left
                                          : boost::random::binomial_distribution<std::int64_t>(
                                                draws_left, weights[row] / weight_left)(random);
    counts[row] = static_cast<double>(drawn);
    draws_left -= drawn;
    weight_left -= weights[row];
  }
  return counts;
}

/// Each row's weight, times how often its unit is drawn.
std::vector<double> bootstrap_weights(const EntityRows& units, std::span<const double> weights,
                                      Random& random, Context& context) {
  std::vector<double> drawn(weights.size());
  for (int draw = 0; draw < units.rows.size(); ++draw) {
    context.poll();
    for (const std::uint32_t row : units.rows[random.below(units.rows.size())])
      drawn[row] += weights[row];
  }
  return drawn;
}

Dataset with_counts(const Dataset& data, std::span<const double> counts, Context& context) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  const auto is_whole = [](double count) { return count == std::floor(count); };
  const bool repeats = !data.has_numbers() && std::ranges::all_of(counts, is_whole) &&
                       total <= most_repeats_per_row * static_cast<double>(data.rows);
  const Reservation memory = context.reserve(8 * (repeats ? total : 3.0 * data.rows), "a resample");
  std::vector<std::uint32_t> rows;
  std::vector<double> weights;
  for (std::uint32_t row = 0; row < data.rows; ++row) {
    context.poll();
    if (counts[row] == 0) continue;
    rows.insert(rows.end(), repeats ? static_cast<std::size_t>(counts[row]) : 1, row);
    if (!repeats) weights.push_back(counts[row]);
  }
  Dataset resample = select_rows(data, rows, context);
  resample.weights = std::move(weights);
  return resample;
}

/// Stands between replicates and the call, so that they can run on any thread, show one progress
/// bar and say each thing once.
class ReplicateHost final : public Host {
 public:
  ReplicateHost(Context& context, int replicates) : context_(context), replicates_(replicates) {}

  void check_interrupts() override { context_.poll(); }
  void progress(std::string_view /*phase*/, double /*fraction*/) override {
    context_.progress("resampling", 1.0 * finished_ / replicates_);
  }
  void notice(const std::string& message) override {
    const std::scoped_lock lock(mutex_);
    notices_.insert(message);
  }
  void warning(const std::string& message, const std::string& hint) override {
    const std::scoped_lock lock(mutex_);
    warnings_.emplace(message, hint);
  }

  void record(const Pdag& graph) {
    const std::scoped_lock lock(mutex_);
    ++finished_;
    for (const Arc& arc : graph.arcs()) votes_[arc] += 1;
    for (const Arc& edge : graph.edges()) {
      votes_[edge] += 0.5;
      votes_[{edge.child, edge.parent}] += 0.5;
    }
    memory_.resize(96.0 * votes_.size(), "the frequencies of arcs");
  }

  std::vector<ArcFrequency> finish() {
    for (const std::string& message : notices_) context_.notice(message);
    for (const auto& [message, hint] : warnings_) context_.warning(message, hint);
    std::vector<ArcFrequency> frequencies;
    for (const auto& [arc, votes] : votes_) {
      context_.poll();
      const auto reverse = votes_.find({arc.child, arc.parent});
      const double adjacent = votes + (reverse == votes_.end() ? 0 : reverse->second);
      frequencies.push_back({arc, adjacent / replicates_, votes / adjacent});
    }
    return frequencies;
  }

 private:
  Context& context_;
  int replicates_;
  std::atomic<int> finished_ = 0;
  std::mutex mutex_;
  Reservation memory_{context_.memory()};
  std::map<Arc, double> votes_;
  std::set<std::string> notices_;
  std::map<std::string, std::string> warnings_;
};

/// `discover_on` takes how often each row was drawn; the rows of one replicate take about `bytes`.
std::vector<ArcFrequency> bootstrap(
    std::span<const double> weights, const EntityRows* units, double bytes,
    const StructureOptions& options, int replicates,
    const std::function<Pdag(std::span<const double>, Context&)>& discover_on, Context& context) {
  // A replicate per thread where memory is ample; a prior model takes one question at a time.
  const bool side_by_side =
      !options.score.prior && replicate_headroom * bytes * context.threads() <
                                  static_cast<double>(context.memory().limit());
  ReplicateHost host(context, replicates);
  const auto run = [&](std::size_t replicate, int /*worker*/) {
    Context own(host, context.memory(), side_by_side ? 1 : context.threads());
    own.progress({}, 0);
    const Reservation memory = own.reserve(8.0 * weights.size(), "a resample");
    Random random(options.seed, replicate);
    host.record(discover_on(units != nullptr ? bootstrap_weights(*units, weights, random, own)
                                             : bootstrap_counts(weights, random, own),
                            own));
  };
  if (side_by_side) {
    context.parallel_for(replicates, run);
  } else {
    for (int replicate = 0; replicate < replicates; ++replicate) run(replicate, 0);
  }
  return host.finish();
}

}  // namespace

ScoreOptions discovery_score(const Dataset& data, const StructureOptions& structure,
                             bool is_linear) {
  ScoreOptions score = structure.score;
  if (data.has_numbers() && (data.has_states() || !is_linear)) score.kind = Score::basis;
  if (structure.algorithm != Algorithm::automatic) return score;
  if (!data.has_numbers()) score.kind = Score::qnml;
  score.arc_penalty += std::log(data.size());
  return score;
}

std::vector<VariableId> numbers_before_categories(std::span<const Variable> variables,
                                                  const Constraints& constraints) {
  int last_tier = -1;
  for (VariableId id = 0; id < std::ssize(variables); ++id) {
    if (!variables[id].is_continuous()) last_tier = std::max(last_tier, constraints.tier(id));
  }
  std::vector<VariableId> numbers;
  for (VariableId id = 0; id < std::ssize(variables); ++id) {
    const int tier = constraints.tier(id);
    if (variables[id].is_continuous() && tier >= 0 && tier < last_tier) numbers.push_back(id);
  }
  return numbers;
}

StructureOptions for_variables(StructureOptions structure, std::span<const Variable> variables,
                               const ParameterOptions& parameters, bool makes_model) {
  std::vector<bool> is_continuous;
  for (const Variable& variable : variables) {
    is_continuous.push_back(variable.is_continuous());
    require_missing_method(variable, parameters.missing);
  }
  const auto numbers = std::ranges::count(is_continuous, true);
  const bool is_scored_as_model =
      uses_score(structure.algorithm) && structure.score.kind != Score::basis;
  if (numbers == 0 || numbers == std::ssize(variables) || (!makes_model && !is_scored_as_model))
    return structure;
  for (const Arc& arc : structure.constraints.list().required)
    require_modelled_arc(variables[arc.parent], variables[arc.child]);
  if (const auto early = numbers_before_categories(variables, structure.constraints);
      !early.empty()) {
    throw Error(
        ErrorKind::unsupported,
        fmt::format(
            "tiers put the continuous variable {} before a discrete one, whose parent it cannot be",
            quote(variables[early.front()].name)),
        "Give it the kind \"binned\" in the argument \"variables\", or take it out of the tiers.");
  }
  structure.score.heeds_tails = structure.algorithm == Algorithm::automatic;
  structure.constraints = structure.constraints.with_sinks(std::move(is_continuous));
  return structure;
}

Pdag discover(std::span<const Variable> variables, const Dataset& data,
              const DiscoverOptions& options, Context& context) {
  if (options.structure.algorithm == Algorithm::automatic && !data.has_numbers() &&
      !data.has_nulls())
    return class_of(search_coarse_to_fine(data, options.structure, context),
                    options.structure.constraints, context);
  return class_of(
      learn_structure_with_nulls(variables, data, options.structure, options.parameters, context),
      options.structure.constraints, context);
}

std::vector<ArcFrequency> arc_frequencies(std::span<const Variable> variables, const Dataset& data,
                                          const DiscoverOptions& options, int replicates,
                                          Context& context, const EntityRows* units) {
  Dataset merged = in_observations(data, context);
  if (units == nullptr) merged = merge_equal_rows(merged, context);
  const auto discover_on = [&](std::span<const double> counts, Context& own) {
    return discover(variables, with_counts(merged, counts, own), options, own);
  };
  const double rows = std::min(merged.total_weight(), most_repeats_per_row * merged.rows);
  const double bytes = data.has_numbers() ? 48.0 * (merged.rows + 6 * data.size()) * data.size()
                                          : (rows + 8.0 * data.size()) * (data.size() + 16);
  return bootstrap(merged.weights, units, bytes, options.structure, replicates, discover_on,
                   context);
}

}  // namespace bayes

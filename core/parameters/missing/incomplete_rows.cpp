#include "parameters/missing/incomplete_rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/tasks.hpp"
#include "parameters/cells.hpp"

namespace bayes {
namespace {

/// The work alone decides the runs, so that sums round alike on any number of threads.
constexpr std::size_t most_runs = 16;
constexpr double steps_per_run = 50'000;
/// What solving one family of a component costs, roughly.
constexpr double steps_per_family = 50;
/// A heavier component is drawn this often, and the noise of its counts is scaled down to what all
/// its rows together would have. Listed completions cannot be scaled so, and get more draws.
constexpr double most_draws = 64;
constexpr double most_listed_draws = 4096;

/// The problem's graph and state counts, with uniform distributions that take no room.
Network outline_of(const FitProblem& problem, Context& context) {
  std::vector<Node> nodes;
  for (VariableId id = 0; id < problem.dag.size(); ++id) {
    context.poll();
    const Variable& variable = problem.variables[id];
    nodes.push_back(
        {{variable.name, variable.domain.states},
         problem.dag.parents(id),
         DecisionGraph{.leaves = std::vector<double>(variable.size(), 1.0 / variable.size())}});
  }
  return Network(std::move(nodes));
}

/// The variance, summed over the states, of one row's score for the CPT row `chances`, when the row
/// falls into those cells with the given posterior. A state's score is 0 in a row of another
/// configuration. Otherwise it is 1 - chance if the child has that state, and -chance if not.
double score_variance(std::span<const double> posterior, std::span<const double> chances) {
  const double inside = std::accumulate(posterior.begin(), posterior.end(), 0.0);
  double variance = 0;
  for (std::size_t state = 0; state < chances.size(); ++state) {
    const double chance = chances[state];
    const double mean = posterior[state] - chance * inside;
    variance += posterior[state] * (1 - 2 * chance) + inside * chance * chance - mean * mean;
  }
  return variance;
}

}  // namespace

struct IncompleteRows::Tally {
  std::vector<double> cells;
  /// Each node's part of `cells`.
  std::vector<std::span<double>> tables{};
  /// Per node, when some families are listed.
  std::vector<FamilyCombinations> rows{};
  double log_likelihood = 0;
};

struct IncompleteRows::Worker {
  Worker(const CompiledNetwork& compiled, Context& context)
      : inference(compiled, context), row(compiled.network().size()) {}

  ExactInference inference;
  std::vector<State> row;
  std::vector<std::size_t> configurations;
  /// One component's posterior; all 0 between components.
  std::optional<Tally> posterior;
};

IncompleteRows::IncompleteRows(const FitProblem& problem, const DistinctComponents& components,
                               Context& context)
    : problem_(problem),
      context_(context),
      compiled_(CompiledNetwork::owning(outline_of(problem, context))),
      network_(compiled_.network()),
      components_(components),
      touched_(problem.dag.size()),
      workers_(context.threads()),
      counts_(problem.dag.size()) {
  for (std::size_t component = 0; component < components_.size(); ++component) {
    context.poll();
    for (const VariableId node : components_.families(component)) touched_[node] = true;
    steps_ += steps_per_family * static_cast<double>(components_.families(component).size());
  }
  for (VariableId node = 0; node < problem.dag.size(); ++node) {
    const FamilyProblem& family = problem.families[node];
    const bool has_table = touched_[node] && family.is_dense();
    offsets_.push_back(offsets_.back() +
                       (has_table ? static_cast<std::size_t>(family.shape.cells()) : 0));
    has_listed_families_ = has_listed_families_ || (touches(node) && !has_table);
  }
  // Each run has tables of its own, which must cost little beside the run's components.
  constexpr double least_steps_per_cell = 20;
  const auto cells = static_cast<double>(offsets_.back());
  runs_ = static_cast<std::size_t>(std::clamp(
      steps_ / std::max(steps_per_run, least_steps_per_cell * cells), 1.0, double{most_runs}));
  memory_ = context.reserve(cells * sizeof(double) * static_cast<double>(2 * runs_ + 3),
                            "the expected counts");
}

IncompleteRows::~IncompleteRows() = default;

void IncompleteRows::load(const NetworkEstimate& estimate) {
  const auto replacement = [&](VariableId node) -> std::optional<Distribution> {
    if (!touched_[node]) return std::nullopt;
    const Distribution& distribution = estimate.family(node).distribution;
    if (problem_.families[node].is_dense()) return expand(distribution, network_.shape(node));
    return distribution;
  };
  compiled_.change_distributions(replacement, context_);
}

IncompleteRows::Tally IncompleteRows::make_tally() const {
  Tally tally{std::vector<double>(offsets_.back())};
  for (VariableId node = 0; node < network_.size(); ++node) {
    tally.tables.emplace_back(tally.cells.data() + offsets_[node],
                              offsets_[node + 1] - offsets_[node]);
    if (has_listed_families_) {
      tally.rows.emplace_back(network_.parents(node).size() + 1, context_.memory());
    }
  }
  return tally;
}

IncompleteRows::Tally IncompleteRows::tally_components(const ComponentTask& task) {
  std::vector<Tally> tallies(runs_);
  const auto run = [&](std::size_t index, int thread) {
    std::unique_ptr<Worker>& worker = workers_[thread];
    if (!worker) worker = std::make_unique<Worker>(compiled_, context_);
    Tally tally = make_tally();
    const std::size_t end = components_.size() * (index + 1) / runs_;
    for (std::size_t component = components_.size() * index / runs_; component < end; ++component) {
      context_.poll();
      components_.write(component, worker->row);
      task(component, *worker, tally);
    }
    tallies[index] = std::move(tally);
  };
  try {
    run_tasks(runs_, runs_ > 1 ? steps_ : 0, context_, run);
  } catch (const Error& error) {
    throw_for_learning(error);
  }

  Tally& sum = tallies.front();
  for (const Tally& tally : std::span(tallies).subspan(1)) {
    context_.poll();
    std::ranges::transform(tally.cells, sum.cells, sum.cells.begin(), std::plus());
    for (std::size_t node = 0; node < tally.rows.size(); ++node) {
      sum.rows[node].add(tally.rows[node]);
    }
    sum.log_likelihood += tally.log_likelihood;
  }
  return std::move(sum);
}

/// `ExactInference` may see several components in one, where a decision graph ignores some of its
/// parents.
template <class Fill>
bool IncompleteRows::fill_component(std::size_t component, Worker& worker, Tally& tally,
                                    Fill fill) const {
  for (const VariableId id : components_.missing(component)) worker.row[id] = unobserved;
  for (const VariableId id : components_.missing(component)) {
    if (worker.row[id] == unobserved && std::isinf(fill(id))) {
      tally.log_likelihood = -std::numeric_limits<double>::infinity();
      return false;
    }
  }
  return true;
}

void IncompleteRows::tally_completion(std::size_t component, double weight, const Worker& worker,
                                      Tally& tally) const {
  for (const VariableId node : components_.families(component)) {
    if (!touches(node)) continue;
    if (tally.tables[node].empty()) {
      std::vector<State> parents;
      for (const VariableId parent : network_.parents(node)) parents.push_back(worker.row[parent]);
      tally.rows[node].add(parents, worker.row[node], weight);
      continue;
    }
    const std::size_t configuration = network_.configuration_at(node, worker.row);
    tally.tables[node][configuration * network_.states(node) + worker.row[node]] += weight;
  }
}

void IncompleteRows::tally_draws(std::size_t component, std::uint64_t seed, Worker& worker,
                                 Tally& tally) const {
  const double weight = components_.weight(component);
  // A list keeps each draw, so a component of a sample gets no more than one row would.
  const double draws =
      has_listed_families_
          ? std::min(std::ceil(weight / std::max(components_.sampling_unit(), 1.0)),
                     most_listed_draws)
          : std::min(std::ceil(weight), most_draws);
  double drawn_weight = weight;
  if (!has_listed_families_ && weight > draws) {
    // Draws of weight sqrt(weight / draws) have the variance of `weight` single rows. Expected
    // counts make up the rest of the weight.
    drawn_weight = std::sqrt(weight * draws);
    worker.inference.add_component_counts(worker.row, components_.missing(component).front(),
                                          weight - drawn_weight, tally.tables, context_);
  }
  Random random(seed, components_.digest(component));
  const auto draw_from = [&](VariableId member) {
    return worker.inference.fill_component_random(worker.row, member, random, context_);
  };
  for (int draw = 0; draw < draws && fill_component(component, worker, tally, draw_from); ++draw) {
    tally_completion(component, drawn_weight / draws, worker, tally);
  }
}

double IncompleteRows::complete(const NetworkEstimate& estimate, Completion completion,
                                std::uint64_t seed) {
  load(estimate);
  Tally sum = tally_components([&](std::size_t component, Worker& worker, Tally& tally) {
    const VariableId member = components_.missing(component).front();
    const double weight = components_.weight(component);
    if (completion == Completion::expected) {
      tally.log_likelihood += weight * worker.inference.add_component_counts(
                                           worker.row, member, weight, tally.tables, context_);
    } else if (completion == Completion::drawn) {
      tally_draws(component, seed, worker, tally);
    } else if (fill_component(component, worker, tally, [&](VariableId id) {
                 return worker.inference.fill_component_likeliest(worker.row, id, context_);
               })) {
      tally_completion(component, weight, worker, tally);
    }
  });
  for (VariableId node = 0; node < network_.size(); ++node) {
    counts_[node].table.assign(sum.tables[node].begin(), sum.tables[node].end());
    if (has_listed_families_) counts_[node].rows = std::move(sum.rows[node]);
  }
  return sum.log_likelihood;
}

/// Moves the node's part of the worker's posterior into the first cell of each of the tally's CPT
/// rows, as its `score_variance` times `weight`.
void IncompleteRows::tally_variances(VariableId node, double weight, Worker& worker,
                                     Tally& tally) const {
  std::vector<std::size_t>& configurations = worker.configurations;
  configurations.assign(1, 0);
  for (const VariableId parent : network_.parents(node)) {
    const State state = worker.row[parent];
    for (std::size_t& known : configurations) {
      known = known * network_.states(parent) + std::max(state, 0);
    }
    const std::size_t known = configurations.size();
    const std::size_t added = state == unobserved ? known * (network_.states(parent) - 1) : 0;
    for (std::size_t index = 0; index < added; ++index) {
      configurations.push_back(configurations[index] + 1);
    }
  }
  const std::size_t states = network_.states(node);
  const std::span chances(std::get<Table>(network_.node(node).distribution).probabilities);
  for (const std::size_t configuration : configurations) {
    const std::size_t cpt_row = configuration * states;
    const std::span posterior = worker.posterior->tables[node].subspan(cpt_row, states);
    tally.tables[node][cpt_row] +=
        weight * score_variance(posterior, chances.subspan(cpt_row, states));
    std::ranges::fill(posterior, 0);
  }
}

std::vector<std::vector<double>> IncompleteRows::lost_rows(const NetworkEstimate& estimate) {
  load(estimate);
  const Tally sum = tally_components([&](std::size_t component, Worker& worker, Tally& tally) {
    if (!worker.posterior) worker.posterior = make_tally();
    worker.inference.add_component_counts(worker.row, components_.missing(component).front(), 1,
                                          worker.posterior->tables, context_);
    for (const VariableId node : components_.families(component)) {
      if (touches(node)) tally_variances(node, components_.weight(component), worker, tally);
    }
  });
  std::vector<std::vector<double>> lost(network_.size());
  for (VariableId node = 0; node < network_.size(); ++node) {
    context_.poll();
    const std::size_t states = network_.states(node);
    for (std::size_t cpt_row = 0; cpt_row < sum.tables[node].size(); cpt_row += states) {
      const std::span chances(std::get<Table>(network_.node(node).distribution).probabilities);
      const double per_row = total_variance(chances.subspan(cpt_row, states));
      lost[node].push_back(per_row > 0 ? std::max(sum.tables[node][cpt_row], 0.0) / per_row : 0);
    }
  }
  return lost;
}

void throw_for_learning(const Error& error) {
  if (error.kind() != ErrorKind::limit_exceeded) throw error;
  throw Error(error.kind(), std::string("the NULLs of a row cannot be inferred: ") + error.what(),
              "Use a graph with fewer arcs, or missing => 'mode' or 'drop_rows', which need no "
              "inference.");
}

}  // namespace bayes

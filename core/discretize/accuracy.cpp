#include <algorithm>
#include <cmath>
#include <utility>

#include "base/random.hpp"
#include "discretize/supervised.hpp"

namespace bayes {
namespace {

/// Ascending inner edges.
using Edges = std::vector<int>;

/// The share of rows that each bin's majority class gets right, and the moves between solutions.
class AccuracyLandscape {
 public:
  /// Fitness that differs by less than this differs by rounding alone.
  static constexpr double noise = 1e-14;
  /// Accuracy is flat wherever no majority changes, so a little of the bins' Gini purity is added
  /// to guide the search there.
  static constexpr double purity_weight = 1e-9;

  AccuracyLandscape(const ClassBlocks& blocks, int most_edges, Context& context)
      : blocks_(blocks), most_edges_(most_edges), context_(context) {}

  int end() const { return blocks_.size(); }
  int most_edges() const { return most_edges_; }

  double fitness(const Edges& edges) const {
    double sum = 0;
    int first = 0;
    for (const int edge : edges) sum += fitness(std::exchange(first, edge), edge);
    return sum + fitness(first, end());
  }

  double gain_of_split(int first, int edge, int last) const {
    return fitness(first, edge) + fitness(edge, last) - fitness(first, last);
  }

  void add_best_edge(Edges& edges) const {
    std::pair<double, int> best{noise, 0};
    for (std::size_t bin = 0; bin <= edges.size(); ++bin) {
      const int first = bin > 0 ? edges[bin - 1] : 0;
      const int last = bin < edges.size() ? edges[bin] : end();
      for (int edge = first + 1; edge < last; ++edge) {
        best = std::max(best, {gain_of_split(first, edge, last), edge});
      }
    }
    add_edge(edges, best.second);
  }

  Edges random_edges(Random& random) const {
    Edges edges;
    for (int count = 0; count < most_edges_; ++count) add_edge(edges, random.below(end()));
    return edges;
  }

  /// Moves one edge, by a distance whose logarithm is uniform; adds it if there is room.
  void mutate(Edges& edges, Random& random) const {
    int from = random.below(end());
    if (std::ssize(edges) == most_edges_) from = remove_random_edge(edges, random);
    const int distance = static_cast<int>(std::pow(end(), random.uniform()));
    add_edge(edges, (from + (random.below(2) == 0 ? distance : end() - distance)) % end());
  }

  /// One parent's edges up to a random point, and the other's after it.
  Edges cross(const Edges& left, const Edges& right, Random& random) const {
    const int point = random.below(end());
    Edges child(left.begin(), std::ranges::upper_bound(left, point));
    child.insert(child.end(), std::ranges::upper_bound(right, point), right.end());
    while (std::ssize(child) > most_edges_) remove_random_edge(child, random);
    return child;
  }

  /// Without the edges that add no accuracy.
  Edges pruned(const Edges& edges) const {
    Edges kept;
    for (std::size_t index = 0; index < edges.size(); ++index) {
      const int first = kept.empty() ? 0 : kept.back();
      const int last = index + 1 < edges.size() ? edges[index + 1] : end();
      if (gain_of_split(first, edges[index], last) > purity_weight) kept.push_back(edges[index]);
    }
    return kept;
  }

 private:
  double fitness(int first, int last) const {
    context_.poll();
    double majority = 0;
    double sum = 0;
    double squares = 0;
    for (State state = 0; state < blocks_.classes(); ++state) {
      const double share = blocks_.weight(first, last, state) / blocks_.total();
      majority = std::max(majority, share);
      sum += share;
      squares += share * share;
    }
    return sum > 0 ? majority + purity_weight * squares / sum : 0;
  }

  static void add_edge(Edges& edges, int edge) {
    const auto place = std::ranges::lower_bound(edges, edge);
    if (edge > 0 && (place == edges.end() || *place != edge)) edges.insert(place, edge);
  }

  static int remove_random_edge(Edges& edges, Random& random) {
    const auto place = edges.begin() + random.below(std::ssize(edges));
    const int edge = *place;
    edges.erase(place);
    return edge;
  }

  const ClassBlocks& blocks_;
  int most_edges_;
  Context& context_;
};

struct ScoredEdges {
  Edges edges;
  double fitness;
};

/// Adds edges greedily, then moves each to its best place until no move helps.
Edges climb_edges(const AccuracyLandscape& landscape) {
  Edges edges;
  for (int count = 0; count < landscape.most_edges(); ++count) landscape.add_best_edge(edges);
  double fitness = landscape.fitness(edges);
  for (bool improved = true; improved;) {
    improved = false;
    for (std::ptrdiff_t index = 0; index < std::ssize(edges); ++index) {
      Edges moved = edges;
      moved.erase(moved.begin() + index);
      landscape.add_best_edge(moved);
      const double moved_fitness = landscape.fitness(moved);
      if (moved_fitness <= fitness + AccuracyLandscape::noise) continue;
      edges = std::move(moved);
      fitness = moved_fitness;
      improved = true;
    }
  }
  return edges;
}

Edges anneal_edges(const AccuracyLandscape& landscape, Random& random) {
  constexpr int steps = 40'000;
  constexpr double first_temperature = 1e-2;
  constexpr double last_temperature = 1e-6;
  ScoredEdges current{landscape.random_edges(random), 0};
  current.fitness = landscape.fitness(current.edges);
  ScoredEdges best = current;
  Edges proposal;
  for (int step = 0; step < steps; ++step) {
    const double temperature =
        first_temperature * std::pow(last_temperature / first_temperature, 1.0 * step / steps);
    proposal = current.edges;
    landscape.mutate(proposal, random);
    const double fitness = landscape.fitness(proposal);
    if (random.uniform() >= std::exp((fitness - current.fitness) / temperature)) continue;
    current.edges.swap(proposal);
    current.fitness = fitness;
    if (fitness > best.fitness) best = current;
  }
  return best.edges;
}

/// Tournament selection, one-point crossover and mutation; the best individual always survives.
Edges evolve_edges(const AccuracyLandscape& landscape, Random& random) {
  constexpr int population_size = 80;
  constexpr int generations = 300;
  constexpr double mutation_rate = 0.7;
  std::vector<ScoredEdges> population;
  const auto add = [&](std::vector<ScoredEdges>& group, Edges edges) {
    const double fitness = landscape.fitness(edges);
    group.push_back({std::move(edges), fitness});
  };
  const auto fittest = [&] { return std::ranges::max(population, {}, &ScoredEdges::fitness); };
  const auto tournament = [&]() -> const Edges& {
    const ScoredEdges& first = population[random.below(population_size)];
    const ScoredEdges& second = population[random.below(population_size)];
    return first.fitness >= second.fitness ? first.edges : second.edges;
  };
  while (population.size() < population_size) add(population, landscape.random_edges(random));
  for (int generation = 0; generation < generations; ++generation) {
    std::vector<ScoredEdges> offspring{fittest()};
    while (offspring.size() < population_size) {
      const Edges& left = tournament();
      Edges child = landscape.cross(left, tournament(), random);
      if (random.uniform() < mutation_rate) landscape.mutate(child, random);
      add(offspring, std::move(child));
    }
    population = std::move(offspring);
  }
  return fittest().edges;
}

}  // namespace

std::vector<int> accuracy_edges(const ClassBlocks& blocks, int bins, CutSearch search,
                                std::uint64_t seed, Context& context) {
  const int most_edges = std::min(bins, blocks.size()) - 1;
  if (most_edges < 1) return {};
  const AccuracyLandscape landscape(blocks, most_edges, context);
  if (search == CutSearch::hill_climbing) return landscape.pruned(climb_edges(landscape));
  Random random(seed);
  return landscape.pruned(search == CutSearch::annealing ? anneal_edges(landscape, random)
                                                         : evolve_edges(landscape, random));
}

}  // namespace bayes

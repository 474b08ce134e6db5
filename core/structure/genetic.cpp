#include <algorithm>
#include <cmath>

#include "structure/climber.hpp"
#include "structure/likely_parents.hpp"
#include "structure/search.hpp"

namespace bayes {
namespace {

struct Individual {
  Dag dag;
  double score = 0;
};

/// A connected part of the graph, of random size. Families that are near each other only score well
/// together, so crossover moves them together.
std::vector<VariableId> random_region(const Dag& dag, Random& random) {
  const std::size_t size = 1 + random.below(dag.size() / 2 + 1);
  std::vector<VariableId> region{random.below(dag.size())};
  std::vector<bool> inside(dag.size());
  inside[region[0]] = true;
  for (std::size_t next = 0; next < region.size() && region.size() < size; ++next) {
    for (const auto* others : {&dag.parents(region[next]), &dag.children(region[next])}) {
      for (const VariableId other : *others) {
        if (!inside[other]) region.push_back(other);
        inside[other] = true;
      }
    }
  }
  return region;
}

/// `mother`, with `father`'s families in one region, less the arcs that would close a cycle.
Dag cross(const SearchProblem& problem, const Dag& mother, const Dag& father, Random& random,
          Context& context) {
  Dag offspring = mother;
  const std::vector<VariableId> region = random_region(father, random);
  for (const VariableId child : region) {
    for (const VariableId parent : mother.parents(child)) {
      if (!problem.constraints.is_required(parent, child)) offspring.remove_arc(parent, child);
    }
  }
  for (const VariableId child : region) {
    context.poll();
    for (const VariableId parent : father.parents(child)) {
      if (offspring.has_arc(parent, child) || offspring.has_path(child, parent)) continue;
      offspring.add_arc(parent, child);
    }
  }
  return offspring;
}

/// The better of two at random; the population is sorted.
const Dag& tournament(const std::vector<Individual>& population, Random& random) {
  const std::size_t first = random.below(population.size());
  return population[std::min(first, random.below(population.size()))].dag;
}

/// Keeps the best, one of each score, so that one equivalence class cannot take over.
void select_survivors(std::vector<Individual>& population, std::size_t size, double tolerance) {
  std::ranges::stable_sort(population, std::greater(), &Individual::score);
  const auto tie = [&](const Individual& first, const Individual& second) {
    return std::abs(first.score - second.score) <= tolerance;
  };
  population.erase(std::unique(population.begin(), population.end(), tie), population.end());
  if (population.size() > size) population.resize(size);
}

}  // namespace

Dag evolve(const SearchProblem& problem, const GeneticOptions& options, Context& context) {
  const Dag founder = hill_climb(problem, {}, context);
  const int size = founder.size();
  const Reservation memory = context.reserve(
      2.0 * options.population * (128.0 * size + 16.0 * static_cast<double>(founder.arcs().size())),
      "the population");
  const CandidateLists candidates =
      likely_parents({problem.scorer, problem.constraints, founder}, 12, context);
  const SearchProblem focused{problem.scorer, problem.constraints, founder, 0, &candidates};

  Random random(problem.seed);
  Climber climber(focused, context);
  const auto raise = [&](Dag dag, int mutations) {
    mutate(focused, mutations, dag, random, context);
    climber.jump_to(dag);
    climber.climb();
    return Individual{climber.dag(), climber.score()};
  };

  std::vector<Individual> population{raise(founder, 0)};
  while (std::ssize(population) < options.population)
    population.push_back(raise(founder, 2 * size));
  select_survivors(population, options.population, problem.scorer.tolerance());
  for (int generation = 0; generation < options.generations; ++generation) {
    context.progress("evolving", static_cast<double>(generation) / options.generations);
    std::vector<Individual> next = population;
    for (int birth = 0; birth < options.population; ++birth) {
      const Dag& mother = tournament(population, random);
      const Dag& father = tournament(population, random);
      next.push_back(raise(cross(focused, mother, father, random, context), 2 + size / 8));
    }
    select_survivors(next, options.population, problem.scorer.tolerance());
    population = std::move(next);
  }
  return hill_climb({problem.scorer, problem.constraints, population.front().dag}, {}, context);
}

}  // namespace bayes

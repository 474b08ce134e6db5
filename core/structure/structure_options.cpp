#include "structure/structure_options.hpp"

namespace bayes {
namespace {

template <class Field>
void read_integer_option(Options& options, std::string_view key, int lowest, int highest,
                         Field& field) {
  if (const auto value = options.integer(key, lowest, highest)) field = static_cast<int>(*value);
}

template <class Field>
void read_number_option(Options& options, std::string_view key, double lowest, double highest,
                        Field& field) {
  if (const auto value = options.number(key, lowest, highest)) field = *value;
}

void read_score_options(Options& options, ScoreOptions& score) {
  read_number_option(options, "arc_penalty", 0, 1e12, score.arc_penalty);
  if (score.kind == Score::bdeu || score.kind == Score::bds || score.kind == Score::bde) {
    read_number_option(options, "sample_size", 1e-6, 1e9, score.sample_size);
  }
}

void read_climb_options(Options& options, ClimbOptions& climb) {
  read_integer_option(options, "restarts", 0, 1'000'000, climb.restarts);
  read_integer_option(options, "perturbation", 1, 1'000'000, climb.perturbation);
}

}  // namespace

bool uses_score(Algorithm algorithm) {
  return algorithm != Algorithm::pc && algorithm != Algorithm::chow_liu &&
         algorithm != Algorithm::polytree && algorithm != Algorithm::naive_bayes &&
         algorithm != Algorithm::tan;
}

bool uses_tests(Algorithm algorithm) {
  return algorithm == Algorithm::pc || algorithm == Algorithm::mmhc ||
         algorithm == Algorithm::polytree;
}

void read_search_options(Options& options, StructureOptions& structure) {
  read_number_option(options, "max_cells", 1, 1e300, structure.budget.max_cells);
  if (uses_score(structure.algorithm)) read_score_options(options, structure.score);
  switch (structure.algorithm) {
    case Algorithm::automatic:
    case Algorithm::order_search:
      return read_number_option(options, "effort", 0, 10'000, structure.order.effort);
    case Algorithm::hill_climbing:
      return read_climb_options(options, structure.climb);
    case Algorithm::tabu:
      read_integer_option(options, "tabu_length", 1, 10'000, structure.tabu.length);
      return read_integer_option(options, "patience", 1, 1'000'000'000, structure.tabu.patience);
    case Algorithm::annealing:
      read_integer_option(options, "steps", 1, 2'000'000'000, structure.annealing.steps);
      return read_number_option(options, "temperature", 1e-6, 1e12,
                                structure.annealing.temperature);
    case Algorithm::genetic:
      read_integer_option(options, "population", 2, 10'000, structure.genetic.population);
      return read_integer_option(options, "generations", 0, 1'000'000,
                                 structure.genetic.generations);
    case Algorithm::mmhc:
      read_climb_options(options, structure.climb);
      [[fallthrough]];
    case Algorithm::pc:
      return read_integer_option(options, "max_conditioning", 0, max_variables,
                                 structure.max_conditioning);
    default:
      return;
  }
}

}  // namespace bayes

#include "conditional/distribution.hpp"

#include <algorithm>

namespace bayes {

void validate(const Distribution& distribution, const FamilyShape& shape, std::string_view name) {
  dispatch(distribution, [&](const DiscreteKind auto& kind) { kind.validate({shape, name}); });
}

void write_cpt_row(const Distribution& distribution, const FamilyShape& shape, ParentStates parents,
                   std::span<double> cpt_row) {
  dispatch(distribution, [&](const DiscreteKind auto& kind) {
    kind.write_cpt_row(shape, parents, cpt_row.first(shape.states));
  });
}

double least_probability(const Distribution& distribution) {
  return dispatch(distribution,
                  [](const DiscreteKind auto& kind) { return kind.least_probability(); });
}

double free_parameters(const Distribution& distribution, const FamilyShape& shape) {
  return dispatch(distribution,
                  [&](const DiscreteKind auto& kind) { return kind.free_parameters(shape); });
}

ParameterLayout layout_of(const Distribution& distribution, const FamilyShape& shape) {
  return dispatch(distribution, [&](const DiscreteKind auto& kind) { return kind.layout(shape); });
}

std::optional<std::size_t> stored_cpt_row(const Distribution& distribution,
                                          const FamilyShape& shape, ParentStates parents) {
  return dispatch(distribution, [&](const DiscreteKind auto& kind) {
    return kind.stored_cpt_row(shape, parents);
  });
}

void for_each_stored_cpt_row(const Distribution& distribution, const FamilyShape& shape,
                             Context& context, const CptRowVisitor& visit) {
  dispatch(distribution, [&](const DiscreteKind auto& kind) {
    kind.for_each_stored_cpt_row(shape, context, visit);
  });
}

namespace {

std::vector<std::vector<double>*> parameter_blocks(Distribution& distribution) {
  return dispatch(distribution, [](DiscreteKind auto& kind) { return kind.parameter_blocks(); });
}

}  // namespace

std::vector<double> cells_of(const Distribution& distribution) {
  std::vector<double> cells;
  // Only read, and so each kind lists its blocks once.
  for (const std::vector<double>* block :
       parameter_blocks(const_cast<Distribution&>(distribution))) {
    cells.insert(cells.end(), block->begin(), block->end());
  }
  return cells;
}

void set_cells(Distribution& distribution, std::span<const double> cells) {
  for (std::vector<double>* block : parameter_blocks(distribution)) {
    std::ranges::copy(cells.first(block->size()), block->begin());
    cells = cells.subspan(block->size());
  }
}

Table expand(const Distribution& distribution, const FamilyShape& shape) {
  return dispatch(
      distribution, [](const Table& table) { return table; },
      [&](const DiscreteKind auto& kind) {
        Table table{std::vector<double>(static_cast<std::size_t>(shape.cells()))};
        std::vector<State> parents(shape.parent_states.size());
        std::span<double> rest = table.probabilities;
        do {
          kind.write_cpt_row(shape, parents, rest.first(shape.states));
          rest = rest.subspan(shape.states);
        } while (shape.advance(parents));
        return table;
      });
}

}  // namespace bayes

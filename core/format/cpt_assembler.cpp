#include "format/cpt_assembler.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace bayes {

CptAssembler::CptAssembler(NetworkBuilder& builder, VariableId id, Offset where)
    : builder_(builder),
      id_(id),
      where_(where),
      cells_(builder.claim_cells(id, builder.shape(id).cells(), where)),
      given_(builder, id) {}

void CptAssembler::put(std::size_t configuration, std::span<double> cpt_row, Offset where) {
  given_.mark(configuration, where);
  builder_.normalize(id_, cpt_row, where,
                     [&] { return builder_.describe_cpt_row(id_, configuration); });
  std::copy(cpt_row.begin(), cpt_row.end(), &cells_[configuration * cpt_row.size()]);
}

void CptAssembler::put_certain(std::size_t configuration, State state, Offset where) {
  builder_.context().poll();
  given_.mark(configuration, where);
  const int states = builder_.shape(id_).states;
  if (state >= states) builder_.fail(id_, where, fmt::format("it has no state #{}", state));
  cells_[configuration * states + state] = 1;
}

void CptAssembler::put_uniform(std::size_t configuration, Offset where) {
  given_.mark(configuration, where);
  const std::size_t width = builder_.shape(id_).states;
  builder_.make_uniform(id_, std::span(cells_).subspan(configuration * width, width));
}

void CptAssembler::put_default(std::span<double> cpt_row, Offset where) {
  if (!default_cpt_row_.empty()) builder_.fail(id_, where, "the default row is given twice");
  builder_.normalize(id_, cpt_row, where, [] { return "the default row"; });
  default_cpt_row_.assign(cpt_row.begin(), cpt_row.end());
}

void CptAssembler::put_child_slowest(std::span<const double> cells, Offset where) {
  builder_.require_cells(id_, static_cast<double>(cells.size()), where);
  std::vector<double> cpt_row(builder_.shape(id_).states);
  const std::size_t configurations = cells.size() / cpt_row.size();
  for (std::size_t configuration = 0; configuration < configurations; ++configuration) {
    for (std::size_t state = 0; state < cpt_row.size(); ++state) {
      cpt_row[state] = cells[state * configurations + configuration];
    }
    put(configuration, cpt_row, where);
  }
}

void CptAssembler::finish() && {
  if (default_cpt_row_.empty()) {
    given_.finish(where_);
  } else {
    given_.finish(where_, [this](std::size_t configuration) {
      std::copy(default_cpt_row_.begin(), default_cpt_row_.end(),
                &cells_[configuration * default_cpt_row_.size()]);
    });
  }
  builder_.set_distribution(id_, Table{std::move(cells_)});
}

std::size_t from_first_parent_fastest(const FamilyShape& shape, std::size_t position) {
  std::size_t configuration = 0;
  for (const int states : shape.parent_states) {
    configuration = configuration * states + position % states;
    position /= states;
  }
  return configuration;
}

}  // namespace bayes

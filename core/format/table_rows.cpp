#include "format/table_rows.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace bayes {

TableRows::TableRows(NetworkBuilder& builder, VariableId id, Offset where)
    : builder_(builder),
      id_(id),
      where_(where),
      cells_(builder.claim_cells(id, builder.shape(id).cells(), where)),
      given_(builder, id) {}

void TableRows::put(std::size_t configuration, std::span<double> row, Offset where) {
  given_.mark(configuration, where);
  builder_.normalize(id_, row, where,
                     [&] { return builder_.describe_cpt_row(id_, configuration); });
  std::copy(row.begin(), row.end(), &cells_[configuration * row.size()]);
}

void TableRows::put_certain(std::size_t configuration, State state, Offset where) {
  builder_.context().poll();
  given_.mark(configuration, where);
  const int states = builder_.shape(id_).states;
  if (state >= states) builder_.fail(id_, where, fmt::format("it has no state #{}", state));
  cells_[configuration * states + state] = 1;
}

void TableRows::put_uniform(std::size_t configuration, Offset where) {
  given_.mark(configuration, where);
  const std::size_t width = builder_.shape(id_).states;
  builder_.make_uniform(id_, std::span(cells_).subspan(configuration * width, width));
}

void TableRows::put_default(std::span<double> row, Offset where) {
  if (!default_row_.empty()) builder_.fail(id_, where, "the default row is given twice");
  builder_.normalize(id_, row, where, [] { return "the default row"; });
  default_row_.assign(row.begin(), row.end());
}

void TableRows::put_child_slowest(std::span<const double> cells, Offset where) {
  builder_.require_cells(id_, static_cast<double>(cells.size()), where);
  std::vector<double> row(builder_.shape(id_).states);
  const std::size_t configurations = cells.size() / row.size();
  for (std::size_t configuration = 0; configuration < configurations; ++configuration) {
    for (std::size_t state = 0; state < row.size(); ++state) {
      row[state] = cells[state * configurations + configuration];
    }
    put(configuration, row, where);
  }
}

void TableRows::finish() && {
  if (default_row_.empty()) {
    given_.finish(where_);
  } else {
    given_.finish(where_, [this](std::size_t row) {
      std::copy(default_row_.begin(), default_row_.end(), &cells_[row * default_row_.size()]);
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

// Reads sparse tables from JSON.

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "format/json/json.hpp"

namespace bayes {
namespace {

/// What one rule lists, whichever configurations it is given to.
struct ListedCptRow {
  std::vector<State> states;
  /// One for each state, and then the spare probability.
  std::vector<double> shares;
};

ListedCptRow read_listed_cpt_row(Json rule, VariableId id, NetworkBuilder& builder,
                                 const std::function<std::string()>& what) {
  ListedCptRow cpt_row;
  const Json cells = rule.at("probabilities");
  double sum = 0;
  if (cells.is(JsonKind::object)) {
    for (const Json cell : cells.members()) {
      cpt_row.states.push_back(builder.require_state(id, cell.key(), cell.where()));
      sum += cpt_row.shares.emplace_back(cell.number());
    }
  } else {
    cpt_row.states.push_back(builder.require_state(id, cells.label(), cells.where()));
    sum = cpt_row.shares.emplace_back(1);
  }
  const std::optional<Json> spare = rule.find("spare");
  cpt_row.shares.push_back(spare ? spare->number() : std::max(0.0, 1 - sum));
  builder.normalize_shares(id, cpt_row.shares, rule.where(), what);
  return cpt_row;
}

void require_distinct(const SparseTable& table, VariableId id, const NetworkBuilder& builder,
                      Offset where) {
  for (std::size_t cpt_row = 0; cpt_row < table.configurations.size(); ++cpt_row) {
    builder.context().poll();
    const std::uint64_t configuration = table.configurations[cpt_row];
    if (cpt_row > 0 && configuration == table.configurations[cpt_row - 1]) {
      builder.fail(id, where, builder.describe_cpt_row(id, configuration) + " is given twice");
    }
    const auto end = table.states.begin() + table.starts[cpt_row + 1];
    const auto twice = std::adjacent_find(table.states.begin() + table.starts[cpt_row], end);
    if (twice == end) continue;
    builder.fail(id, where,
                 fmt::format("{} has {} twice", builder.describe_cpt_row(id, configuration),
                             quote(builder.variable(id).domain.states[*twice])));
  }
}

}  // namespace

SparseTable read_json_sparse(Json sparse, VariableId id, NetworkBuilder& builder) {
  sparse.allow_keys({"rows", "fallback"});
  const FamilyShape& shape = builder.shape(id);
  if (shape.configurations() > max_sparse_configurations) {
    builder.fail(
        id, sparse.where(),
        fmt::format("its parents have {:.3g} combinations, and a sparse table allows {:.3g}",
                    shape.configurations(), max_sparse_configurations),
        "Give it fewer parents.", ErrorKind::limit_exceeded);
  }
  SparseTable table;
  builder.claim_cells(id, shape.states, sparse.where());
  if (const std::optional<Json> fallback = sparse.find("fallback")) {
    read_json_cpt_row(
        *fallback, id, builder, [] { return "the fallback"; }, table.fallback);
  } else {
    table.fallback.assign(shape.states, 1.0 / shape.states);
  }
  Reservation indexes(builder.context().memory());
  for (const Json rule : sparse.at("rows").items()) {
    rule.allow_keys({"given", "probabilities", "spare"});
    std::optional<ListedCptRow> cpt_row;
    for_each_given(rule.at("given"), id, builder, [&](std::size_t configuration) {
      if (!cpt_row) {
        cpt_row = read_listed_cpt_row(rule, id, builder,
                                      [&] { return builder.describe_cpt_row(id, configuration); });
      }
      builder.claim_cells(id, static_cast<double>(cpt_row->shares.size()), rule.where());
      indexes.resize(static_cast<double>(heap_bytes(table)), "reading a sparse table");
      table.configurations.push_back(configuration);
      table.states.insert(table.states.end(), cpt_row->states.begin(), cpt_row->states.end());
      table.own.insert(table.own.end(), cpt_row->shares.begin(), cpt_row->shares.end() - 1);
      table.starts.push_back(static_cast<std::uint32_t>(table.states.size()));
      table.spare.push_back(cpt_row->shares.back());
    });
  }
  sort_cells(table, builder.context());
  require_distinct(table, id, builder, sparse.where());
  return table;
}

}  // namespace bayes

#pragma once

#include <cstdint>

#include "data/ingest/row_store.hpp"

namespace bayes {

// Threshold samples of rows. The same rows and seed give the same sample in any order.

/// About `rows` of the store's rows, in bounded memory and linear time. They keep their weights,
/// and the sample knows all of the store's values.
RawTable sample_rows(RowStore& store, std::size_t rows, std::uint64_t seed, Context& context);

/// Some rows of a table, and their positions there, ascending.
struct TableSample {
  RawTable table;
  std::vector<std::uint32_t> rows;
};

/// About `most` of the rows of a table that have a value in `needed`, if that is given, weighed as
/// evidence. Nothing if those are all of its rows.
std::optional<TableSample> sample_rows(const RawTable& table, const Column* needed,
                                       std::size_t most, std::uint64_t seed, Context& context);

/// Gives the rows of a sample the weights of an unweighted one: a light row counts once, and a
/// heavy one as often as it would have been drawn.
void weigh_as_evidence(RawTable& sample, const Sampling& sampling);

}  // namespace bayes

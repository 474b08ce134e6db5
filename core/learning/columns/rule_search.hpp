#pragma once

#include <span>
#include <vector>

#include "data/raw_table.hpp"
#include "model/rule.hpp"

// Finds the rules that nearly all of a table's rows keep.
//
// Candidates are tried on a sample, and a wrong one is given up after a few rows. Orders and
// look-ups are tried between all pairs of columns. Sums and products of two are tried among a
// column's companions, and longer sums are read off a least-squares fit whose coefficients are 0, 1
// or -1. A rule must also be news: rows that are put together at random must break it often. What
// is left is measured on all rows.

namespace bayes {

/// Among the listed columns, whose order does not matter.
std::vector<Rule> find_rules(const RawTable& table, std::vector<int> columns, Context& context);

/// The rules that still hold once the table's rows join earlier ones of `past_weight`. Look-ups
/// gain the new keys.
std::vector<Rule> update_rules(std::vector<Rule> rules, const RawTable& table, double past_weight,
                               Context& context);

}  // namespace bayes

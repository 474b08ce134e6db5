#pragma once

#include <span>
#include <string>

#include "learning/prepare/prepare.hpp"

namespace bayes {

/// `"id" (primary key), "note" (free text)`, cut short when long.
std::string list_reasons(std::span<const IgnoredColumn> columns);

/// One notice naming the columns left out, and one for each way in which the others may not have
/// been read as their owner meant.
void announce(const Prepared& prepared, const RawTable& table, Context& context);

/// Names the columns that could be read in two ways.
void announce_doubts(const RawTable& table, Context& context);

}  // namespace bayes

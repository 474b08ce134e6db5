#pragma once

#include <span>
#include <string>
#include <string_view>

#include "schema/text/notation.hpp"

// Settles how a column of text is to be read, from its distinct values. A reading must fit them
// all, so the result does not depend on their order.

namespace bayes {

struct FoundNotation {
  /// Plain where no other reading fits.
  Notation notation{};
  /// Where two readings fit: the cause, and the cast that would settle it.
  std::string doubt{};
};

/// The values are trimmed and not empty. Markers such as `NA` are passed over.
FoundNotation find_notation(std::span<const std::string_view> values);

/// Whether they spell true and false in more than two ways, as `yes`, `Y`, `1` and `no` do.
bool are_mixed_booleans(std::span<const std::string_view> values);
/// Of one such value.
double truth_of(std::string_view value);

/// Whether plain numbers that have two spellings may rather be versions, as 1.1 and 1.10.
bool may_be_versions(std::span<const std::string_view> values);

}  // namespace bayes

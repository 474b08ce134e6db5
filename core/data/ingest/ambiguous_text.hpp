#pragma once

#include <span>
#include <string>
#include <string_view>

namespace bayes {

/// `NA`, `?` and the other spellings that exports use for a missing value and for little else.
bool marks_a_gap(std::string_view text);

/// Describes labels that a person would read as quantities but that stayed text, such as "numbers
/// with no one reading"; empty for other text. It never quotes a value with a digit.
std::string describe_unread_quantities(std::span<const std::string> labels);

}  // namespace bayes

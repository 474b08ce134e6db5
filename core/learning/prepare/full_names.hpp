#pragma once

#include <span>
#include <string>

namespace bayes {

/// Whether distinct labels are people's names, such as `Mary Smith` or `Smith, Mary`. Nearly all
/// must be a few words without digits, and a good part must have one of the commonest given names.
bool are_full_names(std::span<const std::string> labels);

}  // namespace bayes

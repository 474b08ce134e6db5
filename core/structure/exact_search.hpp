#pragma once

#include "structure/search.hpp"

namespace bayes {

inline constexpr int max_exact_search_variables = 26;

/// A graph of the highest score within the constraints, by dynamic programming over sets of
/// variables. Throws `limit_exceeded` past `max_exact_search_variables`.
Dag exact_search(const SearchProblem& problem, Context& context);

}  // namespace bayes

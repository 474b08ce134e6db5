#pragma once

#include "base/memory.hpp"

namespace bayes::pg {

void define_settings();

/// This backend's budget, at `bn.memory_limit`.
MemoryBudget& backend_memory();
/// The lower of `bn.threads` and `bn.max_threads`; 1 in a parallel worker.
int allowed_threads();
bool progress_wanted();

}  // namespace bayes::pg

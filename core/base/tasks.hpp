#pragma once

#include <cstddef>
#include <functional>

#include "base/context.hpp"

namespace bayes {

/// `Context::parallel_for`, unless the tasks' `steps`, of about a nanosecond each, are too few to
/// repay starting a thread.
inline void run_tasks(std::size_t count, double steps, Context& context,
                      const std::function<void(std::size_t, int)>& task) {
  constexpr double steps_worth_threads = 200'000;
  if (steps >= steps_worth_threads) return context.parallel_for(count, task);
  for (std::size_t index = 0; index < count; ++index) task(index, 0);
}

}  // namespace bayes

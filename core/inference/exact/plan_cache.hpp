#pragma once

#include <memory>
#include <span>
#include <vector>

#include "inference/exact/component_plan.hpp"

namespace bayes {

/// Plans for the components that recur, in a table of fixed size. A component is stored the second
/// time that it is met, so that those that never return cost no copy. The table is direct-mapped,
/// and is emptied when it outgrows its share of memory.
class PlanCache {
 public:
  explicit PlanCache(Context& context) : memory_(context.memory()) {}

  const ComponentPlan* find(std::span<const int> key);
  /// For the key that was last not found.
  void offer(std::span<const int> key, const ComponentPlan& plan, Context& context);

 private:
  struct Entry {
    std::vector<int> key;
    ComponentPlan plan;
    std::size_t bytes;
  };
  struct Slot {
    std::uint64_t last_missed = 0;
    std::unique_ptr<Entry> entry;
  };

  Reservation memory_;
  Reservation slot_memory_;
  /// A power of two of them.
  std::vector<Slot> slots_;
  std::uint64_t hash_ = 0;
};

}  // namespace bayes

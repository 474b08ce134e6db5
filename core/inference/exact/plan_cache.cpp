#include "inference/exact/plan_cache.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/random.hpp"

namespace bayes {
namespace {

/// Upper limits, however much memory there is.
constexpr std::size_t plan_cache_slots = 16384;
constexpr double most_plan_cache_bytes = 24 << 20;
/// Each thread has a cache, so its slots and its plans each get only one part in this many of
/// memory.
constexpr std::size_t plan_cache_memory_divisor = 64;
/// A plan is cached only if this many like it would fit both the cache and the free memory.
constexpr double fewest_plans_that_fit = 4;
/// The 64-bit FNV prime.
constexpr std::uint64_t plan_key_multiplier = 0x100000001b3;

}  // namespace

const ComponentPlan* PlanCache::find(std::span<const int> key) {
  std::uint64_t hash = 0;
  for (const int entry : key) hash = hash * plan_key_multiplier + static_cast<std::uint64_t>(entry);
  hash_ = scramble(hash);
  if (slots_.empty()) return nullptr;
  const Entry* entry = slots_[hash_ & (slots_.size() - 1)].entry.get();
  return entry != nullptr && std::ranges::equal(entry->key, key) ? &entry->plan : nullptr;
}

void PlanCache::offer(std::span<const int> key, const ComponentPlan& plan, Context& context) {
  if (slots_.empty()) {
    const std::size_t affordable =
        context.memory().available() / plan_cache_memory_divisor / sizeof(Slot);
    const std::size_t count = std::bit_floor(std::min<std::size_t>(plan_cache_slots, affordable));
    if (count == 0) return;
    slot_memory_ = context.reserve(static_cast<double>(count * sizeof(Slot)), "a table of plans");
    slots_.resize(count);
  }
  Slot& slot = slots_[hash_ & (slots_.size() - 1)];
  if (std::exchange(slot.last_missed, hash_) != hash_) return;
  auto entry = std::make_unique<Entry>(Entry{{key.begin(), key.end()}, plan, 0});
  entry->bytes = entry->plan.bytes() + key.size_bytes();
  auto kept = static_cast<double>(memory_.bytes() - (slot.entry ? slot.entry->bytes : 0));
  const auto added = static_cast<double>(entry->bytes);
  // A plan is never worth the memory that other work needs.
  if (fewest_plans_that_fit * added >
      std::min<double>(most_plan_cache_bytes, context.memory().available()))
    return;
  if (kept + added >
      std::min<double>(most_plan_cache_bytes,
                       context.memory().limit() / double{plan_cache_memory_divisor})) {
    for (Slot& other : slots_) other.entry.reset();
    kept = 0;
  }
  memory_.resize(kept + added, "the plans of exact inference");
  slot = {0, std::move(entry)};
}

}  // namespace bayes

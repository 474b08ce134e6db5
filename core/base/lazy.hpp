#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <thread>

#include "base/context.hpp"

namespace bayes {

/// A value that the first thread to need it makes. The others wait, and can be cancelled meanwhile.
template <class Value>
class Lazy {
 public:
  /// `make` fills the `std::optional<Value>` that it is given.
  template <class Make>
  const Value& get(Context& context, Make make) const {
    if (is_made_.load(std::memory_order_acquire)) return *value_;
    std::unique_lock lock(mutex_, std::try_to_lock);
    while (!lock.owns_lock() && !lock.try_lock()) {
      context.poll();
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
    if (!value_) make(value_);
    is_made_.store(true, std::memory_order_release);
    return *value_;
  }

  // Only while no other thread uses it.
  Value* if_made() { return value_ ? &*value_ : nullptr; }
  void reset() {
    is_made_ = false;
    value_.reset();
  }

 private:
  mutable std::mutex mutex_;
  mutable std::atomic<bool> is_made_ = false;
  mutable std::optional<Value> value_;
};

}  // namespace bayes

#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <thread>

namespace bayes {

class MemoryBudget;

/// A claim on a budget, given back on destruction. Keep it beside the memory that it covers.
class Reservation {
 public:
  Reservation() = default;
  explicit Reservation(MemoryBudget& budget) : budget_(&budget) {}
  Reservation(Reservation&& other) noexcept;
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation();

  /// Changes the claim, or throws `out_of_memory` naming `purpose` and both sizes. Sizes are
  /// doubles so that a product of state counts cannot overflow on its way here.
  void resize(double bytes, std::string_view purpose);
  std::size_t bytes() const { return bytes_; }

 private:
  MemoryBudget* budget_ = nullptr;
  std::size_t bytes_ = 0;
};

/// The bytes that all work and caches of one process may hold together. Thread-safe.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t limit) : limit_(limit) {}

  /// Call before allocating anything whose size the user controls.
  [[nodiscard]] Reservation reserve(double bytes, std::string_view purpose);

  std::size_t limit() const { return limit_; }
  std::size_t used() const { return used_; }
  /// What a reservation could get now, after idle caches have been dropped if `wanted` needs it.
  std::size_t available(double wanted = 0);

  void set_limit(std::size_t limit) { limit_ = limit; }
  /// `reclaim` drops idle caches. It runs only on the thread that made the budget.
  void set_reclaimer(std::function<void()> reclaim) { reclaim_ = std::move(reclaim); }

 private:
  friend class Reservation;
  void claim(double bytes, std::string_view purpose);

  std::atomic<std::size_t> limit_;
  std::atomic<std::size_t> used_ = 0;
  std::function<void()> reclaim_;
  std::thread::id owner_ = std::this_thread::get_id();
};

/// A size such as "1.5 GB".
std::string format_bytes(double bytes);

}  // namespace bayes

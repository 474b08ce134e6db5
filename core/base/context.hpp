#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/memory.hpp"

// What all of the core stands on; nothing here knows of networks or of PostgreSQL. Work that can
// take long is given a `Context`. It polls the context so that it can be cancelled, reserves memory
// before it allocates (memory.hpp), and spreads its tasks over the context's threads
// (thread_pool.hpp, pipeline.hpp, processors.hpp). It fails by throwing an `Error` (error.hpp).
// Results do not depend on the number of threads, so each task draws from a random stream of its
// own (random.hpp).
//
// names.hpp matches what users spell, and options.hpp checks their options. The rest are small
// tools: a sort that can be cancelled (sort.hpp), lists in one array (lists.hpp), a dictionary of
// raw values (byte_dictionary.hpp), a value made on first use (lazy.hpp), running means and
// covariances (moments.hpp), least squares on those (least_squares.hpp), and visitors of a struct's
// members and of a variant (members.hpp, overloaded.hpp).

namespace bayes {

/// What the core needs of the program around it. Called on the calling thread only.
class Host {
 public:
  virtual ~Host() = default;
  /// Throws to stop the work.
  virtual void check_interrupts() {}
  virtual void notice(const std::string& /*message*/) {}
  virtual void warning(const std::string& /*message*/, const std::string& /*hint*/) {}
  virtual void progress(std::string_view /*phase*/, double /*fraction*/) {}
};

class ThreadPool;

/// The surroundings of one call: cancellation, messages, memory and threads. Cheap to make; its
/// threads start on first use and are joined when it is destroyed.
class Context {
 public:
  /// For loops whose steps take nanoseconds.
  static constexpr std::size_t steps_per_poll = 1 << 16;

  Context(Host& host, MemoryBudget& memory, int threads);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// Throws when the call is cancelled. Any thread; a few nanoseconds. Every loop whose length
  /// the user controls calls it at least every 10 ms.
  void poll();
  /// `poll` at each `interval`th step of a loop.
  void poll_every(std::size_t step, std::size_t interval = steps_per_poll) {
    if (step % interval == 0) poll();
  }
  /// `poll`, and records how far a phase has come, from 0 to 1. Any thread.
  void progress(std::string_view phase, double fraction);

  /// Calling thread only.
  void notice(const std::string& message) { host_.notice(message); }
  void warning(const std::string& message, const std::string& hint = {}) {
    host_.warning(message, hint);
  }

  MemoryBudget& memory() { return memory_; }
  [[nodiscard]] Reservation reserve(double bytes, std::string_view purpose) {
    return memory_.reserve(bytes, purpose);
  }

  int threads() const { return threads_; }
  /// For work that runs once per row. Call before `parallel_for`.
  void use_one_thread() { threads_ = 1; }
  /// Runs `task(index, worker)` for each index below `count`, polling between tasks, and rethrows
  /// the first exception once all workers have stopped. `worker` is below `threads()` and selects
  /// scratch space; results must not depend on it. A nested call runs on its caller's thread with
  /// `worker` 0. Waking the workers costs about a microsecond while they are busy, else 50.
  void parallel_for(std::size_t count, const std::function<void(std::size_t, int)>& task);
  /// The same, but the calling thread first runs `meanwhile`, which may use the host.
  void parallel_for(std::size_t count, const std::function<void(std::size_t, int)>& task,
                    const std::function<void()>& meanwhile);
  /// The other threads, for a `Pipeline`; null if there are none or they are at work.
  ThreadPool* idle_pool();

 private:
  Host& host_;
  MemoryBudget& memory_;
  int threads_;
  std::unique_ptr<ThreadPool> pool_;
};

/// Calls `visit(step)` for each step below `count`, and polls between long stretches of them. The
/// inner loop holds no test, so it can be vectorised.
template <class Visit>
void for_each_step(std::size_t count, Context& context, Visit visit) {
  for (std::size_t step = 0;; context.poll()) {
    for (const std::size_t end = std::min(count, step + Context::steps_per_poll); step < end;
         ++step)
      visit(step);
    if (step == count) return;
  }
}

}  // namespace bayes

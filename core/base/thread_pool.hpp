#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace bayes {

/// A search hands out work every few microseconds, sooner than a sleeping thread could wake, so a
/// thread spins for a while before it sleeps. Returns whether the condition came true.
template <class Condition>
bool spin_briefly(Condition is_done) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!is_done()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
  }
  return true;
}

/// The threads behind `Context::parallel_for`. They start with every signal blocked, so that the
/// host's handlers run on its own thread alone. The thread that makes a pool must destroy it.
class ThreadPool {
 public:
  explicit ThreadPool(int helpers);
  ~ThreadPool();

  /// Runs `work(0)` here and `work(worker)` on each helper that wakes in time, then calls `poll`
  /// every few milliseconds until they are done. Rethrows the first exception from either.
  void run(const std::function<void(int)>& work, const std::function<void()>& poll);
  /// The two halves of `run`, for a caller that has other work in between. `work` must last.
  void start(const std::function<void(int)>& work);
  void finish(const std::function<void()>& poll);

  /// Joins the helpers of this thread's pools that are between runs, for a host that exits without
  /// unwinding.
  static void join_idle_helpers();

  bool running() const { return running_; }
  /// Whether the current run has thrown, so that the rest of it should stop.
  bool failed() const { return failed_.load(std::memory_order_relaxed); }
  bool on_calling_thread() const { return std::this_thread::get_id() == caller_; }

 private:
  void serve(int worker);
  void stop();
  void record_failure();

  std::thread::id caller_ = std::this_thread::get_id();
  /// The calling thread's pools form a list.
  ThreadPool* older_ = nullptr;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable done_;
  const std::function<void(int)>* work_ = nullptr;
  std::exception_ptr failure_;
  std::atomic<unsigned> generation_ = 0;
  std::atomic<int> active_ = 0;
  std::atomic<bool> failed_ = false;
  bool running_ = false;
  bool stopping_ = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace bayes

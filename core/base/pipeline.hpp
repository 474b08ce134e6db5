#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <vector>

#include "base/context.hpp"

// Spreads work over the threads as it arrives, where `parallel_for` needs it all beforehand. The
// calling thread fills the slots of a ring one after another. Any thread processes a filled slot,
// and the calling thread consumes the processed ones in the order in which it filled them:
//
//     Pipeline pipeline(slots, process, consume, context);
//     while (fill(items[pipeline.open_slot()])) pipeline.submit();
//     pipeline.drain();
//
// When the ring is full, the calling thread processes a slot itself. A short job never starts the
// other threads.

namespace bayes {

class Pipeline {
 public:
  using Stage = std::function<void(std::size_t slot)>;

  /// `process` runs on any thread, takes well under 10 ms, and must not throw.
  Pipeline(std::size_t slots, Stage process, Stage consume, Context& context);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  /// Waits until no other thread is in `process`. Slots that were not consumed are dropped.
  ~Pipeline();

  /// The slot to fill next.
  std::size_t open_slot() const { return submitted_ % processed_.size(); }
  /// Hands the open slot over, and consumes earlier ones until the next is free.
  void submit();
  /// Consumes all that were submitted.
  void drain() { consume_down_to(0); }

 private:
  void help();
  bool process_next();
  void consume_down_to(std::size_t pending);

  Stage process_;
  Stage consume_;
  Context& context_;
  std::function<void(int)> help_;
  /// Null until the other threads help.
  ThreadPool* pool_ = nullptr;
  /// By slot.
  std::vector<std::atomic<bool>> processed_;
  /// Counts of slots, in descending order.
  std::atomic<std::size_t> submitted_ = 0;
  std::atomic<std::size_t> claimed_ = 0;
  std::size_t consumed_ = 0;
  std::atomic<bool> closed_ = false;
  std::mutex mutex_;
  std::condition_variable news_;
};

}  // namespace bayes

#include "base/context.hpp"

#include <algorithm>
#include <atomic>

#include "base/error.hpp"
#include "base/thread_pool.hpp"

namespace bayes {

Context::Context(Host& host, MemoryBudget& memory, int threads)
    : host_(host), memory_(memory), threads_(std::max(threads, 1)) {}

Context::~Context() = default;

void Context::poll() {
  if (pool_ && pool_->failed()) throw Error(ErrorKind::cancelled, "the work was cancelled");
  if (!pool_ || pool_->on_calling_thread()) host_.check_interrupts();
}

void Context::progress(std::string_view phase, double fraction) {
  poll();
  if (!pool_ || pool_->on_calling_thread()) host_.progress(phase, fraction);
}

void Context::parallel_for(std::size_t count, const std::function<void(std::size_t, int)>& task) {
  parallel_for(count, task, nullptr);
}

void Context::parallel_for(std::size_t count, const std::function<void(std::size_t, int)>& task,
                           const std::function<void()>& meanwhile) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&](int worker) {
    if (worker == 0 && meanwhile) meanwhile();
    for (std::size_t index = next++; index < count; index = next++) {
      poll();
      task(index, worker);
    }
  };
  ThreadPool* pool = count < (meanwhile ? 1 : 2) ? nullptr : idle_pool();
  if (pool == nullptr) return work(0);
  pool->run(std::ref(work), [this] { poll(); });
}

ThreadPool* Context::idle_pool() {
  if (threads_ == 1 || (pool_ && pool_->running())) return nullptr;
  if (!pool_) pool_ = std::make_unique<ThreadPool>(threads_ - 1);
  return pool_.get();
}

}  // namespace bayes

#include "base/thread_pool.hpp"

#include <chrono>
#include <csignal>
#include <utility>

namespace bayes {
namespace {

using namespace std::chrono_literals;

class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

thread_local ThreadPool* newest_pool = nullptr;

}  // namespace

ThreadPool::ThreadPool(int helpers) {
  const SignalsBlocked inherited_by_helpers;
  try {
    for (int worker = 1; worker <= helpers; ++worker) {
      helpers_.emplace_back([this, worker] { serve(worker); });
    }
  } catch (...) {
    stop();
    throw;
  }
  older_ = std::exchange(newest_pool, this);
}

ThreadPool::~ThreadPool() {
  stop();
  ThreadPool** link = &newest_pool;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
}

void ThreadPool::join_idle_helpers() {
  for (ThreadPool* pool = newest_pool; pool != nullptr; pool = pool->older_) {
    if (!pool->running_) pool->stop();
  }
}

void ThreadPool::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    ++generation_;
  }
  wake_.notify_all();
  helpers_.clear();
}

void ThreadPool::record_failure() {
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = std::current_exception();
  failed_ = true;
}

void ThreadPool::serve(int worker) {
  for (unsigned seen = 0;;) {
    const auto has_news = [&] { return generation_ != seen; };
    spin_briefly(has_news);
    std::unique_lock lock(mutex_);
    wake_.wait(lock, has_news);
    if (stopping_) return;
    seen = generation_;
    const auto* work = work_;
    if (work == nullptr) continue;
    ++active_;
    lock.unlock();
    try {
      (*work)(worker);
    } catch (...) {
      record_failure();
    }
    lock.lock();
    if (--active_ == 0) done_.notify_one();
  }
}

void ThreadPool::run(const std::function<void(int)>& work, const std::function<void()>& poll) {
  start(work);
  try {
    work(0);
  } catch (...) {
    record_failure();
  }
  finish(poll);
}

void ThreadPool::start(const std::function<void(int)>& work) {
  {
    const std::scoped_lock lock(mutex_);
    work_ = &work;
    running_ = true;
    ++generation_;
  }
  wake_.notify_all();
}

void ThreadPool::finish(const std::function<void()>& poll) {
  const auto all_done = [this] { return active_ == 0; };
  spin_briefly(all_done);
  std::unique_lock lock(mutex_);
  work_ = nullptr;
  while (!done_.wait_for(lock, 5ms, all_done)) {
    lock.unlock();
    try {
      if (!failed()) poll();
    } catch (...) {
      record_failure();
    }
    lock.lock();
  }
  running_ = false;
  failed_ = false;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace bayes

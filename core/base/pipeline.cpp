#include "base/pipeline.hpp"

#include <thread>
#include <utility>

#include "base/thread_pool.hpp"

namespace bayes {
namespace {

/// Starting a thread costs about as much as processing these.
constexpr std::size_t slots_before_help = 2;

}  // namespace

Pipeline::Pipeline(std::size_t slots, Stage process, Stage consume, Context& context)
    : process_(std::move(process)),
      consume_(std::move(consume)),
      context_(context),
      // With under two slots for each, further threads would only spin.
      help_([this, slots](int worker) {
        if (worker == 1 || 2 * static_cast<std::size_t>(worker) < slots) help();
      }),
      processed_(slots) {}

Pipeline::~Pipeline() {
  if (pool_ == nullptr) return;
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
  }
  news_.notify_all();
  pool_->finish([] {});
}

void Pipeline::submit() {
  if (submitted_ == slots_before_help && processed_.size() > 1) {
    pool_ = context_.idle_pool();
    if (pool_ != nullptr) pool_->start(help_);
  }
  {
    const std::scoped_lock lock(mutex_);
    ++submitted_;
  }
  news_.notify_one();
  consume_down_to(pool_ != nullptr ? processed_.size() - 1 : 0);
}

void Pipeline::help() {
  const auto has_news = [this] { return claimed_ != submitted_ || closed_; };
  while (!closed_) {
    if (process_next() || spin_briefly(has_news)) continue;
    std::unique_lock lock(mutex_);
    news_.wait(lock, has_news);
  }
}

bool Pipeline::process_next() {
  for (std::size_t item = claimed_; item < submitted_;) {
    if (!claimed_.compare_exchange_weak(item, item + 1)) continue;
    process_(item % processed_.size());
    processed_[item % processed_.size()] = true;
    return true;
  }
  return false;
}

void Pipeline::consume_down_to(std::size_t pending) {
  while (consumed_ < submitted_) {
    const std::size_t oldest = consumed_ % processed_.size();
    if (processed_[oldest]) {
      processed_[oldest] = false;
      ++consumed_;
      consume_(oldest);
    } else if (submitted_ - consumed_ <= pending) {
      return;
    } else if (!process_next() && !spin_briefly([&] { return processed_[oldest].load(); })) {
      std::this_thread::yield();
    }
  }
}

}  // namespace bayes

#include "base/pipeline.hpp"

#include <numeric>
#include <stdexcept>
#include <thread>

#include <gtest/gtest.h>

#include "support/test_context.hpp"

namespace bayes {
namespace {

TEST(Pipeline, ConsumesEveryItemInOrderWithAnyThreadsAndSlots) {
  for (const int threads : {1, 2, 5}) {
    for (const std::size_t slots : {1, 2, 8}) {
      testing::TestContext context(threads);
      std::vector<int> ring(slots);
      std::vector<int> consumed;
      Pipeline pipeline(
          slots, [&](std::size_t slot) { ring[slot] = -ring[slot]; },
          [&](std::size_t slot) { consumed.push_back(-ring[slot]); }, context);
      std::vector<int> items(300);
      std::iota(items.begin(), items.end(), 1);
      for (const int item : items) {
        ring[pipeline.open_slot()] = item;
        pipeline.submit();
        if (item % 100 != 0) continue;
        pipeline.drain();
        EXPECT_EQ(consumed.size(), item);
      }
      EXPECT_EQ(consumed, items);
    }
  }
}

TEST(Pipeline, AnotherThreadProcessesWhileTheCallerIsAway) {
  testing::TestContext context(2);
  std::atomic<int> processed = 0;
  Pipeline pipeline(
      4, [&](std::size_t) { ++processed; }, [](std::size_t) {}, context);
  for (int item = 1; item <= 10; ++item) {
    pipeline.submit();
    while (processed < item) std::this_thread::yield();
    // Long enough for the other thread to fall asleep.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_EQ(processed, 10);
}

TEST(Pipeline, GivesTheThreadsBackWhenTheConsumerThrows) {
  testing::TestContext context(2);
  const auto fail_at_last = [&] {
    int consumed = 0;
    const auto consume = [&](std::size_t) {
      if (++consumed == 20) throw std::runtime_error("enough");
    };
    Pipeline pipeline(
        4, [](std::size_t) {}, consume, context);
    while (true) pipeline.submit();
  };
  EXPECT_THROW(fail_at_last(), std::runtime_error);
  EXPECT_NE(context.idle_pool(), nullptr);
}

}  // namespace
}  // namespace bayes

#include "base/context.hpp"

#include <atomic>
#include <csignal>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

TEST(Context, RunsEveryTaskOnceAlsoWhenNested) {
  testing::TestContext context(3);
  for (int round = 0; round < 50; ++round) {
    std::vector<std::atomic<int>> visits(35);
    context.parallel_for(7, [&](std::size_t outer, int) {
      context.parallel_for(5, [&](std::size_t inner, int) { ++visits[outer * 5 + inner]; });
    });
    for (const auto& count : visits) ASSERT_EQ(count, 1);
  }
}

TEST(Context, AFailureStopsTheOtherTasksAndIsTheOneReported) {
  testing::TestContext context(2);
  const auto endless_but_one = [&](std::size_t index, int) {
    if (index == 1) throw Error(ErrorKind::unusable_data, "the cause");
    while (true) context.poll();
  };
  EXPECT_EQ(testing::error_text([&] { context.parallel_for(2, endless_but_one); }), "the cause | ");
  std::atomic<int> later = 0;
  context.parallel_for(4, [&](std::size_t, int) { ++later; });
  EXPECT_EQ(later, 4);
}

TEST(Context, OnlyTheCallingThreadMeetsTheHostOrSignals) {
  struct CancellingHost : Host {
    void check_interrupts() override {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      if (helper_started) throw Error(ErrorKind::cancelled, "cancelled by the host");
    }
    std::thread::id caller = std::this_thread::get_id();
    std::atomic<bool> helper_started = false;
  } host;
  MemoryBudget memory(0);
  Context context(host, memory, 2);
  const auto task = [&](std::size_t, int worker) {
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
    EXPECT_EQ(sigismember(&blocked, SIGINT), worker);
    if (worker == 1) host.helper_started = true;
    while (worker == 1 || !host.helper_started) context.poll();
  };
  EXPECT_EQ(testing::error_text([&] { context.parallel_for(2, task); }),
            "cancelled by the host | ");
}

TEST(MemoryBudget, RefusesWithBothSizesAfterDroppingCaches) {
  MemoryBudget budget(1 << 20);
  Reservation cache = budget.reserve(600 << 10, "a cache");
  budget.set_reclaimer([&] { cache.resize(0, {}); });
  const Reservation work = budget.reserve(512 << 10, "some work");
  EXPECT_EQ(budget.used(), 512 << 10);
  EXPECT_THAT(
      testing::error_text([&] { (void)budget.reserve(1 << 20, "a table"); }),
      ::testing::StartsWith("not enough memory for a table: 1.5 MB is needed and 1 MB is allowed"));
  EXPECT_THROW((void)budget.reserve(1e300, "a table"), Error);
  EXPECT_EQ(budget.used(), 512 << 10);
}

}  // namespace
}  // namespace bayes

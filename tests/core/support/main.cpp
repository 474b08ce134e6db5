// Usage: TOPIC_test [GoogleTest options] [best | portable | a Highway target such as AVX2]
// The last argument makes vector code run as on a processor that has nothing newer.

#include <cstdint>
#include <string_view>

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace {

constexpr int kSkipped = 77;

/// False when this processor lacks the instruction set.
bool limit_instructions_to(std::string_view name) {
  if (name == "best") return true;
  // Highway gives better targets lower bits.
  if (name == "portable") {
    hwy::DisableTargets(HWY_EMU128 - 1);
    return true;
  }
  for (int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    const int64_t target = targets & -targets;
    if (name == hwy::TargetName(target)) {
      hwy::DisableTargets(target - 1);
      return true;
    }
  }
  return false;
}

}  // namespace

int main(int count, char** arguments) {
  ::testing::InitGoogleTest(&count, arguments);
  if (count > 1 && !limit_instructions_to(arguments[1])) return kSkipped;
  return RUN_ALL_TESTS();
}

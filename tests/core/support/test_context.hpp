#pragma once

#include <string>
#include <vector>

#include "base/context.hpp"

namespace bayes::testing {

/// Keeps the messages that the core sends.
struct RecordingHost : Host {
  void notice(const std::string& message) override { notices.push_back(message); }
  void warning(const std::string& message, const std::string& /*hint*/) override {
    warnings.push_back(message);
  }

  std::vector<std::string> notices;
  std::vector<std::string> warnings;
};

struct TestSurroundings {
  RecordingHost host;
  MemoryBudget budget;
};

/// A context that owns its host and budget.
struct TestContext : TestSurroundings, Context {
  explicit TestContext(int threads = 1, std::size_t memory_limit = std::size_t{2} << 30)
      : TestSurroundings{{}, MemoryBudget(memory_limit)}, Context(host, budget, threads) {}
};

}  // namespace bayes::testing

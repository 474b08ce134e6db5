#pragma once

#include <cstdint>

#include "base/context.hpp"

namespace bayes::pg {

/// Gives the core the server's interrupts and messages, for the length of one call.
class ServerHost : public Host {
 public:
  void check_interrupts() override;
  void notice(const std::string& message) override;
  void warning(const std::string& message, const std::string& hint) override;
  void progress(std::string_view phase, double fraction) override;

 private:
  /// In the server's microseconds; 0 until the call first reports progress.
  std::int64_t next_report_ = 0;
};

}  // namespace bayes::pg

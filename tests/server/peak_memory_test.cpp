// Whatever a call's shape, the backend's peak memory stays near bn.memory_limit: the call fits, or
// is refused before it allocates.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/server_test.hpp"

namespace bayes::testing {
namespace {

class PeakMemory : public ServerTest {
 protected:
  /// In MB, apart from shared memory and program files.
  static double peak_of(const std::string& call, int limit) {
    Connection client = connect();
    client.run(
        "SET client_min_messages = error; SET statement_timeout = '1500ms'; SET bn.memory_limit = "
        "'" +
        std::to_string(limit) + "MB'; SELECT bn.posterior('chain', 'v1'); BEGIN");
    const long before = client.backend_status("RssAnon");
    const auto error = client.error_of("SELECT count(*) FROM " + call);
    if (error) {
      EXPECT_THAT(error->sqlstate, ::testing::AnyOf("53200", "54000", "57014", "0A000"))
          << call << ": " << error->what();
    }
    const long peak = client.backend_status("VmHWM") - client.backend_status("RssShmem") -
                      client.backend_status("RssFile");
    return static_cast<double>(peak - before) / 1024;
  }
};

TEST_F(PeakMemory, StaysNearTheLimitForEveryShape) {
  // For work_mem, plans, thread stacks and what the allocator keeps.
  constexpr double allowance = 16;
  session.run(read_file("tests/server/memory_shapes.sql"));
  for (const auto& shape : session.run("TABLE memory_shapes")) {
    for (const int limit : {16, 64})
      EXPECT_LT(peak_of(shape[0], limit), limit + allowance) << shape[0];
  }
}

}  // namespace
}  // namespace bayes::testing

#include "support/server_test.hpp"

namespace bayes::testing {
namespace {

using PrivateServer = ServerTest;

TEST_F(PrivateServer, ListensOnNoNetworkAddress) {
  EXPECT_EQ(session.value("SHOW listen_addresses"), "");
}

TEST_F(PrivateServer, RunsFromItsOwnCopyOfTheInstallation) {
  EXPECT_EQ(session.value("SELECT setting LIKE '/tmp/pg_bayes-%' FROM pg_config "
                          "WHERE name = 'PKGLIBDIR'"),
            "t");
}

TEST_F(PrivateServer, IsApartFromAnotherOne) {
  const OtherServer other("other");
  const std::string identity = "SELECT system_identifier FROM pg_control_system()";
  EXPECT_NE(other.connect().value(identity), session.value(identity));
}

}  // namespace
}  // namespace bayes::testing

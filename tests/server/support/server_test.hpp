#pragma once

#include <functional>
#include <string>

#include <gtest/gtest.h>

#include "support/connection.hpp"

namespace bayes::testing {

/// Gives each test a new database with the extension and the helpers of tests/sql/support, and
/// drops the roles that earlier tests made.
class ServerTest : public ::testing::Test {
 protected:
  /// Another session in that database. After a crash it waits until the server is back.
  static Connection connect(const std::string& user = "postgres");

  Connection session = open_new_database();

 private:
  static Connection open_new_database();
};

std::string read_file(const std::string& path);

/// Polls until `condition` holds, and throws if it still does not after a minute.
void wait_until(const std::function<bool()>& condition);

/// A further private server with the extension installed, such as a shard. It lasts as long as
/// this object.
class OtherServer {
 public:
  explicit OtherServer(const std::string& name);
  ~OtherServer();
  OtherServer(const OtherServer&) = delete;
  OtherServer& operator=(const OtherServer&) = delete;

  /// The socket directory. The database "bayes" there has the extension.
  const std::string& host() const { return host_; }
  Connection connect() const { return Connection("dbname=bayes host=" + host_); }

 private:
  std::string command_;
  std::string host_;
};

}  // namespace bayes::testing

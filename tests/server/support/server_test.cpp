#include "support/server_test.hpp"

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

namespace bayes::testing {
namespace {

/// tests/server/run sets these. Without them libpq would reach the user's own server.
std::string from_runner(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr) throw std::runtime_error("run these tests through tests/server/run");
  return value;
}

Connection connect_when_up(const std::string& settings) {
  const std::string full = "host=" + from_runner("PRIVATE_SERVER") + "/run " + settings;
  wait_until([&] { return PQping(full.c_str()) == PQPING_OK; });
  return Connection(full);
}

}  // namespace

Connection ServerTest::connect(const std::string& user) {
  return connect_when_up("dbname=server_test user=" + user);
}

Connection ServerTest::open_new_database() {
  Connection admin = connect_when_up("dbname=postgres");
  for (const auto& row : admin.run("SELECT quote_ident(datname) FROM pg_database "
                                   "WHERE datname = 'server_test' OR datdba <> 10")) {
    admin.run("DROP DATABASE " + row[0] + " (FORCE)");
  }
  for (const auto& row : admin.run("SELECT oid::regrole FROM pg_roles WHERE oid >= 16384")) {
    admin.error_of("DROP OWNED BY " + row[0] + "; DROP ROLE " + row[0]);
  }
  admin.run("CREATE DATABASE server_test TEMPLATE server_template");
  return connect();
}

std::string read_file(const std::string& path) {
  std::stringstream content;
  content << std::ifstream(path).rdbuf();
  return content.str();
}

void wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("waited in vain");
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

OtherServer::OtherServer(const std::string& name)
    : command_("SERVER=${SERVER:+$SERVER-}" + name + " scripts/server "),
      host_(from_runner("PRIVATE_SERVER") + "-" + name + "/run") {
  if (std::system((command_ + "remove && " + command_ + "start").c_str()) != 0) {
    throw std::runtime_error("could not start the server " + name);
  }
}

OtherServer::~OtherServer() {
  EXPECT_EQ(std::system((command_ + "remove").c_str()), 0);
}

}  // namespace bayes::testing

#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <libpq-fe.h>

namespace bayes::testing {

/// What the server, or libpq after losing it, reported. `sqlstate` is empty in the second case.
struct ServerError : std::runtime_error {
  explicit ServerError(const PGresult* result);

  std::string sqlstate, detail, hint;
};

/// Results as text. NULL reads as "NULL".
using Rows = std::vector<std::vector<std::string>>;

/// One session. A statement that fails throws ServerError.
class Connection {
 public:
  /// `settings` is a libpq connection string; what it leaves out comes from the environment.
  explicit Connection(const std::string& settings);

  /// Runs one or more statements and returns the rows of the last.
  Rows run(const std::string& sql);
  /// Runs one statement with text for $1, $2...
  Rows run(const std::string& sql, const std::vector<std::string>& parameters);
  /// The only cell of the result.
  std::string value(const std::string& sql);
  double number(const std::string& sql) { return std::stod(value(sql)); }
  /// The error of a statement, or nothing when it succeeds.
  std::optional<ServerError> error_of(const std::string& sql);

  /// Sends statements without waiting; `finish` waits and then behaves like `run`.
  void start(const std::string& sql);
  Rows finish();
  bool busy();
  void cancel();

  /// The NOTICEs and WARNINGs since the last call.
  std::vector<std::string> take_notices();
  int backend_pid() const { return backend_pid_; }
  /// A figure of the backend's /proc status, such as "RssAnon", "VmHWM" (both in kB) or "Threads".
  long backend_status(const std::string& field) const;
  PGconn* raw() const { return connection_.get(); }

 private:
  // On the heap because libpq keeps its address while the Connection may move.
  std::unique_ptr<std::vector<std::string>> notices_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
  int backend_pid_;
};

}  // namespace bayes::testing

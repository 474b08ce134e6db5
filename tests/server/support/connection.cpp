#include "support/connection.hpp"

#include <array>
#include <fstream>
#include <utility>

namespace bayes::testing {
namespace {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

std::string error_field(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text != nullptr ? text : "";
}

std::string error_message(const PGresult* result) {
  const std::string primary = error_field(result, PG_DIAG_MESSAGE_PRIMARY);
  return primary.empty() ? PQresultErrorMessage(result) : primary;
}

Rows rows_of(const PGresult* result) {
  Rows rows(PQntuples(result));
  for (int row = 0; row < PQntuples(result); ++row) {
    for (int column = 0; column < PQnfields(result); ++column) {
      const bool null = PQgetisnull(result, row, column) != 0;
      rows[row].emplace_back(null ? "NULL" : PQgetvalue(result, row, column));
    }
  }
  return rows;
}

void keep_notice(void* notices, const char* message) {
  static_cast<std::vector<std::string>*>(notices)->emplace_back(message);
}

}  // namespace

ServerError::ServerError(const PGresult* result)
    : std::runtime_error(error_message(result)),
      sqlstate(error_field(result, PG_DIAG_SQLSTATE)),
      detail(error_field(result, PG_DIAG_MESSAGE_DETAIL)),
      hint(error_field(result, PG_DIAG_MESSAGE_HINT)) {}

Connection::Connection(const std::string& settings)
    : notices_(std::make_unique<std::vector<std::string>>()),
      connection_(PQconnectdb(settings.c_str()), PQfinish),
      backend_pid_(PQbackendPID(raw())) {
  if (PQstatus(raw()) != CONNECTION_OK) throw std::runtime_error(PQerrorMessage(raw()));
  PQsetNoticeProcessor(raw(), keep_notice, notices_.get());
}

Rows Connection::run(const std::string& sql) {
  start(sql);
  return finish();
}

Rows Connection::run(const std::string& sql, const std::vector<std::string>& parameters) {
  std::vector<const char*> values;
  values.reserve(parameters.size());
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  if (PQsendQueryParams(raw(), sql.c_str(), static_cast<int>(values.size()), nullptr, values.data(),
                        nullptr, nullptr, 0) == 0) {
    throw std::runtime_error(PQerrorMessage(raw()));
  }
  return finish();
}

std::string Connection::value(const std::string& sql) {
  const Rows rows = run(sql);
  if (rows.size() != 1 || rows[0].size() != 1) throw std::runtime_error("not one cell: " + sql);
  return rows[0][0];
}

std::optional<ServerError> Connection::error_of(const std::string& sql) {
  try {
    run(sql);
  } catch (const ServerError& error) {
    return error;
  }
  return std::nullopt;
}

void Connection::start(const std::string& sql) {
  if (PQsendQuery(raw(), sql.c_str()) == 0) throw std::runtime_error(PQerrorMessage(raw()));
}

Rows Connection::finish() {
  Rows rows;
  Result failure(nullptr, PQclear);
  while (Result result{PQgetResult(raw()), PQclear}) {
    if (PQresultStatus(result.get()) != PGRES_FATAL_ERROR) {
      rows = rows_of(result.get());
    } else if (!failure) {
      failure = std::move(result);
    }
  }
  if (failure) throw ServerError(failure.get());
  return rows;
}

bool Connection::busy() {
  return PQconsumeInput(raw()) != 0 && PQisBusy(raw()) != 0;
}

void Connection::cancel() {
  const std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> request(PQgetCancel(raw()),
                                                                   PQfreeCancel);
  std::array<char, 256> reason{};
  if (PQcancel(request.get(), reason.data(), reason.size()) == 0) {
    throw std::runtime_error(reason.data());
  }
}

std::vector<std::string> Connection::take_notices() {
  return std::exchange(*notices_, {});
}

long Connection::backend_status(const std::string& field) const {
  std::ifstream status("/proc/" + std::to_string(backend_pid_) + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field + ":")) return std::stol(line.substr(field.size() + 1));
  }
  throw std::runtime_error("the backend has no " + field);
}

}  // namespace bayes::testing

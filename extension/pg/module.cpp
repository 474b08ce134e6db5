#include "pg/settings.hpp"
#include "pg/visibility.hpp"

#include "pg/postgres.hpp"

// Before PostgreSQL 16, PGDLLEXPORT does not export.
#pragma GCC visibility push(default)
extern "C" {

PG_MODULE_MAGIC;

void _PG_init() {  // NOLINT(bugprone-reserved-identifier): the server's name for it.
  bayes::pg::define_settings();
  bayes::pg::watch_for_changes();
}
}
#pragma GCC visibility pop

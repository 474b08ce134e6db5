#include "pg/visibility.hpp"

#include "pg/guard.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

std::uint64_t change_count = 0;

/// Where a model was last written. A cursor has its own portal, and keeps its own snapshot.
Portal writing_portal = nullptr;
TimestampTz writing_statement = 0;

Snapshot statement_snapshot() {
  return ActiveSnapshotSet() ? GetActiveSnapshot() : GetTransactionSnapshot();
}

}  // namespace

Visibility current_visibility() {
  const SnapshotData* snapshot =
      ActiveSnapshotSet() ? GetActiveSnapshot() : guarded(statement_snapshot);
  return {GetUserId(),    snapshot->xmin,    snapshot->xmax, snapshot->curcid,
          snapshot->xcnt, snapshot->subxcnt, change_count};
}

void watch_for_changes() {
  RegisterSubXactCallback(
      [](SubXactEvent event, SubTransactionId, SubTransactionId, void*) {
        if (event == SUBXACT_EVENT_ABORT_SUB) ++change_count;
      },
      nullptr);
  RegisterXactCallback([](XactEvent, void*) { ++change_count; }, nullptr);
  CacheRegisterRelcacheCallback([](Datum, Oid) { ++change_count; }, 0);
  for (const int catalog : {AUTHOID, AUTHMEMROLEMEM, NAMESPACEOID}) {
    CacheRegisterSyscacheCallback(
        catalog, [](Datum, int, uint32) { ++change_count; }, 0);
  }
}

void note_model_written() {
  ++change_count;
  writing_portal = ActivePortal;
  writing_statement = GetCurrentStatementStartTimestamp();
}

SnapshotData* push_model_snapshot() {
  if (writing_portal == ActivePortal && writing_statement == GetCurrentStatementStartTimestamp()) {
    push_source_snapshot();
  } else {
    PushActiveSnapshot(statement_snapshot());
  }
  return GetActiveSnapshot();
}

void push_source_snapshot() {
  PushCopiedSnapshot(statement_snapshot());
  if (IsInParallelMode()) return;
  CommandCounterIncrement();
  UpdateActiveSnapshotCommandId();
}

}  // namespace bayes::pg

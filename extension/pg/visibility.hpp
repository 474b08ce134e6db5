#pragma once

#include <cstdint>

struct SnapshotData;

namespace bayes::pg {

/// Everything on which the visible version of a table, and the right to read it, depend. What was
/// read under an equal value is still current.
struct Visibility {
  unsigned user = 0;
  std::uint32_t xmin = 0;
  std::uint32_t xmax = 0;
  std::uint32_t command = 0;
  std::uint32_t running = 0;
  std::int32_t running_subtransactions = 0;
  /// Counts rollbacks, catalog changes and our own writes.
  std::uint64_t changes = 0;

  bool operator==(const Visibility&) const = default;
};

Visibility current_visibility();

/// Registers the callbacks behind `Visibility::changes`.
void watch_for_changes();

/// Lets the rest of the statement see a model that it has just stored, as in
/// `bn.variables(bn.learn(...))`, although its snapshot is older.
void note_model_written();

/// Pushes the snapshot under which to read a model; the caller pops it. Call inside `guarded`.
SnapshotData* push_model_snapshot();
/// The same for a source: the active snapshot, with this transaction's writes so far.
void push_source_snapshot();

}  // namespace bayes::pg

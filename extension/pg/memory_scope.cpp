#include "pg/memory_scope.hpp"

#include <exception>

#include "pg/guard.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {

MemoryContextData* make_memory_context(MemoryContextData* parent) {
  return guarded([&] { return AllocSetContextCreate(parent, "pg_bayes", ALLOCSET_SMALL_SIZES); });
}

OwnedMemory::OwnedMemory() : context_(make_memory_context(TopMemoryContext)) {}

OwnedMemory::~OwnedMemory() {
  MemoryContextDelete(context_);
}

MemoryScope::MemoryScope() : MemoryScope(make_memory_context(CurrentMemoryContext)) {
  owned_ = true;
}

MemoryScope::MemoryScope(MemoryContextData* scratch)
    : scratch_(scratch), previous_(MemoryContextSwitchTo(scratch)) {}

MemoryScope::~MemoryScope() {
  MemoryContextSwitchTo(previous_);
  // After an error the server may still point into the context, until its own clean-up.
  if (std::uncaught_exceptions() > 0) return;
  if (owned_) {
    MemoryContextDelete(scratch_);
  } else {
    MemoryContextReset(scratch_);
  }
}

}  // namespace bayes::pg

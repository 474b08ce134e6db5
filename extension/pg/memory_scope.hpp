#pragma once

struct MemoryContextData;

namespace bayes::pg {

/// A small context that is deleted with `parent`.
MemoryContextData* make_memory_context(MemoryContextData* parent);

/// A context that lasts as long as this object, across transactions.
class OwnedMemory {
 public:
  OwnedMemory();
  OwnedMemory(const OwnedMemory&) = delete;
  OwnedMemory& operator=(const OwnedMemory&) = delete;
  ~OwnedMemory();

  MemoryContextData* context() const { return context_; }

 private:
  MemoryContextData* context_;
};

/// Frees what the server allocates while it lives, for loops that would otherwise pile it up.
class MemoryScope {
 public:
  /// In a context of its own.
  MemoryScope();
  /// In `scratch`, which is cheaper to reuse than a new context is to make.
  explicit MemoryScope(MemoryContextData* scratch);
  MemoryScope(const MemoryScope&) = delete;
  MemoryScope& operator=(const MemoryScope&) = delete;
  ~MemoryScope();

 private:
  MemoryContextData* scratch_;
  MemoryContextData* previous_;
  bool owned_ = false;
};

}  // namespace bayes::pg

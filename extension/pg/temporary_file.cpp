#include <exception>
#include <stdexcept>

#include "pg/guard.hpp"
#include "pg/table_reader.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

class TemporaryFile : public SpillFile {
 public:
  TemporaryFile(MemoryContext memory, ResourceOwner owner) : memory_(memory) {
    // The file is first needed in the middle of a query, and must outlive it.
    guarded([&] {
      MemoryContext caller = MemoryContextSwitchTo(memory);
      ResourceOwner current = CurrentResourceOwner;
      CurrentResourceOwner = owner;
      file_ = BufFileCreateTemp(false);
      CurrentResourceOwner = current;
      MemoryContextSwitchTo(caller);
    });
  }

  ~TemporaryFile() override {
    // Closing may write, and so fail. After an error, the transaction's clean-up closes it.
    if (std::uncaught_exceptions() > 0 || !flushed_) return;
    BufFileClose(file_);
  }

  void write(std::span<const std::byte> bytes) override {
    flushed_ = false;
    guarded([&] {
      MemoryContext caller = MemoryContextSwitchTo(memory_);
      BufFileWrite(file_, const_cast<std::byte*>(bytes.data()), bytes.size());
      MemoryContextSwitchTo(caller);
    });
  }

  void rewind() override {
    if (guarded([&] { return BufFileSeek(file_, 0, 0, SEEK_SET); }) != 0) {
      throw std::runtime_error("could not rewind a temporary file");
    }
  }

  void read(std::span<std::byte> bytes) override {
    if (guarded([&] { return BufFileRead(file_, bytes.data(), bytes.size()); }) != bytes.size()) {
      throw std::runtime_error("a temporary file ended early");
    }
    flushed_ = true;
  }

 private:
  MemoryContext memory_;
  BufFile* file_ = nullptr;
  bool flushed_ = true;
};

}  // namespace

SpillFactory temporary_files() {
  return [memory = CurrentMemoryContext, owner = CurrentResourceOwner] {
    return std::make_unique<TemporaryFile>(memory, owner);
  };
}

}  // namespace bayes::pg

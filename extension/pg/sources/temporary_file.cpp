#include <exception>
#include <stdexcept>
#include <tuple>

#include "pg/guard.hpp"
#include "pg/sources/table_reader.hpp"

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
    // After an error, the transaction's clean-up closes it.
    if (std::uncaught_exceptions() == 0) BufFileClose(file_);
  }

  void write(std::span<const std::byte> bytes) override {
    guarded([&] {
      MemoryContext caller = MemoryContextSwitchTo(memory_);
      BufFileWrite(file_, const_cast<std::byte*>(bytes.data()), bytes.size());
      // Reading flushes, so that closing has nothing left to write and cannot fail.
      char unused = 0;
      std::ignore = BufFileRead(file_, &unused, 0);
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
  }

 private:
  MemoryContext memory_;
  BufFile* file_ = nullptr;
};

}  // namespace

SpillFactory temporary_files() {
  return [memory = CurrentMemoryContext, owner = CurrentResourceOwner] {
    return std::make_unique<TemporaryFile>(memory, owner);
  };
}

}  // namespace bayes::pg

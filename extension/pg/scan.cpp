#include "pg/scan.hpp"

#include <utility>

#include "base/error.hpp"
#include "pg/guard.hpp"
#include "pg/text.hpp"
#include "pg/visibility.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

struct ReceiverAdapter {
  DestReceiver callbacks;
  RowReceiver* receiver;

  static RowReceiver& of(DestReceiver* self) {
    return *reinterpret_cast<ReceiverAdapter*>(self)->receiver;
  }
};

DestReceiver receiver_callbacks() {
  return {
      .receiveSlot =
          [](TupleTableSlot* row, DestReceiver* self) {
            raise_exceptions([&] { ReceiverAdapter::of(self).receive(row); });
            return true;
          },
      .rStartup =
          [](DestReceiver* self, int /*operation*/, TupleDesc columns) {
            raise_exceptions([&] { ReceiverAdapter::of(self).start(columns); });
          },
      .rShutdown =
          [](DestReceiver* self) { raise_exceptions([&] { ReceiverAdapter::of(self).finish(); }); },
      .rDestroy = [](DestReceiver* /*self*/) {},
      .mydest = DestTuplestore};
}

/// SPI's own read-only flag does not reach into volatile functions; the transaction's does.
class ReadOnlyScope {
 public:
  ~ReadOnlyScope() { XactReadOnly = was_read_only_; }

 private:
  bool was_read_only_ = std::exchange(XactReadOnly, true);
};

}  // namespace

void scan(const std::string& query, RowReceiver& receiver) {
  ReceiverAdapter adapter{receiver_callbacks(), &receiver};
  SPIExecuteOptions options{};
  options.read_only = true;
  options.dest = &adapter.callbacks;
  const char* statement = to_server_string(query);

  const ReadOnlyScope read_only;
  const bool wrote = guarded([&] {
    push_source_snapshot();
    const CommandId command = GetCurrentCommandId(false);
    // Settings that the query changes end with it.
    const int settings_level = NewGUCNestLevel();
    SPI_connect();
    const int status = SPI_execute_extended(statement, &options);
    if (status < 0) elog(ERROR, "SPI failed: %s", SPI_result_code_string(status));
    SPI_finish();
    AtEOXact_GUC(false, settings_level);
    PopActiveSnapshot();
    // A read-only transaction may still write to temporary tables, and before PostgreSQL 16 a
    // function can RESET it. Either uses up a command number.
    if (!IsInParallelMode()) CommandCounterIncrement();
    return GetCurrentCommandId(false) != command;
  });
  if (wrote) {
    guarded([] {
      ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
              errmsg("a source must not write to the database"));
    });
  }
}

}  // namespace bayes::pg

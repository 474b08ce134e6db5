#include "pg/table_filler.hpp"

#include "pg/guard.hpp"
#include "pg/text.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {

TableFiller::TableFiller(std::string qualified_name, TupleDescData* columns)
    : qualified_name_(std::move(qualified_name)),
      columns_(columns),
      rows_(guarded([] { return tuplestore_begin_heap(false, false, work_mem); })) {}

void TableFiller::add(const Datum* values, const bool* nulls) {
  guarded([&] {
    tuplestore_putvalues(rows_, columns_, const_cast<Datum*>(values), const_cast<bool*>(nulls));
  });
}

void TableFiller::flush() {
  const char* statement =
      to_server_string("INSERT INTO " + qualified_name_ + " SELECT * FROM new_rows");
  guarded([&] {
    char name[] = "new_rows";
    EphemeralNamedRelationData relation{};
    relation.md.name = name;
    relation.md.tupdesc = columns_;
    relation.md.enrtype = ENR_NAMED_TUPLESTORE;
    relation.md.enrtuples = static_cast<double>(tuplestore_tuple_count(rows_));
    relation.reldata = rows_;
    SPI_connect();
    int status = SPI_register_relation(&relation);
    if (status >= 0) status = SPI_execute(statement, false, 0);
    if (status < 0) elog(ERROR, "SPI failed: %s", SPI_result_code_string(status));
    SPI_finish();
    tuplestore_clear(rows_);
  });
}

void TableFiller::finish() {
  flush();
  guarded([&] { tuplestore_end(rows_); });
}

unsigned row_type_of(TableId table) {
  return guarded([&] { return get_rel_type_id(static_cast<Oid>(table)); });
}

}  // namespace bayes::pg

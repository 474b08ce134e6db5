#include "pg/model_table.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "pg/guard.hpp"
#include "pg/memory_scope.hpp"
#include "pg/model_store.hpp"
#include "pg/relation.hpp"
#include "pg/scan.hpp"
#include "pg/visibility.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

/// The models found in a table's rows.
class ModelRows : public RowReceiver {
 public:
  explicit ModelRows(Context& context) : context_(context) {}

  void receive(TupleTableSlot* row) override { take(row, 1); }

  void take(TupleTableSlot* row, int column) {
    bool is_null = false;
    const Datum value = guarded([&] { return slot_getattr(row, column, &is_null); });
    if (!is_null && ++count == 1) first = load_value(value, context_);
  }

  std::shared_ptr<LoadedModel> first;
  int count = 0;

 private:
  Context& context_;
};

bool may_select(Oid table, int column) {
  const Oid user = GetUserId();
  const Oid schema = get_rel_namespace(table);
#if PG_VERSION_NUM >= 160000
  const AclResult usage = object_aclcheck(NamespaceRelationId, schema, user, ACL_USAGE);
#else
  const AclResult usage = pg_namespace_aclcheck(schema, user, ACL_USAGE);
#endif
  return usage == ACLCHECK_OK && (pg_class_aclcheck(table, user, ACL_SELECT) == ACLCHECK_OK ||
                                  pg_attribute_aclcheck(table, static_cast<AttrNumber>(column),
                                                        user, ACL_SELECT) == ACLCHECK_OK);
}

/// Many times cheaper than planning a query. The caller has checked privileges and policies.
void scan_directly(Relation relation, int column, ModelRows& rows) {
  TableScanDesc cursor = nullptr;
  TupleTableSlot* slot = nullptr;
  guarded([&] {
    cursor = table_beginscan(relation, GetActiveSnapshot(), 0, nullptr);
    slot = table_slot_create(relation, nullptr);
  });
  while (rows.count < 2 &&
         guarded([&] { return table_scan_getnextslot(cursor, ForwardScanDirection, slot); })) {
    rows.take(slot, column);
  }
  guarded([&] {
    ExecDropSingleTupleTableSlot(slot);
    table_endscan(cursor);
  });
}

enum class Readable { yes, missing, not_a_model, forbidden, empty, several };

Readable read_rows(TableId table, Context& context, ModelRow& result) {
  const MemoryScope scope;
  const auto id = static_cast<Oid>(table);
  Relation relation = guarded([&] { return try_relation_open(id, AccessShareLock); });
  if (relation == nullptr) return Readable::missing;
  result.table_name = RelationGetRelationName(relation);
  const int column = network_column(table);
  const bool allowed = column != 0 && guarded([&] { return may_select(id, column); });
  ModelRows rows(context);
  if (allowed) {
    const FormData_pg_class& entry = *relation->rd_rel;
    result.under_policy = entry.relrowsecurity || entry.relkind != RELKIND_RELATION;
    guarded(push_model_snapshot);
    if (!result.under_policy && entry.relpersistence == RELPERSISTENCE_PERMANENT) {
      scan_directly(relation, column, rows);
    }
    // The local table is empty where an extension keeps the rows elsewhere, as Citus does.
    if (rows.count == 0) {
      scan(fmt::format("SELECT network FROM {} LIMIT 2", qualified_name(table)), rows);
    }
    guarded(PopActiveSnapshot);
  }
  guarded([&] { relation_close(relation, NoLock); });

  if (!allowed) return column == 0 ? Readable::not_a_model : Readable::forbidden;
  if (rows.count != 1) return rows.count == 0 ? Readable::empty : Readable::several;
  result.model = std::move(rows.first);
  return Readable::yes;
}

}  // namespace

unsigned network_type() {
  return guarded([] {
    return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("network"),
                           ObjectIdGetDatum(get_namespace_oid("bn", false)));
  });
}

int network_column(TableId table) {
  const auto id = static_cast<Oid>(table);
  const Oid wanted = network_type();
  return guarded([&] {
    const AttrNumber column = get_attnum(id, "network");
    return column > 0 && get_atttype(id, column) == wanted ? column : 0;
  });
}

ModelRow read_model_row(TableId table, Context& context) {
  ModelRow row;
  const Readable outcome = read_rows(table, context, row);
  if (outcome == Readable::yes) return row;
  if (outcome == Readable::forbidden) {
    guarded([&] { aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, row.table_name.c_str()); });
  }
  const std::string name = qualified_name(table);
  if (outcome == Readable::empty) {
    throw Error(ErrorKind::wrong_object, fmt::format("model {} has no row visible here", name),
                "It was emptied, is hidden by row security, or is newer than this transaction.");
  }
  if (outcome == Readable::several) {
    throw Error(ErrorKind::wrong_object, fmt::format("{} holds more than one model", name));
  }
  throw Error(
      ErrorKind::wrong_object, fmt::format("{} is not a model", name),
      "Models are made by bn.learn, bn.fit, bn.define and bn.import; bn.models lists them.");
}

std::shared_ptr<LoadedModel> try_read_model(TableId table, Context& context) {
  ModelRow row;
  read_rows(table, context, row);
  return row.model;
}

}  // namespace bayes::pg

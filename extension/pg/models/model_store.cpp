#include "pg/models/model_store.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "pg/guard.hpp"
#include "pg/models/citus.hpp"
#include "pg/models/model_table.hpp"
#include "pg/relation.hpp"
#include "pg/spi.hpp"
#include "pg/sql_value.hpp"
#include "pg/text.hpp"
#include "pg/visibility.hpp"
#include "storage/stored_model.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

/// Only a table of our own making may be overwritten: a user's table of many networks may not.
void require_updatable_model(TableId table) {
  const auto id = static_cast<Oid>(table);
  const int column = network_column(table);
  const bool is_model =
      column != 0 && guarded([&] {
        return get_rel_relkind(id) == RELKIND_RELATION && get_attnum(id, "single_row") > 0;
      });
  if (!is_model) {
    throw Error(ErrorKind::wrong_object,
                fmt::format("{} is not a model, so it cannot be changed", qualified_name(table)),
                "Choose another name.");
  }
  guarded([&] {
    if (pg_class_aclcheck(id, GetUserId(), ACL_UPDATE) != ACLCHECK_OK &&
        pg_attribute_aclcheck(id, static_cast<AttrNumber>(column), GetUserId(), ACL_UPDATE) !=
            ACLCHECK_OK) {
      aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(id));
    }
  });
}

void write_row(TableId table, Model& model, bool may_exist, Context& context) {
  const std::string name = qualified_name(table);
  const Datum now = TimestampTzGetDatum(GetCurrentTimestamp());
  model.provenance.learned_at = quantity_of(now, TIMESTAMPTZOID);
  // The encoded bytes, the server's copy of them, and the copy that a parameter gets.
  const Reservation copies = context.reserve(3 * bytes_in(model), "storing the model");
  const SqlParameter network{network_type(), make_bytes(encode_model(model, context))};
  if (!may_exist || execute(fmt::format("UPDATE ONLY {} SET network = $1", name), {network}) == 0) {
    execute(fmt::format("INSERT INTO {} (network) VALUES ($1)", name), {network});
  }
  pfree(DatumGetPointer(network.value));
  note_model_written(table);
  keep_to_one_connection(table);
}

}  // namespace

ModelDestination::ModelDestination(Call& call, std::string_view argument)
    : context_(call.context()) {
  const NewRelation relation = NewRelation::resolve(call.text(argument));
  if (relation.existing && !call.flag("replace")) {
    relation.require_free(network_column(*relation.existing) != 0
                              ? "Pass replace => true to replace the model."
                              : "It is not a model; choose another name.");
  }
  if (relation.existing) {
    require_updatable_model(*relation.existing);
    expect_model_update(*relation.existing);
  }
  if (relation.temporary) {
    throw Error(ErrorKind::unsupported, "a model cannot be temporary",
                "Parallel workers could not read it. Name a permanent schema.");
  }
  qualified_name_ = relation.qualified_name;
  existing_ = relation.existing;
}

TableId ModelDestination::store(Model model) {
  if (!existing_) {
    execute(
        fmt::format("CREATE TABLE {} (network bn.network NOT NULL,"
                    " single_row pg_catalog.bool PRIMARY KEY DEFAULT true CHECK (single_row))"
                    " USING heap",
                    qualified_name_));
  }
  const TableId table = existing_ ? *existing_ : require_relation(qualified_name_);
  write_row(table, model, existing_.has_value(), context_);
  return table;
}

void expect_model_update(TableId table) {
  // Elsewhere the update is likely to end the transaction, and the source is read faster in
  // parallel.
  if (IsTransactionBlock()) keep_to_one_connection(table);
}

void update_model(TableId table, Context& context,
                  const std::function<Model(const Model&)>& change) {
  guarded([&] { LockRelationOid(static_cast<Oid>(table), AccessShareLock); });
  require_updatable_model(table);
  const std::string name = qualified_name(table);
  std::shared_ptr<LoadedModel> latest;
  execute(fmt::format("SELECT network FROM ONLY {} FOR NO KEY UPDATE", name), {},
          [&](Datum value) { latest = load_value(value, context, table); });
  if (!latest) throw Error(ErrorKind::wrong_object, fmt::format("model {} has no row", name));
  Model changed = change(latest->model());
  write_row(table, changed, true, context);
}

}  // namespace bayes::pg

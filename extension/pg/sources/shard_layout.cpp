#include "pg/sources/shard_layout.hpp"

#include <algorithm>
#include <string_view>

#include <fmt/core.h>

#include "pg/guard.hpp"
#include "pg/relation.hpp"
#include "pg/scan.hpp"
#include "pg/text.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

bool is_distributed_by_citus(Oid table) {
  struct AnyRow : RowReceiver {
    void receive(TupleTableSlot* /*row*/) override { found = true; }
    bool found = false;
  } rows;
  if (guarded([] { return get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE); }) ==
      InvalidOid) {
    return false;
  }
  scan(fmt::format("SELECT FROM pg_catalog.pg_dist_partition WHERE "
                   "logicalrelid::pg_catalog.oid OPERATOR(pg_catalog.=) '{}'::pg_catalog.oid",
                   table),
       rows);
  return rows.found;
}

bool uses_postgres_fdw(Oid table) {
  const char* wrapper = guarded([&] {
    return GetForeignDataWrapper(GetForeignServer(GetForeignTable(table)->serverid)->fdwid)
        ->fdwname;
  });
  return std::string_view(wrapper) == "postgres_fdw";
}

/// A leaf that is read directly obeys its own grants and policies, not those of its parent.
std::string obstacle_to_reading(Oid table) {
  const auto name = [&] { return qualified_name(static_cast<TableId>(table)); };
  if (guarded([&] { return pg_class_aclcheck(table, GetUserId(), ACL_SELECT); }) != ACLCHECK_OK) {
    return "you lack SELECT on " + name();
  }
  if (guarded([&] { return check_enable_rls(table, InvalidOid, true); }) == RLS_ENABLED) {
    return name() + " has row security";
  }
  return {};
}

}  // namespace

ShardLayout find_shards(unsigned relation) {
  if (is_distributed_by_citus(relation)) return {{qualified_name(static_cast<TableId>(relation))}};
  const List* members =
      guarded([&] { return find_all_inheritors(relation, AccessShareLock, nullptr); });
  std::vector<Oid> leaves;
  bool has_remote_leaf = false;
  for (int position = 0; position < list_length(members); ++position) {
    const Oid member = list_nth_oid(members, position);
    const char kind = guarded([&] { return get_rel_relkind(member); });
    if (kind == RELKIND_PARTITIONED_TABLE) continue;
    // Other wrappers count nothing remotely, and need not give the same rows twice.
    if (kind == RELKIND_FOREIGN_TABLE && !uses_postgres_fdw(member)) return {};
    if (guarded([&] { return isOtherTempNamespace(get_rel_namespace(member)); })) continue;
    has_remote_leaf = has_remote_leaf || kind == RELKIND_FOREIGN_TABLE;
    leaves.push_back(member);
  }
  if (!has_remote_leaf) return {};

  ShardLayout layout{.obstacle = obstacle_to_reading(relation)};
  for (const Oid leaf : leaves) {
    if (layout.obstacle.empty()) layout.obstacle = obstacle_to_reading(leaf);
    layout.parts.push_back("ONLY " + qualified_name(static_cast<TableId>(leaf)));
  }
  std::ranges::sort(layout.parts);
  return layout;
}

bool has_loose_collation(unsigned relation, const std::string& column) {
  const char* name = to_server_string(column);
  return guarded([&] {
    Oid type = InvalidOid;
    int32 modifier = 0;
    Oid collation = InvalidOid;
    get_atttypetypmodcoll(relation, get_attnum(relation, name), &type, &modifier, &collation);
    return collation != InvalidOid && !get_collation_isdeterministic(collation);
  });
}

}  // namespace bayes::pg

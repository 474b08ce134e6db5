#include "pg/sources/shard_layout.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include <fmt/core.h>

#include "pg/guard.hpp"
#include "pg/models/citus.hpp"
#include "pg/relation.hpp"
#include "pg/scan.hpp"
#include "pg/subtransaction.hpp"
#include "pg/text.hpp"
#include "schema/value.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

std::vector<Oid> with_inheritors(Oid table) {
  const List* list = guarded([&] { return find_all_inheritors(table, AccessShareLock, nullptr); });
  std::vector<Oid> members;
  members.reserve(list_length(list));
  for (int position = 0; position < list_length(list); ++position)
    members.push_back(list_nth_oid(list, position));
  return members;
}

double number_from(const std::string& query) {
  double number = 0;
  visit_rows(query, [&](const Datum* values, const bool* nulls) {
    if (!nulls[0]) number = DatumGetFloat8(values[0]);
  });
  return number;
}

/// Of a foreign table, or else of its server.
std::string_view foreign_option(Oid table, std::string_view name) {
  const List* options = guarded([&] {
    const ForeignTable* foreign = GetForeignTable(table);
    return list_concat_copy(foreign->options, GetForeignServer(foreign->serverid)->options);
  });
  for (int position = 0; position < list_length(options); ++position) {
    const auto* option = static_cast<DefElem*>(list_nth(options, position));
    if (option->defname == name) return strVal(option->arg);
  }
  return {};
}

double fetch_size_of(Oid table) {
  const std::string_view size = foreign_option(table, "fetch_size");
  return size.empty() ? 100 : parse_value(size, ValueType::real).value_or(HUGE_VAL);
}

bool is_on_another_machine(Oid table) {
  std::string_view host = foreign_option(table, "hostaddr");
  if (host.empty()) host = foreign_option(table, "host");
  return !(host.empty() || host.starts_with('/') || host.starts_with('@') ||
           host.starts_with("127.") || host == "::1" || host == "localhost");
}

bool uses_postgres_fdw(Oid table) {
  const char* wrapper = guarded([&] {
    return GetForeignDataWrapper(GetForeignServer(GetForeignTable(table)->serverid)->fdwid)
        ->fdwname;
  });
  return std::string_view(wrapper) == "postgres_fdw";
}

/// Samples are drawn by the rows' addresses, which grants on columns do not cover.
std::string missing_grant(Oid table) {
  if (guarded([&] { return pg_class_aclcheck(table, GetUserId(), ACL_SELECT); }) == ACLCHECK_OK)
    return {};
  return "you lack SELECT on " + qualified_name(static_cast<TableId>(table));
}

/// A leaf that is read directly obeys its own grants and policies, not those of its parent.
std::string obstacle_to_reading(Oid table) {
  if (guarded([&] { return check_enable_rls(table, InvalidOid, true); }) == RLS_ENABLED) {
    return qualified_name(static_cast<TableId>(table)) + " has row security";
  }
  return missing_grant(table);
}

}  // namespace

ShardLayout find_shards(unsigned relation) {
  const auto table = static_cast<TableId>(relation);
  if (const std::size_t shards = shards_of(table).size(); shards > 0) {
    return {.relation = relation,
            .parts = {qualified_name(table)},
            .obstacle = missing_grant(relation),
            .is_citus = true,
            .shards = shards};
  }
  std::vector<Oid> leaves;
  std::vector<Oid> foreign_leaves;
  for (const Oid member : with_inheritors(relation)) {
    const char kind = guarded([&] { return get_rel_relkind(member); });
    if (kind == RELKIND_PARTITIONED_TABLE) continue;
    // Other wrappers count nothing remotely, and need not give the same rows twice.
    if (kind == RELKIND_FOREIGN_TABLE && !uses_postgres_fdw(member)) return {};
    if (guarded([&] { return isOtherTempNamespace(get_rel_namespace(member)); })) continue;
    if (kind == RELKIND_FOREIGN_TABLE) foreign_leaves.push_back(member);
    leaves.push_back(member);
  }
  if (foreign_leaves.empty()) return {};

  ShardLayout layout{.relation = relation,
                     .obstacle = obstacle_to_reading(relation),
                     .shards = leaves.size(),
                     .crosses_network = std::ranges::all_of(foreign_leaves, is_on_another_machine)};
  for (const Oid leaf : foreign_leaves)
    layout.fetch_size = std::max(layout.fetch_size, fetch_size_of(leaf));
  for (const Oid leaf : leaves) {
    if (layout.obstacle.empty()) layout.obstacle = obstacle_to_reading(leaf);
    layout.parts.push_back("ONLY " + qualified_name(static_cast<TableId>(leaf)));
  }
  std::ranges::sort(layout.parts);
  return layout;
}

std::optional<double> citus_bytes(unsigned relation) {
  double bytes = 0;
  const auto add_sizes = [&] {
    for (const Oid member : with_inheritors(relation)) {
      bytes += number_from(fmt::format(
          "SELECT pg_catalog.citus_relation_size('{}'::pg_catalog.regclass)::pg_catalog.float8",
          member));
    }
  };
  if (refusal_of(add_sizes, {ERRCODE_ACTIVE_SQL_TRANSACTION})) return std::nullopt;
  return bytes;
}

bool has_only_heap_parts(unsigned relation) {
  return std::ranges::all_of(with_inheritors(relation), [](Oid member) {
    return guarded([&] {
      Relation table = relation_open(member, NoLock);
      const TableAmRoutine* method = table->rd_tableam;
      relation_close(table, NoLock);
      return method == nullptr || method == GetHeapamTableAmRoutine();
    });
  });
}

double citus_machines(unsigned relation) {
  return number_from(
      fmt::format("SELECT pg_catalog.count(DISTINCT nodename)::pg_catalog.float8 "
                  "FROM pg_catalog.pg_dist_shard s JOIN pg_catalog.pg_dist_shard_placement p "
                  "ON s.shardid OPERATOR(pg_catalog.=) p.shardid "
                  "WHERE logicalrelid::pg_catalog.oid OPERATOR(pg_catalog.=) '{}'::pg_catalog.oid",
                  relation));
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

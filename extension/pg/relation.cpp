#include "pg/relation.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "pg/guard.hpp"
#include "pg/text.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

RangeVar* parse_relation_name(const std::string& name) {
  constexpr std::size_t longest = 1000;
  if (name.size() > longest) {
    throw Error(ErrorKind::invalid_argument, quote(name) + " is too long for a table's name");
  }
  if (!is_name_syntax(name)) {
    throw Error(ErrorKind::invalid_argument, quote(name) + " is not a table's name",
                R"(Put a name with blanks in double quotes, as in '"Q1 orders"'.)");
  }
  auto* server_name = reinterpret_cast<text*>(DatumGetPointer(make_text(name)));
  return guarded([&] { return makeRangeVarFromNameList(textToQualifiedNameList(server_name)); });
}

std::string qualify(Oid schema, const char* name) {
  return std::string(to_utf8(guarded(
      [&] { return quote_qualified_identifier(get_namespace_name_or_temp(schema), name); })));
}

}  // namespace

bool is_name_syntax(const std::string& text) {
  char* scratch = to_server_string(text);
  List* parts = NIL;
  return guarded([&] { return SplitIdentifierString(scratch, '.', &parts); }) && parts != NIL;
}

std::string qualified_name(TableId table) {
  const auto relation = static_cast<Oid>(table);
  const char* name = guarded([&] { return get_rel_name(relation); });
  if (name == nullptr) {
    throw Error(ErrorKind::unknown_name, fmt::format("there is no table with OID {}", relation));
  }
  return qualify(guarded([&] { return get_rel_namespace(relation); }), name);
}

TableId require_relation(const std::string& name) {
  RangeVar* relation = parse_relation_name(name);
  return TableId{guarded([&] { return RangeVarGetRelid(relation, AccessShareLock, false); })};
}

NewRelation NewRelation::resolve(const std::string& name) {
  RangeVar* relation = parse_relation_name(name);
  Oid existing = InvalidOid;
  const Oid schema = guarded([&] {
    PreventCommandIfReadOnly("CREATE TABLE");
    // Any visible relation counts: a new one earlier on the search path would hide it.
    existing = RangeVarGetRelid(relation, AccessShareLock, true);
    return existing != InvalidOid ? get_rel_namespace(existing)
                                  : RangeVarGetAndCheckCreationNamespace(relation, NoLock, nullptr);
  });
  return {.qualified_name = qualify(schema, relation->relname),
          .written_name = std::string(to_utf8(guarded([&] {
            return quote_qualified_identifier(relation->schemaname, relation->relname);
          }))),
          .existing = existing == InvalidOid ? std::nullopt : std::optional(TableId{existing}),
          .temporary = guarded([&] { return isAnyTempNamespace(schema); })};
}

void NewRelation::require_free(const std::string& hint) const {
  if (!existing) return;
  throw Error(ErrorKind::duplicate_name, fmt::format("{} already exists", qualified_name), hint);
}

}  // namespace bayes::pg

#include "pg/call_site.hpp"

#include <new>

#include "pg/guard.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

struct SiteInQuery {
  MemoryContextCallback on_reset;
  CallSite site;
};

void read_signature(CallSite& site, Oid function) {
  Oid* types = nullptr;
  char** names = nullptr;
  char* modes = nullptr;
  int inputs = 0;
  guarded([&] {
    HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!HeapTupleIsValid(tuple)) elog(ERROR, "cache lookup failed for function %u", function);
    const auto* procedure = reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple));
    site.result_type = procedure->prorettype;
    inputs = procedure->pronargs;
    get_func_arg_info(tuple, &types, &names, &modes);
    ReleaseSysCache(tuple);
  });
  // Our functions declare their input arguments first.
  site.arguments.reserve(inputs);
  for (int position = 0; position < inputs; ++position) {
    site.arguments.push_back({names == nullptr ? "" : names[position], types[position]});
  }
}

}  // namespace

CallSite& CallSite::of(FunctionCallInfoBaseData* info) {
  FmgrInfo& function = *info->flinfo;
  if (function.fn_extra == nullptr) {
    void* memory =
        guarded([&] { return MemoryContextAlloc(function.fn_mcxt, sizeof(SiteInQuery)); });
    auto* made = new (memory) SiteInQuery{};
    made->on_reset.func = [](void* site) { static_cast<CallSite*>(site)->~CallSite(); };
    made->on_reset.arg = &made->site;
    MemoryContextRegisterResetCallback(function.fn_mcxt, &made->on_reset);
    read_signature(made->site, function.fn_oid);
    function.fn_extra = &made->site;
  }
  return *static_cast<CallSite*>(function.fn_extra);
}

}  // namespace bayes::pg

// The floor for any row function: it unpacks its row, and does nothing with the values.

#include <postgres.h>

#include <access/htup_details.h>
#include <fmgr.h>
#include <utils/typcache.h>

PG_MODULE_MAGIC;
PG_FUNCTION_INFO_V1(unpack_row);

Datum unpack_row(PG_FUNCTION_ARGS) {
  static Datum values[MaxTupleAttributeNumber];
  static bool nulls[MaxTupleAttributeNumber];
  HeapTupleHeader header = PG_GETARG_HEAPTUPLEHEADER(0);
  HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
  if (fcinfo->flinfo->fn_extra == NULL) {
    MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
    fcinfo->flinfo->fn_extra = lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(header),
                                                           HeapTupleHeaderGetTypMod(header));
    MemoryContextSwitchTo(caller);
  }
  heap_deform_tuple(&tuple, fcinfo->flinfo->fn_extra, values, nulls);
  PG_RETURN_BOOL(nulls[0]);
}

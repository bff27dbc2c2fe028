#include "common/value.h"

#include "access/detoast.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "funcapi.h"
#include "utils/catcache.h"
#include "utils/syscache.h"

#include "common/errors.h"
#include "core/format.h"
#include "core/memory.h"

#define MAX_PREFETCHED 512

static bool
is_uncompressed_in_toast(struct varlena *value, struct varatt_external *stored)
{
	if (!VARATT_IS_EXTERNAL_ONDISK(value))
		return false;
	VARATT_EXTERNAL_GET_POINTER(*stored, value);
	return !VARATT_EXTERNAL_IS_COMPRESSED(*stored);
}

void
bf_detoast_into(struct varlena *value, uint8 *bytes)
{
	struct varatt_external stored;

	Assert(VARATT_IS_EXTERNAL_ONDISK(value) || VARATT_IS_COMPRESSED(value));
	if (!is_uncompressed_in_toast(value, &stored))
	{
		struct varlena *whole = detoast_attr(value);

		bf_copy(bytes, VARDATA(whole), VARSIZE(whole) - VARHDRSZ);
		pfree(whole);
		return;
	}

	Relation toast = table_open(stored.va_toastrelid, AccessShareLock);
	int32 size = stored.va_rawsize - VARHDRSZ;

	/* The fetch only copies to VARDATA of its target, so that need not be aligned. */
	table_relation_fetch_toast_slice(toast, stored.va_valueid, size, 0, size,
									 (struct varlena *) (bytes - VARHDRSZ));
	table_close(toast, AccessShareLock);
}

struct varlena *
bf_detoast(Datum datum)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);
	struct varatt_external stored;

	if (!is_uncompressed_in_toast(value, &stored))
		return pg_detoast_datum(value);

	struct varlena *whole = bf_new_varlena(stored.va_rawsize - VARHDRSZ);

	bf_detoast_into(value, (uint8 *) VARDATA(whole));
	return whole;
}

BfBytes
bf_parse_header(BfBytes prefix, size_t size, MemoryContext context, BfFilter *filter)
{
	size_t kept = Min(prefix.size, BF_FIXED_HEADER_SIZE);

	Assert(prefix.size <= size);
	if (kept == BF_FIXED_HEADER_SIZE)
		kept = Min(prefix.size, bf_header_size(prefix.data));

	BfBytes header = {memcpy(MemoryContextAlloc(context, kept), prefix.data, kept), kept};
	BfStatus status = bf_read_header(header, size, context, filter);

	if (status != BF_OK)
	{
		pfree((void *) header.data);
		bf_report_invalid(status, (BfBytes){prefix.data, size}, ERRCODE_DATA_CORRUPTED, NULL);
	}
	return header;
}

BfFilter
bf_filter_from_datum(Datum datum)
{
	BfBytes value = bf_varlena_bytes(bf_detoast(datum));
	BfFilter filter;
	BfStatus status = bf_read(value, CurrentMemoryContext, &filter);

	if (status != BF_OK)
		bf_report_invalid(status, value, ERRCODE_DATA_CORRUPTED, NULL);
	return filter;
}

BfFilter *
bf_reread_filter(BfParsedHeader *parsed, Datum datum, MemoryContext context)
{
	struct varlena *given = (struct varlena *) DatumGetPointer(datum);
	BfBytes value = bf_varlena_bytes(bf_is_plain(given) ? given : bf_detoast(datum));

	/* A scan meets the tuples of a page at falling addresses, so the next values lie below this. */
	for (size_t below = 0; below < Min(value.size, MAX_PREFETCHED); below += BF_CACHE_LINE)
		__builtin_prefetch(value.data - MAX_PREFETCHED - below);
	if (parsed->header.size == 0 ||
		!bf_read_similar_header(value, (uint8 *) parsed->header.data, &parsed->filter))
	{
		bf_filter_clear(&parsed->filter);
		bf_release((void *) parsed->header.data);
		parsed->header = (BfBytes){0};
		parsed->header = bf_parse_header(value, value.size, context, &parsed->filter);
	}
	bf_attach(&parsed->filter, value.data);
	return &parsed->filter;
}

struct varlena *
bf_new_varlena(size_t size)
{
	struct varlena *value = palloc(VARHDRSZ + size);

	bf_prefer_huge_pages(value, size);
	SET_VARSIZE(value, VARHDRSZ + size);
	return value;
}

Datum
bf_filter_to_datum(const BfFilter *filter)
{
	struct varlena *value = bf_new_varlena(bf_written_size(filter));

	bf_write(filter, (uint8 *) VARDATA(value));
	return PointerGetDatum(value);
}

/* The update to 1.1 creates bf_dense, in whatever schema the extension has. */
static bool
extension_is_updated(void)
{
	CatCList *functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum("bf_dense"));
	bool found = functions->n_members > 0;

	ReleaseSysCacheList(functions);
	return found;
}

Datum
bf_result_to_datum(BfFilter *filter)
{
	if ((bf_sparse_layer(filter) != NULL || filter->is_intersection) && !extension_is_updated())
	{
		filter->is_intersection = false;
		bf_check(bf_make_dense(filter), filter);
	}
	return bf_filter_to_datum(filter);
}

static void
keep_bytes(BfBytes *bytes, MemoryContext context)
{
	if (bytes->size > 0)
		bytes->data = memcpy(MemoryContextAlloc(context, bytes->size), bytes->data, bytes->size);
}

void
bf_keep_settings(BfSettings *settings, MemoryContext context)
{
	keep_bytes(&settings->key_type, context);
	keep_bytes(&settings->hash_key, context);
}

Datum
bf_result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	TupleDesc columns;

	if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

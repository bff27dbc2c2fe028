/* Between a bloomfilter datum and a whole filter in memory. To probe, see filter_cache.h. */
#ifndef BF_TYPE_VALUE_H
#define BF_TYPE_VALUE_H

#include "type/compat.h"

#include "fmgr.h"

#include "core/filter.h"

static inline BfBytes
bf_varlena_bytes(struct varlena *value)
{
	return (BfBytes){(const uint8 *) VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

/* As PG_DETOAST_DATUM, but a large value goes into huge pages, which takes a third of the time. */
extern struct varlena *bf_detoast(Datum datum);

/* Reads an uncompressed TOAST value. The allocation must start VARHDRSZ or more before `bytes`. */
extern void bf_fetch_toast(const struct varatt_external *stored, char *bytes);

/* The filter lives in the current memory context, and may borrow from the datum. */
extern BfFilter bf_filter_from_datum(Datum datum);

extern Datum bf_filter_to_datum(const BfFilter *filter);

/* An uninitialised varlena with `size` bytes of data. */
extern struct varlena *bf_new_varlena(size_t size);

/* Points the key type and the hash key at copies in `context`. */
extern void bf_keep_settings(BfSettings *settings, MemoryContext context);

/* The result of a function with OUT parameters. */
extern Datum bf_result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

#endif

/* Converts between a Datum and a whole filter in memory. To probe, see filter_cache.h. */
#ifndef BF_COMMON_VALUE_H
#define BF_COMMON_VALUE_H

#include "common/compat.h"

#include "access/detoast.h"
#include "fmgr.h"

#include "core/filter.h"

static inline BfBytes
bf_varlena_bytes(struct varlena *value)
{
	return (BfBytes){(const uint8 *) VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

/* As PG_DETOAST_DATUM, but a large value goes into huge pages, which takes a third of the time. */
extern struct varlena *bf_detoast(Datum datum);

/*
 * Reads the data of a value that is compressed or in TOAST. The allocation must start VARHDRSZ or
 * more before `bytes`.
 */
extern void bf_detoast_into(struct varlena *value, uint8 *bytes);

/* Resolves an indirect or expanded Datum, but leaves a pointer into a TOAST table as it is. */
static inline struct varlena *
bf_direct_varlena(Datum datum)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);

	return VARATT_IS_EXTERNAL(value) && !VARATT_IS_EXTERNAL_ONDISK(value)
			   ? detoast_external_attr(value)
			   : value;
}

/* Can the value's bytes be read where they lie? */
static inline bool
bf_is_plain(struct varlena *value)
{
	return !VARATT_IS_EXTERNAL(value) && !VARATT_IS_COMPRESSED(value);
}

/*
 * Opens a value of `size` bytes from a prefix that covers its header, and leaves the layers without
 * data. Returns a copy of the header in `context`, from which the filter borrows.
 */
extern BfBytes bf_parse_header(BfBytes prefix, size_t size, MemoryContext context,
							   BfFilter *filter);

/* The header that a call site parsed last, which saves parsing similar ones. It starts zeroed. */
typedef struct BfParsedHeader
{
	BfFilter filter; /* borrows its settings from `header` */
	BfBytes header; /* empty while `filter` is not valid */
} BfParsedHeader;

/* As bf_filter_from_datum, but the result is `parsed->filter`, whose memory is in `context`. */
extern BfFilter *bf_reread_filter(BfParsedHeader *parsed, Datum datum, MemoryContext context);

/* The filter lives in the current memory context, and may borrow from the datum. */
extern BfFilter bf_filter_from_datum(Datum datum);

extern Datum bf_filter_to_datum(const BfFilter *filter);

/*
 * The same for a new result of a function that release 1.0 has too. An index may hold what that
 * IMMUTABLE function gave under 1.0, so this keeps to format 1 until ALTER EXTENSION UPDATE, which
 * rebuilds such indexes.
 */
extern Datum bf_result_to_datum(BfFilter *filter);

/* An uninitialised varlena with `size` bytes of data. */
extern struct varlena *bf_new_varlena(size_t size);

/* Points the key type and the hash key at copies in `context`. */
extern void bf_keep_settings(BfSettings *settings, MemoryContext context);

/* The result of a function with OUT parameters. */
extern Datum bf_result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

#endif

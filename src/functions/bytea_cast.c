/*
 * The cast from bytea. A join casts the same bytea for each row, and validating it takes far longer
 * than a probe. So a call site remembers what it has found to be valid: a stored value by its entry
 * in the store, and a value in memory by a copy of its bytes.
 */
#include "functions/filter_store.h"

#include "core/memory.h"
#include "functions/io.h"

/* A call site itself keeps copies of values of up to this size, and so many of them. */
#define MAX_REMEMBERED_SIZE BLCKSZ
#define REMEMBERED_VALUES 16

typedef struct CastSite
{
	BfStoreUser user;
	uint64 toast_id; /* was valid, and means the same value while bf_store_epoch is `epoch` */
	uint64 epoch;
	struct varlena *valid[REMEMBERED_VALUES]; /* by a byte of the checksum */
} CastSite;

static Datum
cast_small(CastSite *site, struct varlena *value)
{
	size_t size = VARSIZE_ANY(value);
	struct varlena **valid = &site->valid[((uint8 *) value)[size - 1] % REMEMBERED_VALUES];

	if (*valid != NULL && bf_same_varlena(*valid, value))
		return PointerGetDatum(value);

	Datum filter = bf_validated_bytea(value);
	struct varlena *copy = memcpy(MemoryContextAlloc(site->user.context, size), value, size);

	bf_release(*valid);
	*valid = copy;
	return filter;
}

/*
 * The store copies only valid filters, and comparing with its copy is several times faster than the
 * checksum. A value is copied when it comes a second time.
 */
static Datum
cast_large(CastSite *site, struct varlena *value)
{
	const BfStoreEntry *entry = bf_store_find(&site->user, value);

	if (entry != NULL && entry->bytes != NULL &&
		bf_same_bytes((BfBytes){entry->bytes, entry->size}, bf_varlena_bytes(value)))
		return PointerGetDatum(value);

	Datum filter = bf_validated_bytea(value);

	if (entry != NULL)
		bf_store_aligned_copy(&site->user, value);
	else
		bf_store_enter(&site->user, value, value);
	return filter;
}

/*
 * A stored value that is known to be valid is returned as it came, so that a probe finds it in the
 * store as it would a bloomfilter column. The first result is detoasted, so that a column converted
 * from bytea does not stay compressed.
 */
PG_FUNCTION_INFO_V1(bf_from_bytea);
Datum
bf_from_bytea(PG_FUNCTION_ARGS)
{
	struct varlena *value = bf_direct_varlena(PG_GETARG_DATUM(0));
	CastSite *site = fcinfo->flinfo->fn_extra;

	if (unlikely(site == NULL))
	{
		site = fcinfo->flinfo->fn_extra =
			MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(CastSite));
		site->user.context = fcinfo->flinfo->fn_mcxt;
	}
	if (bf_is_plain(value))
		return VARSIZE_ANY(value) <= MAX_REMEMBERED_SIZE ? cast_small(site, value)
														 : cast_large(site, value);
	if (VARATT_IS_EXTERNAL(value) && site->toast_id == bf_toast_id(value) &&
		site->epoch == bf_store_epoch)
		return PointerGetDatum(value);

	BfStoreEntry *entry = bf_store_find(&site->user, value);

	if (entry == NULL || !entry->validated)
	{
		Datum whole = bf_validated_bytea(value);

		bf_store_enter(&site->user, value, (struct varlena *) DatumGetPointer(whole))->validated =
			true;
		return whole;
	}
	if (VARATT_IS_EXTERNAL(value))
	{
		site->toast_id = bf_toast_id(value);
		site->epoch = bf_store_epoch;
	}
	return PointerGetDatum(value);
}

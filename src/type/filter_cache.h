/*
 * Opens filter datums for probing, without reading a stored filter whole for each row.
 *
 * A datum's address says nothing: PL/pgSQL reuses it for new values. So a value in memory is probed
 * where it lies, and only the parsing of its header is remembered, by the header's bytes. A value
 * in TOAST is remembered by its id. It is read a chunk at a time until that has cost about as much
 * as loading it, and is then loaded.
 */
#ifndef BF_TYPE_FILTER_CACHE_H
#define BF_TYPE_FILTER_CACHE_H

#include "type/hasher.h"

#include "storage/proc.h"

#include "core/format.h"

typedef struct BfOpenFilter
{
	BfSource source;
	BfFilter filter;
	BfHasher hasher; /* not set if the filter has no key type, and so no layers */
	BfBytes header;
	size_t size;
} BfOpenFilter;

typedef struct BfFilterCache
{
	/* The stored filter that was used last, if it is loaded. */
	BfOpenFilter *loaded;
	uint64 loaded_id;
	LocalTransactionId transaction; /* a TOAST id may mean another value in a later one */

	BfOpenFilter in_memory;
	BfSqlType key_type;
	MemoryContext parent;
	struct BfStoredFilters *stored;
	struct varlena *compressed; /* the last value that came compressed, and what it expands to */
	struct varlena *expanded;
} BfFilterCache;

/* For probes with keys of one SQL type. The cache lives as long as `context`. */
extern BfFilterCache *bf_new_filter_cache(MemoryContext context, BfSqlType key_type);

extern BfOpenFilter *bf_open_other_filter(BfFilterCache *cache, Datum datum, size_t probes);

/* The value's id and its TOAST relation's, which lie side by side in the pointer. */
static pg_attribute_always_inline uint64
bf_toast_id(struct varlena *pointer)
{
	return bf_load64(VARDATA_EXTERNAL(pointer) + offsetof(struct varatt_external, va_valueid));
}

static pg_attribute_always_inline bool
bf_is_same_layout(const BfOpenFilter *open, BfBytes value)
{
	if (value.size != open->size)
		return false;

	/* In words, the last overlapping: a call of memcmp would cost as much as the probe. */
	size_t last = open->header.size - 8;
	uint64 difference = bf_load64(value.data + last) ^ bf_load64(open->header.data + last);

	for (size_t at = 0; at < last; at += 8)
		difference |= bf_load64(value.data + at) ^ bf_load64(open->header.data + at);
	return difference == 0;
}

/* For about `probes` keys. The result is valid until the next call, and while the datum is. */
static pg_attribute_always_inline BfOpenFilter *
bf_open_filter(BfFilterCache *cache, Datum datum, size_t probes)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);

	if (VARATT_IS_EXTERNAL_ONDISK(value) && cache->loaded != NULL &&
		bf_toast_id(value) == cache->loaded_id && cache->transaction == MY_LOCAL_TRANSACTION_ID)
		return cache->loaded;
	if (!VARATT_IS_4B_U(value) ||
		!bf_is_same_layout(&cache->in_memory,
						   (BfBytes){(const uint8 *) VARDATA(value), VARSIZE(value) - VARHDRSZ}))
		return bf_open_other_filter(cache, datum, probes);
	bf_attach(&cache->in_memory.filter, (const uint8 *) VARDATA(value));
	return &cache->in_memory;
}

static pg_attribute_always_inline bool
bf_open_filter_may_contain(BfOpenFilter *open, Datum key)
{
	return open->filter.settings.key_type.size > 0 &&
		   bf_filter_may_contain(&open->filter, bf_hash_key(&open->hasher, key), &open->source);
}

static inline bool
bf_is_loaded(const BfOpenFilter *open)
{
	return open->filter.layer_count == 0 || open->filter.layers[0].data != NULL;
}

/* Probes a batch of staged keys, whether the filter is loaded or not. */
extern void bf_open_filter_probe(BfOpenFilter *open, const uint64_t *staged, size_t count,
								 bool *maybe_present);

#endif

/*
 * Opens filter datums for one call site or scan, without reading a filter again for each row.
 *
 * A datum's address says nothing: PL/pgSQL reuses it for new values. So a plain value in memory is
 * probed where it lies, and only the parsing of its header is remembered, by the header's bytes.
 * Any other value comes from the store that all sites share (filter_store.h). A site itself holds
 * no filter's bytes, only a shortcut to the entry that it used last.
 */
#ifndef BF_FUNCTIONS_FILTER_CACHE_H
#define BF_FUNCTIONS_FILTER_CACHE_H

#include "keys/hasher.h"

#include "core/format.h"
#include "functions/filter_store.h"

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
	/* While this is bf_store_epoch, `stored` is loaded, and is the value with this TOAST id. */
	uint64 loaded_epoch;
	uint64 loaded_id;

	BfOpenFilter stored; /* borrows from `entry` */
	BfOpenFilter in_memory;
	BfStoreEntry *entry;
	BfSqlType key_type;
	BfStoreUser user;
} BfFilterCache;

/* For probes with keys of one SQL type. The cache lives as long as `context`. */
extern BfFilterCache *bf_new_filter_cache(MemoryContext context, BfSqlType key_type);

extern BfOpenFilter *bf_open_other_filter(BfFilterCache *cache, Datum datum, size_t probes);

/*
 * Opens a plain value in memory as a copy on cache lines and huge pages, which all sites share.
 * The result is valid while bf_store_epoch stays the same, or is NULL if the copy has no room.
 */
extern BfOpenFilter *bf_open_aligned_copy(BfFilterCache *cache, Datum datum);

/* Does bf_open_aligned_copy pay for a filter that is open, and gets so many probes? */
extern bool bf_is_worth_a_copy(const BfFilterCache *cache, const BfOpenFilter *open, uint64 probes);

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

/*
 * For about `probes` keys. The result is valid while the datum is, until this or any other site
 * opens a filter.
 */
static pg_attribute_always_inline BfOpenFilter *
bf_open_filter(BfFilterCache *cache, Datum datum, size_t probes)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);

	if (VARATT_IS_EXTERNAL_ONDISK(value) && bf_toast_id(value) == cache->loaded_id &&
		cache->loaded_epoch == bf_store_epoch)
		return &cache->stored;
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

#include "functions/filter_cache.h"

#include "miscadmin.h"

/* Filters between these sizes are worth a copy on cache lines and huge pages, after many probes. */
#define MIN_COPIED_SIZE ((size_t) 32 << 10)
#define MAX_COPIED_SIZE ((size_t) 64 << 20)
#define BYTES_COPIED_FOR_A_PROBE 16
#define MIN_PROBES_FOR_SPARSE_COPY 256

/* Only a cache's `stored` filter has a source. */
static BfFilterCache *
cache_of(BfSource *source)
{
	return (BfFilterCache *) ((char *) source - offsetof(BfFilterCache, stored.source));
}

static const uint8 *
read_slice(BfSource *source, size_t offset, size_t size)
{
	return bf_store_read_slice(cache_of(source)->entry, offset, size);
}

BfFilterCache *
bf_new_filter_cache(MemoryContext context, BfSqlType key_type)
{
	BfFilterCache *cache = MemoryContextAllocZero(context, sizeof(BfFilterCache));

	cache->stored.source.read = read_slice;
	cache->in_memory.size = SIZE_MAX;
	cache->key_type = key_type;
	cache->user.context = context;
	return cache;
}

static void
choose_hasher(const BfFilterCache *cache, BfOpenFilter *open)
{
	Assert(open->filter.settings.key_type.size > 0 || open->filter.layer_count == 0);
	if (open->filter.settings.key_type.size > 0)
		open->hasher = bf_hasher(&open->filter.settings, cache->key_type);
}

static BfOpenFilter *
open_in_memory(BfFilterCache *cache, BfBytes value)
{
	BfOpenFilter *open = &cache->in_memory;

	if (open->size != SIZE_MAX &&
		bf_read_similar_header(value, (uint8 *) open->header.data, &open->filter))
		open->size = value.size;
	else if (!bf_is_same_layout(open, value))
	{
		/* After an error, `open` must match no value. */
		open->size = SIZE_MAX;
		bf_filter_clear(&open->filter);
		bf_release((void *) open->header.data);
		open->header.data = NULL;
		open->header = bf_parse_header(value, value.size, cache->user.context, &open->filter);
		choose_hasher(cache, open);
		open->size = value.size;
	}
	bf_attach(&open->filter, value.data);
	return open;
}

static BfOpenFilter *
open_entry(BfFilterCache *cache, BfStoreEntry *entry)
{
	cache->loaded_epoch = 0;
	cache->entry = entry;
	cache->stored.filter = entry->filter;
	cache->stored.header = entry->header;
	cache->stored.size = entry->size;
	choose_hasher(cache, &cache->stored);
	return &cache->stored;
}

BfOpenFilter *
bf_open_other_filter(BfFilterCache *cache, Datum datum, size_t probes)
{
	struct varlena *value = bf_direct_varlena(datum);

	if (bf_is_plain(value))
		return open_in_memory(cache, bf_varlena_bytes(value));

	BfStoreEntry *entry = bf_store_enter(&cache->user, value, NULL);

	bf_store_prepare_probes(entry, probes);
	open_entry(cache, entry);
	Assert(entry->bytes != NULL || VARATT_IS_EXTERNAL_ONDISK(value));
	if (entry->bytes != NULL && VARATT_IS_EXTERNAL_ONDISK(value))
	{
		cache->loaded_id = bf_toast_id(value);
		cache->loaded_epoch = bf_store_epoch;
	}
	return &cache->stored;
}

BfOpenFilter *
bf_open_aligned_copy(BfFilterCache *cache, Datum datum)
{
	BfStoreEntry *entry = bf_store_aligned_copy(&cache->user, bf_direct_varlena(datum));

	return entry != NULL ? open_entry(cache, entry) : NULL;
}

bool
bf_is_worth_a_copy(const BfFilterCache *cache, const BfOpenFilter *open, uint64 probes)
{
	if (open != &cache->in_memory || probes < open->size / BYTES_COPIED_FOR_A_PROBE)
		return false;

	/* Only a copy can keep the index of a sparse layer, since only its bytes cannot change. */
	if (bf_sparse_layer(&open->filter) != NULL)
		return probes >= MIN_PROBES_FOR_SPARSE_COPY;
	return open->size >= MIN_COPIED_SIZE && open->size <= MAX_COPIED_SIZE;
}

void
bf_open_filter_probe(BfOpenFilter *open, const uint64_t *staged, size_t count, bool *maybe_present)
{
	const BfLayer *sparse = bf_sparse_layer(&open->filter);

	if (sparse != NULL && sparse->index == NULL && open->source.read != NULL && bf_is_loaded(open))
		bf_store_count_sparse_probes(cache_of(&open->source)->entry, count);
	if (!bf_is_loaded(open))
	{
		for (size_t i = 0; i < count; i++)
		{
			CHECK_FOR_INTERRUPTS();
			maybe_present[i] = bf_filter_may_contain(
				&open->filter, bf_hash_staged(&open->hasher, staged[i]), &open->source);
		}
	}
	else if (bf_stages_integers(&open->hasher))
		bf_filter_probe_int64(&open->filter, (const int64_t *) staged, count, maybe_present);
	else
		bf_filter_probe(&open->filter, staged, count, maybe_present);
}

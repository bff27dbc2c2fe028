#include "type/filter_cache.h"

#include "access/detoast.h"
#include "access/heaptoast.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "core/memory.h"
#include "type/errors.h"

/* Reading one chunk takes about as long as loading this many bytes. */
#define SLICE_COST ((size_t) 8 << 10)

/* Past these, or the memory for a hash join if that is more, a cache forgets its stored filters. */
#define MAX_LOADED_BYTES ((size_t) 256 << 20)
#define MAX_STORED_FILTERS 16384

typedef struct StoredFilter
{
	uint64 id; /* the hash table's key */
	BfOpenFilter open;
	char pointer[TOAST_POINTER_SIZE];
	size_t slices_read;
	bool ready; /* false after an error in opening */
} StoredFilter;

typedef struct BfStoredFilters
{
	MemoryContext context;
	HTAB *by_id;
	size_t loaded_bytes;
} BfStoredFilters;

BfFilterCache *
bf_new_filter_cache(MemoryContext context, BfSqlType key_type)
{
	BfFilterCache *cache = MemoryContextAllocZero(context, sizeof(BfFilterCache));

	cache->in_memory.size = SIZE_MAX;
	cache->key_type = key_type;
	cache->parent = context;
	return cache;
}

/*
 * Keeps a copy of the header, which `prefix` must cover. After an error, `open` matches no value.
 */
static void
open_header(BfOpenFilter *open, BfBytes prefix, size_t size, BfSqlType key_type,
			MemoryContext context)
{
	size_t kept = Min(prefix.size, BF_FIXED_HEADER_SIZE);

	if (kept == BF_FIXED_HEADER_SIZE)
		kept = Min(prefix.size, bf_header_size(prefix.data));
	open->size = SIZE_MAX;
	open->header = (BfBytes){memcpy(MemoryContextAlloc(context, kept), prefix.data, kept), kept};

	BfStatus status = bf_read_header(open->header, size, context, &open->filter);

	if (status != BF_OK)
		bf_report_invalid(status, (BfBytes){prefix.data, size}, ERRCODE_DATA_CORRUPTED, NULL);
	if (open->filter.settings.key_type.size > 0)
		open->hasher = bf_hasher(&open->filter.settings, key_type);
	open->size = size;
}

static BfOpenFilter *
open_in_memory(BfFilterCache *cache, BfBytes value)
{
	BfOpenFilter *open = &cache->in_memory;

	if (!bf_is_same_layout(open, value))
	{
		bf_filter_clear(&open->filter);
		bf_release((void *) open->header.data);
		open->header.data = NULL;
		open_header(open, value, value.size, cache->key_type, cache->parent);
	}
	bf_attach(&open->filter, value.data);
	return open;
}

/* A column whose storage was altered, or a cast from bytea, can hold a compressed filter. */
static struct varlena *
expand(BfFilterCache *cache, struct varlena *value)
{
	if (cache->expanded == NULL || VARSIZE(value) != VARSIZE(cache->compressed) ||
		memcmp(value, cache->compressed, VARSIZE(value)) != 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(cache->parent);

		bf_release(cache->expanded);
		bf_release(cache->compressed);
		cache->expanded = cache->compressed = NULL;
		cache->compressed = memcpy(palloc(VARSIZE(value)), value, VARSIZE(value));
		cache->expanded = detoast_attr(value);
		MemoryContextSwitchTo(caller);
	}
	return cache->expanded;
}

static const uint8 *
read_slice(BfSource *source, size_t offset, size_t size)
{
	StoredFilter *stored = (StoredFilter *) ((char *) source - offsetof(StoredFilter, open));
	static uint8 slice_copy[BF_MAX_SOURCE_READ];
	struct varlena *slice =
		detoast_attr_slice((struct varlena *) stored->pointer, (int32) offset, (int32) size);

	if (VARSIZE(slice) - VARHDRSZ != size || size > sizeof(slice_copy))
		ereport(
			ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("could not read %zu bytes at offset %zu of a stored bloomfilter", size, offset));
	memcpy(slice_copy, VARDATA(slice), size);
	pfree(slice);
	stored->slices_read++;
	return slice_copy;
}

/* Fetches into memory that suits probing, where the first layer starts a cache line. */
static void
load(BfStoredFilters *all, StoredFilter *stored)
{
	BfOpenFilter *open = &stored->open;
	size_t lead = (PG_CACHE_LINE_SIZE - (VARHDRSZ + open->header.size) % PG_CACHE_LINE_SIZE);
	void *allocation;
	char *start = bf_alloc_table(all->context, lead + VARHDRSZ + open->size, &allocation);
	struct varatt_external external;

	VARATT_EXTERNAL_GET_POINTER(external, stored->pointer);
	bf_fetch_toast(&external, start + lead + VARHDRSZ);
	bf_attach(&open->filter, (const uint8 *) start + lead + VARHDRSZ);
	all->loaded_bytes += open->size;
}

static void
forget_all(BfStoredFilters *all)
{
	HASHCTL control = {
		.keysize = sizeof(uint64), .entrysize = sizeof(StoredFilter), .hcxt = all->context};

	*all = (BfStoredFilters){.context = all->context};
	MemoryContextReset(all->context);
	all->by_id =
		hash_create("bloomfilter cache", 8, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

static void
open_stored_header(BfFilterCache *cache, StoredFilter *stored, struct varlena *pointer)
{
	BfStoredFilters *all = cache->stored;
	struct varatt_external external;

	VARATT_EXTERNAL_GET_POINTER(external, pointer);

	size_t size = external.va_rawsize - VARHDRSZ;
	bool whole = VARATT_EXTERNAL_IS_COMPRESSED(external) || size <= 2 * SLICE_COST;
	MemoryContext caller = MemoryContextSwitchTo(all->context);
	struct varlena *prefix =
		whole ? detoast_attr(pointer) : detoast_attr_slice(pointer, 0, TOAST_MAX_CHUNK_SIZE);
	size_t header_size = whole ? 0 : bf_header_size((const uint8 *) VARDATA(prefix));

	if (header_size > TOAST_MAX_CHUNK_SIZE)
		prefix = detoast_attr_slice(pointer, 0, (int32) header_size);
	MemoryContextSwitchTo(caller);

	*stored = (StoredFilter){.id = stored->id, .open.source.read = read_slice};
	memcpy(stored->pointer, pointer, TOAST_POINTER_SIZE);
	open_header(&stored->open, bf_varlena_bytes(prefix), size, cache->key_type, all->context);
	if (whole)
	{
		bf_attach(&stored->open.filter, (const uint8 *) VARDATA(prefix));
		all->loaded_bytes += size;
	}
	else
		pfree(prefix);
	stored->ready = true;
}

static StoredFilter *
find_stored(BfFilterCache *cache, struct varlena *pointer)
{
	if (cache->stored == NULL)
	{
		MemoryContext context =
			AllocSetContextCreate(cache->parent, "bloomfilter cache", ALLOCSET_DEFAULT_SIZES);

		cache->stored = MemoryContextAllocZero(cache->parent, sizeof(BfStoredFilters));
		cache->stored->context = context;
	}

	BfStoredFilters *all = cache->stored;
	uint64 id = bf_toast_id(pointer);
	bool found;

	if (all->by_id == NULL || cache->transaction != MY_LOCAL_TRANSACTION_ID ||
		all->loaded_bytes > Max(MAX_LOADED_BYTES, get_hash_memory_limit()) ||
		hash_get_num_entries(all->by_id) > MAX_STORED_FILTERS)
		forget_all(all);
	cache->transaction = MY_LOCAL_TRANSACTION_ID;

	StoredFilter *stored = hash_search(all->by_id, &id, HASH_ENTER, &found);

	if (!found || !stored->ready)
	{
		stored->ready = false;
		open_stored_header(cache, stored, pointer);
	}
	return stored;
}

static BfOpenFilter *
open_stored(BfFilterCache *cache, struct varlena *pointer, size_t probes)
{
	cache->loaded = NULL;

	StoredFilter *stored = find_stored(cache, pointer);

	if (!bf_is_loaded(&stored->open) &&
		probes + stored->slices_read >= stored->open.size / SLICE_COST)
		load(cache->stored, stored);
	if (bf_is_loaded(&stored->open))
	{
		cache->loaded = &stored->open;
		cache->loaded_id = stored->id;
	}
	return &stored->open;
}

BfOpenFilter *
bf_open_other_filter(BfFilterCache *cache, Datum datum, size_t probes)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);

	if (VARATT_IS_EXTERNAL_ONDISK(value))
		return open_stored(cache, value, probes);
	if (VARATT_IS_EXTERNAL(value))
		value = detoast_external_attr(value);
	if (VARATT_IS_COMPRESSED(value))
		value = expand(cache, value);
	return open_in_memory(cache, bf_varlena_bytes(value));
}

void
bf_open_filter_probe(BfOpenFilter *open, const uint64_t *staged, size_t count, bool *maybe_present)
{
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

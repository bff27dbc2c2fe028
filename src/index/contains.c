/* bf_index_contains. */
#include "index/open.h"

#include "access/genam.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/memutils.h"

#include "index/checks.h"
#include "index/hashes.h"

/*
 * This is kept in fn_extra. In PL/pgSQL the next call can belong to a later statement, with another
 * snapshot, so nothing that was read from the index's pages is cached.
 */
typedef struct ContainsCache
{
	MemoryContext context; /* of all that the fields below point to */
	bool is_ready;
	BfOpenIndex open;
	BfHasher hasher;
} ContainsCache;

static ContainsCache *
get_cache(FunctionCallInfo fcinfo, BfIndexReference reference)
{
	ContainsCache *cache = fcinfo->flinfo->fn_extra;

	if (cache == NULL)
	{
		cache = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(ContainsCache));
		cache->context = AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "bloomfilter index",
											   ALLOCSET_DEFAULT_SIZES);
		fcinfo->flinfo->fn_extra = cache;
	}
	if (cache->is_ready && bf_open_index_is_current(&cache->open, reference))
		return cache;

	cache->is_ready = false;
	MemoryContextReset(cache->context);

	MemoryContext caller = MemoryContextSwitchTo(cache->context);

	cache->open = bf_open_index(reference);
	cache->hasher = bf_hasher(&cache->open.key->settings, bf_argument_type(fcinfo, 1));
	cache->is_ready = true;
	MemoryContextSwitchTo(caller);
	return cache;
}

static bool
leaf_may_contain(Oid leaf_id, uint64 hash)
{
	Relation leaf = index_open(leaf_id, NoLock);
	BfIndexMeta meta;

	bf_check_index_age(leaf);
	bf_read_meta(leaf, &meta);

	bool passes = bf_index_may_contain(leaf, &meta, hash);

	pgstat_count_index_scan(leaf);
	index_close(leaf, NoLock);
	return passes;
}

static Datum
probe_index(FunctionCallInfo fcinfo, BfIndexReference reference)
{
	ContainsCache *cache = get_cache(fcinfo, reference);
	uint64 hash = bf_hash_key(&cache->hasher, PG_GETARG_DATUM(1));
	ListCell *cell;

	foreach(cell, cache->open.leaves)
	{
		CHECK_FOR_INTERRUPTS();
		if (leaf_may_contain(lfirst_oid(cell), hash))
			PG_RETURN_BOOL(true);
	}
	PG_RETURN_BOOL(false);
}

BF_INDEX_FUNCTION(bf_index_contains, probe_index);

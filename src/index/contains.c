/* bf_index_contains. */
#include "index/open.h"

#include "access/genam.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/memutils.h"

#include "index/checks.h"
#include "index/hashes.h"

/*
 * What one call leaves for the next. In PL/pgSQL that can be a later statement, with another
 * snapshot, so this holds nothing that was read from the index's pages.
 */
typedef struct Prober
{
	MemoryContext context; /* of all that the fields below point to */
	bool is_ready;
	BfOpenIndex open;
	BfHasher hasher;
} Prober;

static Prober *
prober_for(FunctionCallInfo fcinfo, BfIndexReference reference)
{
	Prober *prober = fcinfo->flinfo->fn_extra;

	if (prober == NULL)
	{
		prober = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(Prober));
		prober->context = AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "bloomfilter index",
												ALLOCSET_DEFAULT_SIZES);
		fcinfo->flinfo->fn_extra = prober;
	}
	if (prober->is_ready && bf_would_open_again(&prober->open, reference))
		return prober;

	prober->is_ready = false;
	MemoryContextReset(prober->context);

	MemoryContext caller = MemoryContextSwitchTo(prober->context);

	prober->open = bf_open_index(reference);
	prober->hasher = bf_hasher(&prober->open.key->settings, bf_argument_type(fcinfo, 1));
	prober->is_ready = true;
	MemoryContextSwitchTo(caller);
	return prober;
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
	Prober *prober = prober_for(fcinfo, reference);
	uint64 hash = bf_hash_key(&prober->hasher, PG_GETARG_DATUM(1));
	ListCell *cell;

	foreach(cell, prober->open.leaves)
	{
		CHECK_FOR_INTERRUPTS();
		if (leaf_may_contain(lfirst_oid(cell), hash))
			PG_RETURN_BOOL(true);
	}
	PG_RETURN_BOOL(false);
}

BF_INDEX_FUNCTION(bf_index_contains, probe_index);

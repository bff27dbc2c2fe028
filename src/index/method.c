/* The IndexAmRoutine, and the short callbacks: insert and vacuum. */
#include "common/compat.h"

#include "commands/vacuum.h"
#include "storage/predicate.h"
#include "utils/memutils.h"

#include "index/build.h"
#include "index/cost.h"
#include "index/hashes.h"
#include "index/key.h"
#include "index/opclass.h"
#include "index/options.h"
#include "index/range/directory.h"
#include "index/range/insert.h"
#include "index/scan.h"

/* This is kept in ii_AmCache for one statement. */
typedef struct InsertState
{
	BfIndexKey *key;
	MemoryContext tuple_context;
	BfIndexMeta meta;
} InsertState;

static InsertState *
create_insert_state(Relation index, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	InsertState *state = palloc(sizeof(InsertState));

	state->key = bf_index_key(index);
	state->tuple_context =
		AllocSetContextCreate(context, "bloomfilter key", ALLOCSET_DEFAULT_SIZES);
	bf_read_meta(index, &state->meta);
	MemoryContextSwitchTo(caller);
	return state;
}

/* Returns false if the tuple has no key. */
static bool
insert_into_filter(Relation index, Datum *values, bool *nulls, IndexInfo *info)
{
	if (info->ii_AmCache == NULL)
		info->ii_AmCache = create_insert_state(index, info->ii_Context);

	InsertState *state = info->ii_AmCache;

	if (!bf_is_index_key(state->key, nulls))
		return false;

	MemoryContext caller = MemoryContextSwitchTo(state->tuple_context);

	bf_index_add(index, &state->meta, bf_hash_index_key(state->key, values, nulls));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(state->tuple_context);
	return true;
}

static bool
insert_tuple(Relation index, Datum *values, bool *nulls, ItemPointer tid, Relation table,
			 IndexUniqueCheck unique, bool unchanged, IndexInfo *info)
{
	if (bf_is_range_index(index))
		bf_insert_into_range_index(index, values, nulls, tid, table, info);
	else if (!insert_into_filter(index, values, nulls, info))
		return false;

	/*
	 * A serializable reader takes its predicate lock before it probes, so either it sees the key or
	 * this check sees its lock. The check that index_insert makes for a method without ampredlocks
	 * comes before the insertion, and a reader could slip in between.
	 */
	CheckForSerializableConflictIn(index, NULL, InvalidBlockNumber);
	return false;
}

/*
 * The index holds no TIDs, so VACUUM has none to delete. CREATE INDEX CONCURRENTLY also calls this,
 * to learn which tuples are indexed. It hears of none, so validate_index inserts every tuple again.
 */
static IndexBulkDeleteResult *
bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats, IndexBulkDeleteCallback is_dead,
			void *state)
{
	return stats;
}

static IndexBulkDeleteResult *
vacuum_cleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
	if (info->analyze_only)
		return stats;
	stats = palloc0(sizeof(IndexBulkDeleteResult));
	stats->num_pages = RelationGetNumberOfBlocks(info->index);
	stats->num_index_tuples = info->num_heap_tuples;
	stats->estimated_count = info->estimated_count;
	return stats;
}

/*
 * The method does not claim amsummarizing. That would allow HOT updates of the key, and a REINDEX
 * would then leave out versions of a row that an old snapshot still sees.
 */
PG_FUNCTION_INFO_V1(bf_index_handler);
Datum
bf_index_handler(PG_FUNCTION_ARGS)
{
	IndexAmRoutine *method = palloc(sizeof(IndexAmRoutine));

	*method = (IndexAmRoutine){
		.type = T_IndexAmRoutine,
		.amstrategies = BF_STRATEGY_COUNT,
		.amsupport = BF_EXTRACT_PROC,
		.amcanmulticol = true,
		.amsearcharray = true,
		.amstorage = true,
		.ampredlocks = true,
		.amparallelvacuumoptions = VACUUM_OPTION_NO_PARALLEL,
		.ambuild = bf_index_build,
		.ambuildempty = bf_index_buildempty,
		.ambuildphasename = bf_index_buildphasename,
		.aminsert = insert_tuple,
		.ambulkdelete = bulk_delete,
		.amvacuumcleanup = vacuum_cleanup,
		.amcostestimate = bf_index_costestimate,
		.amoptions = bf_parse_index_options,
		.amvalidate = bf_validate_opclass,
		.ambeginscan = bf_index_beginscan,
		.amrescan = bf_index_rescan,
		.amgetbitmap = bf_index_getbitmap,
		.amendscan = bf_index_endscan,
	};
	PG_RETURN_POINTER(method);
}

/* The access method's table of callbacks, and the short ones: insert, vacuum and validate. */
#include "index/method.h"

#include "access/htup_details.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_type.h"
#include "commands/vacuum.h"
#include "storage/predicate.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "index/gate.h"
#include "index/hashes.h"
#include "index/key.h"

/* Lasts for one statement. */
typedef struct Writer
{
	BfIndexKey *key;
	MemoryContext row_context;
	BfIndexMeta meta;
} Writer;

static Writer *
start_writer(Relation index, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Writer *writer = palloc(sizeof(Writer));

	writer->key = bf_index_key(index);
	writer->row_context = AllocSetContextCreate(context, "bloomfilter key", ALLOCSET_DEFAULT_SIZES);
	bf_read_meta(index, &writer->meta);
	MemoryContextSwitchTo(caller);
	return writer;
}

static bool
insert_row(Relation index, Datum *values, bool *nulls, ItemPointer row, Relation table,
		   IndexUniqueCheck unique, bool unchanged, IndexInfo *info)
{
	if (info->ii_AmCache == NULL)
		info->ii_AmCache = start_writer(index, info->ii_Context);

	Writer *writer = info->ii_AmCache;

	if (!bf_is_index_key(writer->key, nulls))
		return false;

	MemoryContext caller = MemoryContextSwitchTo(writer->row_context);

	bf_index_add(index, &writer->meta, bf_hash_index_key(writer->key, values, nulls));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(writer->row_context);

	/*
	 * A serializable reader locks the index and then probes, so it either sees the key or is seen
	 * here. The server's own check comes before the insert, and would leave a gap.
	 */
	CheckForSerializableConflictIn(index, NULL, InvalidBlockNumber);
	return false;
}

/*
 * The index holds no row addresses, so there are none to delete. A concurrent build, which asks for
 * them this way, inserts every row again.
 */
static IndexBulkDeleteResult *
delete_rows(IndexVacuumInfo *info, IndexBulkDeleteResult *stats, IndexBulkDeleteCallback is_dead,
			void *state)
{
	return stats;
}

static IndexBulkDeleteResult *
finish_vacuum(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
	if (info->analyze_only)
		return stats;
	stats = palloc0(sizeof(IndexBulkDeleteResult));
	stats->num_pages = RelationGetNumberOfBlocks(info->index);
	stats->num_index_tuples = info->num_heap_tuples;
	stats->estimated_count = info->estimated_count;
	return stats;
}

/* An operator must be an equality, of two types whose equal values encode alike. */
static bool
is_valid_operator(Form_pg_amop member)
{
	BfKeyCode left = bf_try_sql_type(member->amoplefttype, InvalidOid).code;
	BfKeyCode right = bf_try_sql_type(member->amoprighttype, InvalidOid).code;

	return member->amopstrategy == BF_EQUAL_STRATEGY && member->amoppurpose == AMOP_SEARCH &&
		   get_mergejoin_opfamilies(member->amopopr) != NIL && left == right &&
		   (left != BF_KEY_NONE || member->amoplefttype == ANYARRAYOID);
}

static bool
validate_class(Oid operator_class)
{
	CatCList *members =
		SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(get_opclass_family(operator_class)));
	bool valid = true;

	for (int i = 0; i < members->n_members; i++)
	{
		Form_pg_amop member = (Form_pg_amop) GETSTRUCT(&members->members[i]->tuple);

		if (is_valid_operator(member))
			continue;
		ereport(INFO, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("operator %s is not an equality of one bloomfilter key type, as strategy %d",
					   format_operator(member->amopopr), BF_EQUAL_STRATEGY));
		valid = false;
	}
	ReleaseCatCacheList(members);
	return valid;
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
		.amstrategies = BF_EQUAL_STRATEGY,
		.amcanmulticol = true,
		.amsearcharray = true,
		.ampredlocks = true,
		.amparallelvacuumoptions = VACUUM_OPTION_NO_PARALLEL,
		.ambuild = bf_build_index,
		.ambuildempty = bf_build_empty_index,
		.ambuildphasename = bf_build_phase_name,
		.aminsert = insert_row,
		.ambulkdelete = delete_rows,
		.amvacuumcleanup = finish_vacuum,
		.amcostestimate = bf_estimate_index_cost,
		.amoptions = bf_parse_index_options,
		.amvalidate = validate_class,
		.ambeginscan = bf_begin_index_scan,
		.amrescan = bf_restart_index_scan,
		.amgetbitmap = bf_get_index_bitmap,
		.amendscan = bf_end_index_scan,
	};
	PG_RETURN_POINTER(method);
}

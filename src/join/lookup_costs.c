#include "join/lookup_costs.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_am.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "common/compat.h"
#include "join/estimates.h"

/* In nanoseconds, for a batched index scan of cached pages. */
#define FETCHED_ROW_COST 45
#define VISITED_PAGE_COST 300

/* The entries that are read at each end of the index. */
#define SAMPLE_SIZE 64

static double
page_visits_per_entry(IndexScanDesc scan, ScanDirection direction)
{
	BlockNumber block = InvalidBlockNumber;
	ScanKeyData is_not_null;
	ItemPointer tid;
	int entries = 0;
	int visits = 0;

	ScanKeyEntryInitialize(&is_not_null, SK_ISNULL | SK_SEARCHNOTNULL, 1, InvalidStrategy,
						   InvalidOid, InvalidOid, InvalidOid, (Datum) 0);
	index_rescan(scan, &is_not_null, 1, NULL, 0);
	for (; entries < SAMPLE_SIZE && (tid = index_getnext_tid(scan, direction)) != NULL; entries++)
	{
		visits += ItemPointerGetBlockNumber(tid) != block;
		block = ItemPointerGetBlockNumber(tid);
	}
	return entries > 0 ? (double) visits / entries : 1;
}

/*
 * Do consecutive entries of the btree visit fewer than `limit` heap pages each? Like the server's
 * get_actual_variable_range, this reads the two ends of the index. It reads no heap page. One end
 * may hold an untypical key, such as -1 for "unknown", so both must agree.
 */
static bool
visits_fewer_pages(const IndexOptInfo *info, double limit)
{
	if (limit > 1)
		return true;

	Relation index = index_open(info->indexoid, NoLock);
	Relation heap = table_open(index->rd_index->indrelid, NoLock);
	IndexScanDesc scan = INDEX_BEGINSCAN(heap, index, SnapshotAny, NULL, 1);
	bool is_below = page_visits_per_entry(scan, ForwardScanDirection) < limit &&
					page_visits_per_entry(scan, BackwardScanDirection) < limit;

	index_endscan(scan);
	table_close(heap, NoLock);
	index_close(index, NoLock);
	return is_below;
}

/* Returns the btree that the path looks its parameters up in, or NULL. */
static const IndexOptInfo *
btree_of(const Path *path)
{
	if (IsA(path, BitmapHeapPath))
		path = ((const BitmapHeapPath *) path)->bitmapqual;
	if (!IsA(path, IndexPath))
		return NULL;

	const IndexPath *scan = (const IndexPath *) path;

	/* A condition on a later column alone has the whole index read for each lookup. */
	return scan->indexinfo->relam == BTREE_AM_OID && !scan->indexinfo->hypothetical &&
				   scan->indexclauses != NIL &&
				   linitial_node(IndexClause, scan->indexclauses)->indexcol == 0
			   ? scan->indexinfo
			   : NULL;
}

bool
bf_lookups_take_less(double nanoseconds, const RelOptInfo *table, const RelOptInfo *source,
					 double lookups, double rows)
{
	double left_for_pages = nanoseconds - lookups * BF_LOOKUP_NANOSECONDS - rows * FETCHED_ROW_COST;
	ListCell *cell;

	if (left_for_pages <= 0)
		return false;
	foreach(cell, table->pathlist)
	{
		const Path *path = lfirst(cell);
		const IndexOptInfo *index = btree_of(path);

		if (index != NULL && bms_equal(PATH_REQ_OUTER(path), source->relids) &&
			visits_fewer_pages(index, left_for_pages / (Max(rows, 1) * VISITED_PAGE_COST)))
			return true;
	}
	return false;
}

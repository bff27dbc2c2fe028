#include "index/range/scan.h"

#include "access/relscan.h"
#include "access/table.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "index/range/lookup.h"

/* This is the scan's opaque state. It lasts through rescans. */
typedef struct RangeScanState
{
	MemoryContext context; /* holds this struct and all that it points to */
	MemoryContext lookup_context;
	BfRangeColumns *columns;
} RangeScanState;

static RangeScanState *
get_scan_state(IndexScanDesc scan)
{
	if (scan->opaque != NULL)
		return scan->opaque;

	MemoryContext context = AllocSetContextCreate(GetMemoryChunkContext(scan), "bloomfilter scan",
												  ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	RangeScanState *state = palloc(sizeof(RangeScanState));

	state->context = context;
	state->lookup_context =
		AllocSetContextCreate(context, "bloomfilter lookup", ALLOCSET_DEFAULT_SIZES);
	state->columns = bf_range_columns(scan->indexRelation);
	scan->opaque = state;
	MemoryContextSwitchTo(caller);
	return state;
}

void
bf_end_range_scan(IndexScanDesc scan)
{
	if (scan->opaque != NULL)
		MemoryContextDelete(((RangeScanState *) scan->opaque)->context);
	scan->opaque = NULL;
}

/*
 * The last range is seldom complete, and VACUUM may have truncated others away. A bitmap heap scan
 * must not be given pages that do not exist. The executor has the table locked.
 */
static int64
add_pages(Relation index, const BfRangeSet *ranges, uint64 pages_per_range, TIDBitmap *bitmap)
{
	uint32 range = bf_next_range(ranges, 0, ranges->limit);
	int64 added = 0;

	if (range == ranges->limit)
		return 0;

	Relation table = table_open(index->rd_index->indrelid, NoLock);
	uint64 table_pages = RelationGetNumberOfBlocks(table);

	table_close(table, NoLock);
	for (; range < ranges->limit; range = bf_next_range(ranges, range + 1, ranges->limit))
	{
		uint64 end = Min((range + 1) * pages_per_range, table_pages);

		CHECK_FOR_INTERRUPTS();
		for (uint64 page = range * pages_per_range; page < end; page++, added++)
			tbm_add_page(bitmap, (BlockNumber) page);
	}
	return added;
}

bool
bf_add_matching_ranges(IndexScanDesc scan, TIDBitmap *bitmap, int64 *pages)
{
	Relation index = scan->indexRelation;
	RangeScanState *state = get_scan_state(scan);
	MemoryContext caller = MemoryContextSwitchTo(state->lookup_context);
	BfRangeQuery *query = bf_range_query(state->columns, scan->keyData, scan->numberOfKeys);
	bool is_selective = query != NULL;

	if (is_selective)
	{
		BfDirectory directory = bf_read_directory(index);
		BfRangeSet *ranges = bf_new_range_set(&directory);

		bf_add_ranges(ranges, 0, ranges->limit);
		bf_keep_matching_ranges(index, &directory, query, ranges);
		*pages = add_pages(index, ranges, directory.settings.pages_per_range, bitmap);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(state->lookup_context);
	return is_selective;
}

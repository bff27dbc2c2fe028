/*
 * The scan of a table for a build. The server's own locks a page for each row, and finds the root
 * of its HOT chain. A filter needs no addresses, so plain columns are read a page at a time, from
 * every version of a row that is not dead.
 */
#include "index/method.h"

#include "access/heapam.h"
#include "commands/progress.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/procarray.h"

typedef struct PageRows
{
	int count;
	int live; /* the rest are deleted, but some snapshot may see them */
	HeapTupleData rows[MaxHeapTuplesPerPage];
} PageRows;

/* The rows stay in place for as long as the buffer is pinned. */
static void
find_rows(Relation table, Buffer buffer, TransactionId horizon, PageRows *found)
{
	Page page = BufferGetPage(buffer);
	BlockNumber number = BufferGetBlockNumber(buffer);

	found->count = found->live = 0;
	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	OffsetNumber last = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);
		HeapTuple row = &found->rows[found->count];

		if (!ItemIdIsNormal(item))
			continue;
		row->t_data = (HeapTupleHeader) PageGetItem(page, item);
		row->t_len = ItemIdGetLength(item);
		row->t_tableOid = RelationGetRelid(table);
		ItemPointerSet(&row->t_self, number, offset);
		__builtin_prefetch(row->t_data);

		HTSV_Result state = PageIsAllVisible(page) ? HEAPTUPLE_LIVE
												   : HeapTupleSatisfiesVacuum(row, horizon, buffer);

		found->count += state != HEAPTUPLE_DEAD;
		found->live += state == HEAPTUPLE_LIVE || state == HEAPTUPLE_INSERT_IN_PROGRESS;
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
}

/* Other writers must be locked out of the table. */
static double
scan_columns(Relation table, Relation index, IndexInfo *info, IndexBuildCallback visit, void *state)
{
	TransactionId horizon = GetOldestNonRemovableTransactionId(table);
	BufferAccessStrategy strategy = GetAccessStrategy(BAS_BULKREAD);
	BlockNumber pages = RelationGetNumberOfBlocks(table);
	double live = 0;
	PageRows found;

	pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_TOTAL, pages);
	for (BlockNumber page = 0; page < pages; page++)
	{
		CHECK_FOR_INTERRUPTS();

		Buffer buffer = ReadBufferExtended(table, MAIN_FORKNUM, page, RBM_NORMAL, strategy);

		find_rows(table, buffer, horizon, &found);
		for (int i = 0; i < found.count; i++)
		{
			Datum values[INDEX_MAX_KEYS];
			bool nulls[INDEX_MAX_KEYS];

			for (int column = 0; column < info->ii_NumIndexAttrs; column++)
				values[column] = heap_getattr(&found.rows[i], info->ii_IndexAttrNumbers[column],
											  RelationGetDescr(table), &nulls[column]);
			visit(index, &found.rows[i].t_self, values, nulls, true, state);
		}
		ReleaseBuffer(buffer);
		live += found.live;
		pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_DONE, page + 1);
	}
	FreeAccessStrategy(strategy);
	return live;
}

double
bf_scan_table_for_keys(Relation table, Relation index, IndexInfo *info, IndexBuildCallback visit,
					   void *state)
{
	if (info->ii_Concurrent || info->ii_Expressions != NIL || info->ii_Predicate != NIL)
		return table_index_build_scan(table, index, info, true, true, visit, state, NULL);
	return scan_columns(table, index, info, visit, state);
}

/*
 * table_index_build_scan locks the buffer once for each tuple, and looks up the root of each HOT
 * chain. The index needs no offsets, so a build on plain columns reads a page at a time instead,
 * and takes every tuple that is not dead to all snapshots.
 */
#include "index/table_scan.h"

#include "access/heapam.h"
#include "commands/progress.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/procarray.h"

typedef struct PageTuples
{
	int count;
	int live; /* the rest are deleted, but some snapshot may see them */
	HeapTupleData tuples[MaxHeapTuplesPerPage];
} PageTuples;

/* The tuples stay valid for as long as the buffer is pinned, since pruning needs a cleanup lock. */
static void
collect_tuples(Relation table, Buffer buffer, TransactionId oldest_xmin, PageTuples *found)
{
	Page page = BufferGetPage(buffer);
	BlockNumber number = BufferGetBlockNumber(buffer);

	found->count = found->live = 0;
	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	OffsetNumber last = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);
		HeapTuple tuple = &found->tuples[found->count];

		if (!ItemIdIsNormal(item))
			continue;
		tuple->t_data = (HeapTupleHeader) PageGetItem(page, item);
		tuple->t_len = ItemIdGetLength(item);
		tuple->t_tableOid = RelationGetRelid(table);
		ItemPointerSet(&tuple->t_self, number, offset);
		__builtin_prefetch(tuple->t_data);

		HTSV_Result state = PageIsAllVisible(page)
								? HEAPTUPLE_LIVE
								: HeapTupleSatisfiesVacuum(tuple, oldest_xmin, buffer);

		found->count += state != HEAPTUPLE_DEAD;
		found->live += state == HEAPTUPLE_LIVE || state == HEAPTUPLE_INSERT_IN_PROGRESS;
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
}

/* The caller holds at least a ShareLock on the table, so nobody else writes to it. */
static double
scan_columns(Relation table, Relation index, IndexInfo *info, IndexBuildCallback callback,
			 void *state)
{
	TransactionId oldest_xmin = GetOldestNonRemovableTransactionId(table);
	BufferAccessStrategy strategy = GetAccessStrategy(BAS_BULKREAD);
	BlockNumber pages = RelationGetNumberOfBlocks(table);
	double live = 0;
	PageTuples found;

	pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_TOTAL, pages);
	for (BlockNumber page = 0; page < pages; page++)
	{
		CHECK_FOR_INTERRUPTS();

		Buffer buffer = ReadBufferExtended(table, MAIN_FORKNUM, page, RBM_NORMAL, strategy);

		collect_tuples(table, buffer, oldest_xmin, &found);
		for (int i = 0; i < found.count; i++)
		{
			Datum values[INDEX_MAX_KEYS];
			bool nulls[INDEX_MAX_KEYS];

			for (int column = 0; column < info->ii_NumIndexAttrs; column++)
				values[column] = heap_getattr(&found.tuples[i], info->ii_IndexAttrNumbers[column],
											  RelationGetDescr(table), &nulls[column]);
			callback(index, &found.tuples[i].t_self, values, nulls, true, state);
		}
		ReleaseBuffer(buffer);
		live += found.live;
		pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_DONE, page + 1);
	}
	FreeAccessStrategy(strategy);
	return live;
}

double
bf_scan_table_for_keys(Relation table, Relation index, IndexInfo *info, IndexBuildCallback callback,
					   void *state)
{
	if (info->ii_Concurrent || info->ii_Expressions != NIL || info->ii_Predicate != NIL)
		return table_index_build_scan(table, index, info, false, true, callback, state, NULL);
	return scan_columns(table, index, info, callback, state);
}

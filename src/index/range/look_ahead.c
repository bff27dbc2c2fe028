#include "index/range/look_ahead.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "storage/bufmgr.h"

/* A statement that inserts fewer tuples than this is not worth the extra look at the heap. */
#define CALLS_BEFORE_LOOKING 8

/* As many as COPY buffers. */
#define MAX_TUPLES_AHEAD 1000

BfLookAhead
bf_new_look_ahead(const IndexInfo *info)
{
	/* Expressions and predicates are the executor's to evaluate. */
	bool has_plain_columns = info->ii_Expressions == NIL && info->ii_Predicate == NIL;

	return (BfLookAhead){
		.info = has_plain_columns && !info->ii_Concurrent ? info : NULL,
		.fruitless_page = InvalidBlockNumber,
	};
}

/*
 * Collects up to `limit` tuples after offset `after` that the current subtransaction has inserted
 * and that nobody has touched since. Such a tuple cannot become dead while this statement runs, so
 * its TID keeps its meaning, and its toasted values stay. The pin keeps it in place.
 */
static int
find_own_tuples(Relation table, Buffer buffer, OffsetNumber after, int limit, HeapTuple tuples)
{
	Page page = BufferGetPage(buffer);
	TransactionId xid = GetCurrentTransactionIdIfAny();
	CommandId command = GetCurrentCommandId(false);
	int count = 0;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	OffsetNumber last = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);

	for (OffsetNumber offset = after + 1; offset <= last && count < limit; offset++)
	{
		ItemId item = PageGetItemId(page, offset);

		if (!ItemIdIsNormal(item))
			continue;

		HeapTupleHeader header = (HeapTupleHeader) PageGetItem(page, item);

		if (!TransactionIdIsValid(xid) || HeapTupleHeaderGetRawXmin(header) != xid ||
			(header->t_infomask & (HEAP_XMAX_INVALID | HEAP_UPDATED)) != HEAP_XMAX_INVALID ||
			HeapTupleHeaderGetRawCommandId(header) != command)
			continue;
		tuples[count] = (HeapTupleData){
			.t_len = ItemIdGetLength(item),
			.t_tableOid = RelationGetRelid(table),
			.t_data = header,
		};
		ItemPointerSet(&tuples[count].t_self, BufferGetBlockNumber(buffer), offset);
		count++;
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return count;
}

/* Hashes the tuples of one page, notes their TIDs from position `first` on, and counts them. */
static int
hash_page(BfLookAhead *ahead, Relation table, BlockNumber page, OffsetNumber after, int first,
		  const BfRangeColumns *columns, BfHashList *list)
{
	HeapTupleData tuples[MaxHeapTuplesPerPage];
	Buffer buffer = ReadBuffer(table, page);
	int count = find_own_tuples(table, buffer, after, MAX_TUPLES_AHEAD - first, tuples);

	for (int i = 0; i < count; i++)
	{
		Datum values[INDEX_MAX_KEYS];
		bool nulls[INDEX_MAX_KEYS];

		for (int column = 0; column < columns->count; column++)
			values[column] = heap_getattr(&tuples[i], ahead->info->ii_IndexAttrNumbers[column],
										  RelationGetDescr(table), &nulls[column]);
		bf_append_tuple_hashes(columns, values, nulls, list);
		ahead->tids[first + i] = tuples[i].t_self;
	}
	ReleaseBuffer(buffer);
	return count;
}

int
bf_hash_tuples_ahead(BfLookAhead *ahead, Relation table, ItemPointer tid, uint32 pages_per_range,
					 const BfRangeColumns *columns, BfHashList *list)
{
	BlockNumber page = ItemPointerGetBlockNumber(tid);

	Assert(ahead->next == ahead->count);
	if (ahead->info == NULL || page == ahead->fruitless_page)
		return 0;
	if (ahead->calls < CALLS_BEFORE_LOOKING)
	{
		ahead->calls++;
		return 0;
	}
	if (ahead->tids == NULL)
		ahead->tids =
			MemoryContextAlloc(ahead->info->ii_Context, MAX_TUPLES_AHEAD * sizeof(ItemPointerData));

	int count = hash_page(ahead, table, page, ItemPointerGetOffsetNumber(tid), 0, columns, list);

	/* INSERT and UPDATE call aminsert before they write the next tuple. */
	if (count == 0)
	{
		ahead->fruitless_page = page;
		return 0;
	}

	/* The heap's target block is the last one that this backend has written to. */
	BlockNumber last = RelationGetTargetBlock(table);

	while (last != InvalidBlockNumber && page < last && ++page % pages_per_range != 0)
	{
		int found = hash_page(ahead, table, page, InvalidOffsetNumber, count, columns, list);

		if (found == 0)
			break;
		count += found;
	}
	return count;
}

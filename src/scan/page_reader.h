/*
 * Reads a heap a page at a time. The server's own scan does the reading, and so keeps visibility,
 * pruning, predicate locks and the sharing of pages among workers; this takes the whole list of
 * visible tuples that it has made for the page.
 */
#ifndef BF_SCAN_PAGE_READER_H
#define BF_SCAN_PAGE_READER_H

#include "common/compat.h"

#include "access/htup_details.h"
#include "access/relscan.h"
#include "access/sdir.h"
#include "executor/tuptable.h"
#include "utils/snapshot.h"

#include "common/read_ahead.h"

#define BF_PAGE_ROWS MaxHeapTuplesPerPage

/* Some of a page's visible tuples. They stay valid until the reader moves on. */
typedef struct BfPage
{
	int count;
	Buffer buffer;
	BlockNumber block;
	bool follows_last; /* in the buffer after the last page's? */
	bool prefetched;
	BfReadAhead ahead; /* of the next page, for the loops over this one's rows */
	OffsetNumber offsets[BF_PAGE_ROWS];
	HeapTupleHeader tuples[BF_PAGE_ROWS];
} BfPage;

typedef struct BfBlockRange
{
	BlockNumber first;
	BlockNumber count;
} BfBlockRange;

/*
 * A parallel scan can restart only when all workers do. One that restarts for each outer row of a
 * nested loop instead remembers the pages that fell to this process, and reads those again.
 */
typedef struct BfReplay
{
	BfBlockRange *ranges;
	int range_count;
	int range_room;
	int next_range;
	bool in_range;
	bool all_claimed;
	TableScanDesc scan;
} BfReplay;

typedef struct BfPageReader
{
	Relation relation;
	Snapshot snapshot;
	TupleTableSlot *slot; /* a buffer heap slot, which reading overwrites */
	TableScanDesc scan; /* begun at the first read, unless it is parallel */
	BfReplay *replay;
	HeapTupleData stored;
	BfPage page;
} BfPageReader;

/* Can this relation be read so? */
extern bool bf_is_heap(Oid relation);

/* Fills `reader->page` from the next page that has a visible tuple. False at the end. */
extern bool bf_read_page(BfPageReader *reader, ScanDirection direction);

/*
 * Call this before reading a column of all tuples, which would otherwise wait for memory at each.
 * Whatever of `ahead` the loops over the rows have not fetched is fetched with the next page.
 * Rows that are formed one by one are better left to the CPU's own prefetching.
 */
extern void bf_prefetch_page(BfPage *page);

/* Keeps the page's tuples for which `keep` is true. */
extern void bf_keep_rows(BfPage *page, const bool *keep);

/* Puts one of the page's tuples in the reader's slot. */
extern TupleTableSlot *bf_store_row(BfPageReader *reader, int row);

extern void bf_reader_join_parallel(BfPageReader *reader, ParallelTableScanDesc shared,
									bool replays);
extern void bf_reader_reset_parallel(BfPageReader *reader);
extern void bf_reader_restart(BfPageReader *reader);
extern void bf_reader_end(BfPageReader *reader);

#endif

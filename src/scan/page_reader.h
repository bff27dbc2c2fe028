/*
 * Reads a heap a page at a time, from one of these sources:
 *
 * - The server's own sequential or bitmap scan, which takes care of visibility, pruning, predicate
 *   locks and the division of pages among workers. We fetch the first tuple of each page from it,
 *   and then take the whole list of visible tuples that it has made for that page.
 * - cached_pages.h, for as long as a sequential scan finds its pages in shared buffers.
 * - index_pages.h, for an index scan and for most bitmap scans.
 */
#ifndef BF_SCAN_PAGE_READER_H
#define BF_SCAN_PAGE_READER_H

#include "scan/cached_pages.h"
#include "scan/index_pages.h"

#include "access/relscan.h"
#include "access/sdir.h"
#include "nodes/execnodes.h"
#include "utils/snapshot.h"

typedef struct BfBlockRange
{
	BlockNumber first;
	BlockNumber count;
} BfBlockRange;

/*
 * A parallel scan can be rescanned only by all processes together. On the inner side of a NestLoop,
 * each process must rescan it for each outer row. So a process remembers the pages that it claimed,
 * and reads those again with a scan of its own.
 */
typedef struct BfReplay
{
	BfBlockRange *ranges;
	int range_count;
	int range_room;
	int next_range;
	bool in_range; /* Is `scan` within the range before `next_range`? */
	bool all_claimed; /* Has the shared scan ended? */
	TableScanDesc scan;
} BfReplay;

typedef struct BfPageReader
{
	Relation relation;
	Snapshot snapshot;
	TupleTableSlot *slot; /* a buffer heap slot, which reading overwrites */
	TableScanDesc scan; /* begun at the first read, unless it is parallel */
	BfReplay *replay;
	bool may_move_backward;
	bool uses_cached_pages;
	BfCachedPages cached;

	/* In place of `scan`: an IndexScanState or a BitmapHeapScanState without a qual. */
	ScanState *source;
	BfIndexPages *index_pages; /* unless the server's bitmap scan runs */
	ExprState *recheck; /* the source's conditions, if the rows of this page may not meet them */

	HeapTupleData stored;
	BfPage page;
} BfPageReader;

/* Does the relation use the heap access method? */
extern bool bf_is_heap(Oid relation);

/* The reader must be zeroed. `flags` are the node's EXEC_FLAG bits. */
extern void bf_reader_init(BfPageReader *reader, ScanState *scan, int flags);

/* Makes the reader take its tuples from this node. It can then only read forward. */
extern void bf_reader_use_source(BfPageReader *reader, ScanState *source);

/* Returns the conditions that the source's indexes stand for. */
extern ExprState *bf_source_conditions(const BfPageReader *reader);

/* Fills `reader->page` from the next page, which may have no visible tuple. False at the end. */
extern bool bf_read_page(BfPageReader *reader, ScanDirection direction);

/* Puts one of the page's tuples in the reader's slot. */
extern TupleTableSlot *bf_store_row(BfPageReader *reader, int row);

/* Attaches to a parallel sequential scan. For `replays`, see BfReplay. */
extern void bf_reader_join_parallel(BfPageReader *reader, ParallelTableScanDesc shared,
									bool replays);
extern void bf_reader_reset_parallel(BfPageReader *reader);
extern void bf_reader_rescan(BfPageReader *reader);
extern void bf_reader_end(BfPageReader *reader);

#endif

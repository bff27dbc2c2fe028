/*
 * Lists the TIDs of a BitmapHeapScan's bitmap, so that index_pages.h can fetch them.
 *
 * The server's scan visits one page at a time, and waits for memory at each step. That is most of
 * its time when a page has only a few of the tuples, as it usually does.
 */
#ifndef BF_SCAN_BITMAP_TIDS_H
#define BF_SCAN_BITMAP_TIDS_H

#include "postgres.h"

#include "nodes/execnodes.h"
#include "nodes/tidbitmap.h"

#if PG_VERSION_NUM >= 180000
typedef TBMPrivateIterator BfBitmapIterator;
#else
typedef TBMIterator BfBitmapIterator;
#endif

/* Zero it, and set `source`. That node holds the bitmap and the counters, and is never run. */
typedef struct BfBitmapTids
{
	BitmapHeapScanState *source;
	BfBitmapIterator *iterator;

	/* The current page. */
	BlockNumber block;
	bool needs_recheck;
	int count;
	int next;
	OffsetNumber offsets[MaxHeapTuplesPerPage];
} BfBitmapTids;

/* Is the scan serial, with a bitmap that should not be lossy? The server does others better. */
extern bool bf_can_list_bitmap_tids(const BitmapHeapScan *scan);

/* Moves to the next page that has TIDs, and first builds the bitmap. Returns false at the end. */
extern bool bf_next_bitmap_page(BfBitmapTids *tids);

/* Call this before the source is rescanned. */
extern void bf_reset_bitmap_tids(BfBitmapTids *tids);

#endif

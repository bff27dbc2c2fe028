/*
 * Reads the heap tuples of an index or bitmap scan in batches, in that scan's order.
 *
 * An IndexScan node locks a buffer and fills a slot for each tuple, and waits for memory three
 * times: for the page header, the line pointer and the tuple. We take several TIDs from its index
 * at once, lock each page once, and prefetch, so that these waits overlap.
 */
#ifndef BF_SCAN_INDEX_PAGES_H
#define BF_SCAN_INDEX_PAGES_H

#include "scan/page.h"

#include "nodes/execnodes.h"

typedef struct BfIndexPages BfIndexPages;

/*
 * Takes an IndexScanState, or a BitmapHeapScanState that bitmap_tids.h accepts. The node supplies
 * the scan keys and any parallel state, and is never run itself.
 */
extern BfIndexPages *bf_begin_index_pages(ScanState *source);

/* Fills `page` with the next batch, which may be empty. Returns false at the end of the scan. */
extern bool bf_read_index_pages(BfIndexPages *pages, BfPage *page, bool *needs_recheck);

/* `position` is one of the last batch's `page->offsets`. */
extern TupleTableSlot *bf_store_index_row(BfIndexPages *pages, int position, TupleTableSlot *slot);

/* Releases the batch's buffers. The next read starts the scan over. */
extern void bf_rescan_index_pages(BfIndexPages *pages);

#endif

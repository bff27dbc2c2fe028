/*
 * Reads a sequential scan's pages for as long as they are in shared buffers.
 *
 * The server's scan looks each page up in the buffer mapping table, and calls a function for each
 * tuple even if the page is all-visible. This does neither. At the first page that has to be read
 * from the file it leaves the rest to that scan, which is better at I/O.
 */
#ifndef BF_SCAN_CACHED_PAGES_H
#define BF_SCAN_CACHED_PAGES_H

#include "scan/buffer_guess.h"
#include "scan/page.h"

#include "access/heapam.h"

typedef struct BfCachedPages
{
	BfBufferGuesser guesser;
	bool is_reading; /* If not, the server's scan has the remaining pages. */
	bool has_started;
	bool has_met_uncached;
	BlockNumber next_block;
	Buffer pinned;
} BfCachedPages;

/*
 * May a scan that only moves forward start with cached pages? If so, a serial scan must be begun
 * without allow_sync, which heap_setscanlimits does not support.
 */
extern bool bf_may_read_cached_pages(Relation relation, Snapshot snapshot);

/*
 * Fills `page` from the next page of `scan`, which must not have returned a tuple itself. The page
 * may have no visible tuple. Returns false at the end, or if it has cleared `is_reading`.
 */
extern bool bf_read_cached_page(BfCachedPages *pages, HeapScanDesc scan, BfPage *page);

/* Releases the last page, and prepares for a scan from the start. */
extern void bf_rescan_cached_pages(BfCachedPages *pages, bool is_reading);

#endif

/*
 * The batch of tuples that a Bloom Scan filters at once: the visible tuples of one heap page, or,
 * in an index scan, those of a few pages.
 */
#ifndef BF_SCAN_PAGE_H
#define BF_SCAN_PAGE_H

#include "common/compat.h"

#include "access/htup_details.h"
#include "storage/buf.h"

#include "common/read_ahead.h"

#define BF_PAGE_ROWS MaxHeapTuplesPerPage

/* The tuples stay pinned until the reader moves on. */
typedef struct BfPage
{
	int count;
	Buffer buffer; /* InvalidBuffer in an index scan */
	BlockNumber block;
	Buffer next_buffer; /* a guess at the next page's buffer, or InvalidBuffer */
	bool was_guessed; /* Was the last such guess right? */
	bool prefetched;
	BfReadAhead ahead; /* what is left to prefetch of the next page */
	OffsetNumber offsets[BF_PAGE_ROWS]; /* in an index scan, positions in its batch */
	HeapTupleHeader tuples[BF_PAGE_ROWS];
} BfPage;

/* Moves on to a heap page, whose tuples the caller then lists. */
extern void bf_start_page(BfPage *page, Buffer buffer, BlockNumber block, Buffer next_buffer);

/*
 * Call this before reading a column of all tuples, which would otherwise wait for memory at each.
 * Rows that are deformed one by one are better left to the CPU's own prefetching.
 */
extern void bf_prefetch_page(BfPage *page);

/* Keeps the tuples for which `keep` is true, in their order. */
extern void bf_keep_rows(BfPage *page, const bool *keep);

#endif

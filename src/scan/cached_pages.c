#include "scan/cached_pages.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

/* The descriptor and the header of a page are prefetched this many pages ahead. */
#define PAGES_AHEAD 4

bool
bf_may_read_cached_pages(Relation relation, Snapshot snapshot)
{
	/* Under SERIALIZABLE, every tuple is checked for conflicts. */
	if (IsolationIsSerializable() || !IsMVCCSnapshot(snapshot) ||
		RelationUsesLocalBuffers(relation))
		return false;

	/* A larger table is unlikely to be cached, and had better keep its synchronized scan. */
	return RelationGetNumberOfBlocks(relation) <= (BlockNumber) NBuffers / 2;
}

/*
 * Each process of a parallel scan claims its blocks in chunks. When the server's scan takes over,
 * it claims a new chunk, so we must first finish ours, even if its pages are not cached.
 *
 * Larger chunks would prefetch better. But the rows that pass often lie together, and one process
 * would then do all the work above the scan.
 */
static BlockNumber
claim_block(BfCachedPages *pages, HeapScanDesc scan)
{
	ParallelBlockTableScanDesc shared = (ParallelBlockTableScanDesc) scan->rs_base.rs_parallel;
	ParallelBlockTableScanWorker own = scan->rs_parallelworkerdata;

	if (!pages->has_started)
		table_block_parallelscan_startblock_init(scan->rs_base.rs_rd, own, shared);
	pages->has_started = true;
	pages->is_reading = !pages->has_met_uncached || own->phsw_chunk_remaining > 0;
	return pages->is_reading ? table_block_parallelscan_nextpage(scan->rs_base.rs_rd, own, shared)
							 : InvalidBlockNumber;
}

static BlockNumber
next_block(BfCachedPages *pages, HeapScanDesc scan)
{
	if (scan->rs_base.rs_parallel != NULL)
		return claim_block(pages, scan);
	if (pages->next_block >= scan->rs_nblocks)
		return InvalidBlockNumber;
	if (!pages->has_met_uncached)
		return pages->next_block++;
	pages->is_reading = false;
	heap_setscanlimits(&scan->rs_base, pages->next_block, scan->rs_nblocks - pages->next_block);
	return InvalidBlockNumber;
}

/*
 * A parallel worker is a new process, in whose page tables no shared buffer is mapped yet, and the
 * CPU ignores a prefetch of unmapped memory. So a worker reads one byte, to take the page fault now
 * and not after its prefetches have been wasted.
 */
static void
prefetch_later_page(Buffer buffer)
{
	if (IsParallelWorker())
		(void) *(volatile const char *) (BufferGetPage(buffer) + BLCKSZ - 1);
	bf_prefetch_buffer(buffer);
}

/* This is inlined, to get a loop without a call for all-visible pages. */
static pg_attribute_always_inline void
list_visible_tuples(BfPage *page, HeapScanDesc scan, bool all_visible)
{
	Page bytes = BufferGetPage(page->buffer);
	int count = 0;

	for (OffsetNumber offset = FirstOffsetNumber, last = PageGetMaxOffsetNumber(bytes);
		 offset <= last; offset++)
	{
		ItemIdData item = *PageGetItemId(bytes, offset);

		if (!ItemIdIsNormal(&item))
			continue;

		HeapTupleData tuple = {.t_len = ItemIdGetLength(&item),
							   .t_data = (HeapTupleHeader) PageGetItem(bytes, &item)};

		page->offsets[count] = offset;
		page->tuples[count] = tuple.t_data;
		if (!all_visible)
		{
			tuple.t_tableOid = RelationGetRelid(scan->rs_base.rs_rd);
			ItemPointerSet(&tuple.t_self, page->block, offset);
		}
		count += all_visible ||
				 HeapTupleSatisfiesVisibility(&tuple, scan->rs_base.rs_snapshot, page->buffer);
	}
	page->count = count;
}

bool
bf_read_cached_page(BfCachedPages *pages, HeapScanDesc scan, BfPage *page)
{
	Relation relation = scan->rs_base.rs_rd;
	Snapshot snapshot = scan->rs_base.rs_snapshot;
	BlockNumber block = next_block(pages, scan);

	Assert(!scan->rs_inited);
	page->count = 0;
	if (BufferIsValid(pages->pinned))
		ReleaseBuffer(pages->pinned);
	pages->pinned = InvalidBuffer;
	if (block == InvalidBlockNumber)
		return false;

	int64 reads = pgBufferUsage.shared_blks_read;
	Buffer buffer = pages->pinned =
		bf_read_guessed_buffer(&pages->guesser, block, scan->rs_strategy);
	Buffer later = bf_guess_buffer(&pages->guesser, block + PAGES_AHEAD);

	pages->has_met_uncached |= pgBufferUsage.shared_blks_read > reads;
	if (BufferIsValid(later))
		prefetch_later_page(later);
	bf_start_page(page, buffer, block, bf_guess_buffer(&pages->guesser, block + 1));

	/* The rest is as in heapgetpage, which is heap_prepare_pagescan from 17 on. */
	heap_page_prune_opt(relation, buffer);
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
#if PG_VERSION_NUM < 170000
	TestForOldSnapshot(snapshot, relation, BufferGetPage(buffer));
#endif
	if (PageIsAllVisible(BufferGetPage(buffer)) && !snapshot->takenDuringRecovery)
		list_visible_tuples(page, scan, true);
	else
		list_visible_tuples(page, scan, false);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return true;
}

void
bf_rescan_cached_pages(BfCachedPages *pages, bool is_reading)
{
	if (BufferIsValid(pages->pinned))
		ReleaseBuffer(pages->pinned);
	*pages = (BfCachedPages){.guesser = pages->guesser, .is_reading = is_reading};
}

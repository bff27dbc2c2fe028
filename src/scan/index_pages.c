#include "scan/index_pages.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/relscan.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/guc.h"
#include "utils/rel.h"

#include "scan/bitmap_tids.h"
#include "scan/buffer_guess.h"

/* A process tracks eight pins in an array, and any more in a slower hash table. */
#define MAX_PINS 6

/* See pin_limit. */
#define PINNED_SHARE_OF_BUFFERS (1.0 / 16)

/* We take this many TIDs at first and twice as many each time, so that a LIMIT wastes few. */
#define FIRST_QUEUE_LENGTH 8

/* The CPU's caches would not hold what is prefetched for more pages than this. */
#define MAX_QUEUED_PAGES 32

struct BfIndexPages
{
	ScanState *source;
	IndexScanDesc index; /* for an index scan, once it has started */
	ScanDirection direction;
	BfBitmapTids *bitmap; /* for a bitmap scan */
	BfBufferGuesser guesser;
	bool has_started;
	bool index_ended;
	bool one_at_a_time;
	bool prefetches_from_files;
	int queue_limit;
	int pin_limit;

	/* The TIDs that were taken from the index are the `t_self` of `tuples`. */
	int queue_length;
	int next; /* the first that has not been in a batch */
	bool needs_recheck;
	int64 reads; /* shared_blks_read when the queue was filled */

	int pin_count;
	Buffer pins[MAX_PINS];
	HeapTupleData tuples[BF_PAGE_ROWS];
	Buffer buffers[BF_PAGE_ROWS];
};

/*
 * An IndexScan node pins one heap page. Under a MergeAppend, the scans of all partitions hold their
 * pins at once, and several pins for each could leave no buffer free. So a query's scans take only
 * one pin each when they are many. The range table has an entry for each of them.
 */
static int
pin_limit(const ScanState *scan)
{
	int buffers = RelationUsesLocalBuffers(scan->ss_currentRelation) ? num_temp_buffers : NBuffers;
	double limit = PINNED_SHARE_OF_BUFFERS * buffers / scan->ps.state->es_range_table_size;

	return (int) Max(Min(limit, MAX_PINS), 1);
}

BfIndexPages *
bf_begin_index_pages(ScanState *source)
{
	BfIndexPages *pages = palloc(sizeof(BfIndexPages));

	memset(pages, 0, offsetof(BfIndexPages, pins));
	pages->source = source;
	pages->guesser = bf_buffer_guesser(source->ss_currentRelation);
	pages->queue_limit = FIRST_QUEUE_LENGTH;
	pages->pin_limit = pin_limit(source);
	pages->prefetches_from_files = effective_io_concurrency > 0;

	/* Reading ahead would take predicate locks on tuples that the query may never ask for. */
	pages->one_at_a_time = IsolationIsSerializable();
	if (IsA(source, BitmapHeapScanState))
	{
		pages->bitmap = palloc0(sizeof(BfBitmapTids));
		pages->bitmap->source = (BitmapHeapScanState *) source;
	}
	return pages;
}

static void
begin_index_scan(BfIndexPages *pages)
{
	IndexScanState *source = castNode(IndexScanState, pages->source);

	Assert(source->iss_NumOrderByKeys == 0);

	/* A parallel scan has been begun by now. */
	if (source->iss_ScanDesc == NULL)
		source->iss_ScanDesc = INDEX_BEGINSCAN(
			source->ss.ss_currentRelation, source->iss_RelationDesc,
			source->ss.ps.state->es_snapshot, &source->iss_Instrument, source->iss_NumScanKeys);
	pages->index = source->iss_ScanDesc;
	pages->direction = ScanDirectionIsBackward(((IndexScan *) source->ss.ps.plan)->indexorderdir)
						   ? BackwardScanDirection
						   : ForwardScanDirection;
}

static void
start_scan(BfIndexPages *pages)
{
	if (pages->bitmap != NULL)
		bf_reset_bitmap_tids(pages->bitmap);
	else
		begin_index_scan(pages);

	/* This computes the run-time keys and passes them to the indexes. */
	ExecReScan(&pages->source->ps);
	pages->has_started = true;
	pages->index_ended = false;
	pages->queue_length = pages->next = 0;
}

static void
release_buffers(BfIndexPages *pages)
{
	while (pages->pin_count > 0)
		ReleaseBuffer(pages->pins[--pages->pin_count]);
}

static inline BlockNumber
block_at(const BfIndexPages *pages, int position)
{
	return ItemPointerGetBlockNumber(&pages->tuples[position].t_self);
}

static inline const ItemIdData *
line_pointer_at(const BfIndexPages *pages, int position, Buffer buffer)
{
	return PageGetItemId(BufferGetPage(buffer),
						 ItemPointerGetOffsetNumber(&pages->tuples[position].t_self));
}

/* Puts the next TID at this position of the queue. Returns false if the queue must end here. */
static inline bool
take_tid(BfIndexPages *pages, int position)
{
	ItemPointer queued = &pages->tuples[position].t_self;
	BfBitmapTids *bitmap = pages->bitmap;

	if (bitmap == NULL)
	{
		ItemPointer tid = index_getnext_tid(pages->index, pages->direction);

		pages->index_ended = tid == NULL;
		if (pages->index_ended)
			return false;
		*queued = *tid;
		pages->needs_recheck |= pages->index->xs_recheck;
		return true;
	}
	pages->index_ended = bitmap->next == bitmap->count && !bf_next_bitmap_page(bitmap);

	/* A recheck could fail on the tuples of an exact page, which the server does not recheck. */
	if (pages->index_ended || (position > 0 && bitmap->needs_recheck != pages->needs_recheck))
		return false;
	ItemPointerSet(queued, bitmap->block, bitmap->offsets[bitmap->next++]);
	pages->needs_recheck = bitmap->needs_recheck;
	return true;
}

/*
 * Takes the next TIDs from the index, and prefetches their tuples into the CPU's cache. If the last
 * pages had to be read from files, it also calls PrefetchBuffer, as a bitmap scan would.
 */
static void
fill_queue(BfIndexPages *pages)
{
	int limit = pages->one_at_a_time ? 1 : pages->queue_limit;
	int length = 0;
	bool is_uncached = pages->prefetches_from_files && pages->queue_length > 0 &&
					   pgBufferUsage.shared_blks_read > pages->reads;

	pages->needs_recheck = false;
	for (int page_count = 0; length < limit && page_count < MAX_QUEUED_PAGES; length++)
	{
		if (!take_tid(pages, length))
			break;

		Buffer guess = pages->buffers[length] =
			bf_guess_buffer(&pages->guesser, block_at(pages, length));
		bool is_new_page = length == 0 || block_at(pages, length) != block_at(pages, length - 1);

		page_count += is_new_page;
		if (is_new_page && is_uncached && length > 0)
			PrefetchBuffer(pages->source->ss_currentRelation, MAIN_FORKNUM,
						   block_at(pages, length));
		if (is_new_page && BufferIsValid(guess))
			bf_prefetch_buffer(guess);
		if (BufferIsValid(guess))
			__builtin_prefetch(line_pointer_at(pages, length, guess));
	}

	/* The line pointers are read without a pin. At worst, we prefetch something of no use. */
	for (int i = 0; i < length; i++)
	{
		if (!BufferIsValid(pages->buffers[i]))
			continue;

		const char *tuple = BufferGetPage(pages->buffers[i]) +
							ItemIdGetOffset(line_pointer_at(pages, i, pages->buffers[i]));

		__builtin_prefetch(tuple);
		__builtin_prefetch(tuple + BF_CACHE_LINE);
	}
	pages->queue_length = length;
	pages->next = 0;
	pages->reads = pgBufferUsage.shared_blks_read;
	pages->queue_limit = Min(2 * pages->queue_limit, BF_PAGE_ROWS);
}

/*
 * Adds the visible tuples for the next TIDs that lie on one page, as heapam_index_fetch_tuple finds
 * them. An MVCC snapshot sees at most one tuple of a HOT chain. Returns whether some chain is dead
 * to every transaction.
 */
static bool
fetch_from_one_page(BfIndexPages *pages, BfPage *page)
{
	Relation heap = pages->source->ss_currentRelation;
	Relation counted = pages->index != NULL ? pages->index->indexRelation : heap;
	Snapshot snapshot = pages->source->ps.state->es_snapshot;
	BlockNumber block = block_at(pages, pages->next);
	Buffer buffer = bf_read_guessed_buffer(&pages->guesser, block, NULL);
	bool has_dead_entries = false;

	pages->pins[pages->pin_count++] = buffer;
	heap_page_prune_opt(heap, buffer);
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	for (; pages->next < pages->queue_length && block_at(pages, pages->next) == block;
		 pages->next++)
	{
		HeapTuple tuple = &pages->tuples[pages->next];
		ItemPointerData tid = tuple->t_self;
		bool all_dead;

		if (heap_hot_search_buffer(&tid, heap, buffer, snapshot, tuple, &all_dead, true))
		{
			pages->buffers[pages->next] = buffer;
			page->offsets[page->count] = pages->next;
			page->tuples[page->count++] = tuple->t_data;
			pgstat_count_heap_fetch(counted);
		}
		else
			has_dead_entries |= all_dead;
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return has_dead_entries;
}

/*
 * Marking an index entry dead spares later scans the visit to the heap, but only the index's
 * current entry can be marked. So we stop reading ahead once we have met dead ones.
 */
static void
note_dead_entries(BfIndexPages *pages)
{
	IndexScanDesc index = pages->index;

	if (index == NULL || index->xactStartedInRecovery)
		return;
	index->kill_prior_tuple = pages->queue_length == 1 && !pages->index_ended;
	pages->one_at_a_time = true;
}

bool
bf_read_index_pages(BfIndexPages *pages, BfPage *page, bool *needs_recheck)
{
	Instrumentation *instrument = pages->source->ps.instrument;

	release_buffers(pages);
	page->count = 0;
	page->prefetched = true;
	if (!pages->has_started)
		start_scan(pages);
	if (instrument != NULL)
		InstrStartNode(instrument);
	if (pages->next == pages->queue_length && !pages->index_ended)
		fill_queue(pages);
	while (pages->next < pages->queue_length && pages->pin_count < pages->pin_limit)
	{
		if (fetch_from_one_page(pages, page))
			note_dead_entries(pages);
	}
	if (instrument != NULL)
		InstrStopNode(instrument, page->count);
	*needs_recheck = pages->needs_recheck;
	return pages->pin_count > 0;
}

TupleTableSlot *
bf_store_index_row(BfIndexPages *pages, int position, TupleTableSlot *slot)
{
	return ExecStoreBufferHeapTuple(&pages->tuples[position], slot, pages->buffers[position]);
}

void
bf_rescan_index_pages(BfIndexPages *pages)
{
	release_buffers(pages);

	/* If this scan was read to its end, the next one probably will be, so keep the long queue. */
	if (!pages->index_ended)
		pages->queue_limit = FIRST_QUEUE_LENGTH;
	pages->has_started = false;
}

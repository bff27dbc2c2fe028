#include "scan/page_reader.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_class.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "scan/bitmap_tids.h"

#if PG_VERSION_NUM >= 160000
#define TUPLES_RETURNED(relation) ((relation)->pgstat_info->counts.tuples_returned)
#define TUPLES_FETCHED(relation) ((relation)->pgstat_info->counts.tuples_fetched)
#else
#define TUPLES_RETURNED(relation) ((relation)->pgstat_info->t_counts.t_tuples_returned)
#define TUPLES_FETCHED(relation) ((relation)->pgstat_info->t_counts.t_tuples_fetched)
#endif

#if PG_VERSION_NUM >= 180000
#define NEEDS_RECHECK(bitmap_scan) ((bitmap_scan)->recheck)
#else
#define NEEDS_RECHECK(bitmap_scan) ((bitmap_scan)->tbmres->recheck)
#endif

/* With fewer tuples than this on a page, we prefetch each of them and not the whole page. */
#define FEW_TUPLES 24

bool
bf_is_heap(Oid relation)
{
	Relation table = table_open(relation, NoLock);
	bool is_heap = table->rd_tableam == GetHeapamTableAmRoutine() &&
				   table->rd_rel->relkind != RELKIND_SEQUENCE;

	table_close(table, NoLock);
	return is_heap;
}

/* Lists the visible tuples of the scan's current page, from position `first` on. */
static void
list_tuples(BfPage *page, HeapScanDesc heap, int first)
{
	Page bytes = BufferGetPage(heap->rs_cbuf);
	const OffsetNumber *offsets = heap->rs_vistuples + first;
	int count = (int) heap->rs_ntuples - first;

	Assert(count > 0);
	memcpy(page->offsets, offsets, count * sizeof(OffsetNumber));
	for (int i = 0; i < count; i++)
		page->tuples[i] = (HeapTupleHeader) PageGetItem(bytes, PageGetItemId(bytes, offsets[i]));
	page->count = count;

	/* Consecutive pages tend to lie in consecutive buffers. */
	bf_start_page(page, heap->rs_cbuf, heap->rs_cblock,
				  heap->rs_cbuf > 0 && heap->rs_cbuf < NBuffers ? heap->rs_cbuf + 1
																: InvalidBuffer);
}

static bool
take_page(BfPageReader *reader, TableScanDesc scan, ScanDirection direction)
{
	HeapScanDesc heap = (HeapScanDesc) scan;
	BfPage *page = &reader->page;

	if (!(scan->rs_flags & SO_ALLOW_PAGEMODE))
		elog(ERROR, "Bloom Scan needs an MVCC snapshot");

	/* With the scan on the page's last tuple, its next tuple is the first of another page. */
	if (heap->rs_inited)
		heap->rs_cindex = ScanDirectionIsBackward(direction) ? 0 : heap->rs_ntuples - 1;
	page->count = 0;
	if (!table_scan_getnextslot(scan, direction, reader->slot))
		return false;
	list_tuples(page, heap, 0);

	/* The server has counted the tuple that it returned. */
	if (reader->relation->pgstat_info != NULL)
		TUPLES_RETURNED(reader->relation) += page->count - 1;
	return true;
}

static bool
take_bitmap_page(BfPageReader *reader)
{
	BitmapHeapScanState *source = (BitmapHeapScanState *) reader->source;
	BfPage *page = &reader->page;

	page->count = 0;

	TupleTableSlot *first = ExecProcNode(&source->ss.ps);

	if (TupIsNull(first))
		return false;

	/* In a bitmap scan, rs_cindex is the position of the next tuple. */
	HeapScanDesc heap = (HeapScanDesc) source->ss.ss_currentScanDesc;

	list_tuples(page, heap, (int) heap->rs_cindex - 1);
	heap->rs_cindex = heap->rs_ntuples;
	reader->recheck = NEEDS_RECHECK(source) ? source->bitmapqualorig : NULL;
	if (source->ss.ps.instrument != NULL)
		InstrUpdateTupleCount(source->ss.ps.instrument, page->count - 1);
	if (reader->relation->pgstat_info != NULL)
		TUPLES_FETCHED(reader->relation) += page->count - 1;

	page->prefetched = page->count < FEW_TUPLES;
	for (int i = 0; page->prefetched && i < page->count; i++)
		__builtin_prefetch(page->tuples[i]);
	return true;
}

static bool
take_index_page(BfPageReader *reader)
{
	bool needs_recheck;
	bool found = bf_read_index_pages(reader->index_pages, &reader->page, &needs_recheck);

	reader->recheck = needs_recheck ? bf_source_conditions(reader) : NULL;
	return found;
}

void
bf_reader_use_source(BfPageReader *reader, ScanState *source)
{
	Assert(source->ps.qual == NULL);
	reader->source = source;
	if (IsA(source, IndexScanState) ||
		bf_can_list_bitmap_tids(castNode(BitmapHeapScan, source->ps.plan)))
		reader->index_pages = bf_begin_index_pages(source);
}

ExprState *
bf_source_conditions(const BfPageReader *reader)
{
	if (reader->source == NULL)
		return NULL;
	return IsA(reader->source, IndexScanState)
			   ? ((IndexScanState *) reader->source)->indexqualorig
			   : ((BitmapHeapScanState *) reader->source)->bitmapqualorig;
}

static void
remember_block(BfReplay *replay, BlockNumber block)
{
	BfBlockRange *last = replay->ranges + Max(replay->range_count - 1, 0);

	if (replay->range_count > 0 && block == last->first + last->count)
	{
		last->count++;
		return;
	}
	if (replay->range_count == replay->range_room)
	{
		replay->range_room *= 2;
		replay->ranges = repalloc(replay->ranges, replay->range_room * sizeof(BfBlockRange));
	}
	replay->ranges[replay->range_count++] = (BfBlockRange){block, 1};
	replay->next_range = replay->range_count;
}

static bool
replay_or_claim_page(BfPageReader *reader)
{
	BfReplay *replay = reader->replay;

	while (replay->in_range || replay->next_range < replay->range_count)
	{
		if (!replay->in_range)
		{
			BfBlockRange range = replay->ranges[replay->next_range++];

			table_rescan(replay->scan, NULL);
			heap_setscanlimits(replay->scan, range.first, range.count);
		}
		replay->in_range = take_page(reader, replay->scan, ForwardScanDirection);
		if (replay->in_range)
			return true;
	}
	if (!replay->all_claimed)
		replay->all_claimed = !take_page(reader, reader->scan, ForwardScanDirection);
	if (!replay->all_claimed)
		remember_block(replay, reader->page.block);
	return !replay->all_claimed;
}

static void
start_with_cached_pages(BfPageReader *reader)
{
	reader->uses_cached_pages =
		!reader->may_move_backward && bf_may_read_cached_pages(reader->relation, reader->snapshot);
	bf_rescan_cached_pages(&reader->cached, reader->uses_cached_pages);
}

static bool
take_cached_page(BfPageReader *reader)
{
	if (!bf_read_cached_page(&reader->cached, (HeapScanDesc) reader->scan, &reader->page))
		return false;
	if (reader->relation->pgstat_info != NULL)
		TUPLES_RETURNED(reader->relation) += reader->page.count;
	return true;
}

void
bf_reader_init(BfPageReader *reader, ScanState *scan, int flags)
{
	reader->relation = scan->ss_currentRelation;
	reader->snapshot = scan->ps.state->es_snapshot;
	reader->slot = scan->ss_ScanTupleSlot;
	reader->may_move_backward = flags & EXEC_FLAG_BACKWARD;
	reader->cached.guesser = bf_buffer_guesser(reader->relation);
}

bool
bf_read_page(BfPageReader *reader, ScanDirection direction)
{
	CHECK_FOR_INTERRUPTS();
	if (reader->source != NULL)
	{
		Assert(!ScanDirectionIsBackward(direction));
		return reader->index_pages != NULL ? take_index_page(reader) : take_bitmap_page(reader);
	}
	if (reader->replay != NULL)
		return replay_or_claim_page(reader);
	if (reader->scan == NULL)
	{
		start_with_cached_pages(reader);
		reader->scan = table_beginscan_strat(reader->relation, reader->snapshot, 0, NULL, true,
											 !reader->uses_cached_pages);
	}
	if (reader->cached.is_reading && take_cached_page(reader))
		return true;
	return !reader->cached.is_reading && take_page(reader, reader->scan, direction);
}

TupleTableSlot *
bf_store_row(BfPageReader *reader, int row)
{
	const BfPage *page = &reader->page;
	HeapTuple tuple = &reader->stored;

	if (reader->index_pages != NULL)
		return bf_store_index_row(reader->index_pages, page->offsets[row], reader->slot);
	tuple->t_data = page->tuples[row];
	tuple->t_len = ItemIdGetLength(PageGetItemId(BufferGetPage(page->buffer), page->offsets[row]));
	tuple->t_tableOid = RelationGetRelid(reader->relation);
	ItemPointerSet(&tuple->t_self, page->block, page->offsets[row]);
	return ExecStoreBufferHeapTuple(tuple, reader->slot, page->buffer);
}

void
bf_reader_join_parallel(BfPageReader *reader, ParallelTableScanDesc shared, bool replays)
{
	bf_reader_end(reader);
	reader->scan = table_beginscan_parallel(reader->relation, shared);
	if (!replays)
	{
		start_with_cached_pages(reader);
		return;
	}

	/* As a sequential scan, each range would count as a scan in the table's statistics. */
	uint32 flags = SO_TYPE_TIDRANGESCAN | SO_ALLOW_STRAT | SO_ALLOW_PAGEMODE;

	reader->replay = palloc(sizeof(BfReplay));
	*reader->replay = (BfReplay){
		.ranges = palloc(16 * sizeof(BfBlockRange)),
		.range_room = 16,
		.scan = reader->relation->rd_tableam->scan_begin(reader->relation, reader->snapshot, 0,
														 NULL, NULL, flags),
	};
}

void
bf_reader_reset_parallel(BfPageReader *reader)
{
	table_parallelscan_reinitialize(reader->relation, reader->scan->rs_parallel);
	if (reader->replay != NULL)
	{
		table_rescan(reader->scan, NULL);
		reader->replay->range_count = 0;
		reader->replay->all_claimed = false;
	}
}

void
bf_reader_rescan(BfPageReader *reader)
{
	reader->page.count = 0;
	if (reader->index_pages != NULL)
		bf_rescan_index_pages(reader->index_pages);
	else if (reader->source != NULL && reader->source->ps.chgParam == NULL)
		ExecReScan(&reader->source->ps);
	else if (reader->replay != NULL)
	{
		reader->replay->next_range = 0;
		reader->replay->in_range = false;
	}
	else if (reader->scan != NULL)
	{
		bf_rescan_cached_pages(&reader->cached, reader->uses_cached_pages);
		table_rescan(reader->scan, NULL);
	}
}

void
bf_reader_end(BfPageReader *reader)
{
	if (reader->index_pages != NULL)
		bf_rescan_index_pages(reader->index_pages);
	bf_rescan_cached_pages(&reader->cached, false);
	if (reader->replay != NULL)
		table_endscan(reader->replay->scan);
	if (reader->scan != NULL)
		table_endscan(reader->scan);
	reader->replay = NULL;
	reader->scan = NULL;
	reader->page.count = 0;
}

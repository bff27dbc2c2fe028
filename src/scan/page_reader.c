#include "scan/page_reader.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#if PG_VERSION_NUM >= 160000
#define TUPLES_RETURNED(relation) ((relation)->pgstat_info->counts.tuples_returned)
#else
#define TUPLES_RETURNED(relation) ((relation)->pgstat_info->t_counts.t_tuples_returned)
#endif

bool
bf_is_heap(Oid relation)
{
	Relation table = table_open(relation, NoLock);
	bool is_heap = table->rd_tableam == GetHeapamTableAmRoutine() &&
				   table->rd_rel->relkind != RELKIND_SEQUENCE;

	table_close(table, NoLock);
	return is_heap;
}

static void
finish_reading_ahead(BfPage *page)
{
	BfReadAhead ahead = page->ahead;

	while (ahead.next < ahead.end)
		bf_read_ahead(&ahead);
	page->ahead = ahead;
}

static bool
take_page(BfPageReader *reader, TableScanDesc scan, ScanDirection direction)
{
	HeapScanDesc heap = (HeapScanDesc) scan;
	BfPage *page = &reader->page;

	if (!(scan->rs_flags & SO_ALLOW_PAGEMODE))
		elog(ERROR, "Bloom Scan needs an MVCC snapshot");
	finish_reading_ahead(page);

	/* With the scan on the page's last tuple, its next tuple is the first of another page. */
	if (heap->rs_inited)
		heap->rs_cindex = ScanDirectionIsBackward(direction) ? 0 : heap->rs_ntuples - 1;
	page->count = 0;
	if (!table_scan_getnextslot(scan, direction, reader->slot))
		return false;

	Page bytes = BufferGetPage(heap->rs_cbuf);
	int count = (int) heap->rs_ntuples;

	for (int i = 0; i < count; i++)
	{
		page->offsets[i] = heap->rs_vistuples[i];
		page->tuples[i] =
			(HeapTupleHeader) PageGetItem(bytes, PageGetItemId(bytes, page->offsets[i]));
	}
	page->prefetched = false;
	page->follows_last = BufferIsValid(page->buffer) && heap->rs_cbuf == page->buffer + 1;
	page->count = count;
	page->buffer = heap->rs_cbuf;
	page->block = heap->rs_cblock;

	/* The server has counted the first. */
	if (reader->relation->pgstat_info != NULL)
		TUPLES_RETURNED(reader->relation) += count - 1;
	return true;
}

/* Consecutive pages tend to lie in consecutive buffers. While they do, this runs a page ahead. */
void
bf_prefetch_page(BfPage *page)
{
	if (page->prefetched)
		return;

	const char *bytes = BufferGetPage(page->buffer) + (page->follows_last ? BLCKSZ : 0);

	page->ahead = (BfReadAhead){bytes, bytes + BLCKSZ};
	if (!page->follows_last)
		finish_reading_ahead(page);
	page->prefetched = true;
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

bool
bf_read_page(BfPageReader *reader, ScanDirection direction)
{
	CHECK_FOR_INTERRUPTS();
	if (reader->replay != NULL)
		return replay_or_claim_page(reader);
	if (reader->scan == NULL)
		reader->scan = table_beginscan(reader->relation, reader->snapshot, 0, NULL);
	return take_page(reader, reader->scan, direction);
}

void
bf_keep_rows(BfPage *page, const bool *keep)
{
	int count = page->count;
	int kept = 0;

	for (int start = 0; start < count; start += 8)
	{
		uint64 eight = 1;

		if (start + 8 <= count)
			memcpy(&eight, keep + start, sizeof(eight));
		for (int i = start; eight != 0 && i < Min(start + 8, count); i++)
		{
			page->offsets[kept] = page->offsets[i];
			page->tuples[kept] = page->tuples[i];
			kept += keep[i];
		}
	}
	page->count = kept;
}

TupleTableSlot *
bf_store_row(BfPageReader *reader, int row)
{
	const BfPage *page = &reader->page;
	HeapTuple tuple = &reader->stored;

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
		return;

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
bf_reader_restart(BfPageReader *reader)
{
	reader->page.count = 0;
	if (reader->replay != NULL)
	{
		reader->replay->next_range = 0;
		reader->replay->in_range = false;
	}
	else if (reader->scan != NULL)
		table_rescan(reader->scan, NULL);
}

void
bf_reader_end(BfPageReader *reader)
{
	if (reader->replay != NULL)
		table_endscan(reader->replay->scan);
	if (reader->scan != NULL)
		table_endscan(reader->scan);
	reader->replay = NULL;
	reader->scan = NULL;
	reader->page.count = 0;
}

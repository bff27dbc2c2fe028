/*
 * Sets the bits of new tuples. Bits that are set already need no WAL: whoever set them logged them
 * before unlocking the page, and so before this transaction's commit.
 *
 * A writer locks up to four pages of one segment at a time, in ascending order. Readers lock one.
 */
#include "index/range/insert.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "index/range/columns.h"
#include "index/range/growth.h"
#include "index/range/load.h"
#include "index/range/look_ahead.h"

/* The most blocks that one WAL record changes. */
#define MAX_EDITS 64

/* This is kept in ii_AmCache for one statement. */
typedef struct RangeInsertState
{
	BfRangeColumns *columns;
	MemoryContext tuple_context;
	uint32 pages_per_range;
	uint64 crowded_bits; /* a block with more bits set is a sign that its filter is overloaded */
	BfLookAhead look_ahead;
} RangeInsertState;

/* Changes to locked pages, which will make up one WAL record. */
typedef struct PendingRecord
{
	BfPageChange changes[MAX_GENERIC_XLOG_PAGES];
	int change_count;
	BfPageEdit edits[MAX_EDITS];
	uint8 blocks[MAX_EDITS][BF_BLOCK_BYTES];
	int edit_count;
} PendingRecord;

static RangeInsertState *
create_insert_state(Relation index, IndexInfo *info)
{
	MemoryContext caller = MemoryContextSwitchTo(info->ii_Context);
	RangeInsertState *state = palloc(sizeof(RangeInsertState));
	BfRangeSettings settings = bf_range_cache(index)->settings;

	*state = (RangeInsertState){
		.columns = bf_range_columns(index),
		.tuple_context =
			AllocSetContextCreate(info->ii_Context, "bloomfilter key", ALLOCSET_DEFAULT_SIZES),
		.pages_per_range = settings.pages_per_range,
		.crowded_bits = bf_crowded_block_bits(&settings),
		.look_ahead = bf_new_look_ahead(info),
	};
	MemoryContextSwitchTo(caller);
	return state;
}

/* Only the last page that was locked can be without edits. */
static void
release_unchanged_page(PendingRecord *record)
{
	if (record->change_count > 0 && record->changes[record->change_count - 1].edit_count == 0)
		UnlockReleaseBuffer(record->changes[--record->change_count].buffer);
}

static void
write_record(Relation index, PendingRecord *record)
{
	release_unchanged_page(record);
	if (record->change_count > 0)
		bf_change_pages(index, record->changes, record->change_count);
	for (int i = 0; i < record->change_count; i++)
		UnlockReleaseBuffer(record->changes[i].buffer);
	record->change_count = record->edit_count = 0;
}

/* Locks the page of the block at `position`, and makes room in the record for an edit of it. */
static BfPageChange *
prepare_change(Relation index, const BfSegment *segment, uint32 position, PendingRecord *record)
{
	if (record->edit_count == MAX_EDITS)
		write_record(index, record);
	if (record->change_count > 0)
	{
		BfPageChange *last = &record->changes[record->change_count - 1];

		if (BufferGetBlockNumber(last->buffer) == bf_page_of_block(segment, position))
			return last;
		Assert(BufferGetBlockNumber(last->buffer) < bf_page_of_block(segment, position));
		release_unchanged_page(record);
	}
	if (record->change_count == MAX_GENERIC_XLOG_PAGES)
		write_record(index, record);
	CHECK_FOR_INTERRUPTS();
	record->changes[record->change_count] = (BfPageChange){
		.buffer = bf_lock_block(index, segment, position, BUFFER_LOCK_EXCLUSIVE),
		.edits = &record->edits[record->edit_count],
	};
	return &record->changes[record->change_count++];
}

/*
 * Adds hashes to a range's filter, and returns how many. It stops before a block that would get
 * more than `max_bits` bits. The hashes are sorted, so those of one block are adjacent, and the
 * pages come in ascending order.
 */
static size_t
set_bits(Relation index, const BfSegment *segment, uint32 range, const BfHashList *list,
		 uint64 max_bits)
{
	const uint64_t *hashes = list->hashes;
	size_t count = list->count;
	PendingRecord record;
	size_t done = 0;

	Assert(bf_segment_covers(segment, range));
	record.change_count = record.edit_count = 0;
	while (done < count)
	{
		uint32 stripe_start = bf_stripe_start(segment, hashes[done]);
		uint32 position = stripe_start + (range - segment->first_range);
		BfPageChange *change = prepare_change(index, segment, position, &record);
		uint8 *stored = bf_block_in_buffer(change->buffer, position);
		uint8 *changed = record.blocks[record.edit_count];
		size_t end = done;
		BfLoad load = {0};

		memcpy(changed, stored, BF_BLOCK_BYTES);
		for (; end < count && bf_stripe_start(segment, hashes[end]) == stripe_start; end++)
			bf_kernels->insert(changed, 1, &hashes[end], 1);
		if (memcmp(changed, stored, BF_BLOCK_BYTES) != 0)
		{
			bf_kernels->measure(changed, changed, 1, &load);
			if (load.set_bits > max_bits)
				break;
			record.edits[record.edit_count++] = (BfPageEdit){stored, changed, BF_BLOCK_BYTES};
			change->edit_count++;
		}
		done = end;
	}
	write_record(index, &record);
	return done;
}

static void
add_hashes(Relation index, const RangeInsertState *state, const BfInsertion *insertion,
		   const BfHashList *list)
{
	BfRangeCache *cache = bf_range_cache(index);
	BfSegment segment = cache->insert_segment;
	uint64 max_bits = state->crowded_bits;

	/* Any segment that covers the range would be correct, but only the newest has room. */
	if (segment.range_count == 0 || cache->insert_range != insertion->range)
		segment = bf_segment_for(index, insertion);

	/* Both blocks of a key must be in one segment, so each attempt starts from the beginning. */
	for (;;)
	{
		size_t left = list->count - set_bits(index, &segment, insertion->range, list, max_bits);

		if (left == 0)
			break;
		if (bf_would_overload(index, &segment, insertion->range, (double) left / BF_BLOCKS_PER_KEY))
			segment = bf_overflow_segment_for(index, insertion, &segment);
		else
			max_bits = BF_BLOCK_BITS;
	}
	cache = bf_range_cache(index);
	cache->insert_segment = segment;
	cache->insert_range = insertion->range;
}

void
bf_insert_into_range_index(Relation index, Datum *values, bool *nulls, ItemPointer tid,
						   Relation table, IndexInfo *info)
{
	if (info->ii_AmCache == NULL)
		info->ii_AmCache = create_insert_state(index, info);

	RangeInsertState *state = info->ii_AmCache;

	if (bf_was_indexed_ahead(&state->look_ahead, tid))
		return;

	MemoryContext caller = MemoryContextSwitchTo(state->tuple_context);
	BfHashList list = bf_new_hash_list();
	BfInsertion insertion = {
		.table = table,
		.tid = tid,
		.range = ItemPointerGetBlockNumber(tid) / state->pages_per_range,
	};

	bf_append_tuple_hashes(state->columns, values, nulls, &list);

	int ahead = bf_hash_tuples_ahead(&state->look_ahead, table, tid, state->pages_per_range,
									 state->columns, &list);

	for (size_t i = 0, keys = list.count; i < keys; i++)
		bf_append_hash(&list, bf_second_hash(list.hashes[i]));
	bf_sort_unique_hashes(&list, 0);
	insertion.tuples = 1 + ahead;
	insertion.keys = list.count / BF_BLOCKS_PER_KEY;
	if (list.count > 0)
		add_hashes(index, state, &insertion, &list);
	bf_mark_indexed_ahead(&state->look_ahead, ahead);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(state->tuple_context);
}

/*
 * A segment must be sized before its rows arrive. One for new ranges follows the ranges just before
 * it. Where that proves too small, or updates bring new keys to old pages, an overflow segment with
 * larger filters is laid over a part of it.
 *
 * Writers add segments under a heavyweight lock on the metapage, so those that wait can be
 * cancelled. Readers never take it, and nobody holds a buffer lock while waiting for it.
 */
#include "index/range/growth.h"

#include <math.h>

#include "storage/lmgr.h"

#include "index/range/load.h"

/* A filter with this many times its intended keys has about twenty times its intended rate. */
#define OVERLOAD 1.4

/* A segment for new ranges covers at least this many heap pages. */
#define MIN_COVERED_PAGES 128

/* A writer adds no more than this at once (16 MB), unless a single filter is larger. */
#define MAX_NEW_BLOCKS (2048 * BF_BLOCKS_PER_PAGE)

/* New ranges are sized for the upper quartile of the keys in this many ranges before them. */
#define MODEL_RANGES 64

/* The first tuple of a table may be far from typical, so a guess from it is held to this. */
#define MAX_GUESSED_KEYS_PER_PAGE 2048

static int
compare_doubles(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
		   (*(const double *) a < *(const double *) b);
}

/* The keys of a typical range among those before `end`, or 0 if none of them has any. */
static double
typical_keys_before(Relation index, const BfDirectory *directory, uint32 end)
{
	uint32 start = end - Min(end, MODEL_RANGES);
	double keys[MODEL_RANGES] = {0};
	int empty = 0;

	for (int i = 0; i < directory->segment_count; i++)
	{
		const BfSegment *segment = &directory->segments[i];
		BfFilterLoad loads[BF_MAX_SEGMENT_RANGES];

		if (bf_segment_end(segment) <= start || segment->first_range >= end)
			continue;
		bf_measure_segment(index, segment, loads);
		for (uint32 range = start; range < end; range++)
		{
			if (bf_segment_covers(segment, range))
				keys[range - start] += loads[range - segment->first_range].keys;
		}
	}
	qsort(keys, MODEL_RANGES, sizeof(double), compare_doubles);
	while (empty < MODEL_RANGES - 1 && keys[empty] == 0)
		empty++;
	return keys[empty + (MODEL_RANGES - empty) * 3 / 4];
}

/* The keys of a range that is full of tuples like the one being inserted, all distinct. */
static double
guess_keys(const BfRangeSettings *settings, const BfInsertion *insertion)
{
	Buffer buffer = ReadBuffer(insertion->table, ItemPointerGetBlockNumber(insertion->tid));

	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	ItemId item = PageGetItemId(BufferGetPage(buffer), ItemPointerGetOffsetNumber(insertion->tid));

	/* A concurrent build passes the root of a HOT chain, which may be a redirect of length 0. */
	double tuple_bytes = MAXALIGN(Max(ItemIdGetLength(item), 32)) + sizeof(ItemIdData);

	UnlockReleaseBuffer(buffer);

	double keys_per_tuple = (double) insertion->keys / (double) insertion->tuples;

	return fmin(keys_per_tuple * BLCKSZ / tuple_bytes, MAX_GUESSED_KEYS_PER_PAGE) *
		   (double) settings->pages_per_range;
}

static uint32
limit_range_count(uint32 wanted, uint32 filter_blocks)
{
	return Max(Min(Min(wanted, BF_MAX_SEGMENT_RANGES), MAX_NEW_BLOCKS / filter_blocks), 1);
}

/* A segment for a range that none covers yet. It lies within the gap around that range. */
static BfSegment
plan_new_segment(Relation index, const BfDirectory *directory, const BfInsertion *insertion)
{
	const BfRangeSettings *settings = &directory->settings;
	uint32 range = insertion->range;
	uint32 gap_start = 0;
	uint32 gap_end = PG_UINT32_MAX;

	for (int i = 0; i < directory->segment_count; i++)
	{
		const BfSegment *other = &directory->segments[i];

		if (other->first_range > range)
			gap_end = Min(gap_end, other->first_range);
		else
			gap_start = Max(gap_start, bf_segment_end(other));
	}

	double keys = typical_keys_before(index, directory, gap_start);
	BfSegment segment = {
		.filter_blocks =
			bf_filter_blocks_for(settings, keys > 0 ? keys : guess_keys(settings, insertion)),
	};

	/* While the table is small, a segment of full width would be mostly unused. */
	uint32 wanted = Max(range / 2, MIN_COVERED_PAGES / settings->pages_per_range);
	uint32 count = limit_range_count(wanted, segment.filter_blocks);

	/* Concurrent writers can reach new ranges out of order, so a short gap is covered too. */
	segment.first_range = range - gap_start < count ? gap_start : range;
	segment.range_count = Min(count, gap_end - segment.first_range);
	return segment;
}

/*
 * An overflow segment has filters of at least twice the size, for a correspondingly smaller part of
 * the ranges. So it is about as large as the segment that it relieves. If all ranges fill up, the
 * other parts follow, and a single range with very many keys enlarges few others.
 */
static BfSegment
plan_overflow_segment(const BfRangeSettings *settings, const BfSegment *full,
					  const BfInsertion *insertion)
{
	uint32 blocks = Max(Min(2 * full->filter_blocks, BF_MAX_FILTER_BLOCKS),
						bf_filter_blocks_for(settings, (double) insertion->keys));
	uint32 count = limit_range_count((bf_segment_block_count(full) + blocks - 1) / blocks, blocks);
	uint32 first = insertion->range - (insertion->range - full->first_range) % count;

	return (BfSegment){
		.first_range = first,
		.range_count = Min(count, bf_segment_end(full) - first),
		.filter_blocks = blocks,
	};
}

/* Returns a segment for the range that is newer than `full`, or if that is NULL, any. */
static BfSegment
grow(Relation index, const BfInsertion *insertion, const BfSegment *full)
{
	LockPage(index, BF_META_PAGE, ExclusiveLock);

	BfDirectory directory = bf_read_directory(index);
	const BfSegment *newest = bf_newest_segment_of(&directory, insertion->range);
	BfSegment segment;

	if (newest == NULL)
		segment = bf_append_segment(index, &directory,
									plan_new_segment(index, &directory, insertion), NULL);
	else if (full != NULL && newest->first_page == full->first_page)
		segment = bf_append_segment(
			index, &directory, plan_overflow_segment(&directory.settings, full, insertion), NULL);
	else
		segment = *newest; /* Another writer has added it. */
	UnlockPage(index, BF_META_PAGE, ExclusiveLock);
	Assert(bf_segment_covers(&segment, insertion->range));
	return segment;
}

BfSegment
bf_segment_for(Relation index, const BfInsertion *insertion)
{
	BfDirectory directory = bf_read_directory(index);
	const BfSegment *newest = bf_newest_segment_of(&directory, insertion->range);

	return newest != NULL ? *newest : grow(index, insertion, NULL);
}

/*
 * One crowded block is not reason enough to grow. Keys that were chosen to share a block would
 * crowd it in a filter of any size, and each few dozen of them would double the index.
 */
bool
bf_would_overload(Relation index, const BfSegment *segment, uint32 range, double keys)
{
	double intended = segment->filter_blocks * bf_range_cache(index)->settings.keys_per_block;
	BfFilterLoad loads[BF_MAX_SEGMENT_RANGES];

	bf_measure_segment(index, segment, loads);
	return loads[range - segment->first_range].keys + keys > OVERLOAD * intended &&
		   segment->filter_blocks < BF_MAX_FILTER_BLOCKS;
}

BfSegment
bf_overflow_segment_for(Relation index, const BfInsertion *insertion, const BfSegment *full)
{
	return grow(index, insertion, full);
}

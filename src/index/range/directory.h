/*
 * The pages of a range index, and the directory that lists its segments.
 *
 * A segment holds one filter for each of up to 255 consecutive ranges of heap pages. Its filters
 * have the same number of blocks, and are stored transposed: first block 0 of every filter, then
 * block 1 of every filter, and so on. We call the blocks with one number a stripe. A hash selects
 * the same block in each filter, so testing it reads one stripe, which in a full segment is a page.
 *
 * A key sets bits in two blocks of a filter, which gives a quarter of the false positives that one
 * block would in the same space. A lookup reads the second stripe only if a range passes the first.
 *
 * Segments may overlap, and may leave gaps. The keys of a range are those of all the segments that
 * cover it, and a range that none covers has no keys.
 *
 * The three rules of index/pages.h hold here too, with segments in the place of layers.
 */
#ifndef BF_INDEX_RANGE_DIRECTORY_H
#define BF_INDEX_RANGE_DIRECTORY_H

#include "core/hash.h"
#include "index/pages.h"

#define BF_BLOCKS_PER_KEY 2

#define BF_MAX_SEGMENT_RANGES ((uint32) BF_BLOCKS_PER_PAGE)

/* A bound on the blocks of one filter, which keeps the blocks of a segment countable in 32 bits. */
#define BF_MAX_FILTER_BLOCKS (PG_UINT32_MAX / BF_MAX_SEGMENT_RANGES)

/* These are stored in the metapage, and never change. */
typedef struct BfRangeSettings
{
	double fpr; /* of one range */
	double keys_per_block; /* a filter has that rate with this many keys for each of its blocks */
	uint64 pages_per_range;
} BfRangeSettings;

/* The directory stores this struct as it is. */
typedef struct BfSegment
{
	uint32 first_range;
	uint32 range_count;
	uint32 filter_blocks; /* the blocks of each filter, and so the number of stripes */
	BlockNumber first_page;
} BfSegment;

/* A copy of the directory. It has every segment that was listed before it was read. */
typedef struct BfDirectory
{
	BfRangeSettings settings;
	BfSegment *segments; /* in the order in which they were added */
	int segment_count;
	int allocated;
	BlockNumber last_page; /* of the directory itself */
	int segments_on_last_page;
	BlockNumber first_free_page;
} BfDirectory;

/* What a backend keeps in rd_amcache. An index that is not a range index has only zeros here. */
typedef struct BfRangeCache
{
	BfRangeSettings settings;

	/* The segment that took the last insertion, which was into this range. */
	BfSegment insert_segment;
	uint32 insert_range;

	/* The planner's estimates, the size of the index when they were made, and their uses since. */
	int segment_count;
	double capacity;
	double false_ranges;
	BlockNumber estimated_at_pages;
	int estimate_uses;
} BfRangeCache;

/* The pointer is valid only until invalidation messages are next processed. */
extern BfRangeCache *bf_range_cache(Relation index);

/* For ambuild, after which the cache may describe pages that are gone. */
extern void bf_reset_range_cache(Relation index);

/* The metapage decides, since ALTER INDEX can change the reloption without a rebuild. */
static inline bool
bf_is_range_index(Relation index)
{
	return bf_range_cache(index)->settings.pages_per_range > 0;
}

/* Writes the metapage of an index without segments. */
extern void bf_create_directory(Relation index, ForkNumber fork, BfRangeSettings settings);

/* The result is in the current memory context. */
extern BfDirectory bf_read_directory(Relation index);

/*
 * Writes a segment and lists it, both in the index and in `directory`, which must be up to date.
 * This sets its first_page. `blocks` holds its stripes, or is NULL for an empty segment. Only one
 * backend at a time may call this.
 */
extern BfSegment bf_append_segment(Relation index, BfDirectory *directory, BfSegment segment,
								   const uint8 *blocks);

/* The last segment that covers a range, or NULL. */
extern const BfSegment *bf_newest_segment_of(const BfDirectory *directory, uint32 range);

static inline bool
bf_segment_covers(const BfSegment *segment, uint32 range)
{
	return range >= segment->first_range && range - segment->first_range < segment->range_count;
}

static inline uint32
bf_segment_end(const BfSegment *segment)
{
	return segment->first_range + segment->range_count;
}

static inline uint32
bf_segment_block_count(const BfSegment *segment)
{
	return segment->range_count * segment->filter_blocks;
}

static inline BlockNumber
bf_segment_page_count(const BfSegment *segment)
{
	return (bf_segment_block_count(segment) + BF_BLOCKS_PER_PAGE - 1) / BF_BLOCKS_PER_PAGE;
}

/* The hash for a key's second block. The lower rounds are taken by the columns of the index. */
static inline uint64
bf_second_hash(uint64 hash)
{
	return bf_remix(hash, 1000);
}

/* The position within its segment of the first block of the stripe that a hash selects. */
static inline uint32
bf_stripe_start(const BfSegment *segment, uint64 hash)
{
	return bf_block_offset(hash, segment->filter_blocks) / BF_BLOCK_BYTES * segment->range_count;
}

static inline BlockNumber
bf_page_of_block(const BfSegment *segment, uint32 position)
{
	return segment->first_page + position / BF_BLOCKS_PER_PAGE;
}

/* A segment's pages are laid out as BfLayerPage, but leave its weight at zero. */
static inline uint8 *
bf_block_in_buffer(Buffer buffer, uint32 position)
{
	return ((BfLayerPage *) bf_page_contents(buffer))->blocks +
		   position % BF_BLOCKS_PER_PAGE * BF_BLOCK_BYTES;
}

/* Pins and locks the page that has the block at `position`. */
static inline Buffer
bf_lock_block(Relation index, const BfSegment *segment, uint32 position, int mode)
{
	Assert(position < bf_segment_block_count(segment));
	return bf_lock_page(index, bf_page_of_block(segment, position), mode,
						offsetof(BfLayerPage, blocks) +
							position % BF_BLOCKS_PER_PAGE * BF_BLOCK_BYTES);
}

#endif

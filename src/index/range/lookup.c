/*
 * The keys of one range can lie in several segments. So each key is looked up in all of them before
 * it is combined with other keys, a set of ranges at a time.
 */
#include "index/range/lookup.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

/*
 * In units of the time to test one block: locking the pages of two stripes, and half of reading a
 * heap page.
 */
#define STRIPE_EFFORT 100
#define HEAP_PAGE_EFFORT 750

static size_t
word_count(uint32 limit)
{
	return (size_t) limit / 64 + 1;
}

static BfRangeSet *
new_set(uint32 limit)
{
	BfRangeSet *set = palloc0(offsetof(BfRangeSet, words) + word_count(limit) * sizeof(uint64));

	set->limit = limit;
	return set;
}

BfRangeSet *
bf_new_range_set(const BfDirectory *directory)
{
	uint32 limit = 0;

	for (int i = 0; i < directory->segment_count; i++)
		limit = Max(limit, bf_segment_end(&directory->segments[i]));
	return new_set(limit);
}

static inline uint64
bit_of(uint32 range)
{
	return UINT64CONST(1) << (range % 64);
}

/* A word with the lowest `count` bits set. */
static inline uint64
low_bits(uint32 count)
{
	return count < 64 ? (UINT64CONST(1) << count) - 1 : PG_UINT64_MAX;
}

void
bf_add_ranges(BfRangeSet *set, uint32 first, uint32 end)
{
	end = Min(end, set->limit);
	while (first < end)
	{
		uint32 count = Min(end - first, 64 - first % 64);

		set->words[first / 64] |= low_bits(count) << (first % 64);
		first += count;
	}
}

uint32
bf_next_range(const BfRangeSet *set, uint32 first, uint32 end)
{
	Assert(end <= set->limit);
	for (uint64 range = first; range < end; range += 64 - range % 64)
	{
		uint64 rest = set->words[range / 64] >> (range % 64);

		if (rest != 0)
			return (uint32) Min(range + pg_rightmost_one_pos64(rest), end);
	}
	return end;
}

uint32
bf_count_ranges(const BfRangeSet *set)
{
	uint32 count = 0;

	for (size_t i = 0; i < word_count(set->limit); i++)
		count += pg_popcount64(set->words[i]);
	return count;
}

static BfRangeSet *
copy_set(const BfRangeSet *set)
{
	BfRangeSet *copy = new_set(set->limit);

	memcpy(copy->words, set->words, word_count(set->limit) * sizeof(uint64));
	return copy;
}

static void
subtract_set(BfRangeSet *set, const BfRangeSet *other)
{
	for (size_t i = 0; i < word_count(set->limit); i++)
		set->words[i] &= ~other->words[i];
}

/* Some ranges of one segment, in ascending order. */
typedef struct Slots
{
	int count;
	uint16 numbers[BF_MAX_SEGMENT_RANGES]; /* counted from the segment's first range */
} Slots;

static void
find_slots(const BfSegment *segment, const BfRangeSet *ranges, Slots *slots)
{
	uint32 end = bf_segment_end(segment);
	int count = 0;

	for (uint32 range = segment->first_range; range < end;)
	{
		uint32 length = Min(end - range, 64 - range % 64);
		uint64 all = low_bits(length);
		uint64 members = (ranges->words[range / 64] >> (range % 64)) & all;
		uint32 first_slot = range - segment->first_range;

		/* For a query's first hash, every range is a member. */
		if (members == all)
		{
			for (uint32 i = 0; i < length; i++)
				slots->numbers[count++] = (uint16) (first_slot + i);
		}
		else
		{
			for (; members != 0; members &= members - 1)
				slots->numbers[count++] = (uint16) (first_slot + pg_rightmost_one_pos64(members));
		}
		range += length;
	}
	slots->count = count;
}

/* All blocks of a stripe are tested for the same bits, so those are worked out only once. */
static inline bool
has_all_bits(const uint8 *block, const uint64 *wanted)
{
	uint64 words[BF_BLOCK_BYTES / sizeof(uint64)];
	uint64 missing = 0;

	memcpy(words, block, sizeof(words));
	for (size_t i = 0; i < lengthof(words); i++)
		missing |= wanted[i] & ~words[i];
	return missing == 0;
}

/* Finds the slots whose block has the bits of `hash`. `passed` may be the same as `slots`. */
static void
probe_stripe(Relation index, const BfSegment *segment, uint64_t hash, const Slots *slots,
			 Slots *passed)
{
	uint32 stripe_start = bf_stripe_start(segment, hash);
	uint64 wanted[BF_BLOCK_BYTES / sizeof(uint64)] = {0};
	int count = slots->count;
	int found = 0;

	bf_kernels->insert((uint8 *) wanted, 1, &hash, 1);

	/* A stripe of fewer than the most ranges may continue on the next page. */
	for (int i = 0; i < count;)
	{
		uint32 first_slot = slots->numbers[i];
		uint32 position = stripe_start + first_slot;
		uint32 end_slot = first_slot + BF_BLOCKS_PER_PAGE - position % BF_BLOCKS_PER_PAGE;
		Buffer buffer = bf_lock_block(index, segment, position, BUFFER_LOCK_SHARE);
		const uint8 *first_block = bf_block_in_buffer(buffer, position);

		/* The page is seldom in the CPU's cache, and asking for it all at once is faster. */
		for (int next = i; next < count && slots->numbers[next] < end_slot; next += 2)
			__builtin_prefetch(first_block + (slots->numbers[next] - first_slot) * BF_BLOCK_BYTES);
		for (; i < count && slots->numbers[i] < end_slot; i++)
		{
			uint16 slot = slots->numbers[i];

			if (unlikely(has_all_bits(first_block + (slot - first_slot) * BF_BLOCK_BYTES, wanted)))
				passed->numbers[found++] = slot;
		}
		UnlockReleaseBuffer(buffer);
	}
	passed->count = found;
}

static void
remove_slots(const BfSegment *segment, const Slots *slots, BfRangeSet *ranges)
{
	for (int i = 0; i < slots->count; i++)
	{
		uint32 range = segment->first_range + slots->numbers[i];

		ranges->words[range / 64] &= ~bit_of(range);
	}
}

/* Removes from `unmatched` the ranges that may have any of the hashes. */
static void
remove_passing_ranges(Relation index, const BfDirectory *directory, const uint64_t *hashes,
					  size_t count, BfRangeSet *unmatched)
{
	for (int i = 0; i < directory->segment_count; i++)
	{
		const BfSegment *segment = &directory->segments[i];
		Slots slots;
		Slots passed;

		find_slots(segment, unmatched, &slots);
		for (size_t done = 0; done < count && slots.count > 0; done++)
		{
			CHECK_FOR_INTERRUPTS();

			/* With a very long list, it is faster to read the ranges than to rule them out. */
			if ((count - done) * (STRIPE_EFFORT + slots.count) >
				slots.count * directory->settings.pages_per_range * HEAP_PAGE_EFFORT)
			{
				remove_slots(segment, &slots, unmatched);
				break;
			}
			probe_stripe(index, segment, hashes[done], &slots, &passed);
			probe_stripe(index, segment, bf_second_hash(hashes[done]), &passed, &passed);
			remove_slots(segment, &passed, unmatched);
			if (passed.count > 0 && done + 1 < count)
				find_slots(segment, unmatched, &slots);
		}
	}
}

static void
keep_ranges_matching_any(Relation index, const BfDirectory *directory, const uint64_t *hashes,
						 size_t count, List *children, BfRangeSet *ranges)
{
	BfRangeSet *unmatched = copy_set(ranges);
	ListCell *cell;

	if (count > 0)
		remove_passing_ranges(index, directory, hashes, count, unmatched);
	foreach(cell, children)
	{
		BfRangeSet *matched = copy_set(unmatched);

		bf_keep_matching_ranges(index, directory, lfirst(cell), matched);
		subtract_set(unmatched, matched);
		pfree(matched);
	}
	subtract_set(ranges, unmatched);
	pfree(unmatched);
}

void
bf_keep_matching_ranges(Relation index, const BfDirectory *directory, const BfRangeQuery *query,
						BfRangeSet *ranges)
{
	const BfHashList *list = &query->list;
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!query->is_and)
	{
		keep_ranges_matching_any(index, directory, list->hashes, list->count, query->children,
								 ranges);
		return;
	}
	for (size_t i = 0; i < list->count; i++)
	{
		if (bf_next_range(ranges, 0, ranges->limit) == ranges->limit)
			return;
		keep_ranges_matching_any(index, directory, &list->hashes[i], 1, NIL, ranges);
	}
	foreach(cell, query->children)
		bf_keep_matching_ranges(index, directory, lfirst(cell), ranges);
}

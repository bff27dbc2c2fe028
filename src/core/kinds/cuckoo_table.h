/* For cuckoo.c: its packed table of fingerprints, and the moves that make room in it. */
#ifndef BF_CORE_KINDS_CUCKOO_TABLE_H
#define BF_CORE_KINDS_CUCKOO_TABLE_H

#include "core/hash.h"
#include "core/kind.h"

#define SLOTS 4 /* in each bucket */
#define MAX_ONE_WORD_WIDTH 16 /* up to here, one load covers a bucket */

/* Buckets that a search for room may visit. That fills a large table to over 96%. */
#define MAX_SEARCH 2048

typedef struct Table
{
	uint8_t *data;
	uint32_t half; /* buckets in each half */
	uint32_t width;
	uint64_t ones; /* a bucket with 1 in each slot, or 0 if that takes more than a word */
} Table;

typedef struct Entry
{
	uint64_t fingerprint;
	uint32_t left;
	uint32_t right;
} Entry;

static inline Table
table_of(const BfLayer *layer)
{
	uint32_t width = layer->shape.hashes;
	uint64_t two_ones = 1 | UINT64_C(1) << width;

	return (Table){.data = layer->data,
				   .half = layer->shape.bits / (2 * SLOTS * width),
				   .width = width,
				   .ones = width <= MAX_ONE_WORD_WIDTH ? two_ones | two_ones << 2 * width : 0};
}

/*
 * An entry has a bucket in each half of the table. The right one is the left one plus an offset
 * from the fingerprint, modulo `half`.
 */
static inline uint32_t
other_bucket(const Table *table, uint32_t bucket, uint64_t fingerprint)
{
	uint32_t half = table->half;
	uint32_t offset = (uint32_t) bf_scale(bf_remix(fingerprint, 0), half);

	if (bucket < half)
		return bucket + offset + (bucket + offset < half ? half : 0);
	return bucket - offset - (bucket - offset < half ? 0 : half);
}

static inline Entry
entry_at(const Table *table, uint32_t left, uint64_t fingerprint)
{
	return (Entry){fingerprint, left, other_bucket(table, left, fingerprint)};
}

/* The high part of hash * half chooses the bucket, and the low part the fingerprint. */
static inline Entry
entry_of(const Table *table, uint64_t hash)
{
	return entry_at(table, (uint32_t) bf_scale(hash, table->half),
					1 + bf_scale(hash * table->half, bf_low_bits(table->width)));
}

static inline uint32_t
bit_of(const Table *table, uint32_t bucket, uint32_t slot)
{
	return (bucket * SLOTS + slot) * table->width;
}

static inline uint64_t
slot_value(const Table *table, uint32_t bucket, uint32_t slot)
{
	return bf_load_field(table->data, bit_of(table, bucket, slot), table->width);
}

static inline Entry
prefetched(const Table *table, Entry entry)
{
	__builtin_prefetch(table->data + bit_of(table, entry.left, 0) / 8);
	__builtin_prefetch(table->data + bit_of(table, entry.right, 0) / 8);
	return entry;
}

/*
 * In the bucket that starts at `bit`: where the first slot with `value` ends, or 0 if none has.
 * Narrow slots are tested all at once. After the XOR a matching slot is 0, and subtracting 1 from
 * each slot borrows through the top bit of that one.
 */
static inline uint32_t
find(const Table *table, uint32_t bit, uint64_t value)
{
	if (table->ones != 0)
	{
		uint64_t differences = bf_load64(table->data + bit / 8) >> bit % 8 ^ value * table->ones;
		uint64_t borrows = (differences - table->ones) & ~differences;

		return (uint32_t) __builtin_ffsll(
			(long long) (borrows & table->ones << (table->width - 1)));
	}

	uint32_t end = 0;

	for (uint32_t slot = SLOTS; slot-- > 0;)
	{
		if (bf_load_field(table->data, bit + slot * table->width, table->width) == value)
			end = (slot + 1) * table->width;
	}
	return end;
}

/* How many slots have `value` in the bucket that starts at `bit` of `bytes`. */
static inline uint32_t
count_slots(const Table *table, const uint8_t *bytes, uint32_t bit, uint64_t value)
{
	uint32_t width = table->width;

	if (table->ones != 0)
	{
		/* A slot that differs gets its top bit set, and a product adds those up in the last. */
		uint64_t differences = bf_load64(bytes + bit / 8) >> bit % 8 ^ value * table->ones;
		uint64_t below_tops = table->ones * bf_low_bits(width - 1);
		uint64_t tops = ((differences & below_tops) + below_tops) | differences;
		uint64_t sums = (tops >> (width - 1) & table->ones) * table->ones;

		return SLOTS - (uint32_t) (sums >> (SLOTS - 1) * width & (2 * SLOTS - 1));
	}

	uint32_t count = 0;

	for (uint32_t slot = 0; slot < SLOTS; slot++)
		count += bf_load_field(bytes, bit + slot * width, width) == value;
	return count;
}

static inline uint32_t
count_in_bucket(const Table *table, uint32_t bucket, uint64_t value)
{
	return count_slots(table, table->data, bit_of(table, bucket, 0), value);
}

static inline bool
has(const Table *table, uint32_t bucket, uint64_t value)
{
	return find(table, bit_of(table, bucket, 0), value) != 0;
}

/* Changes the first slot of a bucket that has `from`, if there is one. */
static inline bool
replace(const Table *table, uint32_t bucket, uint64_t from, uint64_t to)
{
	uint32_t start = bit_of(table, bucket, 0);
	uint32_t end = find(table, start, from);

	if (end == 0)
		return false;
	if (table->ones != 0)
		bf_flip_field(table->data, start, (from ^ to) << (end - table->width));
	else
		bf_flip_field(table->data, start + end - table->width, from ^ to);
	return true;
}

/* A bucket in a search, reached by moving the fingerprint in `slot` of step `from`. */
typedef struct Step
{
	uint32_t bucket;
	uint16_t from;
	uint16_t slot;
} Step;

/*
 * Looks breadth first for a chain of moves that frees a slot for an entry whose buckets are full.
 * Returns the step that has room, or 0. Steps 0 and 1 are the entry's own buckets. The chain is a
 * shortest one, so it meets no bucket twice.
 */
static uint32_t
search(const Table *table, Entry entry, Step *steps)
{
	uint32_t count = 2;

	steps[0] = (Step){.bucket = entry.left};
	steps[1] = (Step){.bucket = entry.right};
	for (uint32_t at = 0; at < count && count + SLOTS <= MAX_SEARCH; at++)
	{
		uint32_t bucket = steps[at].bucket;
		uint32_t came_from = steps[at < 2 ? 1 - at : steps[at].from].bucket;
		uint32_t first_new = count;
		uint64_t previous = 0;

		for (uint32_t slot = 0; slot < SLOTS; slot++)
		{
			uint64_t fingerprint = slot_value(table, bucket, slot);
			uint32_t other = other_bucket(table, bucket, fingerprint);

			__builtin_prefetch(table->data + bit_of(table, other, 0) / 8);
			steps[count] = (Step){other, (uint16_t) at, (uint16_t) slot};
			count += (other != came_from) & (fingerprint != previous);
			previous = fingerprint;
		}
		for (uint32_t i = first_new; i < count; i++)
		{
			if (has(table, steps[i].bucket, 0))
				return i;
		}
	}
	return 0;
}

/* Nothing moves until a whole chain is found, so a failure loses no key. */
static __attribute__((noinline)) bool
place_by_moving(const Table *table, Entry entry)
{
	Step steps[MAX_SEARCH];
	uint32_t at = search(table, entry, steps);
	uint64_t vacated = 0;

	if (at == 0)
		return false;
	for (; at >= 2; at = steps[at].from)
	{
		uint64_t moved = slot_value(table, steps[steps[at].from].bucket, steps[at].slot);

		replace(table, steps[at].bucket, vacated, moved);
		vacated = moved;
	}
	return replace(table, steps[at].bucket, vacated, entry.fingerprint);
}

#endif

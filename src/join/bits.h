/*
 * The bits of a join's filter: split blocks, sized once all keys have arrived.
 *
 * Keys are buffered while memory allows. Past that they go into the largest filter allowed, whose
 * number of blocks is a power of two, so that it can be halved until it fits what it holds.
 */
#ifndef BF_JOIN_BITS_H
#define BF_JOIN_BITS_H

#include "common/compat.h"

#include "core/filter.h"

typedef struct BfJoinBits
{
	MemoryContext memory;
	size_t limit; /* in bytes */
	uint32 generation; /* counts how often the bits were cleared */
	int64_t *keys;
	size_t key_count;
	size_t key_room;
	BfFilter filter; /* no layer, or one */

	/* In its place, for keys as dense as serial ids: a bit for each number from `lowest` on. */
	uint64 *exact;
	uint64 lowest;
	uint64 span;

	/* See last_key.h. */
	bool has_last_key;
	Datum last_key;
} BfJoinBits;

/* A query's filters divide work_mem * hash_mem_multiplier evenly. */
extern void bf_join_bits_init(BfJoinBits *bits, int filter_count);

extern void bf_join_bits_make_room(BfJoinBits *bits);

static inline void
bf_join_bits_add(BfJoinBits *bits, int64 key)
{
	if (unlikely(bits->key_count == bits->key_room))
		bf_join_bits_make_room(bits);
	bits->keys[bits->key_count++] = key;
}

/*
 * What one process has gathered, as bytes for the others: its blocks if it has any, else its keys.
 */
extern BfBytes bf_join_bits_export(BfJoinBits *bits, bool *are_blocks);
extern void bf_join_bits_import(BfJoinBits *bits, BfBytes bytes, bool are_blocks);

/* Call this after the last key, and before those below. */
extern void bf_join_bits_finish(BfJoinBits *bits);

extern void bf_join_bits_probe(const BfJoinBits *bits, const int64_t *keys, int count,
							   bool *maybe_present);
extern size_t bf_join_bits_size(const BfJoinBits *bits);

static inline bool
bf_join_bits_may_contain(const BfJoinBits *bits, int64_t key)
{
	bool maybe_present;

	if (bits->exact != NULL)
	{
		uint64 bit = Min(key - bits->lowest, bits->span);

		return bits->exact[bit / 64] >> bit % 64 & 1;
	}
	bf_join_bits_probe(bits, &key, 1, &maybe_present);
	return maybe_present;
}

/* Returns the finished filter as a value for parallel workers, and a filter that reads one. */
extern bytea *bf_join_bits_flatten(const BfJoinBits *bits);
extern const BfJoinBits *bf_join_bits_view(Datum value);

extern void bf_join_bits_clear(BfJoinBits *bits);

#endif

/*
 * The batch loops that every instruction set shares. A kernel file defines KERNEL (its function
 * attributes), block_insert and block_may_contain, and then includes this file.
 */
#include "core/hash.h"

/* Keys between a block's prefetch and its use: enough to keep the memory system busy. */
#define PREFETCH_DISTANCE 32

/* A layer of 256 kB stays in the second-level cache, where prefetching costs more than it saves. */
#define CACHED_BLOCKS 8192

/* Starts fetching the first blocks. Returns how many keys have a later key to prefetch. */
static inline size_t
prime(const uint8_t *blocks, uint32_t block_count, const uint64_t *hashes, size_t count)
{
	size_t primed = BF_MIN(count, PREFETCH_DISTANCE);

	if (block_count <= CACHED_BLOCKS)
		return 0;
	for (size_t i = 0; i < primed; i++)
		__builtin_prefetch(blocks + bf_block_offset(hashes[i], block_count));
	return count - primed;
}

KERNEL static void
insert_batch(uint8_t *blocks, uint32_t block_count, const uint64_t *hashes, size_t count)
{
	size_t prefetching = prime(blocks, block_count, hashes, count);
	size_t i = 0;

	for (; i < prefetching; i++)
	{
		__builtin_prefetch(blocks + bf_block_offset(hashes[i + PREFETCH_DISTANCE], block_count));
		block_insert(blocks + bf_block_offset(hashes[i], block_count), hashes[i]);
	}
#pragma GCC unroll 4
	for (; i < count; i++)
		block_insert(blocks + bf_block_offset(hashes[i], block_count), hashes[i]);
}

KERNEL static void
probe_batch(const uint8_t *blocks, uint32_t block_count, const uint64_t *hashes, size_t count,
			bool *maybe_present)
{
	size_t prefetching = prime(blocks, block_count, hashes, count);
	size_t i = 0;

	for (; i < prefetching; i++)
	{
		__builtin_prefetch(blocks + bf_block_offset(hashes[i + PREFETCH_DISTANCE], block_count));
		maybe_present[i] =
			block_may_contain(blocks + bf_block_offset(hashes[i], block_count), hashes[i]);
	}
#pragma GCC unroll 4
	for (; i < count; i++)
		maybe_present[i] =
			block_may_contain(blocks + bf_block_offset(hashes[i], block_count), hashes[i]);
}

KERNEL static inline void
hash_one_by_one(const int64_t *keys, size_t count, uint64_t *hashes)
{
	for (size_t i = 0; i < count; i++)
		hashes[i] = bf_hash_int64(keys[i]);
}

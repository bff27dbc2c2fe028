/* From an encoded key to the 64-bit hash that every kind of filter works on. */
#ifndef BF_CORE_HASH_H
#define BF_CORE_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/bytes.h"

static inline uint64_t
bf_hash_bytes(const void *bytes, size_t size)
{
	return XXH64(bytes, size, 0);
}

/* Flattened, so that the known length reduces XXH64 to five multiplications. */
static inline __attribute__((flatten)) uint64_t
bf_hash_int64(int64_t key)
{
	uint8_t encoded[8];

	bf_store64(encoded, (uint64_t) key);
	return XXH64(encoded, sizeof(encoded), 0);
}

/* Output number `round` of SplitMix64 seeded with `hash`: further independent hashes of a key. */
static inline uint64_t
bf_remix(uint64_t hash, uint32_t round)
{
	hash += round * UINT64_C(0x9e3779b97f4a7c15);
	hash = (hash ^ (hash >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	hash = (hash ^ (hash >> 27)) * UINT64_C(0x94d049bb133111eb);
	return hash ^ (hash >> 31);
}

/* The hash for each of the blocks that a key takes in a blocked layer. */
static inline uint64_t
bf_round_hash(uint64_t hash, uint32_t round)
{
	return round == 0 ? hash : bf_remix(hash, round);
}

/* A number below `range` that rises with the hash: the high half of their 128-bit product. */
static inline uint64_t
bf_scale(uint64_t hash, uint64_t range)
{
#if defined(__SIZEOF_INT128__) && !defined(__wasm__)
	return (uint64_t) ((unsigned __int128) hash * range >> 64);
#else
	uint64_t hash_low = (uint32_t) hash, range_low = (uint32_t) range;
	uint64_t middle = (hash >> 32) * range_low + (hash_low * range_low >> 32);

	return (hash >> 32) * (range >> 32) + (middle >> 32) +
		   ((hash_low * (range >> 32) + (uint32_t) middle) >> 32);
#endif
}

/* Hashed once more, so that the keys of one shard still spread over all of its filter. */
static inline uint32_t
bf_shard_of(uint64_t hash, uint32_t shards)
{
	return (uint32_t) (bf_hash_int64((int64_t) hash) % shards);
}

#endif

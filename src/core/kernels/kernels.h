/*
 * The inner loops over split blocks, once for each instruction set. All give identical bytes.
 *
 * A block is eight 32-bit words. The high half of a hash picks the block; the low half, multiplied
 * by one salt for each word, picks a bit in that word. This is Parquet's layout.
 */
#ifndef BF_CORE_KERNELS_KERNELS_H
#define BF_CORE_KERNELS_KERNELS_H

#include <stdbool.h>

#include "core/bytes.h"

/* The most hashes that a kind's batch functions get in one call. */
#define BF_BATCH 512

#define BF_BLOCK_WORDS 8
#define BF_BLOCK_BYTES 32
#define BF_BLOCK_BITS 256

static const uint32_t bf_salts[BF_BLOCK_WORDS] = {
	0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
};

/* How full a layer is. Sums of integers, so they do not depend on the order of the keys. */
typedef struct BfLoad
{
	uint64_t set_bits; /* or the bits of all counters or slots that are in use */
	uint64_t weight; /* of blocks: the sum of the products of each block's eight bit counts */
} BfLoad;

/* Blocks may lie at any address. */
typedef struct BfKernels
{
	const char *name;
	bool (*runs_here)(void);

	/* hashes[i] = bf_hash_int64(keys[i]). The two arrays may be the same. */
	void (*hash_int64)(const int64_t *keys, size_t count, uint64_t *hashes);
	void (*insert)(uint8_t *blocks, uint32_t block_count, const uint64_t *hashes, size_t count);
	void (*probe)(const uint8_t *blocks, uint32_t block_count, const uint64_t *hashes, size_t count,
				  bool *maybe_present);

	/* Optional: hashes integer keys and inserts or probes them, faster than in turn. */
	void (*insert_int64)(uint8_t *blocks, uint32_t block_count, const int64_t *keys, size_t count);
	void (*probe_int64)(const uint8_t *blocks, uint32_t block_count, const int64_t *keys,
						size_t count, bool *maybe_present);

	bool (*block_may_contain)(const uint8_t *block, uint64_t hash);

	/* Adds the load of `a | b` to `load`. The two may be the same. */
	void (*measure)(const uint8_t *a, const uint8_t *b, size_t block_count, BfLoad *load);
} BfKernels;

/* Every set built for this architecture, fastest first, then NULL. */
extern const BfKernels *const bf_all_kernels[];

/* The set in use: the scalar one until bf_choose_kernels has run. */
extern const BfKernels *bf_kernels;
extern void bf_choose_kernels(void);

static inline size_t
bf_block_offset(uint64_t hash, uint32_t block_count)
{
	return (size_t) (((hash >> 32) * block_count) >> 32) * BF_BLOCK_BYTES;
}

#if defined(__x86_64__)
#define BF_X86_KERNELS
#elif defined(__aarch64__) && !defined(__AARCH64EB__)
#define BF_NEON_KERNELS
#endif

extern const BfKernels bf_scalar_kernels;
extern const BfKernels bf_avx2_kernels;
extern const BfKernels bf_avx512_kernels;
extern const BfKernels bf_neon_kernels;

#endif

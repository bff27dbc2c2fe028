/*
 * The kernels for x86-64. A block is one AVX2 register, so AVX-512 adds nothing to insert and
 * probe; it is used for its 64-bit multiplication, in hashing.
 */
#include "core/kernels/kernels.h"

#ifdef BF_X86_KERNELS

#include <immintrin.h>

#define AVX2 "avx2,bmi2"
#define KERNEL __attribute__((target(AVX2)))

KERNEL static inline __m256i
load_block(const void *block)
{
	return _mm256_loadu_si256(block);
}

KERNEL static inline __m256i
block_mask(uint64_t hash)
{
	__m256i salted = _mm256_mullo_epi32(_mm256_set1_epi32((int) hash), load_block(bf_salts));

	return _mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_srli_epi32(salted, 27));
}

KERNEL static inline void
block_insert(uint8_t *block, uint64_t hash)
{
	_mm256_storeu_si256((void *) block, _mm256_or_si256(load_block(block), block_mask(hash)));
}

KERNEL static inline bool
block_may_contain(const uint8_t *block, uint64_t hash)
{
	return _mm256_testc_si256(load_block(block), block_mask(hash));
}

KERNEL static inline __m256i
word_counts(__m256i block)
{
	const __m256i table =
		_mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
	const __m256i nibble = _mm256_set1_epi8(0x0f);
	__m256i low = _mm256_shuffle_epi8(table, _mm256_and_si256(block, nibble));
	__m256i high =
		_mm256_shuffle_epi8(table, _mm256_and_si256(_mm256_srli_epi16(block, 4), nibble));
	__m256i halves = _mm256_maddubs_epi16(_mm256_add_epi8(low, high), _mm256_set1_epi8(1));

	return _mm256_madd_epi16(halves, _mm256_set1_epi16(1));
}

KERNEL static void
measure(const uint8_t *a, const uint8_t *b, size_t block_count, BfLoad *load)
{
	__m256i set_bits = _mm256_setzero_si256();
	__m128i weight = _mm_setzero_si128();

	for (size_t at = 0; at < block_count * BF_BLOCK_BYTES; at += BF_BLOCK_BYTES)
	{
		__m256i counts = word_counts(_mm256_or_si256(load_block(a + at), load_block(b + at)));
		__m256i pairs = _mm256_mul_epu32(counts, _mm256_srli_epi64(counts, 32));
		__m256i quads = _mm256_mul_epu32(pairs, _mm256_srli_si256(pairs, 8));

		set_bits = _mm256_add_epi64(set_bits, _mm256_sad_epu8(counts, _mm256_setzero_si256()));
		weight = _mm_add_epi64(weight, _mm_mul_epu32(_mm256_castsi256_si128(quads),
													 _mm256_extracti128_si256(quads, 1)));
	}
	load->set_bits += set_bits[0] + set_bits[1] + set_bits[2] + set_bits[3];
	load->weight += weight[0];
}

#include "core/kernels/kernel_loops.h"

/*
 * XXH64 of 8 bytes for many keys at once, which the library does not offer. Its steps depend on
 * each other, so four registers of four keys go through them side by side.
 */
typedef uint64_t Lanes __attribute__((vector_size(32)));
typedef Lanes (*Multiply)(Lanes lanes, uint64_t factor);

#define LANES 4
#define REGISTERS 4
#define GROUP ((size_t) LANES * REGISTERS)
#define STEPS 6
#define ROTATE_LEFT(lanes, by) (((lanes) << (by)) | ((lanes) >> (64 - (by))))
#define INLINE KERNEL static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

/* AVX2 multiplies only 32-bit halves. */
INLINE Lanes
multiply_by_halves(Lanes lanes, uint64_t factor)
{
	__m256i low = _mm256_mul_epu32((__m256i) lanes, _mm256_set1_epi64x((int64_t) factor));
	__m256i cross =
		_mm256_mullo_epi32((__m256i) lanes, _mm256_set1_epi64x((int64_t) ROTATE_LEFT(factor, 32)));

	cross = _mm256_add_epi32(cross, _mm256_slli_epi64(cross, 32));
	return (Lanes) _mm256_add_epi32(low, _mm256_blend_epi32(cross, _mm256_setzero_si256(), 0x55));
}

INLINE Lanes
multiply_whole(Lanes lanes, uint64_t factor)
{
	return lanes * factor;
}

INLINE Lanes
hash_step(Lanes hash, size_t step, Multiply multiply)
{
	switch (step)
	{
		case 0:
			return multiply(hash, XXH_PRIME64_2);
		case 1:
			return multiply(ROTATE_LEFT(hash, 31), XXH_PRIME64_1) ^ (XXH_PRIME64_5 + 8);
		case 2:
			return multiply(ROTATE_LEFT(hash, 27), XXH_PRIME64_1) + XXH_PRIME64_4;
		case 3:
			return multiply(hash ^ (hash >> 33), XXH_PRIME64_2);
		case 4:
			return multiply(hash ^ (hash >> 29), XXH_PRIME64_3);
		default:
			return hash ^ (hash >> 32);
	}
}

INLINE void
hash_in_lanes(const int64_t *keys, size_t count, uint64_t *hashes, Multiply multiply)
{
	size_t i = 0;

	for (; i + GROUP <= count; i += GROUP)
	{
		Lanes group[REGISTERS];

		UNROLLED
		for (size_t r = 0; r < REGISTERS; r++)
			group[r] = (Lanes) load_block(keys + i + LANES * r);
		UNROLLED
		for (size_t step = 0; step < STEPS; step++)
		{
			UNROLLED
			for (size_t r = 0; r < REGISTERS; r++)
				group[r] = hash_step(group[r], step, multiply);
		}
		UNROLLED
		for (size_t r = 0; r < REGISTERS; r++)
			memcpy(hashes + i + LANES * r, &group[r], sizeof(Lanes));
	}
	hash_one_by_one(keys + i, count - i, hashes + i);
}

/*
 * Integer keys go through a pipeline: while one group is hashed, an earlier one's blocks are
 * prefetched and a still earlier one's are used. Woven together step by step, the hashing hides in
 * the wait for memory; as separate passes they take a third longer.
 */
#define PREFETCH_LAG (2 * GROUP)
#define USE_LAG (4 * GROUP)
#define RING (8 * GROUP)
#define KEYS_AHEAD 2048 /* bytes */

typedef struct Place
{
	uint32_t hash; /* the low half */
	uint32_t offset; /* of the block */
} Place;

typedef struct Pipeline
{
	uint8_t *blocks;
	uint32_t block_count;
	const int64_t *keys;
	bool inserts;
	bool *maybe_present;
	Multiply multiply;
} Pipeline;

INLINE void
advance(Pipeline pipe, Place *ring, size_t at, bool hashing, bool prefetching, bool using)
{
	const Place *to_prefetch = ring + (at - PREFETCH_LAG) % RING;
	const Place *to_use = ring + (at - USE_LAG) % RING;
	Lanes group[REGISTERS] = {0};

	/* The CPU's own prefetching falls behind among so many misses. */
	for (size_t i = 0; i < GROUP && hashing; i += GROUP / 2)
		__builtin_prefetch((const void *) ((uintptr_t) (pipe.keys + at + i) + KEYS_AHEAD), 0, 0);
	UNROLLED
	for (size_t r = 0; r < REGISTERS && hashing; r++)
		group[r] = (Lanes) load_block(pipe.keys + at + LANES * r);
	UNROLLED
	for (size_t step = 0; step < STEPS; step++)
	{
		UNROLLED
		for (size_t r = 0; r < REGISTERS && hashing; r++)
			group[r] = hash_step(group[r], step, pipe.multiply);
		UNROLLED
		for (size_t i = GROUP * step / STEPS; i < GROUP * (step + 1) / STEPS; i++)
		{
			if (prefetching)
				__builtin_prefetch(pipe.blocks + to_prefetch[i].offset);
			if (using && pipe.inserts)
				block_insert(pipe.blocks + to_use[i].offset, to_use[i].hash);
			else if (using)
				pipe.maybe_present[at - USE_LAG + i] =
					block_may_contain(pipe.blocks + to_use[i].offset, to_use[i].hash);
		}
		__asm__ volatile("" ::: "memory"); /* keeps the compiler from unweaving it */
	}
	UNROLLED
	for (size_t r = 0; r < REGISTERS && hashing; r++)
	{
		__m256i block =
			_mm256_mul_epu32((__m256i) (group[r] >> 32), _mm256_set1_epi64x(pipe.block_count));

		_mm256_storeu_si256(
			(void *) (ring + at % RING + LANES * r),
			_mm256_blend_epi32((__m256i) group[r], _mm256_slli_epi32(block, 5), 0xaa));
	}
}

INLINE void
run_pipeline(Pipeline pipe, size_t count)
{
	Place ring[RING];
	size_t grouped = count - count % GROUP;
	uint64_t rest[GROUP] = {0};

	hash_one_by_one(pipe.keys + grouped, count - grouped, rest);
	prime(pipe.blocks, pipe.block_count, rest, count - grouped);
	for (size_t at = 0; grouped > 0 && at < grouped + USE_LAG; at += GROUP)
	{
		for (; at >= USE_LAG && at < grouped; at += GROUP)
			advance(pipe, ring, at, true, true, true);
		if (at < grouped)
			advance(pipe, ring, at, true, at >= PREFETCH_LAG, false);
		else
			advance(pipe, ring, at, false, at >= PREFETCH_LAG && at < grouped + PREFETCH_LAG,
					at >= USE_LAG);
	}
	if (pipe.inserts)
		insert_batch(pipe.blocks, pipe.block_count, rest, count - grouped);
	else
		probe_batch(pipe.blocks, pipe.block_count, rest, count - grouped,
					pipe.maybe_present + grouped);
}

static bool
has_avx2(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

static bool
has_avx512(void)
{
	return has_avx2() && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

#define DEFINE_KERNELS(set, features, multiply) \
	__attribute__((target(features))) static void hash_##set(const int64_t *keys, size_t count, \
															 uint64_t *hashes) \
	{ \
		hash_in_lanes(keys, count, hashes, multiply); \
	} \
	__attribute__((target(features))) static void insert_##set( \
		uint8_t *blocks, uint32_t block_count, const int64_t *keys, size_t count) \
	{ \
		run_pipeline((Pipeline){blocks, block_count, keys, true, NULL, multiply}, count); \
	} \
	__attribute__((target(features))) static void probe_##set( \
		const uint8_t *blocks, uint32_t block_count, const int64_t *keys, size_t count, \
		bool *passes) \
	{ \
		run_pipeline((Pipeline){(uint8_t *) blocks, block_count, keys, false, passes, multiply}, \
					 count); \
	} \
	const BfKernels bf_##set##_kernels = { \
		.name = #set, \
		.runs_here = has_##set, \
		.hash_int64 = hash_##set, \
		.insert = insert_batch, \
		.probe = probe_batch, \
		.insert_int64 = insert_##set, \
		.probe_int64 = probe_##set, \
		.block_may_contain = block_may_contain, \
		.measure = measure, \
	}

DEFINE_KERNELS(avx2, AVX2, multiply_by_halves);
DEFINE_KERNELS(avx512, AVX2 ",avx512f,avx512dq,avx512vl", multiply_whole);

#endif

/*
 * The kernels for x86-64. A block is one AVX2 register, so AVX-512 adds nothing to insert and
 * probe; it is used for its 64-bit multiplication, in hashing.
 */
#include "core/kernels.h"

#ifdef BF_X86_KERNELS

#include <immintrin.h>

#define KERNEL __attribute__((target("avx2,bmi2")))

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

#include "core/kernel_loops.h"

typedef uint64_t Lanes __attribute__((vector_size(32)));

#define LANES (sizeof(Lanes) / sizeof(uint64_t))
#define ROTATE_LEFT(lanes, by) (((lanes) << (by)) | ((lanes) >> (64 - (by))))

/* XXH64 of 8 bytes, four keys at a time, which the library does not offer. */
KERNEL static inline __attribute__((always_inline)) void
hash_in_lanes(const int64_t *keys, size_t count, uint64_t *hashes)
{
	size_t i = 0;

	for (; i + LANES <= count; i += LANES)
	{
		Lanes hash;

		memcpy(&hash, keys + i, sizeof(hash));
		hash *= XXH_PRIME64_2;
		hash = (ROTATE_LEFT(hash, 31) * XXH_PRIME64_1) ^ (XXH_PRIME64_5 + 8);
		hash = ROTATE_LEFT(hash, 27) * XXH_PRIME64_1 + XXH_PRIME64_4;
		hash = (hash ^ (hash >> 33)) * XXH_PRIME64_2;
		hash = (hash ^ (hash >> 29)) * XXH_PRIME64_3;
		hash ^= hash >> 32;
		memcpy(hashes + i, &hash, sizeof(hash));
	}
	hash_one_by_one(keys + i, count - i, hashes + i);
}

KERNEL static void
hash_avx2(const int64_t *keys, size_t count, uint64_t *hashes)
{
	hash_in_lanes(keys, count, hashes);
}

__attribute__((target("avx2,bmi2,avx512f,avx512dq,avx512vl"))) static void
hash_avx512(const int64_t *keys, size_t count, uint64_t *hashes)
{
	hash_in_lanes(keys, count, hashes);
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

#define BLOCK_KERNELS \
	.insert = insert_batch, .probe = probe_batch, .block_may_contain = block_may_contain, \
	.measure = measure

const BfKernels bf_avx2_kernels = {
	.name = "avx2", .runs_here = has_avx2, .hash_int64 = hash_avx2, BLOCK_KERNELS};

const BfKernels bf_avx512_kernels = {
	.name = "avx512", .runs_here = has_avx512, .hash_int64 = hash_avx512, BLOCK_KERNELS};

#endif

/* Every kernel set that runs on this CPU, against fixed vectors and against the scalar set. */
#include "core/kernels/kernels.h"

#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "core/hash.h"
#include "host.h"

static const BfKernels *kernels;

/* Around the vector widths, the prefetch distance and the batch size. */
static const size_t counts[] = {0,	1,	2,	3,	4,	5,	7,	 8,	  9,  15,
								17, 31, 32, 33, 63, 65, 129, 511, 512};

/* The hashes and the three blocks were computed from docs/format.md by a separate program. */
static void
match_the_fixed_vectors(void)
{
	static const int64_t keys[] = {0, 1, -1, 42, INT64_MAX, INT64_MIN, 1234567890123};
	static const uint64_t expected_hashes[] = {
		0x34c96acdcadb1bbb, 0x9f29cb17a2a49995, 0x85d136adb773c6c9, 0xb556806fb6d14353,
		0xff70cc60366e770c, 0x3f425eacf01544e0, 0xd9d5580c14aa025d};
	static const uint32_t expected_words[] = {
		0x00000201, 0x04010000, 0x00003000, 0x02020000, 0x00080010, 0x10000002,
		0x00404000, 0x00004008, 0x0a000000, 0x02000800, 0x02000020, 0x10020000,
		0x04000010, 0x08000004, 0x00100040, 0x40000100, 0x00000501, 0x20004080,
		0xc0000008, 0x01004400, 0x20008400, 0x0008c000, 0x28000040, 0x02000012};
	uint64_t hashes[LENGTH(keys)];
	uint8_t blocks[3 * BF_BLOCK_BYTES] = {0};
	bool passes[LENGTH(keys)];
	BfLoad load = {0};

	kernels->hash_int64(keys, LENGTH(keys), hashes);
	CHECK(memcmp(hashes, expected_hashes, sizeof(hashes)) == 0);
	kernels->insert(blocks, 3, hashes, LENGTH(keys));
	for (size_t i = 0; i < LENGTH(expected_words); i++)
		CHECK(bf_load32(blocks + 4 * i) == expected_words[i]);
	kernels->probe(blocks, 3, hashes, LENGTH(keys), passes);
	for (size_t i = 0; i < LENGTH(keys); i++)
		CHECK(passes[i]);
	kernels->measure(blocks, blocks, 3, &load);
	CHECK(load.set_bits == 56 && load.weight == 7073);
}

/* Of exactly this length, so that the sanitizer sees any overrun. */
static uint64_t *
random_words(size_t count)
{
	uint64_t *words = allocate(count * sizeof(uint64_t));

	for (size_t i = 0; i < count; i++)
		words[i] = random_bits();
	return words;
}

static void
hash_as_xxh64_does(void)
{
	for (size_t c = 0; c < LENGTH(counts); c++)
	{
		uint64_t *keys = random_words(counts[c]);
		uint64_t *hashes = random_words(counts[c]);

		describe_case("%s, %zu keys", kernels->name, counts[c]);
		kernels->hash_int64((const int64_t *) keys, counts[c], hashes);
		for (size_t i = 0; i < counts[c]; i++)
			CHECK(hashes[i] == bf_hash_int64((int64_t) keys[i]));
		kernels->hash_int64((const int64_t *) keys, counts[c], keys);
		CHECK(memcmp(keys, hashes, counts[c] * sizeof(uint64_t)) == 0);
		free(keys);
		free(hashes);
	}
}

static void
compare_probes(const uint8_t *blocks, uint32_t block_count, const uint64_t *hashes, size_t count)
{
	bool *passes = allocate(count);

	kernels->probe(blocks, block_count, hashes, count, passes);
	for (size_t i = 0; i < count; i++)
	{
		const uint8_t *block = blocks + bf_block_offset(hashes[i], block_count);
		bool expected = bf_scalar_kernels.block_may_contain(block, hashes[i]);

		CHECK(passes[i] == expected);
		CHECK(kernels->block_may_contain(block, hashes[i]) == expected);
	}
	free(passes);
}

static void
compare_loads(const uint8_t *a, const uint8_t *b, uint32_t block_count)
{
	BfLoad load = {.set_bits = 5, .weight = 7};
	BfLoad expected = load;

	kernels->measure(a, b, block_count, &load);
	bf_scalar_kernels.measure(a, b, block_count, &expected);
	CHECK(load.set_bits == expected.set_bits && load.weight == expected.weight);
}

static void
compare_with_scalar(uint32_t block_count, size_t misalignment)
{
	size_t size = (size_t) block_count * BF_BLOCK_BYTES;
	uint8_t *allocation = allocate(misalignment + size);
	uint8_t *blocks = allocation + misalignment;
	uint8_t *start = allocate(size);
	uint8_t *expected = allocate(size);

	/* Seven bits in eight are set, so that a third of all hashes pass. */
	for (size_t at = 0; at < size; at += 8)
	{
		uint64_t word = 0;

		for (int i = 0; i < 3; i++)
			word |= random_bits();
		bf_store64(start + at, word);
	}
	for (size_t c = 0; c < LENGTH(counts); c++)
	{
		uint64_t *hashes = random_words(counts[c]);

		describe_case("%s, %u blocks at offset %zu, %zu keys", kernels->name, block_count,
					  misalignment, counts[c]);
		if (counts[c] >= 3)
		{
			hashes[0] = 0;
			hashes[1] = UINT64_MAX;
		}
		memcpy(blocks, start, size);
		memcpy(expected, start, size);
		compare_probes(blocks, block_count, hashes, counts[c]);
		kernels->insert(blocks, block_count, hashes, counts[c]);
		for (size_t i = 0; i < counts[c]; i++)
			bf_scalar_kernels.insert(expected, block_count, &hashes[i], 1);
		CHECK(memcmp(blocks, expected, size) == 0);
		free(hashes);
	}
	compare_loads(blocks, blocks, block_count);
	compare_loads(start + size - BF_BLOCK_BYTES, blocks, 1);
	for (size_t at = 0; at < size; at += 8)
		bf_store64(start + at, random_bits());
	compare_loads(blocks, start, block_count);
	free(allocation);
	free(start);
	free(expected);
}

/* The largest layer is big enough to be prefetched. */
static void
agree_with_scalar_at_any_alignment(void)
{
	static const uint32_t block_counts[] = {1, 2, 3, 7, 100};

	for (size_t b = 0; b < LENGTH(block_counts); b++)
	{
		for (size_t misalignment = 0; misalignment <= BF_BLOCK_BYTES; misalignment++)
			compare_with_scalar(block_counts[b], misalignment);
	}
	compare_with_scalar(140001, 1);
}

static void
compare_integer_paths(uint32_t block_count, size_t count)
{
	size_t size = (size_t) block_count * BF_BLOCK_BYTES;
	uint8_t *allocation = memset(allocate(size + 1), 0, size + 1);
	uint8_t *blocks = allocation + 1;
	uint8_t *expected = memset(allocate(size), 0, size);
	int64_t *keys = (int64_t *) random_words(count);
	bool *passes = allocate(count);

	describe_case("%s, %u blocks, %zu keys", kernels->name, block_count, count);
	kernels->insert_int64(blocks, block_count, keys, count);
	for (size_t i = 0; i < count; i++)
	{
		bf_scalar_kernels.insert(expected, block_count, &(uint64_t){bf_hash_int64(keys[i])}, 1);
		keys[i] ^= (int64_t) random_below(2);
	}
	CHECK(memcmp(blocks, expected, size) == 0);
	kernels->probe_int64(blocks, block_count, keys, count, passes);
	for (size_t i = 0; i < count; i++)
	{
		uint64_t hash = bf_hash_int64(keys[i]);

		CHECK(passes[i] == bf_scalar_kernels.block_may_contain(
							   blocks + bf_block_offset(hash, block_count), hash));
	}
	free(allocation);
	free(expected);
	free(keys);
	free(passes);
}

/* Every count up to twice a pipeline's length, to stop it at each stage of filling and draining. */
static void
take_integer_keys_as_their_hashes(void)
{
	for (size_t count = 0; count < 300; count++)
		compare_integer_paths(1 + random_below(100), count);
	compare_integer_paths(140001, 100003);
}

static void
need_every_one_of_a_keys_bits(void)
{
	for (int trial = 0; trial < 100; trial++)
	{
		uint8_t own[BF_BLOCK_BYTES] = {0};
		uint64_t hash = random_bits();

		kernels->insert(own, 1, &hash, 1);
		for (int bit = 0; bit < BF_BLOCK_BITS; bit++)
		{
			uint8_t block[BF_BLOCK_BYTES];

			memset(block, 0xff, sizeof(block));
			block[bit / 8] ^= 1 << bit % 8;
			CHECK(kernels->block_may_contain(block, hash) == !(own[bit / 8] >> bit % 8 & 1));
		}
	}
}

static void
measure_full_blocks_without_overflow(void)
{
	const size_t block_count = 70000;
	uint8_t *blocks = allocate(block_count * BF_BLOCK_BYTES);
	BfLoad load = {0};

	memset(blocks, 0xff, block_count * BF_BLOCK_BYTES);
	kernels->measure(blocks, blocks, block_count, &load);
	CHECK(load.set_bits == block_count * BF_BLOCK_BITS);
	CHECK(load.weight == (uint64_t) block_count << 40);
	free(blocks);
}

int
main(void)
{
	const BfKernels *fastest = NULL;

	for (const BfKernels *const *each = bf_all_kernels; *each != NULL; each++)
	{
		kernels = *each;
		if (kernels->runs_here != NULL && !kernels->runs_here())
		{
			printf(" %s kernels: skipped on this CPU\n", kernels->name);
			continue;
		}
		printf(" %s kernels\n", kernels->name);
		if (fastest == NULL)
			fastest = kernels;
		RUN(match_the_fixed_vectors);
		RUN(hash_as_xxh64_does);
		RUN(agree_with_scalar_at_any_alignment);
		if (kernels->insert_int64 != NULL)
			RUN(take_integer_keys_as_their_hashes);
		RUN(need_every_one_of_a_keys_bits);
		RUN(measure_full_blocks_without_overflow);
	}
	bf_choose_kernels();
	CHECK(bf_kernels == fastest);
	return 0;
}

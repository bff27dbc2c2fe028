/* The kernels in plain C, for any CPU and either byte order. */
#include "core/kernels/kernels.h"

#define KERNEL

static inline uint32_t
word_mask(uint64_t hash, size_t word)
{
	return UINT32_C(1) << (((uint32_t) hash * bf_salts[word]) >> 27);
}

static inline void
block_insert(uint8_t *block, uint64_t hash)
{
	for (size_t word = 0; word < BF_BLOCK_WORDS; word++)
		bf_store32(block + 4 * word, bf_load32(block + 4 * word) | word_mask(hash, word));
}

static inline bool
block_may_contain(const uint8_t *block, uint64_t hash)
{
	uint32_t missing = 0;

	for (size_t word = 0; word < BF_BLOCK_WORDS; word++)
		missing |= word_mask(hash, word) & ~bf_load32(block + 4 * word);
	return missing == 0;
}

static void
measure(const uint8_t *a, const uint8_t *b, size_t block_count, BfLoad *load)
{
	for (size_t block = 0; block < block_count; block++)
	{
		uint64_t product = 1;

		for (int word = 0; word < BF_BLOCK_WORDS; word++, a += 4, b += 4)
		{
			int bits = __builtin_popcount(bf_load32(a) | bf_load32(b));

			load->set_bits += bits;
			product *= bits;
		}
		load->weight += product;
	}
}

#include "core/kernels/kernel_loops.h"

const BfKernels bf_scalar_kernels = {
	.name = "scalar",
	.hash_int64 = hash_one_by_one,
	.insert = insert_batch,
	.probe = probe_batch,
	.block_may_contain = block_may_contain,
	.measure = measure,
};

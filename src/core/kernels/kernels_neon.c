/* The kernels for 64-bit Arm, where NEON is always present. A block is two registers. */
#include "core/kernels/kernels.h"

#ifdef BF_NEON_KERNELS

#include <arm_neon.h>

#define KERNEL

/* The key's bit in each of the four words of one half of a block. */
static inline uint8x16_t
half_mask(uint64_t hash, size_t half)
{
	uint32x4_t bits = vshrq_n_u32(vmulq_n_u32(vld1q_u32(bf_salts + 4 * half), (uint32_t) hash), 27);

	return vreinterpretq_u8_u32(vshlq_u32(vdupq_n_u32(1), vreinterpretq_s32_u32(bits)));
}

static inline void
block_insert(uint8_t *block, uint64_t hash)
{
	vst1q_u8(block, vorrq_u8(vld1q_u8(block), half_mask(hash, 0)));
	vst1q_u8(block + 16, vorrq_u8(vld1q_u8(block + 16), half_mask(hash, 1)));
}

static inline bool
block_may_contain(const uint8_t *block, uint64_t hash)
{
	uint8x16_t missing = vorrq_u8(vbicq_u8(half_mask(hash, 0), vld1q_u8(block)),
								  vbicq_u8(half_mask(hash, 1), vld1q_u8(block + 16)));

	return vmaxvq_u32(vreinterpretq_u32_u8(missing)) == 0;
}

/* Counts the set bits of `a | b` in each of four words. */
static inline uint32x4_t
word_counts(const uint8_t *a, const uint8_t *b)
{
	return vpaddlq_u16(vpaddlq_u8(vcntq_u8(vorrq_u8(vld1q_u8(a), vld1q_u8(b)))));
}

static void
measure(const uint8_t *a, const uint8_t *b, size_t block_count, BfLoad *load)
{
	for (size_t at = 0; at < block_count * BF_BLOCK_BYTES; at += BF_BLOCK_BYTES)
	{
		uint32x4_t low = word_counts(a + at, b + at);
		uint32x4_t high = word_counts(a + at + 16, b + at + 16);

		/* The product of four counts fits in 32 bits, but that of all eight needs 64. */
		uint32x4_t pairs = vmulq_u32(low, high);
		uint64x2_t quads = vmull_u32(vget_low_u32(pairs), vget_high_u32(pairs));

		load->set_bits += vaddvq_u32(vaddq_u32(low, high));
		load->weight += vgetq_lane_u64(quads, 0) * vgetq_lane_u64(quads, 1);
	}
}

#include "core/kernels/kernel_loops.h"

const BfKernels bf_neon_kernels = {
	.name = "neon",
	.hash_int64 = hash_one_by_one,
	.insert = insert_batch,
	.probe = probe_batch,
	.block_may_contain = block_may_contain,
	.measure = measure,
};

#endif

/*
 * The counting Bloom filter: the classic one with a 4-bit counter in place of each bit.
 *
 * A counter that reaches 15 has lost count and stays there, so no removal can clear it under
 * another key.
 */
#include "core/kind.h"

#define CELL_BITS 4
#define STUCK 15U
#define EACH_COUNTER(value) (UINT64_C(0x1111111111111111) * (value))

static inline bool
mark(uint8_t *data, uint32_t cell)
{
	uint32_t shift = cell % 2 * CELL_BITS;
	uint32_t before = data[cell / 2] >> shift & STUCK;

	data[cell / 2] += (uint32_t) (before != STUCK) << shift;
	return before == 0;
}

static inline uint32_t
count_used(uint64_t word)
{
	word |= word >> 2;
	return (uint32_t) __builtin_popcountll((word | word >> 1) & EACH_COUNTER(1));
}

/* The top bits are added apart, so that no carry leaves its counter. */
static inline uint64_t
add_cells(uint64_t a, uint64_t b)
{
	uint64_t low_sums = (a & EACH_COUNTER(7)) + (b & EACH_COUNTER(7));
	uint64_t overflows = ((a & b) | ((a | b) & low_sums)) & EACH_COUNTER(8);

	return low_sums | ((a | b) & EACH_COUNTER(8)) | (overflows >> 3) * STUCK;
}

/* ~b is 15 - b, so the complement of the capped sum is what b has above a, or 0. */
static inline uint64_t
least_cells(uint64_t a, uint64_t b)
{
	return b - ~add_cells(~b, a);
}

#include "core/kinds/cell_layer.h"

static uint32_t
count_copies(const BfLayer *layer, uint64_t hash, BfSource *source)
{
	uint32_t least = STUCK;

	for (uint32_t round = 0; round < layer->shape.hashes && least > 0; round++)
	{
		uint32_t counter = read_cell(layer, source, next_cell(&hash, cell_count(layer)));

		least = BF_MIN(least, counter);
	}
	return least;
}

/* A key that was never added can meet a counter twice, and find it empty the second time. */
static void
remove_copy(BfLayer *layer, uint64_t hash)
{
	for (uint32_t round = 0; round < layer->shape.hashes; round++)
	{
		uint32_t cell = next_cell(&hash, cell_count(layer));
		uint32_t counter = read_cell(layer, NULL, cell);

		if (counter > 0 && counter < STUCK)
			layer->data[cell / 2] -= 1U << (cell % 2 * CELL_BITS);
	}
}

const BfKind bf_counting_kind = {
	.name = "counting",
	.code = 3,
	.shape_rule = "A counting filter takes 4 bits for each counter, and 1 to 128 hashes.",
	CELL_LAYER_MEMBERS,
	.max_count = STUCK,
	.count = count_copies,
	.remove = remove_copy,
};

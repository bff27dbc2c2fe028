/* Bloom's filter as the textbooks have it: a key sets k bits anywhere among m. */
#include "core/kind.h"

#define CELL_BITS 1

static inline bool
mark(uint8_t *data, uint32_t cell)
{
	uint32_t before = data[cell / 8];

	data[cell / 8] = (uint8_t) (before | 1U << cell % 8);
	return (before >> cell % 8 & 1) == 0;
}

static inline uint32_t
count_used(uint64_t word)
{
	return (uint32_t) __builtin_popcountll(word);
}

static inline uint64_t
add_cells(uint64_t a, uint64_t b)
{
	return a | b;
}

static inline uint64_t
least_cells(uint64_t a, uint64_t b)
{
	return a & b;
}

#include "core/kinds/cell_layer.h"

const BfKind bf_classic_kind = {
	.name = "classic",
	.code = 2,
	.shape_rule = "A classic filter takes any number of bits, and 1 to 128 hashes.",
	CELL_LAYER_MEMBERS,
};

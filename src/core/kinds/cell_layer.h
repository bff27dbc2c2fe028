/*
 * The textbook layer, shared by the classic and counting kinds: m cells, of which a key marks k.
 *
 * A kind's file defines CELL_BITS and these four, and then includes this file:
 *
 *   mark(data, cell)      adds one to a cell, up to its maximum, and tells whether it was zero
 *   count_used(word)      how many of the cells in 64 bits are not zero
 *   add_cells(a, b)       the cells of two such words added, up to their maximum
 *   least_cells(a, b)     the lesser of each pair of them
 *
 * With a fraction s of the cells in use, an absent key passes with probability s^k.
 */
#include <math.h>

#include "core/hash.h"
#include "core/kind.h"
#include "core/kinds/lagged.h"
#include "core/memory.h"

#define CELLS_A_BYTE (8 / CELL_BITS)
#define CELLS_A_WORD (32 / CELL_BITS)
#define CELL_MAX ((1U << CELL_BITS) - 1)
#define MAX_CELLS ((uint32_t) (BF_MAX_BYTES * CELLS_A_BYTE))
#define MAX_HASHES 128

static inline uint32_t
cell_count(const BfLayer *layer)
{
	return layer->shape.bits / CELL_BITS;
}

/*
 * For each further cell, a hash steps through a multiplicative generator. Double hashing, h1 + i *
 * h2, would give a small layer so few patterns that absent keys share them: 383 times the target
 * rate at 100 keys and 1e-6.
 */
#define NEXT_ROUND UINT64_C(0xf1357aea2e62a9c5) /* from Steele and Vigna's tables */

static inline uint32_t
next_cell(uint64_t *hash, uint32_t cells)
{
	uint32_t cell = (uint32_t) bf_scale(*hash, cells);

	*hash *= NEXT_ROUND;
	return cell;
}

static inline size_t
word_offset(uint32_t cell)
{
	return (size_t) (cell / CELLS_A_WORD) * 4;
}

static inline uint32_t
cell_in_word(const uint8_t *word, uint32_t cell)
{
	return bf_load32(word) >> (cell * CELL_BITS % 32) & CELL_MAX;
}

static inline uint32_t
read_cell(const BfLayer *layer, BfSource *source, uint32_t cell)
{
	return cell_in_word(bf_layer_read(layer, source, word_offset(cell), 4), cell);
}

static inline uint32_t
fetch_cell(const uint8_t *data, uint32_t cells, uint64_t hash)
{
	uint32_t cell = next_cell(&hash, cells);

	__builtin_prefetch(data + cell / CELLS_A_BYTE);
	return cell;
}

static bool
is_valid_shape(BfShape shape)
{
	return shape.bits > 0 && shape.bits % CELL_BITS == 0 && shape.hashes > 0 &&
		   shape.hashes <= MAX_HASHES && shape.variant == 0;
}

/* Takes the cells in use to be five standard deviations above their mean. */
static bool
holds(const BfDemand *demand, uint32_t cells)
{
	uint64_t marks = demand->keys * demand->hashes;
	double clear = bf_power(1 - 1.0 / cells, marks);
	double variance = cells * clear * (1 - (1 + (double) marks / cells) * clear);
	double used = cells * (1 - clear) + 5 * sqrt(BF_MAX(variance, 0)) + 1;

	return bf_is_within_budget(demand,
							   bf_power(BF_MIN(used, (double) marks) / cells, demand->hashes));
}

static bool
shape_holds(BfShape shape, uint64_t keys, double budget)
{
	return holds(&(BfDemand){keys, shape.hashes, budget}, shape.bits / CELL_BITS);
}

/* Space is least with log2(1 / fpr) hashes. */
static bool
plan(uint64_t keys, double fpr, double budget, BfShape *shape)
{
	BfDemand demand = {.keys = keys, .hashes = 1, .budget = budget};

	while (demand.hashes < MAX_HASHES && fpr * bf_power(2, demand.hashes) < sqrt(0.5))
		demand.hashes++;
	*shape = (BfShape){.bits = CELL_BITS * bf_least_size(&demand, holds, MAX_CELLS),
					   .hashes = demand.hashes};
	return shape->bits > 0;
}

static bool
may_contain(const BfLayer *layer, uint64_t hash, BfSource *source)
{
	for (uint32_t round = 0; round < layer->shape.hashes; round++)
	{
		if (read_cell(layer, source, next_cell(&hash, cell_count(layer))) == 0)
			return false;
	}
	return true;
}

/*
 * Tests the first cell of every key, then the second cell of the keys that passed, and so on. That
 * way no branch has to wait for memory.
 */
static void
probe(const BfLayer *layer, const uint64_t *hashes, size_t count, bool *maybe_present)
{
	const uint8_t *data = layer->data;
	uint32_t cells = cell_count(layer);
	uint32_t standing[BF_BATCH];
	uint32_t wanted[BF_BATCH];
	uint64_t factor = 1;

	memset(maybe_present, false, count);
	for (uint32_t i = 0; i < count; i++)
		standing[i] = i;
	for (uint32_t round = 0; round < layer->shape.hashes && count > 0; round++)
	{
		size_t kept = 0;

		BF_LAGGED_LOOP(i, count, wanted[i] = fetch_cell(data, cells, hashes[standing[i]] * factor),
					   (standing[kept] = standing[i],
						kept += cell_in_word(data + word_offset(wanted[i]), wanted[i]) != 0));
		count = kept;
		factor *= NEXT_ROUND;
	}
	for (size_t i = 0; i < count; i++)
		maybe_present[standing[i]] = true;
}

/* Returns how many cells came into use. */
static inline __attribute__((always_inline)) uint64_t
mark_all(BfLayer *layer, const uint64_t *hashes, size_t count)
{
	uint8_t *data = layer->data;
	uint32_t cells = cell_count(layer);
	uint32_t wanted[BF_BATCH];
	uint64_t factor = 1;
	uint64_t fresh = 0;

	for (uint32_t round = 0; round < layer->shape.hashes; round++, factor *= NEXT_ROUND)
		BF_LAGGED_LOOP(i, count, wanted[i] = fetch_cell(data, cells, hashes[i] * factor),
					   fresh += mark(data, wanted[i]));
	return fresh;
}

static void
insert(BfLayer *layer, const uint64_t *hashes, size_t count)
{
	mark_all(layer, hashes, count);
}

/* The 64 bits from byte `at` on, with zeros for any that lie past the last cell. */
static inline uint64_t
word_at(const BfLayer *layer, size_t at)
{
	size_t bits_left = layer->shape.bits - 8 * at;

	return bf_load64(layer->data + at) & (bits_left < 64 ? bf_low_bits(bits_left) : UINT64_MAX);
}

static BfLoad
measure(const BfLayer *layer)
{
	uint64_t used = 0;

	for (size_t at = 0, end = bf_shape_bytes(layer->shape); at < end; at += 8)
		used += count_used(word_at(layer, at));
	return (BfLoad){.set_bits = CELL_BITS * used};
}

static BfLoad
measure_union(const BfLayer *a, const BfLayer *b)
{
	uint64_t used = 0;

	for (size_t at = 0, end = bf_shape_bytes(a->shape); at < end; at += 8)
		used += count_used(word_at(a, at) | word_at(b, at));
	return (BfLoad){.set_bits = CELL_BITS * used};
}

static double
rate_at(const BfLayer *layer, uint64_t set_bits)
{
	return bf_power((double) set_bits / layer->shape.bits, layer->shape.hashes);
}

static double
rate(const BfLayer *layer)
{
	return rate_at(layer, layer->load.set_bits);
}

static double
cardinality(const BfLayer *layer)
{
	double fill = (double) layer->load.set_bits / layer->shape.bits;

	if (fill == 1)
		return INFINITY;
	return log1p(-fill) / log1p(-1.0 / cell_count(layer)) / layer->shape.hashes;
}

static uint64_t
count_clear_cells(const BfLayer *layer, uint64_t hash)
{
	uint64_t clear = 0;

	for (uint32_t round = 0; round < layer->shape.hashes; round++)
		clear += read_cell(layer, NULL, next_cell(&hash, cell_count(layer))) == 0;
	return clear;
}

/* Keys go in one by one only when they might not all fit. */
static size_t
insert_within(BfLayer *layer, const uint64_t *hashes, size_t count, double limit)
{
	uint64_t *set_bits = &layer->load.set_bits;
	bool all_fit = rate_at(layer, *set_bits + CELL_BITS * count * layer->shape.hashes) <= limit;
	size_t step = all_fit ? count : 1;

	for (size_t i = 0; i < count; i += step)
	{
		uint64_t clear = all_fit ? 0 : count_clear_cells(layer, hashes[i]);

		if (clear > 0 && rate_at(layer, *set_bits + CELL_BITS * clear) > limit)
			return i;
		*set_bits += CELL_BITS * mark_all(layer, hashes + i, step);
	}
	return count;
}

static BfStatus
unite_within(BfLayer *into, const BfLayer *from, double limit, void *arena)
{
	size_t end = bf_shape_bytes(into->shape);
	BfLoad load = measure_union(into, from);

	(void) arena;
	if (rate_at(into, load.set_bits) > limit)
		return BF_FULL;
	bf_host_poll();
	for (size_t at = 0; at < end; at += 8)
		bf_store64(into->data + at, add_cells(word_at(into, at), word_at(from, at)));
	into->load = load;
	into->measured = true;
	return BF_OK;
}

static void
intersect(BfLayer *into, const BfLayer *from)
{
	for (size_t at = 0, end = bf_shape_bytes(into->shape); at < end; at += 8)
		bf_store64(into->data + at, least_cells(word_at(into, at), word_at(from, at)));
	into->measured = false;
}

/* The members of a BfKind that this file provides. */
#define CELL_LAYER_MEMBERS \
	.is_valid_shape = is_valid_shape, .default_hashes = 7, .plan = plan, .holds = shape_holds, \
	.measure_union = measure_union, .may_contain = may_contain, .probe = probe, .insert = insert, \
	.measure = measure, .rate = rate, .cardinality = cardinality, .insert_within = insert_within, \
	.unite_within = unite_within, .intersect = intersect

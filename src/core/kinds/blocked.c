/*
 * The split-block Bloom filter: a key sets one bit in each word of a block (see kernels.h).
 *
 * The chance that an absent key passes a block is the product, over its words, of the fraction of
 * bits set. So the rate of a layer can be read exactly from its bits. Blocks differ in load, and
 * the crowded ones make one block a key cost 40 bits a key at 1e-5, and 65 at 1e-6. Below 0.001 a
 * key therefore takes several independent blocks, and the rate is that of one block to the power of
 * their number.
 */
#include <math.h>

#include "core/hash.h"
#include "core/kind.h"

#define WORD_BITS 32.0
#define FULL_BLOCK_WEIGHT 0x1p40 /* 32 to the 8th */
#define MAX_BLOCKS (BF_MAX_BYTES / BF_BLOCK_BYTES)
#define MAX_ROUNDS 16 /* blocks a key */

static uint32_t
block_count(const BfLayer *layer)
{
	return layer->shape.bits / BF_BLOCK_BITS;
}

static uint32_t
round_count(const BfLayer *layer)
{
	return layer->shape.hashes / BF_BLOCK_WORDS;
}

static bool
is_valid_shape(BfShape shape)
{
	return shape.bits > 0 && shape.bits % BF_BLOCK_BITS == 0 && shape.hashes > 0 &&
		   shape.hashes % BF_BLOCK_WORDS == 0 && shape.hashes <= MAX_ROUNDS * BF_BLOCK_WORDS &&
		   shape.variant == 0;
}

/* Space is least when one block passes about 1% of keys; these are the points of equal size. */
static uint32_t
rounds_for(double fpr)
{
	static const double lowest_rate[] = {1e-3, 1e-5, 1e-7, 2e-9, 2e-11, 2e-13, 2e-15};
	uint32_t rounds = 1;

	while (rounds <= sizeof(lowest_rate) / sizeof(double) && fpr < lowest_rate[rounds - 1])
		rounds++;
	return rounds;
}

static double
eighth_power(double base)
{
	base *= base;
	base *= base;
	return base * base;
}

/*
 * A bound on the fraction of keys that pass one round, exceeded by under one layer in a million.
 *
 * A block's load is Poisson, which errs on the safe side, since the total is in fact fixed. The
 * first three moments of a word's fill at each load give those of a block's pass rate, and the
 * Cornish-Fisher expansion gives the tail of their average over the blocks.
 */
static double
tail_pass_rate(double insertions, double blocks)
{
	const double deviations = 5; /* 4.75 are one in a million; the rest covers the approximation */

	/*
	 * The expansion says 4, but stops at the third moment. By exact calculation that leaves seven
	 * layers in a million over budget where the tail is longest: near 32 blocks at a rate of 0.001.
	 */
	const double skew_weight = 7;
	double mean_load = insertions / blocks;

	if (mean_load > 600)
		return 1;

	double total = 0, moment1 = 0, moment2 = 0, moment3 = 0;
	double poisson = 1; /* up to a constant factor */
	double clear1 = 1, clear2 = 1, clear3 = 1; /* chance that 1, 2 and 3 given bits are all clear */

	for (int load = 0; load <= mean_load || poisson > total * 1e-30; load++)
	{
		double set1 = 1 - clear1;
		double set2 = 1 - 2 * clear1 + clear2;
		double set3 = 1 - 3 * clear1 + 3 * clear2 - clear3;

		total += poisson;
		moment1 += poisson * eighth_power(set1);
		moment2 += poisson * eighth_power((set1 + 31 * set2) / 32);
		moment3 += poisson * eighth_power((set1 + 3 * 31 * set2 + 31 * 30 * set3) / (32 * 32));
		poisson *= mean_load / (load + 1);
		clear1 *= 31.0 / 32;
		clear2 *= 30.0 / 32;
		clear3 *= 29.0 / 32;
	}

	double mean = moment1 / total;
	double variance = moment2 / total - mean * mean;
	double skew = moment3 / total - 3 * mean * variance - mean * mean * mean;

	if (variance < 1e-12 * mean * mean)
		return mean;
	return mean + deviations * sqrt(variance / blocks) +
		   skew_weight * BF_MAX(skew, 0) / variance / blocks;
}

static bool
holds(const BfDemand *demand, uint32_t blocks)
{
	uint32_t rounds = demand->hashes / BF_BLOCK_WORDS;
	double insertions = (double) demand->keys * rounds;

	/* The worst case, in which all keys set different bits of one block, settles the smallest
	 * filters. */
	if (bf_power(eighth_power(BF_MIN(insertions / WORD_BITS, 1)), rounds) <= demand->budget)
		return true;
	return bf_is_within_budget(demand, bf_power(tail_pass_rate(insertions, blocks), rounds));
}

static bool
shape_holds(BfShape shape, uint64_t keys, double budget)
{
	return holds(&(BfDemand){keys, shape.hashes, budget}, shape.bits / BF_BLOCK_BITS);
}

static bool
plan(uint64_t keys, double fpr, double budget, BfShape *shape)
{
	BfDemand demand = {.keys = keys, .hashes = rounds_for(fpr) * BF_BLOCK_WORDS, .budget = budget};

	*shape = (BfShape){.bits = BF_BLOCK_BITS * bf_least_size(&demand, holds, MAX_BLOCKS),
					   .hashes = demand.hashes};
	return shape->bits > 0;
}

static __attribute__((noinline)) bool
all_rounds_pass(const BfLayer *layer, uint64_t hash, BfSource *source)
{
	for (uint32_t round = 0; round < round_count(layer); round++)
	{
		uint64_t mixed = bf_round_hash(hash, round);
		size_t offset = bf_block_offset(mixed, block_count(layer));

		if (!bf_kernels->block_may_contain(bf_layer_read(layer, source, offset, BF_BLOCK_BYTES),
										   mixed))
			return false;
	}
	return true;
}

/* The usual case runs once a row, so it is kept free of a loop and its stack frame. */
static bool
may_contain(const BfLayer *layer, uint64_t hash, BfSource *source)
{
	if (layer->data == NULL || round_count(layer) > 1)
		return all_rounds_pass(layer, hash, source);
	return bf_kernels->block_may_contain(layer->data + bf_block_offset(hash, block_count(layer)),
										 hash);
}

static void
probe(const BfLayer *layer, const uint64_t *hashes, size_t count, bool *maybe_present)
{
	bf_kernels->probe(layer->data, block_count(layer), hashes, count, maybe_present);

	for (uint32_t round = 1; round < round_count(layer); round++)
	{
		uint16_t survivor[BF_BATCH];
		uint64_t mixed[BF_BATCH];
		bool passed[BF_BATCH];
		size_t survivors = 0;

		for (size_t i = 0; i < count; i++)
		{
			survivor[survivors] = (uint16_t) i;
			survivors += maybe_present[i];
		}
		if (survivors == 0)
			return;
		for (size_t i = 0; i < survivors; i++)
			mixed[i] = bf_remix(hashes[survivor[i]], round);
		bf_kernels->probe(layer->data, block_count(layer), mixed, survivors, passed);
		for (size_t i = 0; i < survivors; i++)
			maybe_present[survivor[i]] = passed[i];
	}
}

static void
insert(BfLayer *layer, const uint64_t *hashes, size_t count)
{
	bf_kernels->insert(layer->data, block_count(layer), hashes, count);

	for (uint32_t round = 1; round < round_count(layer); round++)
	{
		uint64_t mixed[BF_BATCH];

		for (size_t i = 0; i < count; i++)
			mixed[i] = bf_remix(hashes[i], round);
		bf_kernels->insert(layer->data, block_count(layer), mixed, count);
	}
}

static bool
probe_int64(const BfLayer *layer, const int64_t *keys, size_t count, bool *maybe_present)
{
	if (round_count(layer) > 1 || bf_kernels->probe_int64 == NULL)
		return false;
	bf_kernels->probe_int64(layer->data, block_count(layer), keys, count, maybe_present);
	return true;
}

static bool
insert_int64(BfLayer *layer, const int64_t *keys, size_t count)
{
	if (round_count(layer) > 1 || bf_kernels->insert_int64 == NULL)
		return false;
	bf_kernels->insert_int64(layer->data, block_count(layer), keys, count);
	return true;
}

static BfLoad
load_of_union(const uint8_t *a, const uint8_t *b, size_t blocks)
{
	BfLoad load = {0};

	bf_kernels->measure(a, b, blocks, &load);
	return load;
}

static BfLoad
measure(const BfLayer *layer)
{
	return load_of_union(layer->data, layer->data, block_count(layer));
}

static BfLoad
measure_union(const BfLayer *a, const BfLayer *b)
{
	return load_of_union(a->data, b->data, block_count(a));
}

static double
rate_at(const BfLayer *layer, BfLoad load)
{
	return bf_power((double) load.weight / FULL_BLOCK_WEIGHT / block_count(layer),
					round_count(layer));
}

static double
rate(const BfLayer *layer)
{
	return rate_at(layer, layer->load);
}

static double
cardinality(const BfLayer *layer)
{
	double fill = (double) layer->load.set_bits / layer->shape.bits;

	return log1p(-fill) / log1p(-1 / (WORD_BITS * block_count(layer))) / round_count(layer);
}

static size_t
insert_within(BfLayer *layer, const uint64_t *hashes, size_t count, double limit)
{
	for (size_t i = 0; i < count; i++)
	{
		uint8_t *blocks[MAX_ROUNDS];
		uint8_t before[MAX_ROUNDS][BF_BLOCK_BYTES];
		BfLoad load = layer->load;
		uint32_t round;

		for (round = 0; round < round_count(layer); round++)
		{
			uint64_t mixed = bf_round_hash(hashes[i], round);
			uint8_t *block = layer->data + bf_block_offset(mixed, block_count(layer));
			BfLoad old = load_of_union(block, block, 1);

			blocks[round] = block;
			memcpy(before[round], block, BF_BLOCK_BYTES);
			bf_kernels->insert(block, 1, &mixed, 1);
			load.set_bits -= old.set_bits;
			load.weight -= old.weight;
			bf_kernels->measure(block, block, 1, &load);
		}
		if (rate_at(layer, load) > limit)
		{
			while (round-- > 0)
				memcpy(blocks[round], before[round], BF_BLOCK_BYTES);
			return i;
		}
		layer->load = load;
	}
	return count;
}

/* A hash's top bits pick its block, so neighbouring blocks become one in a smaller layer. */
void
bf_fold_blocks(BfLayer *into, const uint8_t *blocks, size_t size)
{
	uint8_t *target = into->data;
	size_t span = size / block_count(into); /* of the blocks that become one */

	for (size_t start = 0; start < size; start += span, target += BF_BLOCK_BYTES)
	{
		uint64_t words[BF_BLOCK_BYTES / 8];

		memcpy(words, target, BF_BLOCK_BYTES);
		for (size_t at = start; at < start + span; at += BF_BLOCK_BYTES)
		{
			uint64_t more[BF_BLOCK_BYTES / 8];

			memcpy(more, blocks + at, BF_BLOCK_BYTES);
			for (size_t i = 0; i < BF_BLOCK_BYTES / 8; i++)
				words[i] |= more[i];
		}
		memcpy(target, words, BF_BLOCK_BYTES);
	}
	into->measured = false;
}

static BfStatus
unite_within(BfLayer *into, const BfLayer *from, double limit, void *arena)
{
	BfLoad load = measure_union(into, from);

	(void) arena;
	if (rate_at(into, load) > limit)
		return BF_FULL;
	bf_fold_blocks(into, from->data, bf_shape_bytes(from->shape));
	into->load = load;
	into->measured = true;
	return BF_OK;
}

static void
intersect(BfLayer *into, const BfLayer *from)
{
	uint8_t *target = into->data;
	const uint8_t *source = from->data;

	for (size_t at = 0, end = bf_shape_bytes(into->shape); at < end; at += 8)
		bf_store64(target + at, bf_load64(target + at) & bf_load64(source + at));
	into->measured = false;
}

const BfKind bf_blocked_kind = {
	.name = "blocked",
	.code = 1,
	.shape_rule =
		"A blocked filter takes a multiple of 256 bits, and a multiple of 8 hashes up to 128.",
	.is_valid_shape = is_valid_shape,
	.default_hashes = BF_BLOCK_WORDS,
	.plan = plan,
	.holds = shape_holds,
	.may_contain = may_contain,
	.probe = probe,
	.insert = insert,
	.probe_int64 = probe_int64,
	.insert_int64 = insert_int64,
	.measure = measure,
	.measure_union = measure_union,
	.rate = rate,
	.cardinality = cardinality,
	.insert_within = insert_within,
	.unite_within = unite_within,
	.intersect = intersect,
};

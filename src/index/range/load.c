#include "index/range/load.h"

#include <math.h>

#include "miscadmin.h"

#define WORD_BITS 32.0

/* The weight of a block whose bits are all set. A block's rate is its weight divided by this. */
#define FULL_BLOCK_WEIGHT 0x1p40

/* At this mean load, four bits in five are set. A rate that would allow more is not worth having.
 */
#define MAX_KEYS_PER_BLOCK 52.0

#define SAMPLED_SEGMENTS 16

/* The probability that a given bit of a block is set. */
static double
fill_at(double keys)
{
	return 1 - pow(1 - 1 / WORD_BITS, keys);
}

double
bf_bits_set_by(double keys)
{
	return BF_BLOCK_BITS * fill_at(keys);
}

/*
 * The expected rate of a filter, whose blocks' loads have a Poisson distribution. A value's layers
 * are sized for an upper bound on their rate. Here the mean is what counts, because a lookup adds
 * up the rates of many filters.
 */
static double
rate_at(double keys_per_block)
{
	double probability = exp(-keys_per_block);
	double rate = 0;

	for (int keys = 1; keys <= 3 * MAX_KEYS_PER_BLOCK; keys++)
	{
		probability *= keys_per_block / keys;
		rate += probability * pow(fill_at(keys), BF_BLOCK_WORDS);
	}
	return rate;
}

BfRangeSettings
bf_range_settings(double fpr, int pages_per_range)
{
	double low = 0;
	double high = MAX_KEYS_PER_BLOCK;

	for (int step = 0; step < 16; step++)
	{
		double middle = (low + high) / 2;

		if (rate_at(middle) <= fpr)
			low = middle;
		else
			high = middle;
	}
	Assert(low > 0 && pages_per_range > 0);
	return (BfRangeSettings){.fpr = fpr, .keys_per_block = low, .pages_per_range = pages_per_range};
}

uint32
bf_filter_blocks_for(const BfRangeSettings *settings, double keys)
{
	return (uint32) fmin(fmax(ceil(keys / settings->keys_per_block), 1), BF_MAX_FILTER_BLOCKS);
}

/* Adds the loads of a segment's first `count` blocks to those of their ranges. */
static void
measure_blocks(Relation index, const BfSegment *segment, uint32 count, BfLoad *loads)
{
	uint32 slot = 0;

	for (uint32 position = 0; position < count;)
	{
		uint32 end = Min(position + BF_BLOCKS_PER_PAGE, count);

		CHECK_FOR_INTERRUPTS();

		Buffer buffer = bf_lock_block(index, segment, position, BUFFER_LOCK_SHARE);

		for (; position < end; position++)
		{
			const uint8 *block = bf_block_in_buffer(buffer, position);

			bf_kernels->measure(block, block, 1, &loads[slot]);
			slot = slot + 1 == segment->range_count ? 0 : slot + 1;
		}
		UnlockReleaseBuffer(buffer);
	}
}

void
bf_measure_segment(Relation index, const BfSegment *segment, BfFilterLoad *loads)
{
	BfLoad sums[BF_MAX_SEGMENT_RANGES] = {0};
	double bits = (double) segment->filter_blocks * BF_BLOCK_BITS;

	measure_blocks(index, segment, bf_segment_block_count(segment), sums);
	for (uint32 slot = 0; slot < segment->range_count; slot++)
	{
		double clear_bits = fmax(bits - (double) sums[slot].set_bits, 1);

		loads[slot].keys = log(clear_bits / bits) / log1p(-BF_BLOCK_WORDS / bits);
		loads[slot].rate = (double) sums[slot].weight / FULL_BLOCK_WEIGHT / segment->filter_blocks;
	}
}

/* A lookup reads one stripe of each segment, and any stripe is as good a sample as another. */
double
bf_sample_false_ranges(Relation index, const BfDirectory *directory)
{
	int samples = Min(directory->segment_count, SAMPLED_SEGMENTS);
	double weight = 0;

	for (int i = 0; i < samples; i++)
	{
		const BfSegment *segment =
			&directory->segments[(2 * (int64) i + 1) * directory->segment_count / (2 * samples)];
		BfLoad loads[BF_MAX_SEGMENT_RANGES] = {0};

		measure_blocks(index, segment, segment->range_count, loads);
		for (uint32 slot = 0; slot < segment->range_count; slot++)
			weight += (double) loads[slot].weight;
	}
	return weight / FULL_BLOCK_WEIGHT * directory->segment_count / Max(samples, 1);
}

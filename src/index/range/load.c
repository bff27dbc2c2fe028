#include "index/range/load.h"

#include <math.h>

#include "miscadmin.h"

#define WORD_BITS 32.0

/* The weight of a block whose bits are all set. A block's rate is its weight divided by this. */
#define FULL_BLOCK_WEIGHT 0x1p40

/* At this mean load, four bits in five are set. A rate that would allow more is of no use. */
#define MAX_HASHES_PER_BLOCK 52.0

#define SAMPLED_SEGMENTS 8

/* The probability that a given bit is set in a block with this many hashes. */
static double
fill_at(double hashes)
{
	return 1 - pow(1 - 1 / WORD_BITS, hashes);
}

uint64
bf_crowded_block_bits(const BfRangeSettings *settings)
{
	double mean = settings->keys_per_block * BF_BLOCKS_PER_KEY;

	return (uint64) (BF_BLOCK_BITS * fill_at(mean + 5 * sqrt(mean) + 2));
}

/*
 * The expected rate of a filter, whose blocks' loads have a Poisson distribution. A value's layers
 * are sized for an upper bound on their rate. Here the mean is what counts, because a lookup adds
 * up the rates of many filters.
 */
static double
rate_at(double keys_per_block)
{
	double mean = keys_per_block * BF_BLOCKS_PER_KEY;
	double probability = exp(-mean);
	double block_rate = 0;

	for (int hashes = 1; hashes <= 3 * MAX_HASHES_PER_BLOCK; hashes++)
	{
		probability *= mean / hashes;
		block_rate += probability * pow(fill_at(hashes), BF_BLOCK_WORDS);
	}
	return pow(block_rate, BF_BLOCKS_PER_KEY);
}

BfRangeSettings
bf_range_settings(double fpr, int pages_per_range)
{
	double low = 0;
	double high = MAX_HASHES_PER_BLOCK / BF_BLOCKS_PER_KEY;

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

double
bf_range_capacity(const BfDirectory *directory)
{
	double blocks = 0;

	for (int i = 0; i < directory->segment_count; i++)
		blocks += bf_segment_block_count(&directory->segments[i]);
	return blocks * directory->settings.keys_per_block;
}

/* Adds the loads of the blocks in some stripes to those of their ranges. */
static void
measure_stripes(Relation index, const BfSegment *segment, uint32 first, uint32 count, BfLoad *loads)
{
	uint32 end_position = (first + count) * segment->range_count;
	uint32 slot = 0;

	for (uint32 position = first * segment->range_count; position < end_position;)
	{
		uint32 on_page = BF_BLOCKS_PER_PAGE - position % BF_BLOCKS_PER_PAGE;
		uint32 end = position + Min(on_page, end_position - position);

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

	measure_stripes(index, segment, 0, segment->filter_blocks, sums);
	for (uint32 slot = 0; slot < segment->range_count; slot++)
	{
		double clear_bits = fmax(bits - (double) sums[slot].set_bits, 1);
		double hashes = log(clear_bits / bits) / log1p(-BF_BLOCK_WORDS / bits);
		double block_rate = (double) sums[slot].weight / FULL_BLOCK_WEIGHT / segment->filter_blocks;

		loads[slot].keys = hashes / BF_BLOCKS_PER_KEY;
		loads[slot].rate = pow(block_rate, BF_BLOCKS_PER_KEY);
	}
}

/* A lookup tests two stripes of each segment, and any two are as good a sample as any others. */
double
bf_sample_false_ranges(Relation index, const BfDirectory *directory)
{
	int samples = Min(directory->segment_count, SAMPLED_SEGMENTS);
	double false_ranges = 0;

	for (int i = 0; i < samples; i++)
	{
		const BfSegment *segment =
			&directory->segments[(2 * (int64) i + 1) * directory->segment_count / samples / 2];
		BfLoad first[BF_MAX_SEGMENT_RANGES] = {0};
		BfLoad last[BF_MAX_SEGMENT_RANGES] = {0};

		measure_stripes(index, segment, 0, 1, first);
		measure_stripes(index, segment, segment->filter_blocks - 1, 1, last);
		for (uint32 slot = 0; slot < segment->range_count; slot++)
			false_ranges += (double) first[slot].weight / FULL_BLOCK_WEIGHT *
							(double) last[slot].weight / FULL_BLOCK_WEIGHT;
	}
	return false_ranges * directory->segment_count / Max(samples, 1);
}

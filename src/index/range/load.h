/* How large a range's filter must be for its keys, and how full the stored filters are. */
#ifndef BF_INDEX_RANGE_LOAD_H
#define BF_INDEX_RANGE_LOAD_H

#include "index/range/directory.h"

/* The settings for a new build, from the reloptions. */
extern BfRangeSettings bf_range_settings(double fpr, int pages_per_range);

/* The blocks of a filter that has the index's rate with this many distinct keys. */
extern uint32 bf_filter_blocks_for(const BfRangeSettings *settings, double keys);

/* At the intended load, about one block in 100,000 has more bits set than this. */
extern uint64 bf_crowded_block_bits(const BfRangeSettings *settings);

/* What the bits of one range's filter in one segment say. */
typedef struct BfFilterLoad
{
	double keys; /* an estimate of the distinct keys */
	double rate; /* the probability that an absent key passes */
} BfFilterLoad;

/* Reads a whole segment, and fills in a load for each of its ranges. */
extern void bf_measure_segment(Relation index, const BfSegment *segment, BfFilterLoad *loads);

/* The keys that all filters together were sized for. */
extern double bf_range_capacity(const BfDirectory *directory);

/* Estimates from a few pages how many ranges a lookup of an absent key returns. */
extern double bf_sample_false_ranges(Relation index, const BfDirectory *directory);

#endif

#include "index/range/summary.h"

#include <math.h>

#include "index/range/load.h"

/* A rebuild must save more than this many pages of each lookup, or this many of the index. */
#define NEGLIGIBLE_LOOKUP_PAGES 32
#define NEGLIGIBLE_INDEX_PAGES 1024

/* A rebuild pays if it would at least halve a lookup's needless reads, or the size of the index. */
static bool
should_rebuild(const BfRangeSummary *summary, double index_pages)
{
	const BfRangeSettings *settings = &summary->settings;
	double pages_per_range = (double) settings->pages_per_range;
	double reads = summary->segments + summary->false_ranges * pages_per_range;
	double fresh_reads =
		summary->ranges * (1.0 / BF_MAX_SEGMENT_RANGES + settings->fpr * pages_per_range);
	double fresh_blocks = summary->keys / settings->keys_per_block + summary->ranges;
	double fresh_pages = fresh_blocks * BF_BLOCK_BYTES / BLCKSZ;

	return reads > 2 * fresh_reads + NEGLIGIBLE_LOOKUP_PAGES ||
		   index_pages > 2 * fresh_pages + NEGLIGIBLE_INDEX_PAGES;
}

BfRangeSummary
bf_summarize_range_index(Relation table, Relation index)
{
	BfDirectory directory = bf_read_directory(index);
	BfRangeSummary summary = {
		.settings = directory.settings,
		.segments = directory.segment_count,
		.capacity = bf_range_capacity(&directory),
		.ranges =
			ceil(RelationGetNumberOfBlocks(table) / (double) directory.settings.pages_per_range),
	};

	for (int i = 0; i < directory.segment_count; i++)
	{
		const BfSegment *segment = &directory.segments[i];
		BfFilterLoad loads[BF_MAX_SEGMENT_RANGES];

		bf_measure_segment(index, segment, loads);

		/* The ranges that VACUUM has truncated away are never read. */
		for (uint32 slot = 0;
			 slot < segment->range_count && segment->first_range + slot < summary.ranges; slot++)
		{
			summary.keys += loads[slot].keys;
			summary.false_ranges += loads[slot].rate;
		}
	}
	summary.should_rebuild = should_rebuild(&summary, directory.first_free_page);
	pfree(directory.segments);
	return summary;
}

/* Describes a range index, for bf_index_info. */
#ifndef BF_INDEX_RANGE_SUMMARY_H
#define BF_INDEX_RANGE_SUMMARY_H

#include "index/range/directory.h"

typedef struct BfRangeSummary
{
	BfRangeSettings settings;
	int segments;
	double ranges; /* that the table has now */
	double capacity; /* the keys that the filters were sized for */
	double keys; /* a key is counted once for each range that has it */
	double false_ranges; /* that a lookup of an absent key is expected to return */
	bool should_rebuild;
} BfRangeSummary;

/* Reads the whole index. */
extern BfRangeSummary bf_summarize_range_index(Relation table, Relation index);

#endif

/* Finds the ranges that may match a query. */
#ifndef BF_INDEX_RANGE_LOOKUP_H
#define BF_INDEX_RANGE_LOOKUP_H

#include "index/range/directory.h"
#include "index/range/query.h"

/* A set of the range numbers below `limit`. A Bitmapset cannot hold numbers beyond 2^31. */
typedef struct BfRangeSet
{
	uint32 limit;
	uint64 words[FLEXIBLE_ARRAY_MEMBER];
} BfRangeSet;

/* An empty set in the current memory context, with room for every range that a segment covers. */
extern BfRangeSet *bf_new_range_set(const BfDirectory *directory);

/* Adds the ranges from `first` to before `end`, as far as the set has room. */
extern void bf_add_ranges(BfRangeSet *set, uint32 first, uint32 end);

/* The first member from `first` to before `end`, or `end` if there is none. */
extern uint32 bf_next_range(const BfRangeSet *set, uint32 first, uint32 end);

extern uint32 bf_count_ranges(const BfRangeSet *set);

/*
 * Removes from `ranges` those that the filters show not to match. It reads no segment that covers
 * none of them. The answer holds for snapshots that were taken before the directory was read.
 */
extern void bf_keep_matching_ranges(Relation index, const BfDirectory *directory,
									const BfRangeQuery *query, BfRangeSet *ranges);

#endif

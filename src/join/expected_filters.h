/*
 * Predicts, before there is a plan, which filters a scan of a table will get. It follows the
 * query's equivalence classes to smaller tables, by the rules that transfers.c and key_scans.c
 * later apply to the finished plan.
 */
#ifndef BF_JOIN_EXPECTED_FILTERS_H
#define BF_JOIN_EXPECTED_FILTERS_H

#include "postgres.h"

#include "nodes/pathnodes.h"

typedef struct BfExpectedFilter
{
	const RelOptInfo *source; /* the smaller table */
	double key_count;
	double selectivity;
	Cost cost; /* of its key scan, and of those that narrow it */
	double nanoseconds; /* likewise */
} BfExpectedFilter;

/* The filters on one table, and what they add up to. */
typedef struct BfExpectedFilters
{
	List *members;
	double selectivity;
	Cost cost;
	double nanoseconds;
} BfExpectedFilters;

/* Takes a base relation. Returns NULL if the planner may not count on filters (plan_changes.h). */
extern const BfExpectedFilters *bf_expected_filters(PlannerInfo *root, RelOptInfo *table);

#endif

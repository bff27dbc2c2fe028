/* What filters cost and pass. Costed paths and finished plans are judged by the same rules. */
#ifndef BF_JOIN_ESTIMATES_H
#define BF_JOIN_ESTIMATES_H

#include "join/survey.h"

/* A table, and the keys of those of its rows that meet some conditions. */
typedef struct BfKeyEstimate
{
	double tuples;
	double rows; /* that meet the conditions */
	double all_keys; /* distinct keys in the table */
	double nanoseconds; /* to make a filter of those rows' keys */
} BfKeyEstimate;

/* A descent of a cached btree, with the rescan of its node. */
#define BF_LOOKUP_NANOSECONDS 700

/* The same beneath a Memoize, which answers most lookups itself. */
#define BF_MEMOIZED_LOOKUP_NANOSECONDS 275

/* A plan that costs less runs in about the time that adding filters would take, and gets none. */
#define BF_MIN_PLAN_COST 200

/* A filter is built unasked only if it should save this many times its cost. */
#define BF_MIN_GAIN 2

/* A key scan may itself use any filter that costs no more than it does, or than this. */
#define BF_NEGLIGIBLE_NANOSECONDS 500000

/* Above this fraction of passing rows, a filter is not counted on. */
#define BF_MAX_USEFUL_SELECTIVITY 0.5

/*
 * Returns a PlannerInfo in which the server's estimators work for this table of a finished plan,
 * and the table's RelOptInfo.
 */
extern RelOptInfo *bf_table_for_estimates(BfSurvey *survey, Index relid);

/* The time for a Bloom Scan to read the table and test one column. */
extern double bf_page_scan_nanoseconds(const RelOptInfo *table);

/* The same in the planner's units. `divisor` is that of the parallel workers. */
extern Cost bf_page_scan_cost(const RelOptInfo *table, double divisor);

/* The conditions are plain expressions that bf_is_infallible accepts. */
extern BfKeyEstimate bf_estimate_keys(PlannerInfo *root, RelOptInfo *table, List *conditions,
									  List *keys);

/* Estimates the distinct values of `keys` in the whole table. */
extern double bf_count_keys(PlannerInfo *root, RelOptInfo *table, List *keys);

/* Returns the fraction of rows that pass a filter of `source`, in a table with so many keys. */
extern double bf_filter_selectivity(double table_keys, const BfKeyEstimate *source);

#endif

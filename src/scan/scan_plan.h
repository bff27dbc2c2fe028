/*
 * The plan of a Bloom Scan.
 *
 * `custom_exprs` holds all of the scan's conditions in the planner's order, and `qual` those that
 * no filter stands for. If there is a plan in `custom_plans`, it is an IndexScan or a
 * BitmapHeapScan of the same table, which supplies the tuples. The rest is in `custom_private`.
 */
#ifndef BF_SCAN_SCAN_PLAN_H
#define BF_SCAN_SCAN_PLAN_H

#include "common/compat.h"

#include "nodes/plannodes.h"

typedef struct BfScanPlan
{
	List *probes; /* positions in `custom_exprs`, the most selective first */
	List *conditions; /* a list of such positions for each filter of batched conditions */
	List *join_filters; /* for bf_join_filter_constructor */
	bool replays; /* see BfReplay */
	double passing_fraction; /* the fraction of the rows that should pass the filters */

	/*
	 * Filters also test the rows that a policy hides, so their counters would answer any question
	 * about those. If this is set, EXPLAIN has only one count of removed rows, as for a plain scan.
	 */
	bool hides_counters;
} BfScanPlan;

extern void bf_pack_scan_plan(CustomScan *plan, const BfScanPlan *details);
extern BfScanPlan bf_unpack_scan_plan(const CustomScan *plan);

#endif

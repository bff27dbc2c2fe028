/* The cost of a range index scan, and the fraction of the table's pages that it returns. */
#ifndef BF_INDEX_RANGE_COST_H
#define BF_INDEX_RANGE_COST_H

#include "common/compat.h"

#include "access/amapi.h"
#include "nodes/pathnodes.h"

/* The amcostestimate of a range index. Its selectivity is a fraction of pages, as BRIN's is. */
extern void bf_range_costestimate(PlannerInfo *root, IndexPath *path, double loop_count,
								  Cost *startup_cost, Cost *total_cost, Selectivity *selectivity,
								  double *correlation, double *pages);

static inline bool
bf_is_range_index_info(const IndexOptInfo *index)
{
	return (amcostestimate_function) index->amcostestimate == bf_range_costestimate;
}

extern double bf_pages_per_range(const IndexOptInfo *info);

/* Could the query use an index of `rel` that is not a bloomfilter index? */
extern bool bf_has_rival_index(PlannerInfo *root, RelOptInfo *rel);

#endif

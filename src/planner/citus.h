/* Makes bf_agg and bf_union_agg run on the workers of a Citus cluster. */
#ifndef BF_PLANNER_CITUS_H
#define BF_PLANNER_CITUS_H

#include "common/compat.h"

#include "nodes/parsenodes.h"

/* Must come before Citus's planner hook. Without Citus, it returns the query as it is. */
extern Query *bf_split_aggregates_for_citus(Query *query);

#endif

/* The planner hooks of the range index. They skip at once any relation that has no such index. */
#ifndef BF_INDEX_RANGE_PATHS_H
#define BF_INDEX_RANGE_PATHS_H

#include "common/compat.h"

#include "nodes/pathnodes.h"

/*
 * For get_relation_info_hook. Both forms of the index have one IndexAmRoutine, which describes the
 * whole-table form. This corrects the IndexOptInfo of each range index.
 */
extern void bf_identify_range_indexes(RelOptInfo *rel);

/* For set_rel_pathlist_hook. */
extern void bf_revise_range_paths(PlannerInfo *root, RelOptInfo *rel);

#endif

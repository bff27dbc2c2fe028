/*
 * Tells the planner what a sequential scan will cost and return once it has its join filters and
 * batched conditions, so that it can prefer that to a chain of index lookups.
 *
 * The path is a plain SeqScan path with other estimates. The filters are added to the finished
 * plan, as for any scan. The join above cannot count a filter's reduction twice, because the rows
 * of a join are estimated from those of its relations, which stay as they are, and not from those
 * of its paths.
 */
#ifndef BF_JOIN_COSTED_PATHS_H
#define BF_JOIN_COSTED_PATHS_H

#include "postgres.h"

#include "nodes/pathnodes.h"

/* For set_rel_pathlist_hook. */
extern void bf_add_filtered_scan_paths(PlannerInfo *root, RelOptInfo *table);

#endif

/* The planner hooks of the index. They skip at once any relation that has no such index. */
#ifndef BF_INDEX_GATE_PLAN_H
#define BF_INDEX_GATE_PLAN_H

#include "common/compat.h"

#include "nodes/pathnodes.h"

/* For set_rel_pathlist_hook. */
extern void bf_revise_index_paths(PlannerInfo *root, RelOptInfo *rel);

/* For create_upper_paths_hook, at UPPERREL_FINAL. */
extern void bf_add_index_gates(PlannerInfo *root);

#endif

/* Plans the NestLoops whose outer side supplies filters to a Bloom Scan on the inner side. */
#ifndef BF_SCAN_NESTLOOP_PATHS_H
#define BF_SCAN_NESTLOOP_PATHS_H

#include "common/compat.h"

#include "nodes/pathnodes.h"

/* For set_join_pathlist_hook. */
extern void bf_add_scan_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
								   RelOptInfo *inner, JoinType type, JoinPathExtraData *extra);

/* Replaces the inner path of each of the join's NestPaths with what `revise` returns for it. */
extern void bf_revise_inner_sides(PlannerInfo *root, RelOptInfo *join,
								  Path *(*revise)(PlannerInfo *, Path *) );

#endif

/*
 * Bloom Materialize is a Material node for a few tuples that hold computed filters. It keeps them
 * in memory for rescans, and returns them without copying.
 *
 * The server's Material reads a tuple back from disk once it exceeds work_mem, and a CteScan copies
 * each tuple that it returns. On the inner side of a NestLoop, or in a correlated SubPlan, either
 * would copy a whole filter for each probe.
 */
#ifndef BF_SCAN_MATERIALIZE_NODE_H
#define BF_SCAN_MATERIALIZE_NODE_H

#include "common/compat.h"

#include "nodes/extensible.h"

/*
 * The planner adds the node only if it expects at most this many tuples. Any further ones that
 * arrive go to an ordinary tuplestore.
 */
#define BF_FEW_FILTERS 1000

extern const CustomScanMethods bf_materialize_methods;

/* In materialize_paths.c, for set_rel_pathlist_hook and set_join_pathlist_hook. */
extern void bf_materialize_correlated_scans(PlannerInfo *root, RelOptInfo *relation,
											RangeTblEntry *entry);
extern void bf_materialize_inner_sides(PlannerInfo *root, RelOptInfo *join);

#endif

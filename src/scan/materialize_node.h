/*
 * Bloom Materialize: keeps rows with computed filters for rescans, and hands them out uncopied.
 *
 * The server's Materialize reads a row back from disk once it exceeds work_mem, and a CTE Scan
 * always copies it. In a loop, either would handle a whole filter for each probe.
 */
#ifndef BF_SCAN_MATERIALIZE_NODE_H
#define BF_SCAN_MATERIALIZE_NODE_H

#include "common/compat.h"

#include "nodes/extensible.h"

/* More rows than this are not a few filters: they get no such node, or only work_mem. */
#define BF_FEW_FILTERS 1000

extern const CustomScanMethods bf_materialize_methods;

/* In materialize_paths.c, for set_rel_pathlist_hook and set_join_pathlist_hook. */
extern void bf_materialize_correlated_scans(PlannerInfo *root, RelOptInfo *relation,
											RangeTblEntry *entry);
extern void bf_materialize_inner_sides(PlannerInfo *root, RelOptInfo *join);

#endif

/*
 * Bloom Build replaces a plain Agg node whose aggregates are all calls of bf_agg. In a parallel
 * plan it replaces the Partial Aggregate, and a normal Finalize Aggregate combines its results.
 *
 * Its child is a Bloom Scan, or an Append of them. The child returns one dummy tuple for each heap
 * page, and Bloom Build then reads that page's keys directly from the scan's state. So no tuple is
 * stored in a slot, and no transition function is called.
 *
 * In the plan, `custom_scan_tlist` holds the Aggrefs. For each Aggref, `custom_exprs` has a list of
 * the arguments after its key, and `custom_private` a list of the positions of its key's columns in
 * the child's target list.
 */
#ifndef BF_SCAN_BUILD_NODE_H
#define BF_SCAN_BUILD_NODE_H

#include "common/compat.h"

#include "nodes/extensible.h"

extern const CustomScanMethods bf_build_methods;

/* In build_paths.c, for create_upper_paths_hook. */
extern void bf_add_build_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *table,
							   RelOptInfo *result, void *extra);

#endif

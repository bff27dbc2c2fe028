/*
 * Bloom Build: does the work of ungrouped calls of bf_agg, from the pages of its input: a Bloom
 * Scan, or an Append of them. It stands where the Aggregate node would, or in a parallel plan the
 * Partial Aggregate.
 *
 * In its plan, `custom_scan_tlist` holds the calls. For each, `custom_exprs` holds its settings,
 * and `custom_private` the places of its key's columns in the input's target list.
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

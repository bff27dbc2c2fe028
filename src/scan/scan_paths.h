/* Offers Bloom Scans to the planner. */
#ifndef BF_SCAN_SCAN_PATHS_H
#define BF_SCAN_SCAN_PATHS_H

#include "common/compat.h"

#include "nodes/extensible.h"
#include "nodes/pathnodes.h"

/* For set_rel_pathlist_hook. */
extern void bf_add_scan_paths(PlannerInfo *root, RelOptInfo *table);

extern bool bf_is_bloom_scan_path(const Path *path);

/* Is bloomfilter.enable_scan on, and is this a table, partitioned or not, with enough rows? */
extern bool bf_is_worth_scanning_pages(RelOptInfo *table);

/* Is it a single heap, without TABLESAMPLE, and does a plain scan of it find the table's rows? */
extern bool bf_can_scan_pages(PlannerInfo *root, RelOptInfo *table);

/*
 * Does each of the table's paths so far read exactly `heaps`, with the server's scans or ours?
 * Another extension may step in for this query only, or at a parent only, which bf_can_scan_pages
 * cannot see. Its path may be the only right one, so ours must not compete with it on cost.
 */
extern bool bf_has_only_plain_paths(RelOptInfo *table, Relids heaps);

/* Returns the number of workers for a scan of so many pages, or 0 if it should be serial. */
extern int bf_scan_workers(RelOptInfo *table, double pages);

/* A Bloom Scan of the table, with whatever probes it has. It is partial if `workers` is above 0. */
extern Path *bf_scan_path(PlannerInfo *root, RelOptInfo *table, Relids outer, int workers);

/* A copy of get_parallel_divisor, which is static in costsize.c. */
extern double bf_parallel_divisor(int workers);

/* Does the table have a WHERE CURRENT OF, which only a TID scan can run? */
extern bool bf_has_current_of(RelOptInfo *table);

#endif

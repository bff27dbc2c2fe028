/*
 * How the planner uses the index. A filter can only say that a table has no matching row, and one
 * wrong guess of that costs a read of the whole table. So the planner never guesses:
 *
 * - It probes for constant keys itself. A table that lacks them gets a bitmap scan, which reads
 *   nothing (cost.c).
 * - For other keys it chooses among the paths that it would have without the index. The chosen
 *   scan then gets a gating qual, which skips it if the filter lacks the key (gate_plan.c).
 *
 * Either way, probing may take only a small fraction of the time of the scan that it could save.
 */
#ifndef BF_INDEX_COST_H
#define BF_INDEX_COST_H

#include "common/compat.h"

#include "access/amapi.h"
#include "access/skey.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"

/* The fraction of a scan's cost that may be spent on the chance of avoiding it. */
#define BF_PROBING_FRACTION 0.04

/* The amcostestimate callback. */
extern void bf_index_costestimate(PlannerInfo *root, IndexPath *path, double loop_count,
								  Cost *startup_cost, Cost *total_cost, Selectivity *selectivity,
								  double *correlation, double *pages);

/* This is false for a range index, once bf_identify_range_indexes has seen it. */
static inline bool
bf_is_filter_index_info(const IndexOptInfo *index)
{
	return (amcostestimate_function) index->amcostestimate == bf_index_costestimate;
}

/* The cost of a serial sequential scan. */
extern Cost bf_seq_scan_cost(RelOptInfo *rel);

/* Could a scan of this cost pay for any probe? */
extern bool bf_is_worth_probing(Cost scan_cost);

/* How many times a lookup may probe a layer of `index`, to save a scan of this cost. */
extern double bf_affordable_probes(const IndexOptInfo *index, Cost scan_cost);

/* The right operand of an index clause: a value, or for = ANY an array of them. */
extern Node *bf_index_clause_value(const IndexClause *clause);

/* If `value` is a Const, makes the scan key that the clause has with it, and returns true. */
extern bool bf_make_constant_key(const IndexOptInfo *index, const IndexClause *clause,
								 const Node *value, ScanKeyData *key);

/* Could a restriction or a join clause use this index? */
extern bool bf_index_may_serve_query(PlannerInfo *root, IndexOptInfo *index);

/*
 * Does row-level security or a security barrier view apply? Then the planner must not probe, since
 * the plan would reveal whether a hidden row has a key.
 */
extern bool bf_may_hide_rows(const PlannerInfo *root);

/* Does the planner probe this table's filters for constant keys? */
extern bool bf_planner_probes(PlannerInfo *root, RelOptInfo *rel);

/* Is this a bitmap scan that uses a filter? */
extern bool bf_is_filter_path(const Path *path);

/*
 * Returns the topmost partitioned or inheritance parent through which the query reaches `rel`, or
 * else `rel`. `*column` becomes the number of that column there, or 0 if it has none.
 */
extern RelOptInfo *bf_top_parent(PlannerInfo *root, RelOptInfo *rel, AttrNumber *column);

#endif

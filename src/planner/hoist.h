/*
 * Hoisting rewrites a probe so that a filter that is the same for all rows is computed only once.
 * Without it, a generic plan would run even the cast in $1::bloomfilter for each row, and that cast
 * verifies the checksum of the whole filter.
 *
 * The usual rewrite is the lazy form of once.h, which the first row that needs it computes. An
 * InitPlan is not lazy enough: Gather and postgres_fdw evaluate their Params before they fetch a
 * row, and so could raise an error that the original query would never reach. We use an InitPlan
 * only where the lazy form cannot do the job:
 *
 * - The filter is a large Const, which would be copied into each partition's plan and serialized
 *   for parallel workers. It cannot raise an error.
 * - The key is a column of a foreign table whose server accepts our operators. postgres_fdw can
 *   send a Param, but not the lazy form.
 * - The extension's catalog is at version 1.0, and lacks the functions of the lazy form.
 *
 * In the last two cases the filter may be computed eagerly only if the probe is a qual, alone or
 * under AND, OR, NOT and IS TRUE. There the server evaluates a stable argument of its own operators
 * even earlier, to estimate selectivity, so no query can count on its being skipped. Anywhere else,
 * as under CASE or in the target list, the probe is not sent to a foreign server, and under version
 * 1.0 it is evaluated only in the leader, where an InitPlan is lazy.
 */
#ifndef BF_PLANNER_HOIST_H
#define BF_PLANNER_HOIST_H

#include "planner/calls.h"

/* Answers SupportRequestSimplify: returns a new call, or NULL to leave this one as it is. */
extern Node *bf_hoist_filter(PlannerInfo *root, FuncExpr *probe);

/* Returns the filter's value if it is known at plan time, even if it was hoisted; else NULL. */
extern Const *bf_constant_filter(PlannerInfo *root, Expr *filter);

/* Returns the PlannerInfo of the InitPlan that sets this Param, or NULL for any other node. */
extern PlannerInfo *bf_init_plan_root(PlannerInfo *root, Expr *parameter);

#endif

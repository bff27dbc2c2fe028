/*
 * Rewrites a probe so that a filter that is the same for all rows is computed once. Under a generic
 * plan even a cast of $1 would run for each row, and that one validates the filter.
 *
 * An expression is computed lazily, by the first row that needs it (once.h). An InitPlan cannot
 * promise that, because Gather and foreign scans evaluate their parameters before any row. So an
 * InitPlan is used only for:
 *
 * - a large constant, which cannot fail;
 * - a probe of a foreign table, since only a parameter can be sent to the remote server;
 * - a database whose catalog lacks the lazy form, until ALTER EXTENSION UPDATE.
 *
 * The last two do without it in a query that has a probe under CASE or COALESCE.
 */
#ifndef BF_PLANNER_HOIST_H
#define BF_PLANNER_HOIST_H

#include "planner/planner.h"

/* The answer to SupportRequestSimplify: a new call, or NULL to leave this one as it is. */
extern Node *bf_hoist_filter(PlannerInfo *root, FuncExpr *probe);

/* The constant behind a filter expression, also one moved to an InitPlan; else NULL. */
extern Const *bf_visible_filter(PlannerInfo *root, Expr *filter);

/* The planner state of the InitPlan that sets this parameter; else NULL. */
extern PlannerInfo *bf_init_plan_root(PlannerInfo *root, Expr *parameter);

#endif

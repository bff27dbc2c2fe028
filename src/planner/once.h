/*
 * A filter expression that is computed at most once in each execution and process, by the first row
 * that needs it. In a plan it takes the form
 *
 *   COALESCE(bf_once_get(n), CASE WHEN bf_once_claim(n) THEN bf_once_set(n, expression) END)
 *
 * where n numbers the statement's distinct expressions. All partitions share the value. Later rows
 * pay for one call, and for two if the value is NULL. The form refers to nothing outside itself, so
 * the planner may copy it or move it to any query level.
 *
 * Only the planner's own calls keep or return a value; else a user could read or replace the filter
 * of a policy. Written in SQL, the form just computes the expression each time.
 */
#ifndef BF_PLANNER_ONCE_H
#define BF_PLANNER_ONCE_H

#include "common/compat.h"

#include "nodes/pathnodes.h"

/* NULL if the extension's schema lacks the functions, or not every role may call them. */
extern Expr *bf_make_once(PlannerInfo *root, Oid schema, Expr *filter);

/* The expression within the form above; NULL for any other node. */
extern Expr *bf_once_argument(Expr *node);

/* Is this the form above, and has the execution with this es_query_cxt computed it? */
extern bool bf_once_is_computed(Expr *node, MemoryContext query);

#endif

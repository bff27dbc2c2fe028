/*
 * The lazy form of a filter expression. The first row that needs the filter computes it, once in
 * each execution and process. In a plan it looks like this:
 *
 *   COALESCE(bf_once_get(n), CASE WHEN bf_once_claim(n) THEN bf_once_set(n, expression) END)
 *
 * n numbers the statement's distinct expressions. The value is kept under that number in
 * es_query_cxt, so all partitions share it. Later rows pay for one function call, or for two if the
 * value is NULL. Unlike a Param, the form refers to nothing outside itself, so the planner may copy
 * it or move it to any query level.
 *
 * Only calls that the planner made keep or return a value. Otherwise a user could read or replace
 * the filter in a row security policy. Written in SQL, the form computes the expression each time.
 */
#ifndef BF_PLANNER_ONCE_H
#define BF_PLANNER_ONCE_H

#include "common/compat.h"

#include "nodes/pathnodes.h"

/* Wraps `filter` in the lazy form. Returns NULL if the functions are missing or not PUBLIC. */
extern Expr *bf_make_once(PlannerInfo *root, Oid schema, Expr *filter);

/* Returns the expression inside a lazy form, or NULL for any other node. */
extern Expr *bf_once_argument(Expr *node);

/* Is this a lazy form that the execution whose es_query_cxt is `query` has computed? */
extern bool bf_once_is_computed(Expr *node, MemoryContext query);

#endif

/*
 * Recognizes expressions that raise no error, whatever the row.
 *
 * Our plans evaluate some conditions and keys on rows that the server's plan would never show them,
 * and must add no error. LEAKPROOF promises that, but many harmless functions lack the mark, such
 * as the comparisons of numeric. So we know the common ones.
 */
#ifndef BF_PLANNER_INFALLIBLE_H
#define BF_PLANNER_INFALLIBLE_H

#include "postgres.h"

#include "nodes/primnodes.h"

/* Takes an expression, a list of them, a target list or a join tree. Parameters cannot fail. */
extern bool bf_is_infallible(Node *expression);

/* Takes a FuncExpr, an OpExpr or a ScalarArrayOpExpr, and does not look into its arguments. */
extern bool bf_is_infallible_call(Node *node);

#endif

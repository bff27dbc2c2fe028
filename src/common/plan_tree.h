/* Helpers for walks over a finished plan, for which the server offers none. */
#ifndef BF_COMMON_PLAN_TREE_H
#define BF_COMMON_PLAN_TREE_H

#include "common/compat.h"

#include "nodes/plannodes.h"

/* Returns the addresses of a node's pointers to its children, the outer plan first. */
extern List *bf_plan_children(Plan *plan);

/* Returns the expressions that a node evaluates, other than its target list and its InitPlans. */
extern List *bf_plan_expressions(Plan *plan);

static inline bool
bf_is_join(const Plan *plan)
{
	return IsA(plan, HashJoin) || IsA(plan, NestLoop) || IsA(plan, MergeJoin);
}

/* Returns a copy of `expression` with each Var of `varno` replaced by its entry in `targets`. */
extern Expr *bf_replace_columns(Expr *expression, int varno, List *targets);

/* Returns a copy of `expression` in which the Vars of `varno` belong to `new_varno`. */
extern Expr *bf_move_columns(Expr *expression, int varno, int new_varno);

/* Does the expression have a Var, and only Vars of the user columns of `varno`? */
extern bool bf_uses_only(Expr *expression, int varno);

/* Does the expression have a Var, an aggregate or a window function? */
extern bool bf_depends_on_row(Expr *expression);

/* Does it have a PARAM_EXEC parameter or a SubPlan, whose values can change within a query? */
extern bool bf_uses_executor_state(Expr *expression);

/* Returns the expression without any RelabelType around it. */
extern Expr *bf_without_relabeling(Expr *expression);

#endif

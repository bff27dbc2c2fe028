/*
 * Decides whether the planner may be led away from the plan that it would choose by itself.
 *
 * Another plan evaluates the query's conditions on other rows, and may start a subquery that the
 * server's own plan never starts, because the other side of its join is empty. That must not raise
 * a new error, nor change what a volatile function does.
 */
#ifndef BF_JOIN_PLAN_CHANGES_H
#define BF_JOIN_PLAN_CHANGES_H

#include "postgres.h"

#include "nodes/pathnodes.h"

/*
 * May this query level get a costed path? That is also refused where the finished plan could not
 * get the key scans that the path counts on.
 */
extern bool bf_may_change_plan(PlannerInfo *root);

#endif

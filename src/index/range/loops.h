/*
 * A lookup reads at least a whole range, some hundred times the rows that a btree would fetch. So
 * a NestLoop over a range index that has far more outer rows than planned is far slower than the
 * hash join that it displaced. The server's estimate of those rows is sometimes a mere default, and
 * then we do not rely on it.
 */
#ifndef BF_INDEX_RANGE_LOOPS_H
#define BF_INDEX_RANGE_LOOPS_H

#include "common/compat.h"

#include "nodes/pathnodes.h"

/*
 * By what factor might the lookups of `value`, the outer side of a join clause, exceed the
 * planner's `loop_count`? This is 1 if that count has any basis, and INFINITY if nothing bounds it.
 */
extern double bf_loop_uncertainty(PlannerInfo *root, Node *value, double loop_count);

#endif

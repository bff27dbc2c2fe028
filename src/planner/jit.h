/* Corrects the planner's decision on JIT for work that our nodes spare. */
#ifndef BF_PLANNER_JIT_H
#define BF_PLANNER_JIT_H

#include "postgres.h"

#include "nodes/plannodes.h"

/* Applies the jit_*_cost thresholds again, to the plan's cost less `spared`. */
extern void bf_revise_jit(PlannedStmt *statement, Cost spared);

#endif

#include "planner/jit.h"

#include "jit/jit.h"

void
bf_revise_jit(PlannedStmt *statement, Cost spared)
{
	if (spared == 0)
		return;

	Cost cost = Max(statement->planTree->total_cost - spared, 0);

	if (cost < jit_above_cost)
		statement->jitFlags = PGJIT_NONE;
	if (cost < jit_optimize_above_cost)
		statement->jitFlags &= ~PGJIT_OPT3;
	if (cost < jit_inline_above_cost)
		statement->jitFlags &= ~PGJIT_INLINE;
}

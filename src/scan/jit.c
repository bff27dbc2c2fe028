/*
 * The planner decides on JIT by a plan's whole cost. Compiling gains nothing for rows that are
 * never formed, so its thresholds are applied again without the cost of those.
 */
#include "scan/scan.h"

#include "jit/jit.h"
#include "miscadmin.h"
#include "optimizer/planner.h"

#include "scan/plan_tree.h"
#include "scan/scan_node.h"

void
bf_expect_fewer_rows(Plan *scan, double share)
{
	ListCell *formed = list_nth_cell(((CustomScan *) scan)->custom_private, BF_SCAN_FORMED);

	lfirst(formed) = makeInteger((int) (intVal(lfirst(formed)) * share));
}

static Cost
cost_of_unformed_rows(Plan *plan)
{
	Cost cost = 0;
	ListCell *cell;

	check_stack_depth();
	if (plan == NULL)
		return 0;
	if (bf_is_bloom_scan(plan))
	{
		double formed = intVal(list_nth(((CustomScan *) plan)->custom_private, BF_SCAN_FORMED));

		return plan->total_cost * (1 - formed / BF_ALL_FORMED);
	}
	foreach(cell, bf_plan_children(plan))
		cost += cost_of_unformed_rows(*(Plan **) lfirst(cell));
	return cost;
}

void
bf_revise_jit(PlannedStmt *statement)
{
	ListCell *cell;

	if (statement->jitFlags == PGJIT_NONE)
		return;

	Cost spared = cost_of_unformed_rows(statement->planTree);

	foreach(cell, statement->subplans)
		spared += cost_of_unformed_rows(lfirst(cell));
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

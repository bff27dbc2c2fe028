#include "scan/dropped_rows.h"

#include "miscadmin.h"

#include "common/plan_tree.h"
#include "scan/scan_node.h"

void
bf_expect_fewer_rows(Plan *scan, double fraction)
{
	BfScanPlan details = bf_unpack_scan_plan((CustomScan *) scan);

	details.passing_fraction *= fraction;
	bf_pack_scan_plan((CustomScan *) scan, &details);
}

static Cost
cost_in_tree(Plan *plan)
{
	Cost cost = 0;
	ListCell *cell;

	check_stack_depth();
	if (plan == NULL)
		return 0;
	if (bf_is_bloom_scan(plan))
		return plan->total_cost * (1 - bf_unpack_scan_plan((CustomScan *) plan).passing_fraction);
	foreach(cell, bf_plan_children(plan))
		cost += cost_in_tree(*(Plan **) lfirst(cell));
	return cost;
}

Cost
bf_cost_of_dropped_rows(const PlannedStmt *statement)
{
	Cost cost = cost_in_tree(statement->planTree);
	ListCell *cell;

	foreach(cell, statement->subplans)
		cost += cost_in_tree(lfirst(cell));
	return cost;
}

#include "scan/unformed_rows.h"

#include "miscadmin.h"

#include "common/plan_tree.h"
#include "scan/scan_node.h"

void
bf_expect_fewer_rows(Plan *scan, double share)
{
	BfScanPlan details = bf_unpack_scan_plan((CustomScan *) scan);

	details.formed_share *= share;
	bf_pack_scan_plan((CustomScan *) scan, &details);
}

static Cost
unformed_cost(Plan *plan)
{
	Cost cost = 0;
	ListCell *cell;

	check_stack_depth();
	if (plan == NULL)
		return 0;
	if (bf_is_bloom_scan(plan))
		return plan->total_cost * (1 - bf_unpack_scan_plan((CustomScan *) plan).formed_share);
	foreach(cell, bf_plan_children(plan))
		cost += unformed_cost(*(Plan **) lfirst(cell));
	return cost;
}

Cost
bf_cost_of_unformed_rows(const PlannedStmt *statement)
{
	Cost cost = unformed_cost(statement->planTree);
	ListCell *cell;

	foreach(cell, statement->subplans)
		cost += unformed_cost(lfirst(cell));
	return cost;
}

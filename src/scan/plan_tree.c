#include "scan/plan_tree.h"

#include "join/join_filter.h"
#include "scan/scan_node.h"

bool
bf_is_bloom_scan(const Plan *plan)
{
	return IsA(plan, CustomScan) && ((const CustomScan *) plan)->methods == &bf_scan_methods;
}

bool
bf_is_bloom_collect(const Plan *plan)
{
	return IsA(plan, CustomScan) && ((const CustomScan *) plan)->methods == &bf_collect_methods;
}

static List *
listed_children(Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return ((Append *) plan)->appendplans;
		case T_MergeAppend:
			return ((MergeAppend *) plan)->mergeplans;
		case T_BitmapAnd:
			return ((BitmapAnd *) plan)->bitmapplans;
		case T_BitmapOr:
			return ((BitmapOr *) plan)->bitmapplans;
		case T_CustomScan:
			return ((CustomScan *) plan)->custom_plans;
		default:
			return NIL;
	}
}

List *
bf_plan_children(Plan *plan)
{
	List *children = NIL;
	ListCell *cell;

	if (plan->lefttree != NULL)
		children = lappend(children, &plan->lefttree);
	if (plan->righttree != NULL)
		children = lappend(children, &plan->righttree);
	if (IsA(plan, SubqueryScan))
		children = lappend(children, &((SubqueryScan *) plan)->subplan);
	foreach(cell, listed_children(plan))
		children = lappend(children, &lfirst(cell));
	return children;
}

/*
 * From 18 on, EXPLAIN calls a node disabled if it counts more disabled nodes than its children do,
 * and takes only `custom_plans` for the children of a custom scan. A Result that is never
 * initialized stands there for the input.
 */
void
bf_show_as_enabled(CustomScan *node)
{
#if PG_VERSION_NUM >= 180000
	Plan *plan = &node->scan.plan;

	plan->disabled_nodes = outerPlan(plan)->disabled_nodes;
	if (plan->disabled_nodes > 0)
	{
		Result *stand_in = makeNode(Result);

		stand_in->plan.disabled_nodes = plan->disabled_nodes;
		node->custom_plans = list_make1(stand_in);
	}
#endif
}

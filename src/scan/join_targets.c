#include "scan/join_targets.h"

#include "miscadmin.h"
#include "parser/parsetree.h"

#include "scan/column.h"
#include "scan/scan_node.h"

bool
bf_is_bloom_scan(const Plan *plan)
{
	return IsA(plan, CustomScan) && ((const CustomScan *) plan)->methods == &bf_scan_methods;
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

/* Keeps the keys whose expressions are plain columns of `source`, and lists those columns. */
static BfJoinTarget
columns_of(Index source, List *keys, List *expressions)
{
	BfJoinTarget found = {0};

	for (int i = 0; i < list_length(keys); i++)
	{
		Var *column = bf_plain_column(list_nth(expressions, i), source);

		if (column != NULL)
		{
			found.keys = lappend_int(found.keys, list_nth_int(keys, i));
			found.columns = lappend(found.columns, column);
		}
	}
	return found;
}

/* Does each row of this node come from one outer row, and depend on no other? */
static bool
passes_outer_rows(const Plan *plan)
{
	if (IsA(plan, Result))
		return plan->lefttree != NULL;
	if (!IsA(plan, HashJoin) && !IsA(plan, NestLoop) && !IsA(plan, MergeJoin))
		return false;

	JoinType type = ((const Join *) plan)->jointype;

	return type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_SEMI || type == JOIN_ANTI;
}

/*
 * `wanted.columns` refer to the output of the node at `place`. Every node not named here ends the
 * search: it may keep rows beyond the filter's life, count or combine them, or run in other
 * processes.
 */
static List *
follow(Plan **place, BfJoinTarget wanted)
{
	Plan *plan = *place;
	List *outputs = NIL;
	List *targets = NIL;
	ListCell *cell;

	check_stack_depth();
	if (wanted.keys == NIL)
		return NIL;
	foreach(cell, wanted.columns)
		outputs = lappend(
			outputs, get_tle_by_resno(plan->targetlist, lfirst_node(Var, cell)->varattno)->expr);

	if (IsA(plan, SeqScan) || bf_is_bloom_scan(plan))
	{
		BfJoinTarget *target = palloc(sizeof(BfJoinTarget));

		*target = columns_of(((Scan *) plan)->scanrelid, wanted.keys, outputs);
		target->scan = place;
		return target->keys != NIL ? list_make1(target) : NIL;
	}
	if (IsA(plan, SubqueryScan))
		return follow(&((SubqueryScan *) plan)->subplan,
					  columns_of(((Scan *) plan)->scanrelid, wanted.keys, outputs));
	if (passes_outer_rows(plan))
		return follow(&plan->lefttree, columns_of(OUTER_VAR, wanted.keys, outputs));
	if (IsA(plan, Append))
	{
		foreach(cell, bf_plan_children(plan))
			targets = list_concat(targets, follow(lfirst(cell), wanted));
	}
	return targets;
}

List *
bf_join_targets(HashJoin *join, List *keys)
{
	List *expressions = NIL;
	ListCell *cell;

	foreach(cell, keys)
		expressions = lappend(expressions, list_nth(join->hashkeys, lfirst_int(cell)));
	return follow(&join->join.plan.lefttree, columns_of(OUTER_VAR, keys, expressions));
}

#include "index/range/loops.h"

#include <math.h>

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

/* Does this expression need a value that the planner lacks? */
static bool
has_unknown_value(Node *node, void *root)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN ||
			   ((PlannerInfo *) root)->glob->boundParams == NULL;
	return IsA(node, Var) || IsA(node, SubLink) || IsA(node, SubPlan) ||
		   expression_tree_walker(node, has_unknown_value, root);
}

/*
 * The support functions of unnest and generate_series count the rows if they know the arguments, or
 * for ARRAY[...] at least their number.
 */
static bool
has_counted_rows(PlannerInfo *root, const FuncExpr *call)
{
	return call->args != NIL && OidIsValid(get_func_support(call->funcid)) &&
		   (IsA(linitial(call->args), ArrayExpr) || !has_unknown_value((Node *) call->args, root));
}

static bool
has_bounded_rows(const Query *query)
{
	return query->limitCount != NULL ||
		   (query->hasAggs && query->groupClause == NIL && !query->hasTargetSRFs);
}

/* Does this tree have a source of rows whose number is a default, with no bound above it? */
static bool
has_uncounted_rows(Node *node, void *root)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return !has_bounded_rows((Query *) node) &&
			   query_tree_walker((Query *) node, has_uncounted_rows, root, 0);
	if (IsA(node, TableFunc))
		return true;
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcretset)
		return !has_counted_rows(root, (FuncExpr *) node);

	/* A subquery in an expression yields one value. */
	return !IsA(node, SubLink) && expression_tree_walker(node, has_uncounted_rows, root);
}

/* For IN (subquery) the planner expects a loop for each distinct value, and by default 200. */
static bool
has_default_distinct_count(PlannerInfo *root, Node *value)
{
	VariableStatData statistics;
	bool is_default;

	examine_variable(root, value, 0, &statistics);
	(void) get_variable_numdistinct(&statistics, &is_default);
	ReleaseVariableStats(statistics);
	return is_default;
}

double
bf_loop_uncertainty(PlannerInfo *root, Node *value, double loop_count)
{
	Relids outer = pull_varnos(root, value);
	double rows = 0;

	for (int relid = -1; (relid = bms_next_member(outer, relid)) >= 0;)
	{
		/* From 16 on, a member can also stand for an outer join. */
		if (root->simple_rel_array[relid] == NULL)
			continue;
		if (range_table_entry_walker(planner_rt_fetch(relid, root), has_uncounted_rows, root, 0))
			return INFINITY;
		rows = fmax(rows, root->simple_rel_array[relid]->rows);
	}
	return rows > loop_count && has_default_distinct_count(root, value) ? rows / loop_count : 1;
}

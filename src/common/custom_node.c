#include "common/custom_node.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

CustomScanState *
bf_new_node_state(Size size, const CustomExecMethods *methods)
{
	CustomScanState *state = (CustomScanState *) newNode(size, T_CustomScanState);

	state->methods = methods;
	return state;
}

/* Returns a target list with a Var of `varno` for each entry of `source`. */
static List *
references_to(List *source, int varno)
{
	List *targets = NIL;
	ListCell *cell;

	foreach(cell, source)
	{
		TargetEntry *target = flatCopyTargetEntry(lfirst(cell));

		target->expr = (Expr *) makeVarFromTargetEntry(varno, lfirst(cell));
		targets = lappend(targets, target);
	}
	return targets;
}

/*
 * From 18 on, EXPLAIN calls a node disabled if it counts more disabled nodes than its children do,
 * and takes only `custom_plans` for the children of a CustomScan. A Result that is never
 * initialized stands there for the input.
 */
static void
show_as_enabled(CustomScan *node)
{
#if PG_VERSION_NUM >= 180000
	if (node->scan.plan.disabled_nodes > 0)
	{
		Result *stand_in = makeNode(Result);

		stand_in->plan.disabled_nodes = node->scan.plan.disabled_nodes;
		node->custom_plans = list_make1(stand_in);
	}
#endif
}

CustomScan *
bf_new_pass_through_plan(Plan *input, const CustomScanMethods *methods)
{
	CustomScan *node = makeNode(CustomScan);
	Plan *plan = &node->scan.plan;

	*plan = *input;
	plan->type = T_CustomScan;
	plan->parallel_aware = plan->async_capable = false;
	plan->targetlist = references_to(input->targetlist, INDEX_VAR);
	plan->qual = plan->initPlan = NIL;
	plan->lefttree = input;
	plan->righttree = NULL;
	plan->allParam = plan->extParam;
	node->custom_scan_tlist = references_to(input->targetlist, OUTER_VAR);
	node->methods = methods;
	show_as_enabled(node);
	return node;
}

PlanState *
bf_begin_pass_through(CustomScanState *node, int flags)
{
	PlanState *self = &node->ss.ps;
	PlanState *input = ExecInitNode(outerPlan(self->plan), self->state, flags);

	Assert(!(flags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));
	node->custom_ps = list_make1(input);
	self->resultops = ExecGetResultSlotOps(input, &self->resultopsfixed);
	self->resultopsset = true;
	return input;
}

/* The inner side of a NestLoop does this for every outer row, so the set is moved, not copied. */
void
bf_pass_on_changed_params(CustomScanState *node, PlanState *child)
{
	Bitmapset *changed = bms_int_members(node->ss.ps.chgParam, child->plan->allParam);

	node->ss.ps.chgParam = NULL;
	if (bms_is_empty(changed))
		bms_free(changed);
	else
		child->chgParam = bms_join(child->chgParam, changed);
}

void
bf_rescan_input(CustomScanState *node)
{
	PlanState *input = linitial(node->custom_ps);

	/* An input with changed parameters is rescanned by its next ExecProcNode. */
	bf_pass_on_changed_params(node, input);
	if (input->chgParam == NULL)
		ExecReScan(input);
}

void
bf_end_input(CustomScanState *node)
{
	ExecEndNode(linitial(node->custom_ps));
}

void
bf_require_execute(Oid function, ObjectType kind)
{
	AclResult result = FUNCTION_ACLCHECK(function, GetUserId(), ACL_EXECUTE);

	if (result != ACLCHECK_OK)
		aclcheck_error(result, kind, get_func_name(function));
	InvokeFunctionExecuteHook(function);
}

char *
bf_deparse(Node *expression, PlanState *node, List *ancestors, ExplainState *explain)
{
	List *context = set_deparse_context_plan(explain->deparse_cxt, node->plan, ancestors);
	bool names_tables = explain->verbose || ((Scan *) node->plan)->scanrelid == 0;

	return deparse_expression(expression, context, names_tables, false);
}

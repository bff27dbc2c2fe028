#include "common/plan_tree.h"

#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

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

static List *
expressions_of_type(Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Result:
			return list_make1(((Result *) plan)->resconstantqual);
		case T_SampleScan:
			return list_make1(((SampleScan *) plan)->tablesample);
		case T_IndexScan:
			return list_make2(((IndexScan *) plan)->indexqual, ((IndexScan *) plan)->indexorderby);
		case T_IndexOnlyScan:
			return list_make2(((IndexOnlyScan *) plan)->indexqual,
							  ((IndexOnlyScan *) plan)->indexorderby);
		case T_BitmapHeapScan:
			return ((BitmapHeapScan *) plan)->bitmapqualorig;
		case T_TidScan:
			return ((TidScan *) plan)->tidquals;
		case T_TidRangeScan:
			return ((TidRangeScan *) plan)->tidrangequals;
		case T_FunctionScan:
			return ((FunctionScan *) plan)->functions;
		case T_ValuesScan:
			return ((ValuesScan *) plan)->values_lists;
		case T_TableFuncScan:
			return list_make1(((TableFuncScan *) plan)->tablefunc);
		case T_ForeignScan:
			return ((ForeignScan *) plan)->fdw_exprs;
		case T_CustomScan:
			return ((CustomScan *) plan)->custom_exprs;
		case T_NestLoop:
			return ((Join *) plan)->joinqual;
		case T_MergeJoin:
			return list_make2(((Join *) plan)->joinqual, ((MergeJoin *) plan)->mergeclauses);
		case T_HashJoin:
			return list_make2(((Join *) plan)->joinqual, ((HashJoin *) plan)->hashclauses);
		case T_WindowAgg:
			return list_make2(((WindowAgg *) plan)->startOffset, ((WindowAgg *) plan)->endOffset);
		case T_Limit:
			return list_make2(((Limit *) plan)->limitOffset, ((Limit *) plan)->limitCount);
		default:
			return NIL;
	}
}

List *
bf_plan_expressions(Plan *plan)
{
	return list_concat_copy(plan->qual, expressions_of_type(plan));
}

typedef struct Replacement
{
	int varno;
	List *targets; /* NIL to change only the varno */
	int new_varno;
} Replacement;

static Node *
replace_columns(Node *node, Replacement *replacement)
{
	if (node == NULL)
		return NULL;
	if (!IsA(node, Var) || (int) ((Var *) node)->varno != replacement->varno)
		return expression_tree_mutator(node, replace_columns, replacement);
	if (replacement->targets != NIL)
		return (Node *) get_tle_by_resno(replacement->targets, ((Var *) node)->varattno)->expr;

	Var *moved = copyObject((Var *) node);

	moved->varno = replacement->new_varno;
	moved->varnosyn = 0;
	moved->varattnosyn = 0;
	return (Node *) moved;
}

Expr *
bf_replace_columns(Expr *expression, int varno, List *targets)
{
	Assert(targets != NIL);
	return (Expr *) replace_columns((Node *) expression,
									&(Replacement){.varno = varno, .targets = targets});
}

Expr *
bf_move_columns(Expr *expression, int varno, int new_varno)
{
	return (Expr *) replace_columns((Node *) expression,
									&(Replacement){.varno = varno, .new_varno = new_varno});
}

/* Stops at anything that depends on the row, except the user columns of `*varno`. */
static bool
finds_other_column(Node *node, const int *varno)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return varno == NULL || (int) ((Var *) node)->varno != *varno ||
			   ((Var *) node)->varattno <= 0;
	if (IsA(node, Aggref) || IsA(node, GroupingFunc) || IsA(node, WindowFunc))
		return true;
	return expression_tree_walker(node, finds_other_column, (void *) varno);
}

bool
bf_depends_on_row(Expr *expression)
{
	return finds_other_column((Node *) expression, NULL);
}

bool
bf_uses_only(Expr *expression, int varno)
{
	return bf_depends_on_row(expression) && !finds_other_column((Node *) expression, &varno);
}

static bool
finds_executor_state(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN;
	return IsA(node, SubPlan) || expression_tree_walker(node, finds_executor_state, context);
}

bool
bf_uses_executor_state(Expr *expression)
{
	return finds_executor_state((Node *) expression, NULL);
}

Expr *
bf_without_relabeling(Expr *expression)
{
	while (IsA(expression, RelabelType))
		expression = ((RelabelType *) expression)->arg;
	return expression;
}

#include "planner/hoist.h"

#include "catalog/pg_class.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/subselect.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "planner/once.h"

/* A parallel plan is printed for its workers, with constants in decimal, at 8 MB a second. */
#define MAX_PRINTED_CONSTANT 8192

static PlannerInfo *
subplan_root(PlannerInfo *root, const SubPlan *plan)
{
	return list_nth(root->glob->subroots, plan->plan_id - 1);
}

PlannerInfo *
bf_init_plan_root(PlannerInfo *root, Expr *parameter)
{
	if (!IsA(parameter, Param) || ((Param *) parameter)->paramkind != PARAM_EXEC)
		return NULL;
	for (; root != NULL; root = root->parent_root)
	{
		ListCell *cell;

		foreach(cell, root->init_plans)
		{
			SubPlan *plan = lfirst(cell);

			if (plan->subLinkType == EXPR_SUBLINK &&
				linitial_int(plan->setParam) == ((Param *) parameter)->paramid)
				return subplan_root(root, plan);
		}
	}
	return NULL;
}

/* The filter in a subquery that hoist() made, which no query's text gives rise to; else NULL. */
static Expr *
hoisted_filter(const PlannerInfo *subquery)
{
	if (subquery->parse->querySource != QSRC_PARSER)
		return NULL;
	return linitial_node(TargetEntry, subquery->parse->targetList)->expr;
}

Const *
bf_visible_filter(PlannerInfo *root, Expr *filter)
{
	/* Estimating would compute it, and could raise an error that no row would. */
	if (bf_once_argument(filter) != NULL)
		return NULL;

	PlannerInfo *subquery = bf_init_plan_root(root, filter);
	Node *value = subquery != NULL ? (Node *) hoisted_filter(subquery)
								   : estimate_expression_value(root, (Node *) filter);

	return value != NULL && IsA(value, Const) ? (Const *) value : NULL;
}

static bool
reads_cte(Node *node, void *context)
{
	if (node != NULL && IsA(node, Query))
		return query_tree_walker((Query *) node, reads_cte, context, QTW_EXAMINE_RTES_BEFORE);
	if (node != NULL && IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->rtekind == RTE_CTE;
	return expression_tree_walker(node, reads_cte, context);
}

/* Does it use a row of any query around it, be that through a CTE? */
static bool
may_be_correlated(const PlannerInfo *root, SubLink *link)
{
	/* One level more than the root has, for an EXISTS that is simplified with its parent's root. */
	for (int level = 0; level <= (int) root->query_level; level++)
	{
		if (contain_vars_of_level((Node *) link, level) ||
			contain_aggs_of_level((Node *) link, level))
			return true;
	}
	return root->parent_root != NULL && reads_cte((Node *) link, NULL);
}

/* Is there more in it than constants, client parameters, uncorrelated subqueries and calls? */
static bool
varies_within_query(Node *node, void *root)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_Const:
		case T_SQLValueFunction:
			return false;
		case T_Param:
			return ((Param *) node)->paramkind != PARAM_EXTERN;
		case T_SubLink:
			return ((SubLink *) node)->subLinkType != EXPR_SUBLINK ||
				   may_be_correlated(root, (SubLink *) node);
		case T_ArrayExpr:
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CoalesceExpr:
		case T_CoerceToDomain:
		case T_CoerceViaIO:
		case T_FieldSelect:
		case T_FuncExpr:
		case T_List:
		case T_MinMaxExpr:
		case T_NullIfExpr:
		case T_NullTest:
		case T_OpExpr:
		case T_RelabelType:
		case T_RowExpr:
		case T_ScalarArrayOpExpr:
		case T_SubscriptingRef:
			return expression_tree_walker(node, varies_within_query, root);
		default:
			return true;
	}
}

/* Would each row compute the same value? A parameter or a subquery is computed once as it is. */
static bool
is_repeated_work(PlannerInfo *root, Expr *filter)
{
	while (IsA(filter, RelabelType))
		filter = ((RelabelType *) filter)->arg;
	return !IsA(filter, Param) && !IsA(filter, SubLink) &&
		   !varies_within_query((Node *) filter, root) &&
		   !contain_volatile_functions((Node *) filter) && !expression_returns_set((Node *) filter);
}

/*
 * Equal calls must stay equal, or GROUP BY would no longer match them. So they share an InitPlan.
 */
static Expr *
find_hoisted(PlannerInfo *root, Expr *filter)
{
	ListCell *cell;

	foreach(cell, root->init_plans)
	{
		SubPlan *plan = lfirst(cell);

		if (plan->subLinkType == EXPR_SUBLINK &&
			equal(hoisted_filter(subplan_root(root, plan)), filter))
		{
			Param *parameter = makeNode(Param);

			parameter->paramkind = PARAM_EXEC;
			parameter->paramid = linitial_int(plan->setParam);
			parameter->paramtype = plan->firstColType;
			parameter->paramtypmod = plan->firstColTypmod;
			parameter->location = -1;
			return (Expr *) parameter;
		}
	}
	return NULL;
}

/* Plans (SELECT filter), and returns the parameter that holds its value. */
static Expr *
hoist(PlannerInfo *root, Expr *filter)
{
	Query *query = makeNode(Query);
	SubLink *link = makeNode(SubLink);

	query->commandType = CMD_SELECT;
	query->querySource = QSRC_PARSER;
	query->targetList = list_make1(makeTargetEntry(filter, 1, NULL, false));
	query->jointree = makeFromExpr(NIL, NULL);
	link->subLinkType = EXPR_SUBLINK;
	link->subselect = (Node *) query;
	link->location = -1;

	Expr *parameter = (Expr *) SS_process_sublinks(root, (Node *) link, false);

	/* The leader sends workers the value. This keeps it from sending them the plan as well. */
	if (IsA(filter, Const))
	{
		llast_node(SubPlan, root->init_plans)->parallel_safe = false;
		((Plan *) llast(root->glob->subplans))->parallel_safe = false;
	}
	return parameter;
}

/* Of this query or an outer one. */
static bool
mentions_column(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, Var) || expression_tree_walker(node, mentions_column, context));
}

/*
 * Functions in FROM are simplified early, perhaps for a subquery that is then merged into its
 * parent without its InitPlans. They are simplified again later, once hasLateralRTEs is set.
 */
static bool
may_lose_init_plans(const PlannerInfo *root)
{
	ListCell *cell;

	if (root->hasLateralRTEs)
		return false;
	foreach(cell, root->parse->rtable)
	{
		RangeTblEntry *entry = lfirst(cell);

		if (entry->rtekind == RTE_FUNCTION && mentions_column((Node *) entry->functions, NULL))
			return true;
	}
	return false;
}

/* Finds the first column of this query level, and stores it in `*found`. */
static bool
find_own_column(Node *node, void *found)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_walker(node, find_own_column, found);
	if (((Var *) node)->varlevelsup == 0)
		*(Var **) found = (Var *) node;
	return ((Var *) node)->varlevelsup == 0;
}

/*
 * The relation of the key's first column, or NULL if this query cannot take an InitPlan for the
 * probe. A key with no column of this level may sit in an aggregate or a PlaceHolderVar that will
 * move to an outer query, where the InitPlan's parameter would be out of scope.
 */
static RangeTblEntry *
source_for_init_plan(PlannerInfo *root, Expr *key)
{
	Var *column = NULL;

	if (!find_own_column((Node *) key, &column) || may_lose_init_plans(root))
		return NULL;

	/*
	 * An EXISTS that becomes an ANY is first simplified with its parent's root. The column is then
	 * not from this range table, and a wrong guess at its relation costs only time.
	 */
	if ((int) column->varno > list_length(root->parse->rtable))
		return NULL;
	return rt_fetch(column->varno, root->parse->rtable);
}

static bool
has_probe(Node *node, void *context)
{
	if (node != NULL && IsA(node, FuncExpr) &&
		bf_function_is(get_func_support(((FuncExpr *) node)->funcid), bf_probe_support))
		return true;

	BfProbeCall call;

	return node != NULL &&
		   (bf_match_probe_call(node, &call) || expression_tree_walker(node, has_probe, context));
}

static bool
has_guarded_probe(Node *node, void *context)
{
	if (node != NULL && IsA(node, Query))
		return query_tree_walker((Query *) node, has_guarded_probe, context,
								 QTW_IGNORE_RANGE_TABLE);
	if (node != NULL && (IsA(node, CaseExpr) || IsA(node, CoalesceExpr)))
		return has_probe(node, NULL);
	return expression_tree_walker(node, has_guarded_probe, context);
}

static Expr *
in_init_plan(PlannerInfo *root, Expr *filter)
{
	Expr *parameter = find_hoisted(root, filter);

	return parameter != NULL ? parameter : hoist(root, filter);
}

/* Besides being printed for workers, a constant is copied into each partition's plan. */
static Expr *
hoist_constant(PlannerInfo *root, Const *filter, Expr *key)
{
	if (filter->constisnull ||
		VARSIZE_ANY(DatumGetPointer(filter->constvalue)) <= MAX_PRINTED_CONSTANT)
		return NULL;

	RangeTblEntry *source = source_for_init_plan(root, key);

	if (source == NULL || (!root->glob->parallelModeOK && !source->inh))
		return NULL;
	return in_init_plan(root, (Expr *) filter);
}

/*
 * A partition's conditions are simplified again, so a foreign one gets its InitPlan here after its
 * parent got the lazy form.
 */
static Expr *
hoist_expression(PlannerInfo *root, Oid probe, Expr *filter, Expr *key)
{
	Expr *computed = bf_once_argument(filter);
	Expr *lazy = filter;

	if (computed == NULL)
	{
		if (!is_repeated_work(root, filter))
			return NULL;
		computed = filter;
		lazy = bf_make_once(root, get_func_namespace(probe), filter);
	}

	RangeTblEntry *source = source_for_init_plan(root, key);

	if (source != NULL && (lazy == NULL || source->relkind == RELKIND_FOREIGN_TABLE) &&
		!checkExprHasSubLink((Node *) computed) && !varies_within_query((Node *) computed, root) &&
		!has_guarded_probe((Node *) root->parse, NULL))
		return in_init_plan(root, computed);
	return lazy;
}

/*
 * PL/pgSQL evaluates a SELECT with no FROM and no subquery by itself, and keeps that expression's
 * state from one execution to the next. Nothing may be hoisted there.
 */
static bool
may_be_simple_expression(const PlannerInfo *root)
{
	ListCell *cell;

	foreach(cell, root->parse->rtable)
	{
		if (lfirst_node(RangeTblEntry, cell)->rtekind != RTE_RESULT)
			return false;
	}
	return root->parent_root == NULL;
}

Node *
bf_hoist_filter(PlannerInfo *root, FuncExpr *probe)
{
	Assert(list_length(probe->args) == 2);

	int position = bf_function_is(probe->funcid, bf_contained_by) ? 1 : 0;
	Expr *filter = list_nth(probe->args, position);
	Expr *key = list_nth(probe->args, 1 - position);

	if (root == NULL || root->parse == NULL || may_be_simple_expression(root))
		return NULL;

	Expr *hoisted = IsA(filter, Const) ? hoist_constant(root, (Const *) filter, key)
									   : hoist_expression(root, probe->funcid, filter, key);

	if (hoisted == NULL || hoisted == filter)
		return NULL;

	List *arguments = list_copy(probe->args);

	Assert(exprType((Node *) hoisted) == exprType((Node *) filter));
	lfirst(list_nth_cell(arguments, position)) = hoisted;
	return (Node *) makeFuncExpr(probe->funcid, probe->funcresulttype, arguments, InvalidOid,
								 probe->inputcollid, COERCE_EXPLICIT_CALL);
}

/*
 * The support function of probes, and their one rewrite: a filter is computed once, not each row.
 */
#include "type/planner.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/subselect.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "type/key_types.h"

/* A parallel plan is printed for its workers, with constants in decimal, at 8 MB a second. */
#define MAX_PRINTED_CONSTANT 8192

bool
bf_function_is(Oid function, PGFunction implementation)
{
	FmgrInfo info;

	if (function < FirstNormalObjectId)
		return false;
	fmgr_info(function, &info);
	return info.fn_addr == implementation;
}

static bool
match_call(Oid function, List *arguments, Oid collation, BfProbeCall *call)
{
	if (function < FirstNormalObjectId || list_length(arguments) != 2 ||
		!bf_function_is(get_func_support(function), bf_probe_support))
		return false;

	bool commuted = bf_function_is(function, bf_contained_by);

	*call = (BfProbeCall){.filter = list_nth(arguments, commuted),
						  .key = list_nth(arguments, !commuted),
						  .collation = collation};
	return commuted || bf_function_is(function, bf_contains);
}

bool
bf_match_probe_call(Node *node, BfProbeCall *call)
{
	if (IsA(node, FuncExpr))
	{
		FuncExpr *function = (FuncExpr *) node;

		return match_call(function->funcid, function->args, function->inputcollid, call);
	}
	if (IsA(node, OpExpr))
	{
		OpExpr *operation = (OpExpr *) node;

		set_opfuncid(operation);
		return match_call(operation->opfuncid, operation->args, operation->inputcollid, call);
	}
	return false;
}

bool
bf_is_build_aggregate(Node *node)
{
	if (!IsA(node, Aggref))
		return false;

	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(((Aggref *) node)->aggfnoid));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", ((Aggref *) node)->aggfnoid);

	Oid final_function = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggfinalfn;

	ReleaseSysCache(tuple);
	return bf_function_is(final_function, bf_agg_final);
}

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
	PlannerInfo *subquery = bf_init_plan_root(root, filter);
	Node *value = subquery != NULL ? (Node *) hoisted_filter(subquery)
								   : estimate_expression_value(root, (Node *) filter);

	return value != NULL && IsA(value, Const) ? (Const *) value : NULL;
}

/* Is there more in it than constants, client parameters and calls on them? */
static bool
varies_within_query(Node *node, void *context)
{
	if (node == NULL || IsA(node, Const))
		return false;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN;
	if (IsA(node, List) || IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, CoerceViaIO) ||
		IsA(node, RelabelType) || IsA(node, CoalesceExpr))
		return expression_tree_walker(node, varies_within_query, context);
	return true;
}

static bool
is_worth_hoisting(PlannerInfo *root, Expr *filter)
{
	if (IsA(filter, Const))
	{
		Const *constant = (Const *) filter;

		return root->glob->parallelModeOK && !constant->constisnull &&
			   VARSIZE_ANY(DatumGetPointer(constant->constvalue)) > MAX_PRINTED_CONSTANT;
	}
	return !IsA(filter, Param) && !varies_within_query((Node *) filter, NULL) &&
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

/*
 * Under a generic plan even a cast of $1 runs for each row, and that one validates the filter.
 * The key must mention a column: PL/pgSQL evaluates other expressions without their InitPlans.
 */
static Node *
simplify(PlannerInfo *root, FuncExpr *function)
{
	int position = bf_function_is(function->funcid, bf_contained_by) ? 1 : 0;
	Expr *filter = list_nth(function->args, position);

	if (root == NULL || root->parse == NULL ||
		!mentions_column(list_nth(function->args, 1 - position), NULL) ||
		!is_worth_hoisting(root, filter) || may_lose_init_plans(root))
		return NULL;

	Expr *parameter = find_hoisted(root, filter);
	List *arguments = list_copy(function->args);

	lfirst(list_nth_cell(arguments, position)) =
		parameter != NULL ? parameter : hoist(root, filter);
	return (Node *) makeFuncExpr(function->funcid, function->funcresulttype, arguments, InvalidOid,
								 function->inputcollid, COERCE_EXPLICIT_CALL);
}

double
bf_key_cost(BfKeyCode code)
{
	if (code == BF_KEY_JSONB || code == BF_KEY_ARRAY || code == BF_KEY_ROW)
		return 10;
	return code == BF_KEY_TEXT || code == BF_KEY_CHAR || code == BF_KEY_BYTEA ? 3 : 2;
}

static double
probe_cost(Node *node)
{
	BfProbeCall call;

	if (node == NULL || !bf_match_probe_call(node, &call))
		return bf_key_cost(BF_KEY_NONE);
	return bf_key_cost(bf_try_sql_type(exprType((Node *) call.key), call.collation).code);
}

PG_FUNCTION_INFO_V1(bf_probe_support);
Datum
bf_probe_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);
	BfProbeCall call;

	if (IsA(request, SupportRequestSimplify))
	{
		SupportRequestSimplify *asked = (SupportRequestSimplify *) request;

		PG_RETURN_POINTER(simplify(asked->root, asked->fcall));
	}
	if (IsA(request, SupportRequestCost))
	{
		SupportRequestCost *asked = (SupportRequestCost *) request;

		/* A batch has its declared cost. */
		if (bf_function_is(asked->funcid, bf_contains_each))
			PG_RETURN_POINTER(NULL);
		asked->startup = 0;
		asked->per_tuple = probe_cost(asked->node) * cpu_operator_cost;
		PG_RETURN_POINTER(asked);
	}
	if (IsA(request, SupportRequestSelectivity))
	{
		SupportRequestSelectivity *asked = (SupportRequestSelectivity *) request;

		if (match_call(asked->funcid, asked->args, asked->inputcollid, &call))
		{
			asked->selectivity = bf_probe_selectivity(asked->root, &call, asked->varRelid);
			PG_RETURN_POINTER(asked);
		}
	}
	PG_RETURN_POINTER(NULL);
}

static Datum
operator_selectivity(FunctionCallInfo fcinfo, int var_relid)
{
	BfProbeCall call;

	if (!match_call(get_opcode(PG_GETARG_OID(1)), (List *) PG_GETARG_POINTER(2), PG_GET_COLLATION(),
					&call))
		elog(ERROR, "bloomfilter estimator called for another operator");
	PG_RETURN_FLOAT8(bf_probe_selectivity((PlannerInfo *) PG_GETARG_POINTER(0), &call, var_relid));
}

PG_FUNCTION_INFO_V1(bf_probe_selectivity_in_scan);
Datum
bf_probe_selectivity_in_scan(PG_FUNCTION_ARGS)
{
	return operator_selectivity(fcinfo, PG_GETARG_INT32(3));
}

PG_FUNCTION_INFO_V1(bf_probe_selectivity_in_join);
Datum
bf_probe_selectivity_in_join(PG_FUNCTION_ARGS)
{
	return operator_selectivity(fcinfo, 0);
}

/* It has no advice. By asking, the planner loads this library in time to consider Bloom Build. */
PG_FUNCTION_INFO_V1(bf_agg_support);
Datum
bf_agg_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}

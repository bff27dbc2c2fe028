#include "planner/hoist.h"

#include "catalog/pg_class.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/subselect.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "common/plan_tree.h"
#include "planner/once.h"

/* Gather serializes its plan with nodeToString, which writes a Const at only 8 MB a second. */
#define MAX_INLINE_CONSTANT 8192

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

/*
 * Returns the filter of a subquery from make_init_plan, or NULL for any other. We mark ours with
 * QSRC_PARSER, which the server never gives to a subquery.
 */
static Expr *
hoisted_filter(const PlannerInfo *subquery)
{
	if (subquery->parse->querySource != QSRC_PARSER)
		return NULL;
	return linitial_node(TargetEntry, subquery->parse->targetList)->expr;
}

Const *
bf_constant_filter(PlannerInfo *root, Expr *filter)
{
	/* estimate_expression_value would compute a lazy filter, which might raise an error. */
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

/* Might the SubLink refer to an outer query, directly or through a correlated CTE? */
static bool
may_be_correlated(const PlannerInfo *root, SubLink *link)
{
	/* Check one extra level, since convert_EXISTS_to_ANY simplifies with the parent's root. */
	for (int level = 0; level <= (int) root->query_level; level++)
	{
		if (contain_vars_of_level((Node *) link, level) ||
			contain_aggs_of_level((Node *) link, level))
			return true;
	}
	return root->parent_root != NULL && reads_cte((Node *) link, NULL);
}

/* Finds anything but Consts, external Params, uncorrelated SubLinks and calls. */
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

/* Would each row compute the same value again? A bare Param or SubLink is computed once already. */
static bool
is_repeated_work(PlannerInfo *root, Expr *filter)
{
	filter = bf_without_relabeling(filter);
	return !IsA(filter, Param) && !IsA(filter, SubLink) &&
		   !varies_within_query((Node *) filter, root) &&
		   !contain_volatile_functions((Node *) filter) && !expression_returns_set((Node *) filter);
}

/*
 * Returns the Param of an InitPlan that already computes this filter, or NULL. Equal filters must
 * get equal Params, or the target list would no longer match the GROUP BY clause.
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

/* Plans (SELECT filter) as an InitPlan, and returns the Param that holds its value. */
static Expr *
make_init_plan(PlannerInfo *root, Expr *filter)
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

	/*
	 * Workers get the Param's value from the leader. ExecSerializePlan would also send them every
	 * parallel-safe subplan, and with it the Const.
	 */
	if (IsA(filter, Const))
	{
		llast_node(SubPlan, root->init_plans)->parallel_safe = false;
		((Plan *) llast(root->glob->subplans))->parallel_safe = false;
	}
	return parameter;
}

/* Finds a Var of any query level. */
static bool
contains_any_var(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, Var) || expression_tree_walker(node, contains_any_var, context));
}

/*
 * preprocess_function_rtes simplifies functions in FROM early, perhaps with the temporary root of a
 * subquery that is being pulled up, whose InitPlans are then lost. We wait for the second pass, in
 * subquery_planner, which we recognize by hasLateralRTEs being set.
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

		if (entry->rtekind == RTE_FUNCTION && contains_any_var((Node *) entry->functions, NULL))
			return true;
	}
	return false;
}

/* Finds the first Var of this query level, and stores it in `*found`. */
static bool
find_local_var(Node *node, void *found)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_walker(node, find_local_var, found);
	if (((Var *) node)->varlevelsup == 0)
		*(Var **) found = (Var *) node;
	return ((Var *) node)->varlevelsup == 0;
}

/*
 * Returns the range table entry of the key's first Var, or NULL if this query level must not get an
 * InitPlan for the probe. A key with no Var of this level may sit in an Aggref or a PlaceHolderVar
 * that belongs to an outer query, where the InitPlan's Param would be out of scope.
 */
static RangeTblEntry *
source_for_init_plan(PlannerInfo *root, Expr *key)
{
	Var *column = NULL;

	if (!find_local_var((Node *) key, &column) || may_lose_init_plans(root))
		return NULL;

	/*
	 * convert_EXISTS_to_ANY simplifies a subquery's qual with the parent's root. The Var then
	 * refers to another range table, so we may return the wrong entry, which only affects speed.
	 */
	if ((int) column->varno > list_length(root->parse->rtable))
		return NULL;
	return rt_fetch(column->varno, root->parse->rtable);
}

static bool
contains_external_param(Node *node, void *context)
{
	if (node != NULL && IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXTERN;
	return expression_tree_walker(node, contains_external_param, context);
}

/* A custom plan can reduce such a clause to false, and then drops all that it is ANDed with. */
static bool
has_clause_of_params_alone(List *clauses)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		if (contains_external_param(lfirst(cell), NULL) && !contain_var_clause(lfirst(cell)))
			return true;
	}
	return false;
}

static bool
is_sql_function(Oid function)
{
	return GetSysCacheOid1(PROCOID, Anum_pg_proc_prolang, ObjectIdGetDatum(function)) ==
		   SQLlanguageId;
}

/* A SQL function that is inlined may bring a probe of its argument, in any position. */
static bool
may_hide_probe(Node *node)
{
	return IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid >= FirstNormalObjectId &&
		   contain_var_clause(node) && is_sql_function(((FuncExpr *) node)->funcid);
}

/* If the planner estimates this node's selectivity, does it always estimate its children's? */
static bool
estimates_children(const PlannerInfo *root, Node *node)
{
	/* A custom plan can reduce "$1 OR probe" to true, and its generic plan must not fail either. */
	if (IsA(node, BoolExpr))
		return root->glob->boundParams != NULL ||
			   (is_andclause(node) ? !has_clause_of_params_alone(((BoolExpr *) node)->args)
								   : !contains_external_param(node, NULL));
	return IsA(node, List) || IsA(node, FromExpr) || IsA(node, JoinExpr) || IsA(node, BooleanTest);
}

typedef struct ProbeSearch
{
	const PlannerInfo *root;
	Oid support; /* the support function that all probes have */
	bool is_estimated; /* Does the planner estimate the selectivity of the current node? */
} ProbeSearch;

/* Finds a probe that is anything but a qual, or an operand of AND, OR, NOT or IS TRUE in one. */
static bool
has_unestimated_probe(Node *node, void *context)
{
	ProbeSearch search = *(ProbeSearch *) context;
	BfProbeCall call;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		Query *query = (Query *) node;

		search.is_estimated = false;
		if (range_table_walker(query->rtable, has_unestimated_probe, &search,
							   QTW_IGNORE_RT_SUBQUERIES))
			return true;
		search.is_estimated = true;
		return query_tree_walker(query, has_unestimated_probe, &search,
								 QTW_IGNORE_RANGE_TABLE | QTW_IGNORE_CTE_SUBQUERIES);
	}
	if (!search.is_estimated &&
		(IsA(node, FuncExpr) ? get_func_support(((FuncExpr *) node)->funcid) == search.support
							 : bf_match_probe_call(node, &call)))
		return true;
	if (may_hide_probe(node))
		return true;
	search.is_estimated &= estimates_children(search.root, node);
	return expression_tree_walker(node, has_unestimated_probe, &search);
}

/*
 * May the query's filters be computed before a row needs them? See hoist.h. A support function is
 * not told where its call stands in the query, so all probes of the query must allow it.
 */
static bool
may_compute_eagerly(const PlannerInfo *root, Oid probe)
{
	ProbeSearch search = {.root = root, .support = get_func_support(probe)};

	return !has_unestimated_probe((Node *) root->parse, &search);
}

/* Is this a foreign table whose server names us in its "extensions" option? */
static bool
can_send_probes_to(const RangeTblEntry *table)
{
	List *names = NIL;
	ListCell *cell;

	if (table->relkind != RELKIND_FOREIGN_TABLE)
		return false;
	foreach(cell, GetForeignServer(GetForeignTable(table->relid)->serverid)->options)
	{
		DefElem *option = lfirst(cell);

		if (strcmp(option->defname, "extensions") == 0 &&
			!SplitIdentifierString(pstrdup(defGetString(option)), ',', &names))
			return false;
	}
	foreach(cell, names)
	{
		if (strcmp(lfirst(cell), "bloomfilter") == 0)
			return true;
	}
	return false;
}

static Expr *
in_init_plan(PlannerInfo *root, Expr *filter)
{
	Expr *parameter = find_hoisted(root, filter);

	return parameter != NULL ? parameter : make_init_plan(root, filter);
}

/*
 * Returns CASE WHEN pg_backend_pid() IS NOT NULL THEN parameter END. That function is PARALLEL
 * RESTRICTED and not IMMUTABLE, so neither Gather nor postgres_fdw takes the expression, and the
 * Param's InitPlan runs only when a row needs it.
 */
static Expr *
only_in_leader(Expr *parameter)
{
	NullTest *always = makeNode(NullTest);
	CaseWhen *when = makeNode(CaseWhen);
	CaseExpr *restricted = makeNode(CaseExpr);

	always->arg = (Expr *) makeFuncExpr(F_PG_BACKEND_PID, INT4OID, NIL, InvalidOid, InvalidOid,
										COERCE_EXPLICIT_CALL);
	always->nulltesttype = IS_NOT_NULL;
	when->expr = (Expr *) always;
	when->result = parameter;
	restricted->casetype = exprType((Node *) parameter);
	restricted->args = list_make1(when);
	restricted->defresult = (Expr *) makeNullConst(restricted->casetype, -1, InvalidOid);
	always->location = when->location = restricted->location = -1;
	return (Expr *) restricted;
}

/* Moves a large Const to an InitPlan if the plan may be parallel or have partitions. */
static Expr *
hoist_constant(PlannerInfo *root, Const *filter, Expr *key)
{
	if (filter->constisnull ||
		VARSIZE_ANY(DatumGetPointer(filter->constvalue)) <= MAX_INLINE_CONSTANT)
		return NULL;

	RangeTblEntry *source = source_for_init_plan(root, key);

	if (source == NULL || (!root->glob->parallelModeOK && !source->inh))
		return NULL;
	return in_init_plan(root, (Expr *) filter);
}

/*
 * `filter` may have the lazy form already. apply_child_basequals simplifies a parent's quals again
 * for each partition, which is when a foreign partition gets its InitPlan.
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

	if (source == NULL || (lazy != NULL && !can_send_probes_to(source)) ||
		checkExprHasSubLink((Node *) computed) || varies_within_query((Node *) computed, root))
		return lazy;
	if (may_compute_eagerly(root, probe))
		return in_init_plan(root, computed);
	return lazy != NULL ? lazy : only_in_leader(in_init_plan(root, computed));
}

/*
 * PL/pgSQL runs a SELECT with no FROM and no subquery as a "simple expression", whose ExprState it
 * keeps from one execution to the next. A hoisted filter would go stale there.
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

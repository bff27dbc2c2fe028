#include "planner/once.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "lib/ilist.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "common/value.h"
#include "core/memory.h"
#include "planner/calls.h"

/* Marks the Consts that the planner made. In SQL, an integer cannot be given a typmod. */
#define PLANNER_TYPMOD 1

PG_FUNCTION_INFO_V1(bf_once_get);
PG_FUNCTION_INFO_V1(bf_once_claim);
PG_FUNCTION_INFO_V1(bf_once_set);

/*
 * The lazy filters of one statement, by number. The items are Exprs during planning, and LazyValues
 * during an execution.
 */
typedef struct Registry
{
	const void *owner; /* a PlannerGlobal, or an es_query_cxt */
	List *items;
	dlist_node link;
	MemoryContextCallback on_reset;
} Registry;

typedef struct LazyValue
{
	bool claimed;
	struct varlena *filter; /* NULL until it is set, or if the value is SQL's NULL */
} LazyValue;

static dlist_head registries = DLIST_STATIC_INIT(registries);

static void
unlink_registry(void *registry)
{
	dlist_delete(&((Registry *) registry)->link);
}

/* Finds or makes the owner's registry. The owner must last as long as `context`. */
static Registry *
registry_of(const void *owner, MemoryContext context)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &registries)
	{
		Registry *registry = dlist_container(Registry, link, iterator.cur);

		if (registry->owner == owner)
			return registry;
	}

	Registry *registry = MemoryContextAlloc(context, sizeof(Registry));

	*registry = (Registry){.owner = owner, .on_reset = {.func = unlink_registry, .arg = registry}};
	MemoryContextRegisterResetCallback(context, &registry->on_reset);
	dlist_push_head(&registries, &registry->link);
	return registry;
}

/*
 * Equal expressions get one number, or GROUP BY would no longer match equal probes. Subqueries that
 * look equal may read different CTEs of one name, so each gets its own.
 */
static int
number_for(PlannerInfo *root, Expr *filter)
{
	MemoryContext context = GetMemoryChunkContext(root->glob);
	Registry *planning = registry_of(root->glob, context);
	ListCell *cell;

	foreach(cell, planning->items)
	{
		if (equal(lfirst(cell), filter))
			return foreach_current_index(cell);
	}

	MemoryContext caller = MemoryContextSwitchTo(context);

	planning->items =
		lappend(planning->items, checkExprHasSubLink((Node *) filter) ? NULL : copyObject(filter));
	MemoryContextSwitchTo(caller);
	return list_length(planning->items) - 1;
}

static Expr *
make_call(Oid schema, const char *name, PGFunction implementation, List *arguments)
{
	Oid types[] = {INT4OID, getBaseType(exprType(llast(arguments)))};
	Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
								   PointerGetDatum(buildoidvector(types, list_length(arguments))),
								   ObjectIdGetDatum(schema));

	if (!bf_function_is(function, implementation) ||
		FUNCTION_ACLCHECK(function, ACL_ID_PUBLIC, ACL_EXECUTE) != ACLCHECK_OK)
		return NULL;
	return (Expr *) makeFuncExpr(function, get_func_rettype(function), arguments, InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
}

Expr *
bf_make_once(PlannerInfo *root, Oid schema, Expr *filter)
{
	Const *number = makeConst(INT4OID, PLANNER_TYPMOD, InvalidOid, sizeof(int32),
							  Int32GetDatum(number_for(root, filter)), false, true);
	Expr *get = make_call(schema, "bf_once_get", bf_once_get, list_make1(number));
	Expr *claim = make_call(schema, "bf_once_claim", bf_once_claim, list_make1(number));
	Expr *set = make_call(schema, "bf_once_set", bf_once_set, list_make2(number, filter));

	if (get == NULL || claim == NULL || set == NULL)
		return NULL;

	CaseWhen *when = makeNode(CaseWhen);
	CaseExpr *first_time = makeNode(CaseExpr);
	CoalesceExpr *once = makeNode(CoalesceExpr);

	when->expr = claim;
	when->result = set;
	first_time->casetype = once->coalescetype = exprType((Node *) get);
	first_time->args = list_make1(when);
	first_time->defresult = (Expr *) makeNullConst(first_time->casetype, -1, InvalidOid);
	once->args = list_make2(get, first_time);
	when->location = first_time->location = once->location = -1;
	Assert(bf_once_argument((Expr *) once) == filter);
	return (Expr *) once;
}

/* Returns the number in a call that the planner made, or -1 for any other node. */
static int
number_in(Node *call)
{
	if (call == NULL || !IsA(call, FuncExpr) || ((FuncExpr *) call)->args == NIL)
		return -1;

	Const *number = linitial(((FuncExpr *) call)->args);

	if (!IsA(number, Const) || number->consttype != INT4OID ||
		number->consttypmod != PLANNER_TYPMOD)
		return -1;
	return DatumGetInt32(number->constvalue);
}

Expr *
bf_once_argument(Expr *node)
{
	if (!IsA(node, CoalesceExpr) || number_in(linitial(((CoalesceExpr *) node)->args)) < 0)
		return NULL;

	/* eval_const_expressions does not flatten nested COALESCEs, so ours keeps its two arguments. */
	CaseExpr *first_time = lsecond_node(CaseExpr, ((CoalesceExpr *) node)->args);
	FuncExpr *set = (FuncExpr *) linitial_node(CaseWhen, first_time->args)->result;

	/* estimate_expression_value may have folded the call to a Const. */
	return IsA(set, FuncExpr) ? lsecond(set->args) : NULL;
}

static LazyValue *
value_in(MemoryContext query, int number)
{
	Registry *execution = registry_of(query, query);
	MemoryContext caller = MemoryContextSwitchTo(query);

	Assert(number >= 0);
	while (list_length(execution->items) <= number)
		execution->items = lappend(execution->items, palloc0(sizeof(LazyValue)));
	MemoryContextSwitchTo(caller);
	return list_nth(execution->items, number);
}

bool
bf_once_is_computed(Expr *node, MemoryContext query)
{
	return bf_once_argument(node) != NULL &&
		   value_in(query, number_in(linitial(((CoalesceExpr *) node)->args)))->claimed;
}

/* Returns NULL for a call that a user wrote. In a plan's expressions, fn_mcxt is es_query_cxt. */
static inline LazyValue *
value_of(FunctionCallInfo fcinfo)
{
	FmgrInfo *call = fcinfo->flinfo;

	if (unlikely(call->fn_extra == NULL) && number_in(call->fn_expr) >= 0)
		call->fn_extra = value_in(call->fn_mcxt, number_in(call->fn_expr));
	return call->fn_extra;
}

Datum
bf_once_get(PG_FUNCTION_ARGS)
{
	LazyValue *value = value_of(fcinfo);

	if (value == NULL || value->filter == NULL)
		PG_RETURN_NULL();
	PG_RETURN_POINTER(value->filter);
}

Datum
bf_once_claim(PG_FUNCTION_ARGS)
{
	LazyValue *value = value_of(fcinfo);

	if (value == NULL)
		PG_RETURN_BOOL(true);

	bool is_first = !value->claimed;

	value->claimed = true;
	PG_RETURN_BOOL(is_first);
}

/* A TOAST pointer is kept as it is, so that the filter cache can read the value by chunks. */
Datum
bf_once_set(PG_FUNCTION_ARGS)
{
	LazyValue *value = value_of(fcinfo);

	if (value == NULL)
		PG_RETURN_DATUM(PG_GETARG_DATUM(1));

	struct varlena *filter = bf_direct_varlena(PG_GETARG_DATUM(1));
	struct varlena *copy = MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, VARSIZE_ANY(filter));

	bf_prefer_huge_pages(copy, VARSIZE_ANY(filter));
	bf_copy(copy, filter, VARSIZE_ANY(filter));
	value->filter = copy;
	PG_RETURN_POINTER(copy);
}

/*
 * The support function of bf_once_set. cost_qual_eval charges every row for all branches of the
 * lazy form. We move the expression's cost to startup, and refund the two calls that later rows
 * skip.
 */
PG_FUNCTION_INFO_V1(bf_once_support);
Datum
bf_once_support(PG_FUNCTION_ARGS)
{
	SupportRequestCost *request = (SupportRequestCost *) PG_GETARG_POINTER(0);
	QualCost expression;

	if (!IsA(request, SupportRequestCost) || number_in(request->node) < 0)
		PG_RETURN_POINTER(NULL);
	cost_qual_eval_node(&expression, lsecond(((FuncExpr *) request->node)->args), request->root);
	request->startup = expression.per_tuple;
	request->per_tuple = -(expression.per_tuple + 2 * cpu_operator_cost);
	PG_RETURN_POINTER(request);
}

#include "functions/aggregate_call.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "executor/executor.h"
#include "lib/ilist.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/syscache.h"

struct BfAggregateCall
{
	PlanState *node; /* an Agg or a WindowAgg */
	FmgrInfo *final_function;
	Aggref *aggref; /* under an Agg */
	int position; /* under a WindowAgg: among its calls with this final function */
	dlist_node link; /* in window_calls */
	MemoryContextCallback unlink;
	bool has_compiled_settings;
	List *settings;
};

/* The calls that the WindowAggs of running queries have made so far. */
static dlist_head window_calls = DLIST_STATIC_INIT(window_calls);

static void
forget_window_call(void *call)
{
	dlist_delete(&((BfAggregateCall *) call)->link);
}

/*
 * AggGetAggref has no counterpart for a window function, and nodeWindowAgg.c keeps its array of
 * aggregates private. But eval_windowaggregates always finalizes all of them, in the order of their
 * wfuncno. So the nth FmgrInfo that a node shows us belongs to the nth of our calls in that node.
 */
static void
number_window_call(BfAggregateCall *call)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &window_calls)
	{
		BfAggregateCall *earlier = dlist_container(BfAggregateCall, link, iterator.cur);

		call->position += earlier->node == call->node &&
						  earlier->final_function->fn_oid == call->final_function->fn_oid;
	}
	call->unlink = (MemoryContextCallback){.func = forget_window_call, .arg = call};
	MemoryContextRegisterResetCallback(call->final_function->fn_mcxt, &call->unlink);
	dlist_push_head(&window_calls, &call->link);
}

BfAggregateCall *
bf_aggregate_call(FunctionCallInfo fcinfo)
{
	FmgrInfo *function = fcinfo->flinfo;

	if (function->fn_extra != NULL)
		return function->fn_extra;

	int caller = AggCheckCallContext(fcinfo, NULL);

	if (caller == 0)
		elog(ERROR, "bloomfilter aggregate function called outside an aggregate");

	BfAggregateCall *call = MemoryContextAlloc(function->fn_mcxt, sizeof(BfAggregateCall));

	*call = (BfAggregateCall){.node = (PlanState *) fcinfo->context,
							  .final_function = function,
							  .aggref = AggGetAggref(fcinfo)};
	if (caller == AGG_CONTEXT_WINDOW)
		number_window_call(call);
	function->fn_extra = call;
	return call;
}

static Oid
final_function_of(Oid aggregate)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggregate);

	Oid function = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggfinalfn;

	ReleaseSysCache(tuple);
	return function;
}

static List *
window_arguments(const BfAggregateCall *call)
{
	int next_wfuncno = 0;
	int position = 0;
	ListCell *cell;

	foreach(cell, castNode(WindowAggState, call->node)->funcs)
	{
		WindowFuncExprState *state = lfirst(cell);

		/* A repeated call has the wfuncno of its first appearance, and is computed once. */
		if (state->wfuncno < next_wfuncno)
			continue;
		Assert(state->wfuncno == next_wfuncno);
		next_wfuncno++;
		if (state->wfunc->winagg &&
			final_function_of(state->wfunc->winfnoid) == call->final_function->fn_oid &&
			position++ == call->position)
			return state->wfunc->args;
	}
	elog(ERROR, "could not find the call of bf_agg in its WindowAgg");
}

/* The children of an Append compute the same aggregates, so any of them will do. */
static Plan *
first_input(Plan *plan)
{
	if (IsA(plan, Append))
		return linitial(((Append *) plan)->appendplans);
	if (IsA(plan, MergeAppend))
		return linitial(((MergeAppend *) plan)->mergeplans);
	return outerPlan(plan);
}

/*
 * The one argument of a Finalize Aggregate's Aggref is a Var for the partial state. This follows it
 * down the plan to the partial Aggref, which has the arguments that the user wrote.
 */
static Aggref *
partial_aggref(Plan *plan, Aggref *combining)
{
	Expr *source = linitial_node(TargetEntry, combining->args)->expr;

	while (IsA(source, Var))
	{
		Var *column = (Var *) source;
		List *targets;

		if (column->varno == OUTER_VAR)
		{
			plan = first_input(plan);
			targets = plan->targetlist;
		}
		else if (column->varno == INDEX_VAR && IsA(plan, CustomScan))
			targets = ((CustomScan *) plan)->custom_scan_tlist;
		else
			break;
		source = get_tle_by_resno(targets, column->varattno)->expr;
	}
	if (!IsA(source, Aggref))
		elog(ERROR, "could not find the partial aggregate of bf_agg in the plan");
	return (Aggref *) source;
}

static List *
aggregate_arguments(const BfAggregateCall *call)
{
	Aggref *aggref = call->aggref;

	if (DO_AGGSPLIT_COMBINE(aggref->aggsplit))
		aggref = partial_aggref(call->node->plan, aggref);
	return get_tlist_exprs(aggref->args, false);
}

/* Params qualify: those of a prepared statement, an InitPlan's result, an outer query's columns. */
static bool
needs_no_row(Node *expression)
{
	return !contain_var_clause(expression) && !contain_subplans(expression) &&
		   !contain_volatile_functions(expression);
}

static List *
compile_settings(const BfAggregateCall *call)
{
	if (call->aggref != NULL && list_length(call->aggref->aggargtypes) == 1)
		return NIL;

	List *arguments = call->aggref != NULL ? aggregate_arguments(call) : window_arguments(call);
	List *settings = list_copy_tail(arguments, 1);
	List *states = NIL;
	ListCell *cell;

	if (!needs_no_row((Node *) settings))
		return NIL;
	foreach(cell, settings)
		states = lappend(
			states, ExecInitExprWithParams(lfirst(cell), call->node->state->es_param_list_info));
	return states;
}

List *
bf_constant_settings(BfAggregateCall *call)
{
	if (!call->has_compiled_settings)
	{
		MemoryContext caller = MemoryContextSwitchTo(call->final_function->fn_mcxt);

		call->settings = compile_settings(call);
		call->has_compiled_settings = true;
		MemoryContextSwitchTo(caller);
	}
	return call->settings;
}

/* Recognizes calls of our functions, and answers the planner's questions about probes. */
#include "planner/planner.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "planner/hoist.h"
#include "keys/key_types.h"

static char *
text_attribute(HeapTuple function, AttrNumber attribute)
{
	bool is_null;
	Datum value = SysCacheGetAttr(PROCOID, function, attribute, &is_null);

	Assert(!is_null);
	return TextDatumGetCString(value);
}

/*
 * With SET, SECURITY DEFINER or an fmgr hook, fmgr_info gives the address of a wrapper. Then the
 * symbol is looked up as the wrapper would, which takes longer.
 */
static PGFunction
c_implementation(Oid function, HeapTuple tuple)
{
	FmgrInfo info;

	if (((Form_pg_proc) GETSTRUCT(tuple))->prosecdef ||
		!heap_attisnull(tuple, Anum_pg_proc_proconfig, NULL) || FmgrHookIsNeeded(function))
		return (PGFunction) load_external_function(text_attribute(tuple, Anum_pg_proc_probin),
												   text_attribute(tuple, Anum_pg_proc_prosrc),
												   false, NULL);
	fmgr_info(function, &info);
	return info.fn_addr;
}

bool
bf_function_is(Oid function, PGFunction implementation)
{
	if (function < FirstNormalObjectId)
		return false;

	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);

	bool matches = ((Form_pg_proc) GETSTRUCT(tuple))->prolang == ClanguageId &&
				   c_implementation(function, tuple) == implementation;

	ReleaseSysCache(tuple);
	return matches;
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

		PG_RETURN_POINTER(bf_hoist_filter(asked->root, asked->fcall));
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

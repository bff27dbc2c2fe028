/* The planner support functions of probes and of bf_agg, and the operators' estimators. */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "keys/key_types.h"
#include "planner/calls.h"
#include "planner/hoist.h"
#include "planner/selectivity.h"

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
	Node *node = (Node *) PG_GETARG_POINTER(0);
	BfProbeCall call;

	if (IsA(node, SupportRequestSimplify))
	{
		SupportRequestSimplify *request = (SupportRequestSimplify *) node;

		PG_RETURN_POINTER(bf_hoist_filter(request->root, request->fcall));
	}
	if (IsA(node, SupportRequestCost))
	{
		SupportRequestCost *request = (SupportRequestCost *) node;

		/* bf_contains_each probes a whole array, so it keeps its procost. */
		if (bf_function_is(request->funcid, bf_contains_each))
			PG_RETURN_POINTER(NULL);
		request->startup = 0;
		request->per_tuple = probe_cost(request->node) * cpu_operator_cost;
		PG_RETURN_POINTER(request);
	}
	if (IsA(node, SupportRequestSelectivity))
	{
		SupportRequestSelectivity *request = (SupportRequestSelectivity *) node;

		if (bf_match_probe(request->funcid, request->args, request->inputcollid, &call))
		{
			request->selectivity = bf_probe_selectivity(request->root, &call, request->varRelid);
			PG_RETURN_POINTER(request);
		}
	}
	PG_RETURN_POINTER(NULL);
}

static Datum
operator_selectivity(FunctionCallInfo fcinfo, int var_relid)
{
	BfProbeCall call;

	if (!bf_match_probe(get_opcode(PG_GETARG_OID(1)), (List *) PG_GETARG_POINTER(2),
						PG_GET_COLLATION(), &call))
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

/*
 * This answers no request. It exists because calling it makes the planner load our library, which
 * installs the hook that offers Bloom Build while the first query is still being planned.
 */
PG_FUNCTION_INFO_V1(bf_agg_support);
Datum
bf_agg_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}

#include "planner/calls.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

static char *
text_attribute(HeapTuple function, AttrNumber attribute)
{
	bool is_null;
	Datum value = SysCacheGetAttr(PROCOID, function, attribute, &is_null);

	Assert(!is_null);
	return TextDatumGetCString(value);
}

/*
 * Returns the address of a C-language function. If the function has a SET clause, is SECURITY
 * DEFINER or is wanted by an fmgr hook, fmgr_info returns fmgr_security_definer instead. In that
 * case we look the symbol up in its library, which is slower.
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

bool
bf_match_probe(Oid function, List *arguments, Oid collation, BfProbeCall *call)
{
	/* Probes have a support function, and that test spares most other functions a slower one. */
	if (function < FirstNormalObjectId || list_length(arguments) != 2 ||
		!OidIsValid(get_func_support(function)))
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

		return bf_match_probe(function->funcid, function->args, function->inputcollid, call);
	}
	if (IsA(node, OpExpr))
	{
		OpExpr *operation = (OpExpr *) node;

		set_opfuncid(operation);
		return bf_match_probe(operation->opfuncid, operation->args, operation->inputcollid, call);
	}
	return false;
}

static bool
has_final_function(Node *node, PGFunction implementation)
{
	if (!IsA(node, Aggref))
		return false;

	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(((Aggref *) node)->aggfnoid));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", ((Aggref *) node)->aggfnoid);

	Oid final_function = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggfinalfn;

	ReleaseSysCache(tuple);
	return bf_function_is(final_function, implementation);
}

bool
bf_is_build_aggregate(Node *node)
{
	return has_final_function(node, bf_agg_final);
}

bool
bf_is_shard_build_aggregate(Node *node)
{
	return has_final_function(node, bf_agg_partial);
}

bool
bf_is_union_aggregate(Node *node)
{
	return has_final_function(node, bf_union_agg_final);
}

double
bf_key_cost(BfKeyCode code)
{
	if (code == BF_KEY_JSONB || code == BF_KEY_ARRAY || code == BF_KEY_ROW)
		return 10;
	return code == BF_KEY_TEXT || code == BF_KEY_CHAR || code == BF_KEY_BYTEA ? 3 : 2;
}

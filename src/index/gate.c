/* The function that a gating qual calls at run time. */
#include "index/gate.h"

#include "access/genam.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "index/build.h"
#include "index/checks.h"
#include "index/scan.h"

static ScanKeyData
scan_key_for(FunctionCallInfo fcinfo, Relation index, int column)
{
	int argument = BF_GATE_FIRST_VALUE + column;
	bool is_list = (PG_GETARG_INT64(BF_GATE_LIST_COLUMNS) >> column) & 1;
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, argument);

	if (IsPolymorphicType(index->rd_opcintype[column]))
		type = InvalidOid;
	else if (is_list)
		type = get_element_type(type);
	return (ScanKeyData){
		.sk_flags = (is_list ? SK_SEARCHARRAY : 0) | (PG_ARGISNULL(argument) ? SK_ISNULL : 0),
		.sk_attno = (AttrNumber) (column + 1),
		.sk_subtype = type,
		.sk_argument = PG_GETARG_DATUM(argument),
	};
}

PG_FUNCTION_INFO_V1(bf_index_gate);
Datum
bf_index_gate(PG_FUNCTION_ARGS)
{
	const FuncExpr *call = (const FuncExpr *) fcinfo->flinfo->fn_expr;

	if (call == NULL || !IsA(call, FuncExpr) || call->funcformat != BF_GATE_CALL_FORMAT)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("only the planner can call bf_index_gate"),
				errhint("Use bf_index_contains."));

	/* The executor has locked the table. An index scan locks its index at this point too. */
	Relation index = index_open(PG_GETARG_OID(BF_GATE_INDEX), AccessShareLock);
	int columns = IndexRelationGetNumberOfKeyAttributes(index);
	ScanKeyData keys[INDEX_MAX_KEYS];

	Assert(bf_is_filter_index(index));
	Assert(PG_NARGS() == BF_GATE_FIRST_VALUE + columns);
	for (int column = 0; column < columns; column++)
		keys[column] = scan_key_for(fcinfo, index, column);

	bool must_read = bf_index_scan_may_match(index, bf_caller_snapshot(), keys, columns,
											 PG_GETARG_INT32(BF_GATE_MAX_PROBES));

	index_close(index, NoLock);
	PG_RETURN_BOOL(must_read);
}

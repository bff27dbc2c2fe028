#include "scan/probe_clause.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "scan/page_keys.h"

static BfAnswer
apply_test(BoolTestType test, BfAnswer value)
{
	switch (test)
	{
		case IS_TRUE:
			return value == BF_PRESENT;
		case IS_NOT_TRUE:
			return value != BF_PRESENT;
		case IS_FALSE:
			return value == BF_ABSENT;
		case IS_NOT_FALSE:
			return value != BF_ABSENT;
		case IS_UNKNOWN:
			return value == BF_UNKNOWN;
		default:
			return value != BF_UNKNOWN;
	}
}

static Expr *
operand(Expr *clause)
{
	if (is_notclause(clause))
		return get_notclausearg(clause);
	return IsA(clause, BooleanTest) ? ((BooleanTest *) clause)->arg : NULL;
}

/* The clause's value, in three-valued logic, when the probe within it gives `answer`. */
static BfAnswer
evaluate(Expr *clause, BfAnswer answer)
{
	if (operand(clause) == NULL)
		return answer;
	check_stack_depth();

	BfAnswer value = evaluate(operand(clause), answer);

	if (IsA(clause, BooleanTest))
		return apply_test(((BooleanTest *) clause)->booltesttype, value);
	return value == BF_UNKNOWN ? value : value == BF_ABSENT;
}

bool
bf_match_probe_clause(Expr *clause, Index relid, BfProbeClause *probe)
{
	Expr *call = clause;

	while (operand(call) != NULL)
		call = operand(call);
	if (!bf_match_probe_call((Node *) call, &probe->call) ||
		bf_key_columns(probe->call.key, relid) == NIL)
		return false;
	probe->function =
		IsA(call, FuncExpr) ? ((FuncExpr *) call)->funcid : ((OpExpr *) call)->opfuncid;
	for (BfAnswer answer = 0; answer < BF_ANSWERS; answer++)
		probe->keeps[answer] = evaluate(clause, answer) == BF_PRESENT;
	return true;
}

#include "planner/infallible.h"

#include <math.h>

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

/* Dates and timestamps reach more than 6,000 years into the past, and further into the future. */
#define MAX_SAFE_DAYS (5000 * 365)

typedef struct Call
{
	Oid function;
	Oid opno; /* InvalidOid for a function call */
	Oid collation;
	List *arguments;
} Call;

static bool
match_call(Node *node, Call *call)
{
	if (IsA(node, FuncExpr))
	{
		FuncExpr *function = (FuncExpr *) node;

		*call = (Call){function->funcid, InvalidOid, function->inputcollid, function->args};
		return !function->funcretset;
	}
	if (IsA(node, ScalarArrayOpExpr))
	{
		ScalarArrayOpExpr *list = (ScalarArrayOpExpr *) node;

		set_sa_opfuncid(list);
		*call = (Call){list->opfuncid, list->opno, list->inputcollid, list->args};
		return true;
	}
	if (!IsA(node, OpExpr) && !IsA(node, DistinctExpr) && !IsA(node, NullIfExpr))
		return false;

	OpExpr *op = (OpExpr *) node;

	set_opfuncid(op);
	*call = (Call){op->opfuncid, op->opno, op->inputcollid, op->args};
	return !op->opretset;
}

/* Returns the last argument if it is a constant of this type, and not NULL. */
static const Const *
last_constant(const Call *call, Oid type)
{
	Const *last = llast(call->arguments);

	return IsA(last, Const) && last->consttype == type && !last->constisnull ? last : NULL;
}

static bool
ends_in_integer_from(const Call *call, int64 least)
{
	const Const *int4 = last_constant(call, INT4OID);
	const Const *int8 = last_constant(call, INT8OID);

	return (int4 != NULL && DatumGetInt32(int4->constvalue) >= least) ||
		   (int8 != NULL && DatumGetInt64(int8->constvalue) >= least);
}

/* LIKE refuses a pattern that ends in its escape character, and before 18 some collations. */
static bool
has_sound_pattern(const Call *call)
{
	const Const *constant = last_constant(call, TEXTOID);

	if (constant == NULL || !get_collation_isdeterministic(call->collation))
		return false;

	char *pattern = TextDatumGetCString(constant->constvalue);

	return pattern[0] == '\0' || pattern[strlen(pattern) - 1] != '\\';
}

static bool
is_known_function(const Call *call)
{
	switch (call->function)
	{
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
		case F_BTRIM_TEXT:
		case F_LTRIM_TEXT:
		case F_RTRIM_TEXT:
		case F_TEXT_BPCHAR:
		case F_LENGTH_TEXT:
		case F_LEFT:
		case F_RIGHT:
		case F_SUBSTR_TEXT_INT4:
		case F_SUBSTRING_TEXT_INT4:
		case F_DATE_TIMESTAMP:
		case F_DATE_TIMESTAMPTZ:
		case F_INT4_INT2:
		case F_INT8_INT2:
		case F_INT8_INT4:
		case F_NUMERIC_INT2:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
		case F_JSONB_EXTRACT_PATH:
		case F_JSONB_EXTRACT_PATH_TEXT:
		case F_JSONB_EXISTS:
			return true;
		case F_SUBSTR_TEXT_INT4_INT4:
		case F_SUBSTRING_TEXT_INT4_INT4:
			return ends_in_integer_from(call, 0);
		case F_INT4MOD:
		case F_INT8MOD:
		case F_INT4DIV:
		case F_INT8DIV:
		case F_INT84DIV:
			return ends_in_integer_from(call, 1);
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
		case F_BPCHARLIKE:
		case F_BPCHARNLIKE:
			return has_sound_pattern(call);
		default:
			return false;
	}
}

/* The server's own =, <>, <, <=, > and >= on numbers, dates, strings and enums. */
static bool
is_scalar_comparison(const Call *call)
{
	if (!OidIsValid(call->opno) || call->opno >= FirstGenbkiObjectId)
		return false;

	RegProcedure estimator = get_oprrest(call->opno);
	TYPCATEGORY category = TypeCategory(exprType(linitial(call->arguments)));

	return (estimator == F_EQSEL || estimator == F_NEQSEL || estimator == F_SCALARLTSEL ||
			estimator == F_SCALARLESEL || estimator == F_SCALARGTSEL ||
			estimator == F_SCALARGESEL) &&
		   (category == TYPCATEGORY_NUMERIC || category == TYPCATEGORY_DATETIME ||
			category == TYPCATEGORY_STRING || category == TYPCATEGORY_ENUM);
}

static bool
is_unit_of_any_time(Node *unit)
{
	static const char *const units[] = {"second", "minute", "hour",	   "day",
										"week",	  "month",	"quarter", "year"};

	if (!IsA(unit, Const) || ((Const *) unit)->constisnull)
		return false;
	for (size_t i = 0; i < lengthof(units); i++)
	{
		if (pg_strcasecmp(TextDatumGetCString(((Const *) unit)->constvalue), units[i]) == 0)
			return true;
	}
	return false;
}

static double
days_in_constant(const Const *constant)
{
	if (constant->constisnull)
		return 0;
	switch (constant->consttype)
	{
		case INT4OID:
		case DATEOID:
			return fabs((double) DatumGetInt32(constant->constvalue));
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return fabs((double) DatumGetTimestamp(constant->constvalue)) / USECS_PER_DAY;
		case INTERVALOID:
		{
			const Interval *span = DatumGetIntervalP(constant->constvalue);

			return fabs((double) span->month) * 31 + fabs((double) span->day) +
				   fabs((double) span->time) / USECS_PER_DAY;
		}
		default:
			return INFINITY;
	}
}

/*
 * For the likes of now() - interval '7 days', returns roughly how far from the present the value
 * and its parts can lie. For any other expression, returns infinity.
 */
static double
days_from_present(Node *node)
{
	Call call;
	double days = 0;
	ListCell *cell;

	check_stack_depth();
	if (IsA(node, Const))
		return days_in_constant((Const *) node);
	if (IsA(node, SQLValueFunction))
		return 0;
	switch (match_call(node, &call) ? call.function : InvalidOid)
	{
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
			return is_unit_of_any_time(linitial(call.arguments))
					   ? days_from_present(lsecond(call.arguments))
					   : INFINITY;
		case F_NOW:
		case F_TRANSACTION_TIMESTAMP:
		case F_STATEMENT_TIMESTAMP:
		case F_DATE_TIMESTAMP:
		case F_DATE_TIMESTAMPTZ:
		case F_TIMESTAMP_DATE:
		case F_TIMESTAMP_TIMESTAMPTZ:
		case F_TIMESTAMPTZ_DATE:
		case F_TIMESTAMPTZ_TIMESTAMP:
		case F_DATE_PLI:
		case F_DATE_MII:
		case F_DATE_PL_INTERVAL:
		case F_DATE_MI_INTERVAL:
		case F_TIMESTAMP_PL_INTERVAL:
		case F_TIMESTAMP_MI_INTERVAL:
		case F_TIMESTAMPTZ_PL_INTERVAL:
		case F_TIMESTAMPTZ_MI_INTERVAL:
			foreach(cell, call.arguments)
				days += days_from_present(lfirst(cell));
			return days;
		default:
			return INFINITY;
	}
}

bool
bf_is_infallible_call(Node *node)
{
	Call call;
	ListCell *cell;

	if (!match_call(node, &call))
		return false;

	/* Even texteq fails if the collations of its arguments conflict. */
	foreach(cell, OidIsValid(call.collation) ? NIL : call.arguments)
	{
		if (type_is_collatable(exprType(lfirst(cell))))
			return false;
	}
	return is_known_function(&call) ||
		   (get_func_leakproof(call.function) &&
			func_volatile(call.function) != PROVOLATILE_VOLATILE) ||
		   is_scalar_comparison(&call);
}

/* Of these, only a sum of numerics can overflow in practice, at 131,072 digits. We ignore that. */
static bool
is_known_aggregate(Oid function)
{
	switch (function)
	{
		case F_COUNT_:
		case F_COUNT_ANY:
		case F_SUM_INT2:
		case F_SUM_INT4:
		case F_SUM_INT8:
		case F_SUM_NUMERIC:
		case F_AVG_INT2:
		case F_AVG_INT4:
		case F_AVG_INT8:
		case F_AVG_NUMERIC:
		case F_BOOL_AND:
		case F_BOOL_OR:
		case F_MIN_INT4:
		case F_MAX_INT4:
		case F_MIN_INT8:
		case F_MAX_INT8:
		case F_MIN_NUMERIC:
		case F_MAX_NUMERIC:
		case F_MIN_DATE:
		case F_MAX_DATE:
		case F_MIN_TIMESTAMP:
		case F_MAX_TIMESTAMP:
		case F_MIN_TIMESTAMPTZ:
		case F_MAX_TIMESTAMPTZ:
			return true;
		default:
			return false;
	}
}

static bool
is_ranking(const WindowFunc *call)
{
	return call->winfnoid == F_ROW_NUMBER || call->winfnoid == F_RANK_ ||
		   call->winfnoid == F_DENSE_RANK_;
}

static bool
can_fail(Node *node, void *context)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_ArrayExpr:
			if (((ArrayExpr *) node)->multidims)
				return true;
			break;
		case T_Aggref:
			if (!is_known_aggregate(((Aggref *) node)->aggfnoid))
				return true;
			break;
		case T_WindowFunc:
			if (!is_ranking((WindowFunc *) node) &&
				!is_known_aggregate(((WindowFunc *) node)->winfnoid))
				return true;
			break;
		case T_GroupingFunc:
		case T_TargetEntry:
		case T_SortGroupClause:
		case T_Var:
		case T_Const:
		case T_Param:
		case T_List:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_RelabelType:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_SQLValueFunction:
		case T_PlaceHolderVar:
		case T_FromExpr:
		case T_JoinExpr:
		case T_RangeTblRef:
			break;
		default:
			if (!bf_is_infallible_call(node))
				return days_from_present(node) > MAX_SAFE_DAYS;
	}
	return expression_tree_walker(node, can_fail, context);
}

bool
bf_is_infallible(Node *expression)
{
	return !can_fail(expression, NULL);
}

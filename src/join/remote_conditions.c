/*
 * Decides which conditions a key scan may evaluate. It meets rows that the query itself might never
 * have read, so it must not raise an error for any of them, nor show them to a user's function.
 */
#include "join/remote_internal.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

/* These comparisons are not marked leakproof, though no pair of values makes them fail. */
static bool
compares_numerics_or_times(Oid comparison, Oid type)
{
	if (type != NUMERICOID && type != DATEOID && type != TIMESTAMPOID && type != TIMESTAMPTZOID)
		return false;

	Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;

	return comparison < FirstNormalObjectId &&
		   (op_in_opfamily(comparison, family) || op_in_opfamily(get_negator(comparison), family));
}

/* The last argument, if it is a constant of this type and not NULL. */
static const Const *
last_constant(List *arguments, Oid type)
{
	const Const *last = llast(arguments);

	return IsA(last, Const) && last->consttype == type && !last->constisnull ? last : NULL;
}

static bool
function_cannot_fail(Oid function, List *arguments)
{
	const Const *last;

	switch (function)
	{
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
		case F_TEXT_BPCHAR:
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
			return true;
		case F_INT4MOD:
			last = last_constant(arguments, INT4OID);
			return last != NULL && DatumGetInt32(last->constvalue) != 0;
		case F_INT8MOD:
			last = last_constant(arguments, INT8OID);
			return last != NULL && DatumGetInt64(last->constvalue) != 0;
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
		case F_TEXTICLIKE:
		case F_BPCHARLIKE:
			/* A pattern that ends in its escape character fails when some text gets that far. */
			last = last_constant(arguments, TEXTOID);
			return last != NULL && strchr(TextDatumGetCString(last->constvalue), '\\') == NULL;
		default:
			return get_func_leakproof(function);
	}
}

/* Functions of text fail when they have no collation, and some when it is nondeterministic. */
static bool
has_usable_collation(List *arguments, Oid collation)
{
	if (OidIsValid(collation))
		return get_collation_isdeterministic(collation);

	ListCell *cell;

	foreach(cell, arguments)
	{
		if (type_is_collatable(exprType(lfirst(cell))))
			return false;
	}
	return true;
}

static bool
has_variable_input(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, Var) || IsA(node, Param) || IsA(node, PlaceHolderVar) || IsA(node, SubPlan) ||
		   expression_tree_walker(node, has_variable_input, context);
}

/*
 * Is this a column and a stable expression, as in `created > now() - interval '1 day'`? The planner
 * has computed that expression already, to estimate the comparison, and it depends on no row.
 */
static bool
is_column_and_stable_value(Node *column, Node *value)
{
	return IsA(strip_implicit_coercions(column), Var) && bf_remote_cannot_fail(column) &&
		   !has_variable_input(value, NULL) && !contain_volatile_functions(value);
}

static bool
operator_cannot_fail(Oid operator_id, List *arguments, Oid collation)
{
	Node *left = linitial(arguments);
	Node *right = llast(arguments);

	if (!has_usable_collation(arguments, collation) ||
		!(function_cannot_fail(get_opcode(operator_id), arguments) ||
		  compares_numerics_or_times(operator_id, getBaseType(exprType(left)))))
		return false;
	return bf_remote_cannot_fail((Node *) arguments) ||
		   (OidIsValid(get_oprrest(operator_id)) &&
			(is_column_and_stable_value(left, right) || is_column_and_stable_value(right, left)));
}

static bool
may_fail(Node *node, void *context)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_Const:
			return false;
		case T_Var:
			return ((Var *) node)->varattno <= 0 || ((Var *) node)->varlevelsup > 0;
		case T_Param:
			/* Any other kind could change while the filter is in use. */
			return ((Param *) node)->paramkind != PARAM_EXTERN;
		case T_DistinctExpr:
		case T_OpExpr:
		{
			OpExpr *call = (OpExpr *) node;

			return !operator_cannot_fail(call->opno, call->args, call->inputcollid);
		}
		case T_ScalarArrayOpExpr:
		{
			ScalarArrayOpExpr *call = (ScalarArrayOpExpr *) node;

			return !operator_cannot_fail(call->opno, call->args, call->inputcollid);
		}
		case T_FuncExpr:
		{
			FuncExpr *call = (FuncExpr *) node;

			if (!has_usable_collation(call->args, call->inputcollid) ||
				!function_cannot_fail(call->funcid, call->args))
				return true;
			break;
		}
		case T_BoolExpr:
		case T_BooleanTest:
		case T_CoalesceExpr:
		case T_List:
		case T_NullTest:
		case T_RelabelType:
			break;
		default:
			return true;
	}
	return expression_tree_walker(node, may_fail, context);
}

bool
bf_remote_cannot_fail(Node *expression)
{
	return !may_fail(expression, NULL);
}

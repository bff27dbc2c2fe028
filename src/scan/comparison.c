#include "scan/comparison.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "common/plan_tree.h"
#include "planner/infallible.h"
#include "scan/like_pattern.h"

/*
 * We compare a value with at most this many array elements one by one. Unless we can use a binary
 * search of numbers, a longer array is left to the executor, which builds a hash table for it.
 */
#define MAX_LISTED_VALUES 24

/* We describe an operator by the orderings for which it is true: <= is BELOW | EQUAL. */
#define BELOW 1
#define EQUAL 2
#define ABOVE 4

typedef enum Method
{
	BY_CALLS, /* call the operator's function for each row */
	AS_INTEGERS, /* integers, dates and timestamps */
	AS_DECIMALS, /* numerics, scaled to integers by bf_read_short_numeric */
	AS_STRINGS, /* = and <> under a deterministic collation, which compare bytes */
	AS_PATTERN, /* LIKE; see like_pattern.h */
} Method;

/* What the catalogs say about a clause's operator. */
typedef struct Operator
{
	Method method;
	int orderings; /* with the column on the left */
	Oid column_type;
	Oid comparand_type;
} Operator;

struct BfComparison
{
	BfComparisonClause clause;
	Operator op;
	const BfColumn *column;
	const BfColumn *other_column;
	bool column_is_varlena;
	bool comparand_is_varlena;
	FunctionCallInfo call;

	/* bf_set_comparand sets the rest. */
	Method method; /* op.method, or BY_CALLS if that cannot handle this comparand */
	bool is_never_true;
	int value_count;
	Datum *values;
	bool negated; /* Is the clause true for the values that do not match? */
	int64 *numbers; /* sorted, if there are several; else `lowest` and `span` give a range */
	uint64 lowest;
	uint64 span;
	BfString *strings; /* of bpchar, without their padding */
	BfLikePattern *pattern;
};

bool
bf_match_comparison(Expr *clause, Index relid, BfComparisonClause *parts)
{
	List *arguments;

	if (IsA(clause, OpExpr))
	{
		OpExpr *binary = (OpExpr *) clause;

		*parts = (BfComparisonClause){.opno = binary->opno, .collation = binary->inputcollid};
		arguments = binary->args;
	}
	else if (IsA(clause, ScalarArrayOpExpr))
	{
		ScalarArrayOpExpr *list = (ScalarArrayOpExpr *) clause;

		*parts = (BfComparisonClause){.opno = list->opno,
									  .collation = list->inputcollid,
									  .is_array = true,
									  .needs_all = !list->useOr};
		arguments = list->args;
	}
	else
		return false;
	if (list_length(arguments) != 2)
		return false;

	Var *left = bf_plain_column(linitial(arguments), relid);
	Var *right = parts->is_array ? NULL : bf_plain_column(lsecond(arguments), relid);

	parts->expression = clause;
	parts->column = left != NULL ? left : right;
	parts->column_is_right = left == NULL;
	parts->comparand = left != NULL ? lsecond(arguments) : linitial(arguments);
	parts->other_column = left != NULL ? right : NULL;
	if (parts->column == NULL || !bf_is_infallible_call((Node *) clause) || !op_strict(parts->opno))
		return false;
	parts->function = get_opcode(parts->opno);
	return parts->other_column != NULL ||
		   !(bf_depends_on_row(parts->comparand) || contain_subplans((Node *) parts->comparand) ||
			 contain_volatile_functions((Node *) parts->comparand));
}

/* Takes the name of a built-in operator. Returns 0 if it is not one of the six comparisons. */
static int
orderings_of(const char *name, bool is_commuted)
{
	static const char *const names[] = {NULL, "<", "=", "<=", ">", "<>", ">="};

	for (int orderings = 1; orderings < (int) lengthof(names); orderings++)
	{
		if (strcmp(name, names[orderings]) != 0)
			continue;
		if (!is_commuted)
			return orderings;
		return (orderings & EQUAL) | (orderings & BELOW ? ABOVE : 0) |
			   (orderings & ABOVE ? BELOW : 0);
	}
	return 0;
}

static bool
is_test_of_equality(int orderings)
{
	return orderings == EQUAL || orderings == (BELOW | ABOVE);
}

static Method
method_for(const BfComparisonClause *clause, const Operator *op)
{
	Oid type = op->column_type;
	bool types_match = type == op->comparand_type;

	if ((clause->function == F_TEXTLIKE || clause->function == F_TEXTNLIKE ||
		 clause->function == F_BPCHARLIKE || clause->function == F_BPCHARNLIKE) &&
		!clause->is_array && !clause->column_is_right && clause->other_column == NULL &&
		get_collation_isdeterministic(clause->collation))
		return AS_PATTERN;
	if (op->orderings == 0)
		return BY_CALLS;

	/* With an array, only = ANY and <> ALL have loops of their own. */
	if (clause->is_array && op->orderings != (clause->needs_all ? BELOW | ABOVE : EQUAL))
		return BY_CALLS;
	if (bf_compare_as_integers(type, op->comparand_type))
		return AS_INTEGERS;
	if (clause->other_column != NULL)
		return BY_CALLS;
	if (type == DATEOID && op->comparand_type == TIMESTAMPOID && FLOAT8PASSBYVAL &&
		!is_test_of_equality(op->orderings))
		return AS_INTEGERS;
	if (types_match && type == NUMERICOID)
		return AS_DECIMALS;
	if (types_match && (type == TEXTOID || type == BPCHAROID) &&
		is_test_of_equality(op->orderings) && get_collation_isdeterministic(clause->collation))
		return AS_STRINGS;
	return BY_CALLS;
}

static Operator
look_up_operator(const BfComparisonClause *clause)
{
	Operator op = {0};
	Oid types[2];

	op_input_types(clause->opno, &types[0], &types[1]);
	op.column_type = types[clause->column_is_right];
	op.comparand_type = types[!clause->column_is_right];
	if (clause->opno < FirstGenbkiObjectId)
		op.orderings = orderings_of(get_opname(clause->opno), clause->column_is_right);
	op.method = method_for(clause, &op);
	return op;
}

double
bf_comparison_cost(const BfComparisonClause *parts)
{
	switch (look_up_operator(parts).method)
	{
		case AS_INTEGERS:
			return 0.3;
		case AS_DECIMALS:
		case AS_STRINGS:
			return 1;
		case AS_PATTERN:
			return 5;
		default:
			return get_typlen(parts->column->vartype) > 0 ? 2 : 12;
	}
}

BfComparison *
bf_new_comparison(const BfComparisonClause *parts, const BfColumn *column,
				  const BfColumn *other_column)
{
	BfComparison *comparison = palloc0(sizeof(BfComparison));
	FmgrInfo *function = palloc(sizeof(FmgrInfo));

	comparison->clause = *parts;
	comparison->op = look_up_operator(parts);
	comparison->method = comparison->op.method;
	comparison->column = column;
	comparison->other_column = other_column;
	comparison->column_is_varlena = get_typlen(parts->column->vartype) == -1;
	comparison->comparand_is_varlena = get_typlen(comparison->op.comparand_type) == -1;
	comparison->call = palloc0(SizeForFunctionCallInfo(2));
	fmgr_info(parts->function, function);
	fmgr_info_set_expr((Node *) parts->expression, function);
	InitFunctionCallInfoData(*comparison->call, function, 2, parts->collation, NULL, NULL);
	return comparison;
}

/* A NULL element matches nothing under ANY, and under ALL keeps the clause from being true. */
static void
list_elements(BfComparison *comparison, ArrayType *array)
{
	int16 length;
	bool by_value;
	char alignment;
	bool *nulls;
	int count;

	get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &alignment);
	deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment, &comparison->values,
					  &nulls, &count);
	comparison->value_count = 0;
	for (int i = 0; i < count; i++)
	{
		if (!nulls[i])
			comparison->values[comparison->value_count++] = comparison->values[i];
	}
	comparison->is_never_true = comparison->clause.needs_all ? comparison->value_count < count
															 : comparison->value_count == 0;
}

static int
compare_numbers(const void *a, const void *b)
{
	return (*(const int64 *) a > *(const int64 *) b) - (*(const int64 *) a < *(const int64 *) b);
}

/*
 * Turns the comparison into a test for a range of integers, or for its complement: x < n becomes
 * NOT (x >= n). `floor` and `ceiling` are the column's nearest values at or below and at or above
 * the comparand. They differ only when a date is compared with a timestamp that is not a midnight.
 */
static void
set_range(BfComparison *comparison, int64 floor, int64 ceiling)
{
	int orderings = comparison->op.orderings;

	comparison->negated = !(orderings & EQUAL);
	if (comparison->negated)
		orderings ^= BELOW | EQUAL | ABOVE;
	comparison->lowest = orderings & BELOW ? PG_INT64_MIN : ceiling;
	comparison->span = (uint64) (orderings & ABOVE ? PG_INT64_MAX : floor) - comparison->lowest;
}

/* Converts the comparand's values to integers. Returns false if one of them has no such form. */
static bool
read_numbers(BfComparison *comparison)
{
	const Operator *op = &comparison->op;
	int64 *numbers = palloc(comparison->value_count * sizeof(int64));

	for (int i = 0; i < comparison->value_count; i++)
	{
		if (op->method == AS_INTEGERS)
			numbers[i] = bf_integer_of(comparison->values[i], bf_integer_width(op->comparand_type));
		else if (!bf_read_short_numeric(comparison->values[i], &numbers[i]))
			return false;
	}
	comparison->numbers = NULL;
	if (comparison->value_count > 1)
	{
		qsort(numbers, comparison->value_count, sizeof(int64), compare_numbers);
		comparison->numbers = numbers;
	}
	else if (op->column_type == DATEOID && op->comparand_type == TIMESTAMPOID)
	{
		int64 days = numbers[0] / USECS_PER_DAY;
		int64 rest = numbers[0] % USECS_PER_DAY;

		set_range(comparison, days - (rest < 0), days + (rest > 0));
		return !TIMESTAMP_NOT_FINITE(numbers[0]);
	}
	else
		set_range(comparison, numbers[0], numbers[0]);
	return true;
}

static void
read_strings(BfComparison *comparison)
{
	comparison->strings = palloc(comparison->value_count * sizeof(BfString));
	for (int i = 0; i < comparison->value_count; i++)
	{
		BfString string = bf_string_of(comparison->values[i]);

		while (comparison->op.column_type == BPCHAROID && string.length > 0 &&
			   string.bytes[string.length - 1] == ' ')
			string.length--;
		comparison->strings[i] = string;
	}
}

/* Returns false if the operator's own method cannot take these values. */
static bool
read_values(BfComparison *comparison)
{
	switch (comparison->op.method)
	{
		case AS_STRINGS:
			read_strings(comparison);
			return true;
		case AS_PATTERN:
			comparison->pattern = bf_compile_like_pattern(bf_string_of(comparison->values[0]));
			return comparison->pattern != NULL;
		case BY_CALLS:
			return true;
		default:
			return read_numbers(comparison);
	}
}

void
bf_set_comparand(BfComparison *comparison, Datum value, bool is_null)
{
	const BfComparisonClause *clause = &comparison->clause;

	Assert(clause->other_column == NULL);
	comparison->is_never_true = is_null;
	if (is_null)
		return;
	if (clause->is_array)
		list_elements(comparison, DatumGetArrayTypeP(value));
	else
	{
		comparison->values = palloc(sizeof(Datum));
		comparison->values[0] =
			comparison->comparand_is_varlena ? PointerGetDatum(PG_DETOAST_DATUM(value)) : value;
		comparison->value_count = 1;
	}
	comparison->negated = comparison->op.orderings == (BELOW | ABOVE) ||
						  clause->function == F_TEXTNLIKE || clause->function == F_BPCHARNLIKE;
	comparison->method =
		comparison->value_count > 0 && read_values(comparison) ? comparison->op.method : BY_CALLS;
}

static bool
call_operator(const BfComparison *comparison, Datum value, Datum comparand)
{
	FunctionCallInfo call = comparison->call;

	call->args[comparison->clause.column_is_right].value = value;
	call->args[!comparison->clause.column_is_right].value = comparand;
	call->isnull = false;

	Datum result = FunctionCallInvoke(call);

	return !call->isnull && DatumGetBool(result);
}

static bool
holds_by_calls(const BfComparison *comparison, Datum value)
{
	bool needs_all = comparison->clause.needs_all;

	for (int i = 0; i < comparison->value_count; i++)
	{
		if (call_operator(comparison, value, comparison->values[i]) != needs_all)
			return !needs_all;
	}
	return needs_all;
}

/* Tests the range, or does a binary search without branches. */
static inline bool
has_number(const BfComparison *comparison, int64 number)
{
	const int64 *candidate = comparison->numbers;

	if (candidate == NULL)
		return (uint64) number - comparison->lowest <= comparison->span;
	for (int left = comparison->value_count; left > 1; left -= left / 2)
		candidate += candidate[left / 2] <= number ? left / 2 : 0;
	return *candidate == number;
}

static inline bool
has_string(const BfComparison *comparison, BfString string)
{
	bool is_padded = comparison->op.column_type == BPCHAROID;

	for (int i = 0; i < comparison->value_count; i++)
	{
		BfString wanted = comparison->strings[i];
		size_t end = wanted.length;

		if (is_padded ? string.length < end : string.length != end)
			continue;
		if (end > 0 &&
			(string.bytes[0] != wanted.bytes[0] || memcmp(string.bytes, wanted.bytes, end) != 0))
			continue;
		while (end < string.length && string.bytes[end] == ' ')
			end++;
		if (end == string.length)
			return true;
	}
	return false;
}

/* This is inlined, to get one loop for each width. */
static pg_attribute_always_inline void
compare_integers(const BfComparison *shared, int width, int count, bool *restrict keep)
{
	const BfComparison comparison = *shared;
	const Datum *values = comparison.column->values;

	for (int i = 0; i < count; i++)
		keep[i] &= has_number(&comparison, bf_integer_of(values[i], width)) != comparison.negated;
}

/* This is inlined, to get one loop for each method. */
static pg_attribute_always_inline bool
compare_values(const BfComparison *comparison, Method method, int count, bool *keep)
{
	for (int i = 0; i < count; i++)
	{
		Datum value = comparison->column->values[i];
		int64 number;

		if (!keep[i])
			continue;
		if (comparison->column_is_varlena && unlikely(bf_is_toasted(value)))
			return false;
		if (method == AS_STRINGS)
			keep[i] = has_string(comparison, bf_string_of(value)) != comparison->negated;
		else if (method == AS_PATTERN)
			keep[i] = bf_matches_like_pattern(comparison->pattern, bf_string_of(value)) !=
					  comparison->negated;
		else if (method == AS_DECIMALS && bf_read_short_numeric(value, &number))
			keep[i] = has_number(comparison, number) != comparison->negated;
		else if (comparison->value_count <= MAX_LISTED_VALUES)
			keep[i] = holds_by_calls(comparison, value);
		else
			return false;
	}
	return true;
}

static bool
compare_columns(const BfComparison *comparison, int count, bool *keep)
{
	const Datum *left = comparison->column->values;
	const Datum *right = comparison->other_column->values;
	int left_width = bf_integer_width(comparison->op.column_type);
	int right_width = bf_integer_width(comparison->op.comparand_type);

	bf_drop_nulls(comparison->other_column, count, keep);
	for (int i = 0; i < count; i++)
	{
		if (comparison->method == AS_INTEGERS)
		{
			int64 a = bf_integer_of(left[i], left_width);
			int64 b = bf_integer_of(right[i], right_width);

			keep[i] &= comparison->op.orderings >> ((a >= b) + (a > b)) & 1;
		}
		else if (keep[i])
		{
			if ((comparison->column_is_varlena && bf_is_toasted(left[i])) ||
				(comparison->comparand_is_varlena && bf_is_toasted(right[i])))
				return false;
			keep[i] = call_operator(comparison, left[i], right[i]);
		}
	}
	return true;
}

bool
bf_compare_rows(const BfComparison *comparison, int count, bool *keep)
{
	int width = bf_integer_width(comparison->op.column_type);

	if (comparison->is_never_true)
	{
		memset(keep, false, count);
		return true;
	}

	/* ALL of an empty array is true even for NULL. */
	if (comparison->clause.is_array && comparison->value_count == 0)
		return true;
	bf_drop_nulls(comparison->column, count, keep);
	if (comparison->other_column != NULL)
		return compare_columns(comparison, count, keep);
	switch (comparison->method)
	{
		case AS_INTEGERS:
			if (width == 4)
				compare_integers(comparison, 4, count, keep);
			else
				compare_integers(comparison, width, count, keep);
			return true;
		case AS_DECIMALS:
			return compare_values(comparison, AS_DECIMALS, count, keep);
		case AS_STRINGS:
			return comparison->value_count <= MAX_LISTED_VALUES &&
				   compare_values(comparison, AS_STRINGS, count, keep);
		case AS_PATTERN:
			return compare_values(comparison, AS_PATTERN, count, keep);
		default:
			return compare_values(comparison, BY_CALLS, count, keep);
	}
}

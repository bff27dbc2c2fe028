#include "join/key_steps.h"

#include "common/int.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"

#include "common/plan_tree.h"
#include "planner/infallible.h"
#include "scan/column.h"
#include "scan/short_values.h"

/* Longer strings are left to the server's functions. */
#define BUFFER_BYTES 256

/* So many digits always fit in an int64. */
#define MAX_DIGITS 18

#define UUID_TEXT_LENGTH 36

typedef struct Step Step;
typedef BfKeyOutcome (*StepFunction)(Step *step, Datum *value);

/* How an expression follows from its one argument that is not a constant. */
typedef struct Link
{
	StepFunction apply;
	Expr *input;
	Oid function; /* if the step may call it */
	List *arguments;
	int64 factor; /* of `input * factor + addend` */
	int64 addend;
} Link;

struct Step
{
	Link link;
	int input_width;
	int result_width;
	FunctionCallInfo call;
	int input_position;
	char case_of[128]; /* what lower or upper makes of each ASCII character */
	union
	{
		char bytes[VARHDRSZ + BUFFER_BYTES];
		int64 alignment;
	} input, result;
};

static BfKeyOutcome
call_function(Step *step, Datum *value)
{
	step->call->args[step->input_position].value = *value;
	step->call->isnull = false;
	*value = FunctionCallInvoke(step->call);
	return step->call->isnull ? BF_KEY_IS_NULL : BF_KEY_IS_VALUE;
}

/* Returns the text that is in the step's buffer, after room for the header. */
static BfKeyOutcome
return_text(Step *step, size_t length, Datum *value)
{
	SET_VARSIZE(step->result.bytes, VARHDRSZ + length);
	*value = PointerGetDatum(step->result.bytes);
	return BF_KEY_IS_VALUE;
}

static BfKeyOutcome
return_integer(const Step *step, int64 number, Datum *value)
{
	*value = Int64GetDatum(number);
	return bf_integer_of(*value, step->result_width) == number ? BF_KEY_IS_VALUE
															   : BF_KEY_IS_UNKNOWN;
}

static BfKeyOutcome
change_case(Step *step, Datum *value)
{
	if (bf_is_toasted(*value) || bf_string_of(*value).length > BUFFER_BYTES)
		return call_function(step, value);

	BfString string = bf_string_of(*value);
	char *result = step->result.bytes + VARHDRSZ;
	unsigned char seen = 0;

	for (size_t i = 0; i < string.length; i++)
	{
		seen |= string.bytes[i];
		result[i] = step->case_of[string.bytes[i] & 0x7F];
	}
	return IS_HIGHBIT_SET(seen) ? call_function(step, value)
								: return_text(step, string.length, value);
}

/* In Turkish, ASCII letters can change into others. That is left to the server's function. */
static void
learn_case(Step *step)
{
	char ascii[sizeof(step->case_of)] = {0};

	for (size_t i = 1; i < sizeof(ascii); i++)
		ascii[i - 1] = (char) i;

	Datum value = CStringGetTextDatum(ascii);

	call_function(step, &value);

	BfString changed = bf_string_of(value);

	if (changed.length == strlen(ascii) &&
		pg_strncasecmp(changed.bytes, ascii, changed.length) == 0)
		memcpy(step->case_of + 1, changed.bytes, changed.length);
	else
		step->link.apply = call_function;
}

/* jsonb ->> key, for strings and integers in an object that is not toasted. */
static BfKeyOutcome
take_json_field(Step *step, Datum *value)
{
	if (bf_is_toasted(*value))
		return call_function(step, value);

	BfString stored = bf_string_of(*value);
	BfString name = bf_string_of(step->call->args[1].value);
	JsonbValue field;
	int64 scaled;

	/* A value with a short header is not aligned. */
	if (VARATT_IS_SHORT(DatumGetPointer(*value)))
		stored.bytes = memcpy(step->input.bytes, stored.bytes, stored.length);

	JsonbContainer *object = (JsonbContainer *) stored.bytes;

	if (!JsonContainerIsObject(object) ||
		getKeyJsonValueFromContainer(object, name.bytes, (int) name.length, &field) == NULL)
		return BF_KEY_IS_NULL;
	if (field.type == jbvString && field.val.string.len <= BUFFER_BYTES)
	{
		memcpy(step->result.bytes + VARHDRSZ, field.val.string.val, field.val.string.len);
		return return_text(step, field.val.string.len, value);
	}
	if (field.type == jbvNumeric &&
		bf_read_short_numeric(NumericGetDatum(field.val.numeric), &scaled) &&
		bf_short_numeric_scale(NumericGetDatum(field.val.numeric)) == 0)
		return return_text(step, pg_lltoa(scaled / BF_NUMERIC_BASE, step->result.bytes + VARHDRSZ),
						   value);
	return call_function(step, value);
}

static BfKeyOutcome
compute_integer(Step *step, Datum *value)
{
	int64 number = bf_integer_of(*value, step->input_width);

	if (pg_mul_s64_overflow(number, step->link.factor, &number) ||
		pg_add_s64_overflow(number, step->link.addend, &number))
		return BF_KEY_IS_UNKNOWN;
	return return_integer(step, number, value);
}

static BfKeyOutcome
numeric_to_integer(Step *step, Datum *value)
{
	int64 scaled;

	if (bf_is_toasted(*value) || !bf_read_short_numeric(*value, &scaled) ||
		scaled % BF_NUMERIC_BASE != 0)
		return BF_KEY_IS_UNKNOWN;
	return return_integer(step, scaled / BF_NUMERIC_BASE, value);
}

static BfKeyOutcome
json_to_integer(Step *step, Datum *value)
{
	JsonbValue scalar;

	if (!JsonbExtractScalar(&DatumGetJsonbP(*value)->root, &scalar) || scalar.type != jbvNumeric)
		return BF_KEY_IS_UNKNOWN;
	*value = NumericGetDatum(scalar.val.numeric);
	return numeric_to_integer(step, value);
}

static BfKeyOutcome
integer_to_text(Step *step, Datum *value)
{
	int64 number = bf_integer_of(*value, step->input_width);

	return return_text(step, pg_lltoa(number, step->result.bytes + VARHDRSZ), value);
}

static BfKeyOutcome
text_to_integer(Step *step, Datum *value)
{
	if (bf_is_toasted(*value))
		return BF_KEY_IS_UNKNOWN;

	BfString string = bf_string_of(*value);
	bool is_negative = string.length > 1 && string.bytes[0] == '-';
	int64 number = 0;

	if (string.length == 0 || string.length > MAX_DIGITS)
		return BF_KEY_IS_UNKNOWN;
	for (size_t i = is_negative; i < string.length; i++)
	{
		if (string.bytes[i] < '0' || string.bytes[i] > '9')
			return BF_KEY_IS_UNKNOWN;
		number = number * 10 + (string.bytes[i] - '0');
	}
	return return_integer(step, is_negative ? -number : number, value);
}

static BfKeyOutcome
text_to_uuid(Step *step, Datum *value)
{
	if (bf_is_toasted(*value) || bf_string_of(*value).length != UUID_TEXT_LENGTH)
		return BF_KEY_IS_UNKNOWN;

	const char *text = bf_string_of(*value).bytes;
	int digits = 0;

	for (int i = 0; i < UUID_TEXT_LENGTH; i++)
	{
		bool is_dash = i == 8 || i == 13 || i == 18 || i == 23;

		if (is_dash ? text[i] != '-' : !isxdigit((unsigned char) text[i]))
			return BF_KEY_IS_UNKNOWN;
		if (!is_dash)
			step->input.bytes[digits++] = text[i];
	}
	hex_decode(step->input.bytes, digits, step->result.bytes);
	*value = PointerGetDatum(step->result.bytes);
	return BF_KEY_IS_VALUE;
}

static bool
match_text_cast(CoerceViaIO *cast, Link *link)
{
	Oid from = exprType((Node *) cast->arg);
	Oid to = cast->resulttype;

	link->input = cast->arg;
	if (bf_is_integer_type(from) && (to == TEXTOID || to == VARCHAROID))
		link->apply = integer_to_text;
	else if (from == TEXTOID || from == VARCHAROID)
		link->apply = bf_is_integer_type(to) ? text_to_integer
					  : to == UUIDOID		 ? text_to_uuid
											 : NULL;
	return link->apply != NULL;
}

/* Returns NULL for a function that has no step of its own. */
static StepFunction
step_for_function(Link *link)
{
	bool input_is_first = link->input == linitial(link->arguments);
	Const *other = input_is_first ? llast(link->arguments) : linitial(link->arguments);
	int64 constant = IsA(other, Const) && bf_is_integer_type(other->consttype)
						 ? bf_integer_of(other->constvalue, other->constlen)
						 : 0;

	switch (link->function)
	{
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
			return change_case;
		case F_JSONB_OBJECT_FIELD_TEXT:
			return input_is_first ? take_json_field : NULL;
		case F_INT2_NUMERIC:
		case F_INT4_NUMERIC:
		case F_INT8_NUMERIC:
			return numeric_to_integer;
		case F_INT2_JSONB:
		case F_INT4_JSONB:
		case F_INT8_JSONB:
			return json_to_integer;
		case F_INT2_INT4:
		case F_INT2_INT8:
		case F_INT4_INT2:
		case F_INT4_INT8:
		case F_INT8_INT2:
		case F_INT8_INT4:
			return compute_integer;
		case F_INT2PL:
		case F_INT24PL:
		case F_INT42PL:
		case F_INT28PL:
		case F_INT82PL:
		case F_INT4PL:
		case F_INT8PL:
		case F_INT48PL:
		case F_INT84PL:
			link->addend = constant;
			return compute_integer;
		case F_INT2MI:
		case F_INT24MI:
		case F_INT42MI:
		case F_INT28MI:
		case F_INT82MI:
		case F_INT4MI:
		case F_INT84MI:
		case F_INT48MI:
		case F_INT8MI:
			link->factor = input_is_first ? 1 : -1;
			return pg_mul_s64_overflow(constant, -link->factor, &link->addend) ? NULL
																			   : compute_integer;
		case F_INT2MUL:
		case F_INT24MUL:
		case F_INT42MUL:
		case F_INT28MUL:
		case F_INT82MUL:
		case F_INT4MUL:
		case F_INT8MUL:
		case F_INT48MUL:
		case F_INT84MUL:
			link->factor = constant;
			return compute_integer;
		default:
			return NULL;
	}
}

static bool
match_link(Expr *expression, Link *link)
{
	ListCell *cell;

	*link = (Link){.factor = 1};

	/* The steps keep integers of every size in a Datum. */
	if (!FLOAT8PASSBYVAL)
		return false;
	if (IsA(expression, CoerceViaIO))
		return match_text_cast((CoerceViaIO *) expression, link);
	if (!IsA(expression, FuncExpr) && !IsA(expression, OpExpr))
		return false;
	link->function = IsA(expression, FuncExpr) ? ((FuncExpr *) expression)->funcid
											   : ((OpExpr *) expression)->opfuncid;
	link->arguments =
		IsA(expression, FuncExpr) ? ((FuncExpr *) expression)->args : ((OpExpr *) expression)->args;
	foreach(cell, link->arguments)
	{
		if (IsA(lfirst(cell), Const) ? lfirst_node(Const, cell)->constisnull : link->input != NULL)
			return false;
		if (!IsA(lfirst(cell), Const))
			link->input = lfirst(cell);
	}
	if (link->input == NULL)
		return false;
	link->apply = step_for_function(link);
	if (link->apply != NULL && link->apply != change_case)
		return true;
	if (link->apply == NULL)
		link->apply = call_function;
	return bf_is_infallible_call((Node *) expression) && func_strict(link->function);
}

Var *
bf_column_of_key(Expr *key, Index relid)
{
	Link link;

	while (match_link(bf_without_relabeling(key), &link))
		key = link.input;
	return bf_plain_column(key, relid);
}

static void
prepare_call(Step *step, Expr *expression)
{
	List *arguments = step->link.arguments;
	FmgrInfo *function = palloc(sizeof(FmgrInfo));

	fmgr_info(step->link.function, function);
	fmgr_info_set_expr((Node *) expression, function);
	step->call = palloc0(SizeForFunctionCallInfo(list_length(arguments)));
	InitFunctionCallInfoData(*step->call, function, list_length(arguments),
							 exprInputCollation((Node *) expression), NULL, NULL);
	for (int i = 0; i < list_length(arguments); i++)
	{
		if (list_nth(arguments, i) == step->link.input)
			step->input_position = i;
		else
			step->call->args[i].value = list_nth_node(Const, arguments, i)->constvalue;
	}
}

List *
bf_compile_key_steps(Expr *key)
{
	List *steps = NIL;
	Link link;

	for (key = bf_without_relabeling(key); match_link(key, &link);
		 key = bf_without_relabeling(link.input))
	{
		Step *step = palloc0(sizeof(Step));

		step->link = link;
		step->input_width = bf_integer_width(getBaseType(exprType((Node *) link.input)));
		step->result_width = bf_integer_width(exprType((Node *) key));
		if (OidIsValid(link.function))
			prepare_call(step, key);
		if (link.apply == change_case)
			learn_case(step);
		steps = lcons(step, steps);
	}
	return steps;
}

BfKeyOutcome
bf_apply_key_steps(List *steps, Datum *value)
{
	ListCell *cell;

	foreach(cell, steps)
	{
		Step *step = lfirst(cell);
		BfKeyOutcome outcome = step->link.apply(step, value);

		if (outcome != BF_KEY_IS_VALUE)
			return outcome;
	}
	return BF_KEY_IS_VALUE;
}

/* bf_agg. Its forms differ only in how the settings arrive. */
#include "functions/aggregate.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/format.h"
#include "common/errors.h"
#include "functions/aggregate_call.h"
#include "functions/io.h"
#include "functions/parts.h"
#include "functions/settings.h"

enum
{
	ARG_STATE,
	ARG_KEY,
	ARG_SETTINGS, /* the capacity, or an empty filter */
	ARG_FPR,
};

#define MAX_SETTINGS 2

/* No valid setting has these bits, which are a NaN's. */
#define ABSENT PG_UINT64_MAX

typedef struct AggregateState
{
	BfAccumulator accum;

	/* The settings as the first row gave them, to compare later rows with. */
	uint64 given_capacity;
	uint64 given_fpr;
	struct varlena *given_value; /* an empty filter, or text */
} AggregateState;

MemoryContext
bf_aggregate_context(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "bloomfilter aggregate function called outside an aggregate");
	return context;
}

/* Only the aggregates that run on Citus workers have this name; see planner/citus.c. */
static bool
runs_on_a_shard(FunctionCallInfo fcinfo)
{
	static Oid checked_aggregate;
	static bool has_the_name;
	const Aggref *aggref = AggGetAggref(fcinfo);

	if (aggref != NULL && aggref->aggfnoid != checked_aggregate)
	{
		const char *name = get_func_name(aggref->aggfnoid);

		has_the_name = name != NULL && strcmp(name, BF_SHARD_AGGREGATE) == 0;
		checked_aggregate = aggref->aggfnoid;
	}
	return aggref != NULL && has_the_name;
}

uint32
bf_aggregate_parts(FunctionCallInfo fcinfo)
{
	if (!IsA(fcinfo->context, AggState))
		return 1;

	AggState *aggregate = (AggState *) fcinfo->context;

	if (!DO_AGGSPLIT_SKIPFINAL(aggregate->aggsplit))
		return runs_on_a_shard(fcinfo) ? BF_SHARD_PARTS : 1;
	return bf_max_parts((int) aggregate->ss.ps.state->es_range_table_size);
}

static BfSettings
settings_of_empty_filter(struct varlena *given)
{
	BfFilter filter = bf_filter_from_datum(PointerGetDatum(given));

	if (filter.layer_count > 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the second argument of bf_agg must be an empty bloomfilter"),
				errhint("Give bf_create(...). To add keys to a filter, use bf_add_all or ||."));
	return filter.settings;
}

/*
 * A capacity is often the table's count(*) or reltuples. Over no rows those are 0 or -1, which is
 * no mistake, and stands for no capacity.
 */
static uint64
read_capacity(double capacity, bool has_rows)
{
	return !has_rows && capacity <= 0 ? 0 : bf_capacity_argument("capacity", capacity);
}

/* An untyped parameter may be a capacity, or an empty filter, whose hash key no error may show. */
static BfSettings
settings_of_text(struct varlena *given, bool has_rows)
{
	char *chars = text_to_cstring(given);

	if (bf_looks_like_filter(chars))
		return settings_of_empty_filter(
			(struct varlena *) DatumGetPointer(DirectFunctionCall1(bf_in, CStringGetDatum(chars))));

	BfSettings settings = bf_default_settings;
	Datum capacity = DirectFunctionCall1(float8in, CStringGetDatum(chars));

	settings.capacity = read_capacity(DatumGetFloat8(capacity), has_rows);
	return settings;
}

/*
 * Reads the `count` arguments that follow the key. `type` is that of the first, and any but double
 * precision and text stands for bloomfilter.
 */
static BfSettings
read_settings(const NullableDatum *given, int count, Oid type, bool has_rows)
{
	BfSettings settings = bf_default_settings;

	Assert(count <= (type == FLOAT8OID ? MAX_SETTINGS : 1));
	if (count > 0 && !given[0].isnull)
	{
		if (type == FLOAT8OID)
			settings.capacity = read_capacity(DatumGetFloat8(given[0].value), has_rows);
		else if (type == TEXTOID)
			settings = settings_of_text(PG_DETOAST_DATUM_PACKED(given[0].value), has_rows);
		else
			settings = settings_of_empty_filter(PG_DETOAST_DATUM_PACKED(given[0].value));
	}
	if (count > 1 && !given[1].isnull)
		settings.fpr = bf_fpr_argument(DatumGetFloat8(given[1].value));
	if (settings.capacity > 0)
		bf_first_shape(&settings);
	return settings;
}

static BfSettings
settings_of_row(FunctionCallInfo fcinfo, Oid type)
{
	return read_settings(fcinfo->args + ARG_SETTINGS, PG_NARGS() - ARG_SETTINGS, type, true);
}

BfSettings
bf_evaluate_agg_settings(List *arguments, ExprContext *context, bool has_rows)
{
	NullableDatum given[MAX_SETTINGS];
	int count = list_length(arguments);

	if (count == 0)
		return bf_default_settings;
	Assert(count <= MAX_SETTINGS);
	for (int i = 0; i < count; i++)
		given[i].value = ExecEvalExpr(list_nth(arguments, i), context, &given[i].isnull);

	Oid type = getBaseType(exprType((Node *) linitial_node(ExprState, arguments)->expr));

	return read_settings(given, count, type, has_rows);
}

static AggregateState *
new_state(FunctionCallInfo fcinfo, BfSettings settings)
{
	MemoryContext context = bf_aggregate_context(fcinfo);
	AggregateState *state = MemoryContextAllocZero(context, sizeof(AggregateState));

	bf_keep_settings(&settings, context);

	BfFilter empty = bf_empty_filter(&settings, context);

	bf_accumulator_start(&state->accum, &empty, bf_aggregate_parts(fcinfo));
	return state;
}

static pg_noinline void
prepare_for_key(BfAccumulator *accum, FunctionCallInfo fcinfo)
{
	if (!bf_accumulator_has_met_key(accum))
		bf_accumulator_meet_first_key(accum, bf_argument_type(fcinfo, ARG_KEY),
									  PG_GETARG_DATUM(ARG_KEY));
	bf_accumulator_make_room(accum, 1, BF_BATCH);
}

static pg_attribute_always_inline Datum
add_key(AggregateState *state, FunctionCallInfo fcinfo)
{
	BfAccumulator *accum = &state->accum;

	if (!PG_ARGISNULL(ARG_KEY))
	{
		if (unlikely(accum->staged_count == accum->staged_room))
			prepare_for_key(accum, fcinfo);

		uint64 staged = bf_stage_key(&accum->hasher, PG_GETARG_DATUM(ARG_KEY));

		Assert(accum->staged_count < accum->staged_room);
		accum->staged[accum->staged_count++] = staged;
	}
	PG_RETURN_POINTER(state);
}

static pg_attribute_always_inline uint64
given_number(FunctionCallInfo fcinfo, int argument)
{
	if (argument >= PG_NARGS() || PG_ARGISNULL(argument))
		return ABSENT;
	return bf_double_bits(PG_GETARG_FLOAT8(argument));
}

static pg_noinline AggregateState *
start_with_numbers(FunctionCallInfo fcinfo)
{
	AggregateState *state = new_state(fcinfo, settings_of_row(fcinfo, FLOAT8OID));

	state->given_capacity = given_number(fcinfo, ARG_SETTINGS);
	state->given_fpr = given_number(fcinfo, ARG_FPR);
	return state;
}

/* bf_agg(key [, capacity [, fpr]]) */
PG_FUNCTION_INFO_V1(bf_agg_step);
Datum
bf_agg_step(PG_FUNCTION_ARGS)
{
	AggregateState *state = (AggregateState *) PG_GETARG_POINTER(ARG_STATE);

	if (unlikely(PG_ARGISNULL(ARG_STATE)))
		state = start_with_numbers(fcinfo);
	else if (unlikely(given_number(fcinfo, ARG_SETTINGS) != state->given_capacity ||
					  given_number(fcinfo, ARG_FPR) != state->given_fpr))
		bf_refuse_varying_settings("bf_agg");
	return add_key(state, fcinfo);
}

static pg_attribute_always_inline Datum
step_with_value(FunctionCallInfo fcinfo, Oid type)
{
	AggregateState *state = (AggregateState *) PG_GETARG_POINTER(ARG_STATE);
	struct varlena *given = PG_ARGISNULL(ARG_SETTINGS) ? NULL : PG_GETARG_VARLENA_PP(ARG_SETTINGS);

	if (unlikely(PG_ARGISNULL(ARG_STATE)))
	{
		state = new_state(fcinfo, settings_of_row(fcinfo, type));
		if (given != NULL)
			state->given_value =
				memcpy(MemoryContextAlloc(bf_aggregate_context(fcinfo), VARSIZE_ANY(given)), given,
					   VARSIZE_ANY(given));
	}
	else if (given == NULL || state->given_value == NULL
				 ? given != state->given_value
				 : !bf_same_bytes(bf_varlena_bytes(given), bf_varlena_bytes(state->given_value)))
		bf_refuse_varying_settings("bf_agg");
	return add_key(state, fcinfo);
}

/* bf_agg(key, bf_create(...)) */
PG_FUNCTION_INFO_V1(bf_agg_step_with_filter);
Datum
bf_agg_step_with_filter(PG_FUNCTION_ARGS)
{
	return step_with_value(fcinfo, InvalidOid);
}

/* bf_agg(key, NULL) and bf_agg(key, $1), which would be ambiguous without a form for text. */
PG_FUNCTION_INFO_V1(bf_agg_step_with_text);
Datum
bf_agg_step_with_text(PG_FUNCTION_ARGS)
{
	return step_with_value(fcinfo, TEXTOID);
}

BfAccumulator *
bf_agg_final_state(FunctionCallInfo fcinfo, BfFilter *empty)
{
	BfAggregateCall *call = bf_aggregate_call(fcinfo);

	if (!PG_ARGISNULL(ARG_STATE))
		return &((AggregateState *) PG_GETARG_POINTER(ARG_STATE))->accum;

	/* No row has brought the settings, so they are computed here if they need none. */
	BfSettings settings = bf_evaluate_agg_settings(
		bf_constant_settings(call), ((PlanState *) fcinfo->context)->ps_ExprContext, false);

	*empty = bf_empty_filter(&settings, NULL);
	return NULL;
}

PG_FUNCTION_INFO_V1(bf_agg_final);
Datum
bf_agg_final(PG_FUNCTION_ARGS)
{
	BfFilter empty;
	BfAccumulator *accum = bf_agg_final_state(fcinfo, &empty);

	return accum != NULL ? bf_accumulator_result(accum) : bf_filter_to_datum(&empty);
}

PG_FUNCTION_INFO_V1(bf_agg_serialize);
Datum
bf_agg_serialize(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(bf_accumulator_serialize(&((AggregateState *) PG_GETARG_POINTER(0))->accum));
}

/* The result is a BfPart, for the second argument of bf_agg_combine or bf_union_agg_combine. */
PG_FUNCTION_INFO_V1(bf_agg_deserialize);
Datum
bf_agg_deserialize(PG_FUNCTION_ARGS)
{
	List *arrivals = fcinfo->flinfo->fn_extra;
	BfPart *part = bf_receive_part(PG_GETARG_BYTEA_PP(0), &arrivals, fcinfo->flinfo->fn_mcxt);

	fcinfo->flinfo->fn_extra = arrivals;
	fcinfo->isnull = part == NULL;
	PG_RETURN_POINTER(part);
}

PG_FUNCTION_INFO_V1(bf_agg_combine);
Datum
bf_agg_combine(PG_FUNCTION_ARGS)
{
	AggregateState *state = PG_ARGISNULL(0) ? NULL : (AggregateState *) PG_GETARG_POINTER(0);

	if (!PG_ARGISNULL(1))
	{
		BfPart *part = (BfPart *) PG_GETARG_POINTER(1);

		if (state == NULL)
			state = new_state(fcinfo, part->filter.settings);
		bf_accumulator_merge(&state->accum, part);
	}
	fcinfo->isnull = state == NULL;
	PG_RETURN_POINTER(state);
}

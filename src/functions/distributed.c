/*
 * bf_agg and bf_union_agg in two halves, for Citus. planner/citus.c puts these into a query.
 *
 * A worker runs the usual transition function over its shard, and returns the state as a value of
 * type bf_partial. The coordinator merges those as a Finalize Aggregate would. Anyone can write
 * such a value, so unlike the state from a parallel worker it is validated.
 */
#include "functions/distributed.h"

#include "core/format.h"
#include "common/errors.h"
#include "functions/aggregate.h"
#include "functions/union.h"

/* Offsets in a bf_partial. After the header come a filter, and then any hashes that wait for it. */
enum
{
	AT_ROLE = 0,
	AT_HAS_DENSE_INPUT = 1,
	AT_FILLED_INPUTS = 2, /* 0, 1, or 2 for any more */
	AT_FILTER_SIZE = 3,
	AT_MAX_FPR = 7,
	AT_LOOSEST_DEFAULT = 15,
	HEADER_SIZE = 23,
};

typedef enum Role
{
	NO_ROWS, /* the result of bf_agg, unless another shard has rows */
	BUILD_STATE,
	UNION_STATE,
	FINISHED,
} Role;

typedef struct Merged
{
	Role role; /* of the values so far, leaving out NO_ROWS once there is another */
	bool has_started;
	BfAccumulator accum;
	BfUnion all;
} Merged;

static Datum
with_header(bytea *value, Role role, size_t filter_size, BfUnionLimit limit)
{
	uint8 *header = (uint8 *) VARDATA(value);

	header[AT_ROLE] = role;
	header[AT_HAS_DENSE_INPUT] = limit.has_dense_input;
	header[AT_FILLED_INPUTS] = Min(limit.filled_inputs, 2);
	bf_store32(header + AT_FILTER_SIZE, (uint32) filter_size);
	bf_store64(header + AT_MAX_FPR, bf_double_bits(limit.max_fpr));
	bf_store64(header + AT_LOOSEST_DEFAULT, bf_double_bits(limit.loosest_default));
	return PointerGetDatum(value);
}

static Datum
partial_of_builder(Role role, BfBuilder *builder, BfUnionLimit limit)
{
	return with_header(bf_serialize_builder(builder, HEADER_SIZE), role,
					   bf_written_size(&builder->filter), limit);
}

static Datum
partial_of_value(Role role, Datum filter)
{
	BfBytes bytes = bf_varlena_bytes((struct varlena *) DatumGetPointer(filter));
	bytea *value = bf_new_varlena(HEADER_SIZE + bytes.size);

	bf_copy(VARDATA(value) + HEADER_SIZE, bytes.data, bytes.size);
	return with_header(value, role, bytes.size, (BfUnionLimit){0});
}

static void
require_valid(bool holds)
{
	if (!holds)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("invalid bf_partial value"),
			errhint("This type is only for the plans of bf_agg and bf_union_agg on Citus. Every "
					"node must have the same release of the extension."));
}

static Role
read_partial(Datum datum, BfPart *part)
{
	BfBytes value = bf_varlena_bytes(bf_detoast(datum));

	*part = (BfPart){0};
	require_valid(value.size >= HEADER_SIZE && value.data[AT_ROLE] <= FINISHED);

	Role role = value.data[AT_ROLE];
	BfBytes filter = {value.data + HEADER_SIZE, bf_load32(value.data + AT_FILTER_SIZE)};

	require_valid(filter.size <= value.size - HEADER_SIZE &&
				  bf_validate(filter, CurrentMemoryContext, &part->filter) == BF_OK);
	part->hashes = (BfBytes){filter.data + filter.size, value.size - HEADER_SIZE - filter.size};
	part->union_limit = (BfUnionLimit){
		.max_fpr = bf_bits_double(bf_load64(value.data + AT_MAX_FPR)),
		.filled_inputs = value.data[AT_FILLED_INPUTS],
		.has_dense_input = value.data[AT_HAS_DENSE_INPUT] != 0,
		.loosest_default = bf_bits_double(bf_load64(value.data + AT_LOOSEST_DEFAULT)),
	};

	bool has_layers = part->filter.layer_count > 0;
	bool has_hashes = part->hashes.size > 0;

	require_valid(part->hashes.size % sizeof(uint64) == 0);
	if (role == BUILD_STATE)
		require_valid(bf_sparse_layer(&part->filter) == NULL &&
					  (!has_hashes || part->filter.settings.key_type.size > 0));
	else if (role == UNION_STATE)
		require_valid(has_layers == (part->union_limit.filled_inputs > 0) &&
					  (has_layers || !has_hashes));
	else
		require_valid(!has_hashes && (role == FINISHED || !has_layers));
	return role;
}

static void
start(Merged *merged, Role role, const BfPart *part, MemoryContext context)
{
	BfFilter empty = bf_empty_filter(&part->filter.settings, context);

	merged->role = role;
	merged->has_started = true;
	if (role == UNION_STATE)
		bf_union_start(&merged->all, part->union_limit.max_fpr, context, BF_NO_QUOTA);
	else
	{
		bf_keep_settings(&empty.settings, context);
		bf_accumulator_start(&merged->accum, &empty, 1);
	}
}

static void
merge(Merged *merged, Role role, BfPart *part, MemoryContext context)
{
	if (!merged->has_started || (merged->role == NO_ROWS && role != NO_ROWS))
		start(merged, role, part, context);
	if (role == NO_ROWS)
		return;
	require_valid(role == merged->role && role != FINISHED);
	if (role == UNION_STATE)
		bf_merge_union_part(&merged->all, part);
	else
		bf_accumulator_merge(&merged->accum, part);
}

static Datum
result_of(Merged *merged)
{
	return merged->role == UNION_STATE ? bf_union_result(&merged->all)
									   : bf_accumulator_result(&merged->accum);
}

Datum
bf_shard_state(BfAccumulator *accum, bool has_rows)
{
	bf_accumulator_flush(accum);
	return partial_of_builder(has_rows ? BUILD_STATE : NO_ROWS, &accum->builder, (BfUnionLimit){0});
}

PG_FUNCTION_INFO_V1(bf_agg_partial);
Datum
bf_agg_partial(PG_FUNCTION_ARGS)
{
	BfFilter empty;
	BfAccumulator *accum = bf_agg_final_state(fcinfo, &empty);

	if (accum == NULL)
		return partial_of_value(NO_ROWS, bf_filter_to_datum(&empty));
	return bf_shard_state(accum, true);
}

PG_FUNCTION_INFO_V1(bf_union_agg_partial);
Datum
bf_union_agg_partial(PG_FUNCTION_ARGS)
{
	BfUnion *all = (BfUnion *) PG_GETARG_POINTER(0);

	return partial_of_builder(UNION_STATE, &all->builder, all->limit);
}

PG_FUNCTION_INFO_V1(bf_partial_step);
Datum
bf_partial_step(PG_FUNCTION_ARGS)
{
	MemoryContext context = bf_aggregate_context(fcinfo);
	Merged *merged = PG_ARGISNULL(0) ? NULL : (Merged *) PG_GETARG_POINTER(0);

	if (!PG_ARGISNULL(1))
	{
		BfPart part;
		Role role = read_partial(PG_GETARG_DATUM(1), &part);

		if (merged == NULL)
			merged = MemoryContextAllocZero(context, sizeof(Merged));
		merge(merged, role, &part, context);
	}
	fcinfo->isnull = merged == NULL;
	PG_RETURN_POINTER(merged);
}

/* Citus wants the coordinator's aggregate to have the type of the workers'. */
PG_FUNCTION_INFO_V1(bf_partial_final);
Datum
bf_partial_final(PG_FUNCTION_ARGS)
{
	return partial_of_value(FINISHED, result_of((Merged *) PG_GETARG_POINTER(0)));
}

/* If all rows of a group lie in one shard, its state comes here without any merge. */
PG_FUNCTION_INFO_V1(bf_from_partial);
Datum
bf_from_partial(PG_FUNCTION_ARGS)
{
	Merged merged = {0};
	BfPart part;
	Role role = read_partial(PG_GETARG_DATUM(0), &part);

	if (role == FINISHED)
		return bf_filter_to_datum(&part.filter);
	merge(&merged, role, &part, CurrentMemoryContext);
	return result_of(&merged);
}

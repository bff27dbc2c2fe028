/*
 * bf_agg and bf_union_agg in two halves, for Citus. planner/citus.c puts these into a query.
 *
 * A worker runs the usual transition function over its shard, and returns the state as a value of
 * type bf_partial. The coordinator merges those as a Finalize Aggregate would. Anyone can write
 * such a value, so unlike the state from a parallel worker it is validated.
 *
 * Citus wants the coordinator's aggregate to return the same type as the workers'. So a bf_partial
 * can also be a finished filter, byte for byte. Its magic tells it from a state.
 */
#include "functions/distributed.h"

#include "core/format.h"
#include "common/errors.h"
#include "functions/aggregate.h"
#include "functions/partial_type.h"
#include "functions/union.h"

/* Offsets in a state. After the header come a filter, and then any hashes that wait for it. */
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
} Role;

StaticAssertDecl(UNION_STATE < BF_PARTIAL_REFERENCE, "a role must not look like a reference");

typedef struct Merged
{
	Role role; /* of the values so far, leaving out NO_ROWS once there is another */
	bool has_started;
	BfAccumulator accum;
	BfUnion all;
} Merged;

static Datum
state_of_builder(Role role, BfBuilder *builder, BfUnionLimit limit)
{
	bytea *value = bf_serialize_builder(builder, HEADER_SIZE);
	uint8 *header = (uint8 *) VARDATA(value);

	header[AT_ROLE] = role;
	header[AT_HAS_DENSE_INPUT] = limit.has_dense_input;
	header[AT_FILLED_INPUTS] = Min(limit.filled_inputs, 2);
	bf_store32(header + AT_FILTER_SIZE, (uint32) bf_written_size(&builder->filter));
	bf_store64(header + AT_MAX_FPR, bf_double_bits(limit.max_fpr));
	bf_store64(header + AT_LOOSEST_DEFAULT, bf_double_bits(limit.loosest_default));
	return PointerGetDatum(value);
}

static Role
read_state(BfBytes value, BfPart *part)
{
	*part = (BfPart){0};
	bf_require_valid_partial(value.size >= HEADER_SIZE && value.data[AT_ROLE] <= UNION_STATE);

	Role role = value.data[AT_ROLE];
	BfBytes filter = {value.data + HEADER_SIZE, bf_load32(value.data + AT_FILTER_SIZE)};

	bf_require_valid_partial(filter.size <= value.size - HEADER_SIZE &&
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

	bf_require_valid_partial(part->hashes.size % sizeof(uint64) == 0);
	if (role == BUILD_STATE)
		bf_require_valid_partial(bf_sparse_layer(&part->filter) == NULL &&
								 (!has_hashes || part->filter.settings.key_type.size > 0));
	else if (role == UNION_STATE)
		bf_require_valid_partial(has_layers == (part->union_limit.filled_inputs > 0) &&
								 (has_layers || !has_hashes));
	else
		bf_require_valid_partial(!has_hashes && !has_layers);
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
	bf_require_valid_partial(role == merged->role);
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
	return state_of_builder(has_rows ? BUILD_STATE : NO_ROWS, &accum->builder, (BfUnionLimit){0});
}

PG_FUNCTION_INFO_V1(bf_agg_partial);
Datum
bf_agg_partial(PG_FUNCTION_ARGS)
{
	BfFilter empty;
	BfAccumulator *accum = bf_agg_final_state(fcinfo, &empty);

	if (accum == NULL)
		return state_of_builder(NO_ROWS, &(BfBuilder){.filter = empty}, (BfUnionLimit){0});
	return bf_shard_state(accum, true);
}

PG_FUNCTION_INFO_V1(bf_union_agg_partial);
Datum
bf_union_agg_partial(PG_FUNCTION_ARGS)
{
	BfUnion *all = (BfUnion *) PG_GETARG_POINTER(0);

	return state_of_builder(UNION_STATE, &all->builder, all->limit);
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
		Role role = read_state(bf_varlena_bytes(bf_resolve_partial(PG_GETARG_DATUM(1))), &part);

		if (merged == NULL)
			merged = MemoryContextAllocZero(context, sizeof(Merged));
		merge(merged, role, &part, context);
	}
	fcinfo->isnull = merged == NULL;
	PG_RETURN_POINTER(merged);
}

PG_FUNCTION_INFO_V1(bf_partial_final);
Datum
bf_partial_final(PG_FUNCTION_ARGS)
{
	return result_of((Merged *) PG_GETARG_POINTER(0));
}

/* If all rows of a group lie in one shard, its state comes here without any merge. */
PG_FUNCTION_INFO_V1(bf_from_partial);
Datum
bf_from_partial(PG_FUNCTION_ARGS)
{
	struct varlena *value = bf_resolve_partial(PG_GETARG_DATUM(0));
	BfBytes bytes = bf_varlena_bytes(value);
	BfPart part;

	if (bytes.size > 0 && bytes.data[0] == BF_MAGIC[0])
	{
		bf_require_valid_partial(bf_validate(bytes, CurrentMemoryContext, &part.filter) == BF_OK);
		PG_RETURN_POINTER(value);
	}

	Merged merged = {0};
	Role role = read_state(bytes, &part);

	merge(&merged, role, &part, CurrentMemoryContext);
	return result_of(&merged);
}

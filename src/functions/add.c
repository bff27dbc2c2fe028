/* bf_add and bf_remove, and their forms for arrays. */
#include "functions/accumulator.h"

#include "core/removal.h"
#include "common/errors.h"
#include "functions/settings.h"
#include "keys/key_array.h"

static void
start_from_argument(BfAccumulator *accum, FunctionCallInfo fcinfo, BfSqlType type, Datum first_key)
{
	BfFilter filter = bf_filter_from_datum(PG_GETARG_DATUM(0));

	bf_accumulator_start(accum, &filter, 1);
	bf_accumulator_meet_first_key(accum, type, first_key);
}

PG_FUNCTION_INFO_V1(bf_add);
Datum
bf_add(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		return bf_first_argument(fcinfo);

	BfAccumulator accum;

	start_from_argument(&accum, fcinfo, bf_argument_type(fcinfo, 1), PG_GETARG_DATUM(1));

	uint64_t staged = bf_stage_key(&accum.hasher, PG_GETARG_DATUM(1));

	bf_accumulator_add_batch(&accum, &staged, 1);
	return bf_accumulator_result(&accum);
}

PG_FUNCTION_INFO_V1(bf_add_all);
Datum
bf_add_all(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		return bf_first_argument(fcinfo);

	BfKeyArray keys =
		bf_key_array((ArrayType *) bf_detoast(PG_GETARG_DATUM(1)), PG_GET_COLLATION());
	BfAccumulator accum;

	if (keys.left == 0)
		return bf_first_argument(fcinfo);
	start_from_argument(&accum, fcinfo, keys.element_type, bf_peek_key(&keys));
	while (keys.left > 0)
	{
		uint64_t staged[BF_BATCH];

		bf_accumulator_add_batch(&accum, staged, bf_stage_next_keys(&keys, &accum.hasher, staged));
	}
	return bf_accumulator_result(&accum);
}

/* Opens the filter to remove keys from. False if it has no key type, and so no keys. */
static bool
open_for_removal(FunctionCallInfo fcinfo, BfFilter *filter)
{
	*filter = bf_filter_from_datum(PG_GETARG_DATUM(0));
	bf_check(bf_check_counts(filter), filter);
	return filter->settings.key_type.size > 0;
}

PG_FUNCTION_INFO_V1(bf_remove);
Datum
bf_remove(PG_FUNCTION_ARGS)
{
	BfFilter filter;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || !open_for_removal(fcinfo, &filter))
		return bf_first_argument(fcinfo);

	BfHasher hasher = bf_hasher(&filter.settings, bf_argument_type(fcinfo, 1));
	uint64_t hash = bf_hash_key(&hasher, PG_GETARG_DATUM(1));

	bf_check(bf_filter_remove(&filter, &hash, 1), &filter);
	return bf_filter_to_datum(&filter);
}

PG_FUNCTION_INFO_V1(bf_remove_all);
Datum
bf_remove_all(PG_FUNCTION_ARGS)
{
	BfFilter filter;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || !open_for_removal(fcinfo, &filter))
		return bf_first_argument(fcinfo);

	BfKeyArray keys =
		bf_key_array((ArrayType *) bf_detoast(PG_GETARG_DATUM(1)), PG_GET_COLLATION());
	BfHasher hasher = bf_hasher(&filter.settings, keys.element_type);
	uint64_t *hashes = palloc_extended(keys.left * sizeof(uint64), MCXT_ALLOC_HUGE);
	size_t count = 0;

	while (keys.left > 0)
	{
		size_t end = count + bf_stage_next_keys(&keys, &hasher, hashes + count);

		for (; count < end; count++)
			hashes[count] = bf_hash_staged(&hasher, hashes[count]);
	}
	bf_check(bf_filter_remove(&filter, hashes, count), &filter);
	return bf_filter_to_datum(&filter);
}

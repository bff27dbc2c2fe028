/* bf_contains, its operators and its batch form; and bf_count. */
#include "common/compat.h"

#include "access/tupmacs.h"

#include "core/removal.h"
#include "common/errors.h"
#include "functions/filter_cache.h"
#include "keys/key_array.h"

static pg_noinline BfFilterCache *
start_cache(FunctionCallInfo fcinfo, int key_argument)
{
	fcinfo->flinfo->fn_extra =
		bf_new_filter_cache(fcinfo->flinfo->fn_mcxt, bf_argument_type(fcinfo, key_argument));
	return fcinfo->flinfo->fn_extra;
}

static pg_attribute_always_inline BfOpenFilter *
open_for_one_key(FunctionCallInfo fcinfo, int filter_argument, int key_argument)
{
	BfFilterCache *cache = fcinfo->flinfo->fn_extra;

	if (unlikely(cache == NULL))
		cache = start_cache(fcinfo, key_argument);
	return bf_open_filter(cache, PG_GETARG_DATUM(filter_argument), 1);
}

static pg_attribute_always_inline Datum
probe_one(FunctionCallInfo fcinfo, int filter_argument, int key_argument)
{
	BfOpenFilter *open = open_for_one_key(fcinfo, filter_argument, key_argument);

	PG_RETURN_BOOL(bf_open_filter_may_contain(open, PG_GETARG_DATUM(key_argument)));
}

PG_FUNCTION_INFO_V1(bf_contains);
Datum
bf_contains(PG_FUNCTION_ARGS)
{
	return probe_one(fcinfo, 0, 1);
}

PG_FUNCTION_INFO_V1(bf_contained_by);
Datum
bf_contained_by(PG_FUNCTION_ARGS)
{
	return probe_one(fcinfo, 1, 0);
}

PG_FUNCTION_INFO_V1(bf_count);
Datum
bf_count(PG_FUNCTION_ARGS)
{
	BfOpenFilter *open = open_for_one_key(fcinfo, 0, 1);

	bf_check(bf_check_counts(&open->filter), &open->filter);
	if (open->filter.settings.key_type.size == 0)
		PG_RETURN_INT32(0);

	uint64 hash = bf_hash_key(&open->hasher, PG_GETARG_DATUM(1));

	PG_RETURN_INT32((int32) bf_filter_count(&open->filter, hash, &open->source));
}

PG_FUNCTION_INFO_V1(bf_contains_each);
Datum
bf_contains_each(PG_FUNCTION_ARGS)
{
	ArrayType *array = (ArrayType *) bf_detoast(PG_GETARG_DATUM(1));
	BfKeyArray keys = bf_key_array(array, PG_GET_COLLATION());

	if (fcinfo->flinfo->fn_extra == NULL)
		fcinfo->flinfo->fn_extra = bf_new_filter_cache(fcinfo->flinfo->fn_mcxt, keys.element_type);

	BfFilterCache *cache = fcinfo->flinfo->fn_extra;
	BfOpenFilter *open = bf_open_filter(cache, PG_GETARG_DATUM(0), keys.left);

	if (bf_sparse_layer(&open->filter) != NULL && bf_is_worth_a_copy(cache, open, keys.left))
	{
		BfOpenFilter *copy = bf_open_aligned_copy(cache, PG_GETARG_DATUM(0));

		open = copy != NULL ? copy : open;
	}

	ArrayType *answers = bf_new_answers(array, keys.left);
	bool *next_answer = (bool *) ARR_DATA_PTR(answers);

	while (open->filter.settings.key_type.size > 0 && keys.left > 0)
	{
		uint64_t staged[BF_BATCH];
		size_t count = bf_stage_next_keys(&keys, &open->hasher, staged);

		bf_open_filter_probe(open, staged, count, next_answer);
		next_answer += count;
	}
	PG_RETURN_ARRAYTYPE_P(answers);
}

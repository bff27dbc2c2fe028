/* bf_info and the estimates that are read from a filter's bits. */
#include "functions/info.h"

#include <math.h>

#include "utils/builtins.h"

#include "core/request.h"
#include "common/errors.h"
#include "keys/key_types.h"

BfDescription
bf_describe(BfStoreUser *user, Datum datum)
{
	struct varlena *value = bf_direct_varlena(datum);

	if (!bf_is_worth_an_entry(value))
	{
		BfFilter filter = bf_filter_from_datum(PointerGetDatum(value));

		return (BfDescription){filter.settings, filter.layer_count, bf_filter_info(&filter)};
	}

	BfStoreEntry *entry = bf_store_find(user, value);

	if (entry == NULL || !entry->described)
	{
		if (entry != NULL && entry->bytes != NULL)
			entry->info = bf_filter_info(&entry->filter);
		else
		{
			struct varlena *whole = bf_detoast(PointerGetDatum(value));
			BfFilter filter = bf_filter_from_datum(PointerGetDatum(whole));

			entry = bf_store_enter(user, value, whole);
			entry->info = bf_filter_info(&filter);
			if (whole != value)
				pfree(whole);
		}
		entry->described = true;
	}
	return (BfDescription){entry->filter.settings, entry->filter.layer_count, entry->info};
}

static BfDescription
describe_argument(FunctionCallInfo fcinfo)
{
	return bf_describe(bf_store_user_of_call(fcinfo), PG_GETARG_DATUM(0));
}

PG_FUNCTION_INFO_V1(bf_cardinality);
Datum
bf_cardinality(PG_FUNCTION_ARGS)
{
	double keys = describe_argument(fcinfo).info.cardinality;

	if (isnan(keys))
		bf_refuse_intersection();
	PG_RETURN_FLOAT8(keys);
}

PG_FUNCTION_INFO_V1(bf_fpr);
Datum
bf_fpr(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(describe_argument(fcinfo).info.fpr);
}

void
bf_fill_info_columns(const BfDescription *filter, Datum *values, bool *nulls)
{
	const BfSettings *settings = &filter->settings;
	const BfInfo *info = &filter->info;

	memset(nulls, false, BF_INFO_COLUMNS * sizeof(bool));
	nulls[BF_INFO_KEY_TYPE] = settings->key_type.size == 0;
	nulls[BF_INFO_CAPACITY] = settings->capacity == 0;
	nulls[BF_INFO_BITS] = nulls[BF_INFO_HASHES] = info->bits == 0;
	nulls[BF_INFO_CARDINALITY] = isnan(info->cardinality);

	values[BF_INFO_KIND] = CStringGetTextDatum(settings->kind->name);
	values[BF_INFO_KEY_TYPE] = nulls[BF_INFO_KEY_TYPE]
								   ? 0
								   : CStringGetTextDatum(bf_key_type_name(settings->key_type.data));
	values[BF_INFO_CAPACITY] = Int64GetDatum((int64) settings->capacity);
	values[BF_INFO_TARGET_FPR] = Float8GetDatum(settings->fpr);
	values[BF_INFO_ON_FULL] = CStringGetTextDatum(bf_on_full_name(settings->on_full));
	values[BF_INFO_KEYED] = BoolGetDatum(settings->hash_key.size > 0);
	values[BF_INFO_LAYERS] = Int32GetDatum((int32) filter->layer_count);
	values[BF_INFO_BITS] = Int64GetDatum((int64) info->bits);
	values[BF_INFO_HASHES] = Int32GetDatum((int32) info->hashes);
	values[BF_INFO_BYTES] = Int64GetDatum((int64) info->bytes);
	values[BF_INFO_FILL] = Float8GetDatum(info->fill);
	values[BF_INFO_CARDINALITY] = Float8GetDatum(info->cardinality);
	values[BF_INFO_FPR] = Float8GetDatum(info->fpr);
}

PG_FUNCTION_INFO_V1(bf_info);
Datum
bf_info(PG_FUNCTION_ARGS)
{
	BfDescription filter = describe_argument(fcinfo);
	Datum values[BF_INFO_COLUMNS];
	bool nulls[BF_INFO_COLUMNS];

	bf_fill_info_columns(&filter, values, nulls);
	return bf_result_row(fcinfo, values, nulls);
}

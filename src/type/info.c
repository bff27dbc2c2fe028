/* bf_info and the estimates that are read from a filter's bits. */
#include "type/value.h"

#include <math.h>

#include "utils/builtins.h"

#include "core/info.h"
#include "core/request.h"
#include "type/key_types.h"

PG_FUNCTION_INFO_V1(bf_cardinality);
Datum
bf_cardinality(PG_FUNCTION_ARGS)
{
	BfFilter filter = bf_filter_from_datum(PG_GETARG_DATUM(0));

	PG_RETURN_FLOAT8(round(bf_filter_cardinality(&filter)));
}

PG_FUNCTION_INFO_V1(bf_fpr);
Datum
bf_fpr(PG_FUNCTION_ARGS)
{
	BfFilter filter = bf_filter_from_datum(PG_GETARG_DATUM(0));

	PG_RETURN_FLOAT8(bf_filter_rate(&filter));
}

enum
{
	INFO_KIND,
	INFO_KEY_TYPE,
	INFO_CAPACITY,
	INFO_TARGET_FPR,
	INFO_ON_FULL,
	INFO_KEYED,
	INFO_LAYERS,
	INFO_BITS,
	INFO_HASHES,
	INFO_BYTES,
	INFO_FILL,
	INFO_CARDINALITY,
	INFO_FPR,
	INFO_COLUMNS
};

PG_FUNCTION_INFO_V1(bf_info);
Datum
bf_info(PG_FUNCTION_ARGS)
{
	BfFilter filter = bf_filter_from_datum(PG_GETARG_DATUM(0));
	const BfSettings *settings = &filter.settings;
	BfInfo info = bf_filter_info(&filter);
	bool typed = settings->key_type.size > 0;
	Datum values[INFO_COLUMNS] = {
		[INFO_KIND] = CStringGetTextDatum(settings->kind->name),
		[INFO_KEY_TYPE] =
			typed ? CStringGetTextDatum(bf_key_type_name(settings->key_type.data)) : 0,
		[INFO_CAPACITY] = Int64GetDatum((int64) settings->capacity),
		[INFO_TARGET_FPR] = Float8GetDatum(settings->fpr),
		[INFO_ON_FULL] = CStringGetTextDatum(bf_on_full_name(settings->on_full)),
		[INFO_KEYED] = BoolGetDatum(settings->hash_key.size > 0),
		[INFO_LAYERS] = Int32GetDatum((int32) filter.layer_count),
		[INFO_BITS] = Int64GetDatum((int64) info.bits),
		[INFO_HASHES] = Int32GetDatum((int32) info.hashes),
		[INFO_BYTES] = Int64GetDatum((int64) info.bytes),
		[INFO_FILL] = Float8GetDatum(info.fill),
		[INFO_CARDINALITY] = Float8GetDatum(info.cardinality),
		[INFO_FPR] = Float8GetDatum(info.fpr),
	};
	bool nulls[INFO_COLUMNS] = {
		[INFO_KEY_TYPE] = !typed,
		[INFO_CAPACITY] = settings->capacity == 0,
		[INFO_BITS] = info.bits == 0,
		[INFO_HASHES] = info.bits == 0,
	};

	return bf_result_row(fcinfo, values, nulls);
}

/* bf_to_parquet, bf_from_parquet and bf_for_parquet. */
#include "common/value.h"

#include "utils/builtins.h"

#include "common/errors.h"
#include "core/memory.h"
#include "core/parquet.h"
#include "keys/key_parquet.h"

static void
refuse_export(const char *reason, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot convert a bloomfilter with %s to Parquet", reason), errhint("%s", hint));
}

static void
require_exportable(const BfFilter *filter)
{
	const BfSettings *settings = &filter->settings;

	switch (bf_parquet_check(filter))
	{
		case BF_PARQUET_OTHER_KIND:
			refuse_export(psprintf("kind \"%s\"", settings->kind->name),
						  "Build it with kind => 'blocked'.");
			break;
		case BF_PARQUET_KEYED:
			refuse_export("a hash key", "Build it without a hash_key.");
			break;
		case BF_PARQUET_NOT_ONE_LAYER:
			if (filter->layer_count == 0)
				refuse_export("no keys", "Write the column chunk without a Bloom filter.");
			refuse_export(psprintf("%u layers", filter->layer_count),
						  "Build it with a capacity that covers all keys, or with bits.");
			break;
		case BF_PARQUET_SEVERAL_BLOCKS:
			refuse_export(psprintf("%u hashes", filter->layers[0].shape.hashes),
						  "Parquet uses 8. Build it with an fpr of at least 0.001, or with bits.");
			break;
		case BF_PARQUET_OTHER_KEY_TYPE:
			refuse_export(psprintf("key type %s", bf_key_type_name(settings->key_type.data)),
						  "Build it with the column's type, as in bf_agg(key, "
						  "bf_for_parquet(bf_create(), 'date')).");
			break;
		default:
			break;
	}
}

PG_FUNCTION_INFO_V1(bf_to_parquet);
Datum
bf_to_parquet(PG_FUNCTION_ARGS)
{
	BfFilter filter = bf_filter_from_datum(PG_GETARG_DATUM(0));

	require_exportable(&filter);
	bf_check(bf_make_dense(&filter), &filter);
	bf_check(bf_parquet_match_zeros(&filter, true), &filter);

	uint8 header[BF_MAX_PARQUET_HEADER_SIZE];
	size_t header_size = bf_parquet_write_header(filter.layers, header);
	size_t bitset_size = bf_shape_bytes(filter.layers->shape);
	bytea *result = bf_new_varlena(header_size + bitset_size);

	memcpy(VARDATA(result), header, header_size);
	bf_copy(VARDATA(result) + header_size, filter.layers->data, bitset_size);
	PG_RETURN_BYTEA_P(result);
}

static Datum
import_filter(Datum bytes, BfBytes key_type)
{
	BfFilter filter = bf_empty_filter(&bf_default_settings, CurrentMemoryContext);
	BfBytes value = bf_varlena_bytes(bf_detoast(bytes));
	BfLayer layer;
	size_t expected_size;
	BfParquetFault fault = bf_parquet_read(value, &layer, &expected_size);

	if (fault != BF_PARQUET_OK)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("invalid Parquet Bloom filter"),
				fault == BF_PARQUET_BAD_LENGTH
					? errdetail("It has %zu bytes, and its header implies %zu.", value.size,
								expected_size)
					: errdetail("It does not start with the header of an uncompressed split block "
								"filter that uses xxHash."),
				errhint("Give the bytes from the column chunk's bloom_filter_offset on."));

	filter.settings.key_type = key_type;
	filter.settings.shape = layer.shape;
	filter.settings.on_full = BF_ON_FULL_SATURATE;
	bf_check(bf_append_borrowed_layer(&filter, &layer), &filter);
	bf_check(bf_parquet_match_zeros(&filter, false), &filter);
	return bf_filter_to_datum(&filter);
}

/* Reads the arguments key_type and, if the call has it, physical_type. */
static BfBytes
column_arguments(FunctionCallInfo fcinfo)
{
	return bf_parquet_key_type(text_to_cstring(PG_GETARG_TEXT_PP(1)),
							   PG_NARGS() > 2 ? text_to_cstring(PG_GETARG_TEXT_PP(2)) : NULL);
}

/* bf_from_parquet(bytes, key_type text [, physical_type]) */
PG_FUNCTION_INFO_V1(bf_from_parquet_column);
Datum
bf_from_parquet_column(PG_FUNCTION_ARGS)
{
	return import_filter(PG_GETARG_DATUM(0), column_arguments(fcinfo));
}

/*
 * bf_from_parquet(bytes, key_type regtype). Indexes and generated columns of release 1.0 call this
 * one, and it is immutable, so for bigint it must go on giving the key type numeric.
 */
PG_FUNCTION_INFO_V1(bf_from_parquet);
Datum
bf_from_parquet(PG_FUNCTION_ARGS)
{
	const char *name = DatumGetCString(DirectFunctionCall1(regtypeout, PG_GETARG_DATUM(1)));

	return import_filter(PG_GETARG_DATUM(0), bf_native_key_type(bf_parquet_key_type(name, NULL)));
}

PG_FUNCTION_INFO_V1(bf_for_parquet);
Datum
bf_for_parquet(PG_FUNCTION_ARGS)
{
	BfFilter filter = bf_filter_from_datum(PG_GETARG_DATUM(0));
	BfBytes key_type = column_arguments(fcinfo);
	BfBytes declared = filter.settings.key_type;

	if (filter.layer_count > 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot change the key type of a bloomfilter that has keys"),
				errhint("Give bf_for_parquet an empty filter, as in bf_agg(key, "
						"bf_for_parquet(bf_create(), 'date'))."));
	if (declared.size > 0 && *bf_given_key_type(declared.data) != *bf_given_key_type(key_type.data))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("key type %s does not match the key type %s of the settings",
					   bf_key_type_name(key_type.data), bf_key_type_name(declared.data)),
				errhint("Leave key_type out of bf_create."));
	filter.settings.key_type = key_type;
	return bf_filter_to_datum(&filter);
}

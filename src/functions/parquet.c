/* bf_to_parquet and bf_from_parquet. */
#include "common/value.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "core/memory.h"
#include "core/parquet.h"
#include "common/errors.h"
#include "keys/key_types.h"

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
						  "Build it from bigint, text, bytea or uuid keys.");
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

	uint8 header[BF_MAX_PARQUET_HEADER_SIZE];
	size_t header_size = bf_parquet_write_header(filter.layers, header);
	size_t bitset_size = bf_shape_bytes(filter.layers->shape);
	bytea *result = bf_new_varlena(header_size + bitset_size);

	memcpy(VARDATA(result), header, header_size);
	bf_copy(VARDATA(result) + header_size, filter.layers->data, bitset_size);
	PG_RETURN_BYTEA_P(result);
}

/* Parquet hashes an integer or a decimal in other bytes than a bigint: no probe would find them. */
static BfBytes
column_key_type(Oid type)
{
	if (type != INT8OID && type != TEXTOID && type != VARCHAROID && type != BYTEAOID &&
		type != UUIDOID)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot read a Parquet Bloom filter of key type %s",
					   format_type_extended(type, -1, FORMAT_TYPE_ALLOW_INVALID)),
				errhint("Give bigint for an INT64 column, text for strings, bytea for binary, or "
						"uuid. The filters of other columns cannot be read."));
	return bf_key_type_of(bf_sql_type(type, InvalidOid), NULL);
}

PG_FUNCTION_INFO_V1(bf_from_parquet);
Datum
bf_from_parquet(PG_FUNCTION_ARGS)
{
	BfFilter filter = bf_empty_filter(&bf_default_settings, CurrentMemoryContext);
	BfBytes value = bf_varlena_bytes(bf_detoast(PG_GETARG_DATUM(0)));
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
				errhint("Give the bloom_filter_length bytes at the column chunk's "
						"bloom_filter_offset."));

	filter.settings.key_type = column_key_type(PG_GETARG_OID(1));
	filter.settings.shape = layer.shape;
	filter.settings.on_full = BF_ON_FULL_SATURATE;
	bf_check(bf_append_borrowed_layer(&filter, &layer), &filter);
	return bf_filter_to_datum(&filter);
}

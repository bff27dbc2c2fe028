/* docs/format.md specifies these bytes. Stored filters depend on them. */
#include "keys/key_encoding.h"

#include <sys/socket.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/inet.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"

#include "common/value.h"
#include "core/calendar.h"
#include "core/key_bits.h"
#include "keys/key_from_text.h"
#include "keys/key_jsonb.h"
#include "keys/key_parquet.h"

/* Dates and timestamps are encoded as they are stored, so the clients must count as we do. */
StaticAssertDecl(POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE == BF_DAYS_FROM_1970_TO_2000,
				 "the core's epoch differs from the server's");

static BfBytes
encode_uint32(uint32 number, BfScratch *scratch)
{
	bf_store32(scratch->bytes, number);
	return (BfBytes){scratch->bytes, 4};
}

static BfBytes
encode_number(Oid type, Datum value, BfScratch *scratch)
{
	switch (type)
	{
		case INT2OID:
			return bf_encode_uint64((int64) DatumGetInt16(value), scratch);
		case INT4OID:
			return bf_encode_uint64((int64) DatumGetInt32(value), scratch);
		case INT8OID:
			return bf_encode_uint64(DatumGetInt64(value), scratch);
		default:
			return bf_encode_numeric(value, scratch);
	}
}

/* A string in the database encoding. Values of type name and unknown are C strings. */
static BfBytes
stored_string(Oid type, Datum value)
{
	if (type == NAMEOID || type == UNKNOWNOID)
		return (BfBytes){(const uint8 *) DatumGetCString(value), strlen(DatumGetCString(value))};
	return bf_varlena_bytes(PG_DETOAST_DATUM_PACKED(value));
}

static BfBytes
encode_text(Oid type, Datum value, bool blank_padded)
{
	BfBytes stored = stored_string(type, value);
	char *chars = (char *) stored.data;
	int length = (int) stored.size;

	return bf_encode_string(chars, blank_padded ? bpchartruelen(chars, length) : length);
}

static BfBytes
encode_timetz(const TimeTzADT *value, BfScratch *scratch)
{
	bf_store64(scratch->bytes, value->time);
	bf_store32(scratch->bytes + 8, value->zone);
	return (BfBytes){scratch->bytes, 12};
}

/* As SQL compares intervals: a month is 30 days, and a day 24 hours. */
static BfBytes
encode_interval(const Interval *value, BfScratch *scratch)
{
	int64 days = (int64) value->month * DAYS_PER_MONTH + value->day + value->time / USECS_PER_DAY;
	int64 microseconds = value->time % USECS_PER_DAY;

	bf_store64(scratch->bytes, days - (microseconds < 0));
	bf_store64(scratch->bytes + 8, microseconds + (microseconds < 0 ? USECS_PER_DAY : 0));
	return (BfBytes){scratch->bytes, 16};
}

static BfBytes
encode_inet(inet *value, BfScratch *scratch)
{
	scratch->bytes[0] = ip_bits(value);
	memcpy(scratch->bytes + 1, ip_addr(value), ip_addrsize(value));
	return (BfBytes){scratch->bytes, 1 + ip_addrsize(value)};
}

static void
append_member(StringInfo out, const uint8 *key_type, BfSqlType type, Datum value, bool isnull)
{
	BfScratch scratch;

	if (isnull)
		bf_append_null_member(out);
	else
		bf_append_member(out, bf_encode_key(key_type, type, value, &scratch));
}

static BfBytes
encode_array(const uint8 *key_type, Oid collation, ArrayType *array)
{
	BfSqlType element_type = bf_sql_type(ARR_ELEMTYPE(array), collation);
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	StringInfoData out;
	Datum element;
	bool isnull;

	bf_require_key_type(key_type + 1, element_type);
	initStringInfo(&out);
	bf_append_uint32(&out, ARR_NDIM(array));
	for (int i = 0; i < ARR_NDIM(array); i++)
	{
		bf_append_uint32(&out, ARR_DIMS(array)[i]);
		bf_append_uint32(&out, ARR_LBOUND(array)[i]);
	}
	while (array_iterate(elements, &element, &isnull))
	{
		CHECK_FOR_INTERRUPTS();
		append_member(&out, key_type + 1, element_type, element, isnull);
	}
	return bf_string_info_bytes(&out);
}

BfBytes
bf_encode_row(const uint8 *key_type, const BfRow *row)
{
	const uint8 *field_type = bf_first_field_type(key_type);
	int fields = 0;
	StringInfoData out;

	Assert(key_type[0] == BF_KEY_ROW);
	for (int i = 0; i < row->columns->natts; i++)
		fields += !TupleDescAttr(row->columns, i)->attisdropped;
	if (fields != bf_field_count(key_type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("a row of %d fields does not match the bloomfilter key type %s", fields,
					   bf_key_type_name(key_type)),
				errhint("Use the fields that the filter was built from, in the same order."));

	initStringInfo(&out);
	for (int i = 0; i < row->columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(row->columns, i);

		if (column->attisdropped)
			continue;

		BfSqlType type = row->types != NULL ? row->types[i]
											: bf_sql_type(column->atttypid, column->attcollation);

		append_member(&out, field_type, type, row->values[i], row->nulls[i]);
		field_type = bf_next_field_type(field_type);
	}
	return bf_string_info_bytes(&out);
}

static BfBytes
encode_composite(const uint8 *key_type, Datum value)
{
	BfRow row = bf_deform_row(value);
	BfBytes encoded = bf_encode_row(key_type, &row);

	ReleaseTupleDesc(row.columns);
	return encoded;
}

void
bf_require_key_type(const uint8 *key_type, BfSqlType type)
{
	key_type = bf_given_key_type(key_type);
	if (type.code == key_type[0] || (type.code == BF_KEY_TEXT && key_type[0] != BF_KEY_BYTEA))
		return;

	const char *name = bf_key_type_name(key_type);
	const char *given = format_type_be(type.oid == UNKNOWNOID ? TEXTOID : type.oid);

	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("a key of type %s does not match the bloomfilter key type %s", given, name),
			bf_key_type_has_rows(key_type)
				? errhint("Give the key as %s, with the fields that the filter was built from.",
						  key_type[0] == BF_KEY_ROW ? "a row" : "an array of rows")
				: errhint("Cast the key, as in key::%s, or build the filter from keys of type %s.",
						  name, given));
}

/* Encodes a value whose type matches the key type. */
static BfBytes
encode_value(const uint8 *key_type, BfSqlType type, Datum value, BfScratch *scratch)
{
	BfKeyCode code = key_type[0];

	switch (code)
	{
		case BF_KEY_NUMBER:
			return encode_number(type.oid, value, scratch);
		case BF_KEY_TEXT:
		case BF_KEY_CHAR:
			return encode_text(type.oid, value, code == BF_KEY_CHAR);
		case BF_KEY_BYTEA:
			return bf_varlena_bytes(PG_DETOAST_DATUM_PACKED(value));
		case BF_KEY_UUID:
			return (BfBytes){DatumGetUUIDP(value)->data, UUID_LEN};
		case BF_KEY_REAL:
			return encode_uint32(bf_real_key_bits(DatumGetFloat4(value)), scratch);
		case BF_KEY_DOUBLE:
			return bf_encode_uint64(bf_double_key_bits(DatumGetFloat8(value)), scratch);
		case BF_KEY_BOOLEAN:
			scratch->bytes[0] = DatumGetBool(value);
			return (BfBytes){scratch->bytes, 1};
		case BF_KEY_DATE:
			return bf_encode_uint64((int64) DatumGetDateADT(value), scratch);
		case BF_KEY_TIME:
		case BF_KEY_TIMESTAMP:
		case BF_KEY_TIMESTAMPTZ:
			return bf_encode_uint64(DatumGetInt64(value), scratch);
		case BF_KEY_TIMETZ:
			return encode_timetz(DatumGetTimeTzADTP(value), scratch);
		case BF_KEY_INTERVAL:
			return encode_interval(DatumGetIntervalP(value), scratch);
		case BF_KEY_INET:
			return encode_inet(DatumGetInetPP(value), scratch);
		case BF_KEY_MACADDR:
			return (BfBytes){(const uint8 *) DatumGetPointer(value), sizeof(macaddr)};
		case BF_KEY_MACADDR8:
			return (BfBytes){(const uint8 *) DatumGetPointer(value), sizeof(macaddr8)};
		case BF_KEY_JSONB:
			return bf_encode_jsonb(value);
		case BF_KEY_ARRAY:
			return encode_array(key_type, type.collation, DatumGetArrayTypeP(value));
		case BF_KEY_ROW:
			return encode_composite(key_type, value);
		case BF_KEY_NONE:
		case BF_KEY_PARQUET:
			break;
	}
	elog(ERROR, "unexpected bloomfilter key type %d", (int) code);
}

BfBytes
bf_encode_key(const uint8 *key_type, BfSqlType type, Datum value, BfScratch *scratch)
{
	const BfParquetColumn *column = bf_parquet_column(key_type);

	key_type = bf_given_key_type(key_type);
	if (type.code != key_type[0])
	{
		bf_require_key_type(key_type, type);
		if (key_type[0] != BF_KEY_CHAR)
		{
			BfBytes stored = stored_string(type.oid, value);

			value = bf_key_from_text(key_type, pnstrdup((const char *) stored.data, stored.size),
									 &type.oid);
		}
	}

	BfBytes encoding = encode_value(key_type, type, value, scratch);

	return column == NULL ? encoding
						  : bf_encode_for_parquet(column, type.oid, value, encoding, scratch);
}

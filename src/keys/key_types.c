#include "keys/key_types.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

static const struct
{
	Oid type;
	PGFunction input;
} scalar_types[BF_KEY_ARRAY] = {
	[BF_KEY_NUMBER] = {NUMERICOID, numeric_in},
	[BF_KEY_TEXT] = {TEXTOID, textin},
	[BF_KEY_CHAR] = {BPCHAROID, bpcharin},
	[BF_KEY_BYTEA] = {BYTEAOID, byteain},
	[BF_KEY_UUID] = {UUIDOID, uuid_in},
	[BF_KEY_REAL] = {FLOAT4OID, float4in},
	[BF_KEY_DOUBLE] = {FLOAT8OID, float8in},
	[BF_KEY_BOOLEAN] = {BOOLOID, boolin},
	[BF_KEY_DATE] = {DATEOID, date_in},
	[BF_KEY_TIME] = {TIMEOID, time_in},
	[BF_KEY_TIMETZ] = {TIMETZOID, timetz_in},
	[BF_KEY_TIMESTAMP] = {TIMESTAMPOID, timestamp_in},
	[BF_KEY_TIMESTAMPTZ] = {TIMESTAMPTZOID, timestamptz_in},
	[BF_KEY_INTERVAL] = {INTERVALOID, interval_in},
	[BF_KEY_INET] = {INETOID, inet_in},
	[BF_KEY_MACADDR] = {MACADDROID, macaddr_in},
	[BF_KEY_MACADDR8] = {MACADDR8OID, macaddr8_in},
	[BF_KEY_JSONB] = {JSONBOID, jsonb_in},
};

Oid
bf_key_code_type(BfKeyCode code)
{
	Assert(code > BF_KEY_NONE && code < BF_KEY_ARRAY);
	return scalar_types[code].type;
}

PGFunction
bf_key_code_input(BfKeyCode code)
{
	Assert(code > BF_KEY_NONE && code < BF_KEY_ARRAY);
	return scalar_types[code].input;
}

/* This does no syscache lookup, because it runs for each field of each row key. */
static BfKeyCode
builtin_code(Oid type)
{
	switch (type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return BF_KEY_NUMBER;
		case VARCHAROID:
		case NAMEOID:
		case UNKNOWNOID:
			return BF_KEY_TEXT;
		case CIDROID:
			return BF_KEY_INET;
		case RECORDOID:
			return BF_KEY_ROW;
		default:
			for (BfKeyCode code = BF_KEY_NUMBER; code < BF_KEY_ARRAY; code++)
			{
				if (scalar_types[code].type == type)
					return code;
			}
			return BF_KEY_NONE;
	}
}

static bool
is_deterministic(Oid collation)
{
	return collation == InvalidOid || collation == DEFAULT_COLLATION_OID ||
		   collation == C_COLLATION_OID || get_collation_isdeterministic(collation);
}

BfSqlType
bf_try_sql_type(Oid type, Oid collation)
{
	BfKeyCode code = builtin_code(type);

	if (code == BF_KEY_NONE)
	{
		type = getBaseType(type);
		code = builtin_code(type);
	}
	if (code == BF_KEY_NONE)
		code = type_is_array(type)	   ? BF_KEY_ARRAY
			   : type_is_rowtype(type) ? BF_KEY_ROW
									   : BF_KEY_NONE;
	if ((code == BF_KEY_TEXT || code == BF_KEY_CHAR) && !is_deterministic(collation))
		code = BF_KEY_NONE;
	return (BfSqlType){.oid = type, .collation = collation, .code = code};
}

BfSqlType
bf_sql_type(Oid type, Oid collation)
{
	BfSqlType key = bf_try_sql_type(type, collation);

	if (key.code != BF_KEY_NONE)
		return key;
	if (builtin_code(key.oid) != BF_KEY_NONE)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("bloomfilter keys cannot have the nondeterministic collation \"%s\"",
					   get_collation_name(collation)),
				errdetail("Strings that it calls equal can differ in their bytes."),
				errhint("Normalize the key, as in lower(key COLLATE \"default\"), both when you "
						"build and when you probe."));
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("type %s cannot be a bloomfilter key", format_type_be(key.oid)),
			type_is_enum(key.oid) ? errdetail("The labels of an enum can be renamed.") : 0,
			errhint("Convert the key to a supported type in which equal keys stay equal, both when "
					"you build and when you probe: key::text, or for citext lower(key::text)."));
}

BfSqlType
bf_argument_type(FunctionCallInfo fcinfo, int argument)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, argument);

	if (!OidIsValid(type))
		elog(ERROR, "could not determine the type of a bloomfilter key");
	return bf_sql_type(type, PG_GET_COLLATION());
}

BfRow
bf_deform_row(Datum value)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(value);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	TupleDesc columns =
		lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
	Datum *values = palloc(columns->natts * (sizeof(Datum) + sizeof(bool)));
	BfRow row = {.columns = columns, .values = values, .nulls = (bool *) (values + columns->natts)};

	heap_deform_tuple(&tuple, columns, row.values, row.nulls);
	return row;
}

/* Appends the key type of `type`. `value` is a sample, which may be NULL. */
static void append_key_type(StringInfo out, BfSqlType type, const Datum *value, int depth);

static void
append_element_type(StringInfo out, BfSqlType type, const Datum *value, int depth)
{
	BfSqlType element = bf_sql_type(get_element_type(type.oid), type.collation);
	Datum first = (Datum) 0;
	bool missing = true;

	if (value != NULL && element.oid == RECORDOID)
	{
		ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(*value), 0, NULL);

		while (missing && array_iterate(elements, &first, &missing))
			;
	}
	append_key_type(out, element, missing ? NULL : &first, depth);
}

static void
append_field_types(StringInfo out, BfSqlType type, const Datum *value, int depth)
{
	if (value == NULL && type.oid == RECORDOID)
		ereport(ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
				errmsg("could not determine the fields of a bloomfilter key of type record"),
				errhint("Use a named composite type."));

	BfRow row = value != NULL ? bf_deform_row(*value)
							  : (BfRow){.columns = lookup_rowtype_tupdesc(type.oid, -1)};
	int count_at = out->len;
	int fields = 0;

	appendStringInfoChar(out, 0);
	for (int i = 0; i < row.columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(row.columns, i);

		if (column->attisdropped)
			continue;
		append_key_type(out, bf_sql_type(column->atttypid, column->attcollation),
						value == NULL || row.nulls[i] ? NULL : &row.values[i], depth);
		fields++;
	}
	out->data[count_at] = (char) fields;
	ReleaseTupleDesc(row.columns);
}

static void
append_key_type(StringInfo out, BfSqlType type, const Datum *value, int depth)
{
	if (out->len >= BF_MAX_KEY_TYPE_SIZE - (type.code == BF_KEY_ROW) ||
		(type.code >= BF_KEY_ARRAY && depth == BF_MAX_KEY_DEPTH))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("bloomfilter key type is too complex"),
				errdetail("A key may have up to %d fields, and nest arrays and rows %d deep.",
						  BF_MAX_KEY_TYPE_SIZE - 2, BF_MAX_KEY_DEPTH),
				errhint("Convert the key with to_jsonb."));
	appendStringInfoChar(out, (char) type.code);
	if (type.code == BF_KEY_ARRAY)
		append_element_type(out, type, value, depth + 1);
	else if (type.code == BF_KEY_ROW)
		append_field_types(out, type, value, depth + 1);
}

BfBytes
bf_key_type_of(BfSqlType type, const Datum *value)
{
	StringInfoData out;

	initStringInfo(&out);
	append_key_type(&out, type, value, 0);
	Assert(bf_key_type_size((const uint8 *) out.data, out.len) == (size_t) out.len);
	return (BfBytes){(const uint8 *) out.data, out.len};
}

bool
bf_key_type_has_rows(const uint8 *key_type)
{
	while (*key_type == BF_KEY_ARRAY)
		key_type++;
	return *key_type == BF_KEY_ROW;
}

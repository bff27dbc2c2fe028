#include "keys/key_parquet.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

#include "core/decimal.h"
#include "core/parquet_key.h"

StaticAssertDecl(sizeof(BfScratch) >= BF_MAX_PARQUET_LENGTH, "BfScratch is too small for Parquet");

#define NOT_GIVEN (-1)

/* A SQL type name, with the numbers in its parentheses. */
typedef struct DeclaredType
{
	const char *text;
	Oid oid;
	int modifiers[2]; /* NOT_GIVEN where they are missing */
} DeclaredType;

static BfBytes
string_bytes(const char *string)
{
	return (BfBytes){(const uint8 *) string, strlen(string)};
}

/* Takes "(a)" or "(a, b)" with up to `most` numbers, and returns whether the text had that. */
static bool
take_modifiers(BfBytes *text, int *modifiers, int most)
{
	for (int i = 0; i < most && bf_take_spaced(text, i == 0 ? "(" : ","); i++)
	{
		*text = bf_trimmed(*text);
		if (!bf_take_number(text, 1, 3, &modifiers[i]))
			return false;
	}
	return modifiers[0] != NOT_GIVEN && bf_take_spaced(text, ")");
}

/*
 * regtype forgets a type's modifiers, and the parser would reduce timestamp(9) to timestamp(6). So
 * we read the modifiers ourselves, and hide those of the time types from the parser.
 */
static DeclaredType
read_type_name(const char *text)
{
	DeclaredType type = {.text = text, .modifiers = {NOT_GIVEN, NOT_GIVEN}};
	char *name = pstrdup(text);
	char *parenthesis = strchr(name, '(');

	if (parenthesis != NULL)
	{
		BfBytes rest = string_bytes(parenthesis);

		if (!take_modifiers(&rest, type.modifiers, lengthof(type.modifiers)))
			type.modifiers[0] = NOT_GIVEN;
		else if (type.modifiers[0] == 9 && type.modifiers[1] == NOT_GIVEN)
			*strchr(parenthesis, '9') = '6';
	}
	type.oid = DatumGetObjectId(DirectFunctionCall1(regtypein, CStringGetDatum(name)));
	return type;
}

/* Sets `physical` and `length`. */
static void
read_physical_name(const char *name, BfParquetColumn *column)
{
	for (BfParquetPhysical type = BF_PARQUET_INT32; type < BF_PARQUET_PHYSICAL_END; type++)
	{
		BfBytes rest = bf_trimmed(string_bytes(name));
		const char *known = bf_parquet_physical_names[type];
		int length = NOT_GIVEN;

		if (pg_strncasecmp((const char *) rest.data, known, strlen(known)) != 0)
			continue;
		bf_skip(&rest, strlen(known));
		if (type == BF_PARQUET_FIXED_LEN_BYTE_ARRAY && rest.size > 0)
		{
			if (!take_modifiers(&rest, &length, 1))
				break;
			column->length = Min(length, PG_UINT8_MAX);
		}
		if (rest.size > 0)
			break;
		column->physical = type;
		return;
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("physical_type \"%s\" is not recognized", name),
			errhint("Valid types are INT32, INT64, INT96, FLOAT, DOUBLE, BYTE_ARRAY, and "
					"FIXED_LEN_BYTE_ARRAY with its length, as in FIXED_LEN_BYTE_ARRAY(16)."));
}

static void
refuse_vague_type(const DeclaredType *type, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("key type %s does not tell how the Parquet column is stored", type->text),
			errdetail_internal("%s", detail), errhint("%s", hint));
}

static void
describe_decimal(const DeclaredType *type, BfParquetColumn *column)
{
	if (type->modifiers[0] == NOT_GIVEN)
		refuse_vague_type(type, "Parquet stores a DECIMAL as an integer, without its point.",
						  "Give the column's precision and scale, as in 'numeric(18,2)'.");
	if (column->physical == 0 ||
		(column->physical == BF_PARQUET_FIXED_LEN_BYTE_ARRAY && column->length == 0))
		refuse_vague_type(type, "Each writer chooses how many bytes a DECIMAL takes.",
						  "Give the physical_type in the file's schema: 'INT32', 'INT64', or one "
						  "with a length, such as 'FIXED_LEN_BYTE_ARRAY(16)'.");
	column->precision = Min(type->modifiers[0], PG_UINT8_MAX);
	column->scale = Min(Max(type->modifiers[1], 0), PG_UINT8_MAX);
}

static void
describe_time(const DeclaredType *type, BfParquetColumn *column)
{
	int digits = type->modifiers[0];
	const char *name = bf_scalar_key_names[column->code];

	if (column->physical == BF_PARQUET_INT96)
		digits = 9;
	if (digits != 3 && digits != 6 && digits != 9)
		refuse_vague_type(
			type, "Parquet counts milliseconds, microseconds or nanoseconds.",
			psprintf(
				"Give '%s(3)' for a column in MILLIS, '%s(6)' for MICROS, or '%s(9)' for NANOS.",
				name, name, name));
	column->scale = digits;
}

/* Fills in what the SQL type tells, and returns the physical type that usually goes with it. */
static BfParquetPhysical
describe_column(const DeclaredType *type, BfParquetColumn *column)
{
	column->code = bf_try_sql_type(type->oid, InvalidOid).code;
	switch (type->oid)
	{
		case INT2OID:
		case INT4OID:
		case DATEOID:
			return BF_PARQUET_INT32;
		case INT8OID:
			return BF_PARQUET_INT64;
		case FLOAT4OID:
			return BF_PARQUET_FLOAT;
		case FLOAT8OID:
			return BF_PARQUET_DOUBLE;
		case UUIDOID:
			return BF_PARQUET_FIXED_LEN_BYTE_ARRAY;
		case NUMERICOID:
			describe_decimal(type, column);
			return column->physical;
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			describe_time(type, column);
			return type->oid == TIMEOID && column->scale == 3 ? BF_PARQUET_INT32 : BF_PARQUET_INT64;
		default:
			return BF_PARQUET_BYTE_ARRAY;
	}
}

static void
require_parquet_counterpart(Oid type)
{
	static const Oid supported[] = {INT2OID,   INT4OID,	   INT8OID,	 NUMERICOID,   FLOAT4OID,
									FLOAT8OID, DATEOID,	   TIMEOID,	 TIMESTAMPOID, TIMESTAMPTZOID,
									TEXTOID,   VARCHAROID, BYTEAOID, UUIDOID};

	for (size_t i = 0; i < lengthof(supported); i++)
	{
		if (type == supported[i])
			return;
	}
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a Parquet Bloom filter cannot have key type %s",
				   format_type_extended(type, -1, FORMAT_TYPE_ALLOW_INVALID)),
			errhint("Give an integer type, numeric, real, double precision, date, time, "
					"timestamp, timestamptz, text, bytea or uuid."));
}

/* Parquet encodes strings, bytes and UUIDs as we do, so they need no key type of their own. */
static bool
has_native_encoding(const BfParquetColumn *column)
{
	switch (column->code)
	{
		case BF_KEY_TEXT:
			return column->physical == BF_PARQUET_BYTE_ARRAY;
		case BF_KEY_BYTEA:
			return column->physical >= BF_PARQUET_BYTE_ARRAY;
		case BF_KEY_UUID:
			return column->physical == BF_PARQUET_FIXED_LEN_BYTE_ARRAY &&
				   (column->length == 0 || column->length == UUID_LEN);
		default:
			return false;
	}
}

BfBytes
bf_parquet_key_type(const char *type_name, const char *physical_name)
{
	DeclaredType type = read_type_name(type_name);
	BfParquetColumn *column = palloc0(sizeof(BfParquetColumn));

	require_parquet_counterpart(type.oid);
	column->marker = BF_KEY_PARQUET;
	if (physical_name != NULL)
		read_physical_name(physical_name, column);

	BfParquetPhysical usual = describe_column(&type, column);

	if (physical_name == NULL)
		column->physical = usual;

	if (has_native_encoding(column))
		return (BfBytes){&column->code, 1};
	if (bf_key_type_size(&column->marker, sizeof(*column)) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("key type %s cannot be read from a Parquet column of physical type %s",
					   type_name, physical_name),
				column->code == BF_KEY_UUID && column->physical == BF_PARQUET_BYTE_ARRAY
					? errhint("Many writers store a UUID as a string. Give 'text', and cast the "
							  "keys to text.")
					: errhint("Give the types that the file's schema has for the column."));
	return (BfBytes){&column->marker, sizeof(*column)};
}

static void
refuse_key(const BfParquetColumn *column, Oid type, Datum value, BfParquetKeyFault fault)
{
	static const char *const hints[] = {
		[BF_PARQUET_KEY_NAN] = "Treat the key as present. Export no filter for a column with NaN.",
		[BF_PARQUET_KEY_INFINITE] =
			"Treat the key as present. Export no filter for a column with infinite values.",
		[BF_PARQUET_KEY_TOO_FINE] = "Round the key to the column's scale.",
		[BF_PARQUET_KEY_LIKE_DECIMAL] =
			"Import a DECIMAL as in 'numeric(18,2)', 'INT64', or cast the key to bigint.",
		[BF_PARQUET_KEY_LIKE_UNSIGNED] = "Give 'numeric(20)', 'INT64' for an unsigned column.",
	};
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(type, &output, &is_varlena);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s cannot be a key of a bloomfilter of key type %s",
				   OidOutputFunctionCall(output, value), bf_key_type_name(&column->marker)),
			errdetail("The filter cannot answer for it: %s.", bf_parquet_key_problem(fault)),
			errhint("%s", hints[fault]));
}

BfBytes
bf_encode_for_parquet(const BfParquetColumn *column, Oid type, Datum value, BfBytes encoding,
					  BfScratch *scratch)
{
	bool has_point = type == NUMERICOID && column->precision == 0 && bf_numeric_has_point(value);
	BfParquetKeyFault fault = bf_convert_to_parquet(column, has_point, &encoding, scratch->bytes);

	if (fault != BF_PARQUET_KEY_OK)
		refuse_key(column, type, value, fault);
	return encoding;
}

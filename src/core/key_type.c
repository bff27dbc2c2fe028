#include "core/key_type.h"

const char *const bf_scalar_key_names[BF_KEY_ARRAY] = {
	[BF_KEY_NUMBER] = "numeric",
	[BF_KEY_TEXT] = "text",
	[BF_KEY_CHAR] = "bpchar",
	[BF_KEY_BYTEA] = "bytea",
	[BF_KEY_UUID] = "uuid",
	[BF_KEY_REAL] = "real",
	[BF_KEY_DOUBLE] = "double precision",
	[BF_KEY_BOOLEAN] = "boolean",
	[BF_KEY_DATE] = "date",
	[BF_KEY_TIME] = "time",
	[BF_KEY_TIMETZ] = "timetz",
	[BF_KEY_TIMESTAMP] = "timestamp",
	[BF_KEY_TIMESTAMPTZ] = "timestamptz",
	[BF_KEY_INTERVAL] = "interval",
	[BF_KEY_INET] = "inet",
	[BF_KEY_MACADDR] = "macaddr",
	[BF_KEY_MACADDR8] = "macaddr8",
	[BF_KEY_JSONB] = "jsonb",
};

const char *const bf_parquet_physical_names[BF_PARQUET_PHYSICAL_END] = {
	[BF_PARQUET_INT32] = "INT32",
	[BF_PARQUET_INT64] = "INT64",
	[BF_PARQUET_INT96] = "INT96",
	[BF_PARQUET_FLOAT] = "FLOAT",
	[BF_PARQUET_DOUBLE] = "DOUBLE",
	[BF_PARQUET_BYTE_ARRAY] = "BYTE_ARRAY",
	[BF_PARQUET_FIXED_LEN_BYTE_ARRAY] = "FIXED_LEN_BYTE_ARRAY",
};

/* The column must have room for its precision. A byte holds log10(256) = 2.41 digits. */
static bool
is_valid_number_column(const BfParquetColumn *column)
{
	int size = column->physical == BF_PARQUET_INT32	  ? 4
			   : column->physical == BF_PARQUET_INT64 ? 8
													  : column->length;

	return size > 0 && size <= BF_MAX_PARQUET_LENGTH && column->precision <= size * 241 / 100 + 1 &&
		   column->scale <= column->precision && (column->precision > 0 || column->length == 0);
}

static bool
is_valid_column(const BfParquetColumn *column)
{
	BfParquetPhysical physical = column->physical;
	int scale = column->scale;
	bool has_unit = scale == 3 || scale == 6 || scale == 9;

	if ((physical == BF_PARQUET_FIXED_LEN_BYTE_ARRAY) != (column->length > 0) ||
		(column->code != BF_KEY_NUMBER && column->precision > 0))
		return false;
	switch (column->code)
	{
		case BF_KEY_NUMBER:
			return is_valid_number_column(column);
		case BF_KEY_REAL:
			return physical == BF_PARQUET_FLOAT && scale == 0;
		case BF_KEY_DOUBLE:
			return physical == BF_PARQUET_DOUBLE && scale == 0;
		case BF_KEY_DATE:
			return physical == BF_PARQUET_INT32 && scale == 0;
		case BF_KEY_TIME:
			return has_unit && physical == (scale == 3 ? BF_PARQUET_INT32 : BF_PARQUET_INT64);
		case BF_KEY_TIMESTAMP:
		case BF_KEY_TIMESTAMPTZ:
			return physical == BF_PARQUET_INT96 ? scale == 9
												: has_unit && physical == BF_PARQUET_INT64;
		default:
			return false;
	}
}

static size_t
size_within_depth(const uint8_t *type, size_t limit, int depth)
{
	if (limit == 0 || type[0] == BF_KEY_NONE || type[0] > BF_KEY_ROW)
		return 0;
	if (type[0] < BF_KEY_ARRAY)
		return 1;
	if (limit < 2 || depth == 0)
		return 0;

	size_t size = type[0] == BF_KEY_ROW ? 2 : 1;
	int members = type[0] == BF_KEY_ROW ? type[1] : 1;

	for (int i = 0; i < members; i++)
	{
		size_t member_size = size_within_depth(type + size, limit - size, depth - 1);

		if (member_size == 0)
			return 0;
		size += member_size;
	}
	return size;
}

size_t
bf_key_type_size(const uint8_t *type, size_t limit)
{
	if (limit >= sizeof(BfParquetColumn) && bf_parquet_column(type) != NULL)
		return is_valid_column(bf_parquet_column(type)) ? sizeof(BfParquetColumn) : 0;
	return size_within_depth(type, limit, BF_MAX_KEY_DEPTH);
}

static char *
write_text(char *end, const char *text)
{
	while (*text != '\0')
		*end++ = *text++;
	return end;
}

/* Writes `before`, a number below 100, and `after`. */
static char *
write_number(char *end, const char *before, int number, const char *after)
{
	end = write_text(end, before);
	if (number >= 10)
		*end++ = (char) ('0' + number / 10);
	*end++ = (char) ('0' + number % 10);
	return write_text(end, after);
}

/* Such as "numeric(18,2) as Parquet INT64". */
static char *
write_column_name(char *end, const BfParquetColumn *column)
{
	if (column->code == BF_KEY_NUMBER && column->precision == 0)
		end = write_text(end, bf_is_bigint_column(column) ? "bigint" : "integer");
	else
		end = write_text(end, bf_scalar_key_names[column->code]);
	if (column->precision > 0)
		end = write_number(write_number(end, "(", column->precision, ""), ",", column->scale, ")");
	else if (column->scale > 0)
		end = write_number(end, "(", column->scale, ")");
	end = write_text(write_text(end, " as Parquet "), bf_parquet_physical_names[column->physical]);
	return column->length > 0 ? write_number(end, "(", column->length, ")") : end;
}

static char *
write_name(char *end, const uint8_t *key_type)
{
	if (key_type[0] == BF_KEY_PARQUET)
		return write_column_name(end, bf_parquet_column(key_type));
	if (key_type[0] < BF_KEY_ARRAY)
		return write_text(end, bf_scalar_key_names[key_type[0]]);
	if (key_type[0] == BF_KEY_ARRAY)
		return write_text(write_name(end, key_type + 1), "[]");

	const uint8_t *field = bf_first_field_type(key_type);

	end = write_text(end, "(");
	for (int i = 0; i < bf_field_count(key_type); i++, field = bf_next_field_type(field))
		end = write_name(write_text(end, i > 0 ? ", " : ""), field);
	return write_text(end, ")");
}

const char *
bf_name_key_type(const uint8_t *key_type, BfKeyTypeName name)
{
	*write_name(name, key_type) = '\0';
	return name;
}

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
	return size_within_depth(type, limit, BF_MAX_KEY_DEPTH);
}

static char *
write_text(char *end, const char *text)
{
	while (*text != '\0')
		*end++ = *text++;
	return end;
}

static char *
write_name(char *end, const uint8_t *key_type)
{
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

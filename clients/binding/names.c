#include "binding/names.h"

#include "binding/failure.h"
#include "binding/scan.h"

const char *const bf_on_full_names[] = {
	[BF_ON_FULL_ERROR] = "error",
	[BF_ON_FULL_GROW] = "grow",
	[BF_ON_FULL_SATURATE] = "saturate",
};

/* Lists that end with an empty name. The first of each is the one that bf_info gives. */
static const char *const scalar_names[BF_KEY_ARRAY] = {
	[BF_KEY_NUMBER] = "numeric\0decimal\0bigint\0integer\0smallint\0int\0int8\0int4\0",
	[BF_KEY_TEXT] = "text\0varchar\0character varying\0name\0",
	[BF_KEY_CHAR] = "bpchar\0char\0character\0",
	[BF_KEY_BYTEA] = "bytea\0",
	[BF_KEY_UUID] = "uuid\0",
	[BF_KEY_REAL] = "real\0float4\0",
	[BF_KEY_DOUBLE] = "double precision\0float8\0",
	[BF_KEY_BOOLEAN] = "boolean\0bool\0",
	[BF_KEY_DATE] = "date\0",
	[BF_KEY_TIME] = "time\0",
	[BF_KEY_TIMETZ] = "timetz\0",
	[BF_KEY_TIMESTAMP] = "timestamp\0timestamp without time zone\0",
	[BF_KEY_TIMESTAMPTZ] = "timestamptz\0timestamp with time zone\0",
	[BF_KEY_INTERVAL] = "interval\0",
	[BF_KEY_INET] = "inet\0",
	[BF_KEY_MACADDR] = "macaddr\0",
	[BF_KEY_MACADDR8] = "macaddr8\0",
	[BF_KEY_JSONB] = "jsonb\0",
};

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
		return write_text(end, scalar_names[key_type[0]]);
	if (key_type[0] == BF_KEY_ARRAY)
		return write_text(write_name(end, key_type + 1), "[]");

	const uint8_t *field = key_type + 2;

	end = write_text(end, "(");
	for (int i = 0; i < key_type[1]; i++, field += bf_key_type_size(field, BF_MAX_KEY_TYPE_SIZE))
		end = write_name(write_text(end, i > 0 ? ", " : ""), field);
	return write_text(end, ")");
}

const char *
bf_name_key_type(const uint8_t *key_type, BfKeyTypeName name)
{
	*write_name(name, key_type) = '\0';
	return name;
}

/* Takes everything before the next bracket or comma. */
static BfBytes
take_words(BfBytes *text)
{
	BfBytes words = {text->data, 0};

	while (text->size > 0 && text->data[0] != '(' && text->data[0] != ')' && text->data[0] != ',')
		bf_skip(text, 1);
	words.size = (size_t) (text->data - words.data);
	return words;
}

static BfKeyCode
scalar_code(BfBytes words)
{
	for (BfKeyCode code = BF_KEY_NUMBER; code < BF_KEY_ARRAY; code++)
	{
		for (const char *name = scalar_names[code]; *name != '\0'; name += strlen(name) + 1)
		{
			if (bf_is_word(words, name))
				return code;
		}
	}
	return BF_KEY_NONE;
}

static bool
append_code(BfKeyType *key_type, uint8_t code)
{
	if (key_type->size == BF_MAX_KEY_TYPE_SIZE)
		return false;
	key_type->codes[key_type->size++] = code;
	return true;
}

/* A scalar's modifiers, as in numeric(10, 2), play no part. */
static bool
take_scalar(BfBytes *text, BfKeyType *key_type)
{
	if (!append_code(key_type, scalar_code(take_words(text))))
		return false;
	if (!bf_take(text, "("))
		return true;
	do
		take_words(text);
	while (bf_take(text, ","));
	return bf_take(text, ")");
}

static bool
take_type(BfBytes *text, BfKeyType *key_type)
{
	size_t field_count_at = key_type->size + 1;

	*text = bf_trimmed(*text);
	if (!bf_take(text, "("))
		return take_scalar(text, key_type);
	if (!append_code(key_type, BF_KEY_ROW) || !append_code(key_type, 0))
		return false;
	do
	{
		if (!take_type(text, key_type))
			return false;
		key_type->codes[field_count_at]++;
		*text = bf_trimmed(*text);
	} while (bf_take(text, ","));
	return bf_take(text, ")");
}

bool
bf_parse_key_type(BfBytes name, BfKeyType *key_type)
{
	key_type->size = 0;
	if (take_type(&name, key_type) && name.size == 0 &&
		bf_key_type_size(key_type->codes, key_type->size) == key_type->size)
		return true;
	return bf_fail(BF_FAULT_VALUE, "key type {} is not recognized: give a SQL type such as uuid, "
								   "or a row such as (bigint, text)");
}

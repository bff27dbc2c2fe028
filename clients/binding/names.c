#include "binding/names.h"

#include "binding/failure.h"
#include "core/text.h"

/* The other SQL names of each class. */
static const struct
{
	const char *name;
	BfKeyCode code;
} aliases[] = {
	{"decimal", BF_KEY_NUMBER},
	{"bigint", BF_KEY_NUMBER},
	{"integer", BF_KEY_NUMBER},
	{"smallint", BF_KEY_NUMBER},
	{"int", BF_KEY_NUMBER},
	{"int8", BF_KEY_NUMBER},
	{"int4", BF_KEY_NUMBER},
	{"int2", BF_KEY_NUMBER},
	{"varchar", BF_KEY_TEXT},
	{"character varying", BF_KEY_TEXT},
	{"name", BF_KEY_TEXT},
	{"char", BF_KEY_CHAR},
	{"character", BF_KEY_CHAR},
	{"float4", BF_KEY_REAL},
	{"float8", BF_KEY_DOUBLE},
	{"bool", BF_KEY_BOOLEAN},
	{"timestamp without time zone", BF_KEY_TIMESTAMP},
	{"timestamp with time zone", BF_KEY_TIMESTAMPTZ},
};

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
		if (bf_is_word(words, bf_scalar_key_names[code]))
			return code;
	}
	for (size_t i = 0; i < sizeof(aliases) / sizeof(aliases[0]); i++)
	{
		if (bf_is_word(words, aliases[i].name))
			return aliases[i].code;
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

/* Modifiers, as in numeric(10, 2) or timestamp(3) with time zone, play no part. */
static bool
take_scalar(BfBytes *text, BfKeyType *key_type)
{
	BfKeyCode code = scalar_code(take_words(text));

	if (bf_take(text, "("))
	{
		do
			take_words(text);
		while (bf_take(text, ","));
		if (!bf_take(text, ")"))
			return false;
		if (code == BF_KEY_TIMESTAMP && !bf_take(text, " without time zone") &&
			bf_take(text, " with time zone"))
			code = BF_KEY_TIMESTAMPTZ;
	}
	return append_code(key_type, code);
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

#include "binding/loaded.h"

#include "binding/digits.h"
#include "binding/failure.h"
#include "core/format.h"
#include "core/memory.h"

bool
bf_is_binary(BfBytes start)
{
	return start.size >= BF_MAGIC_SIZE && memcmp(start.data, BF_MAGIC, BF_MAGIC_SIZE) == 0;
}

/* Skips to the next `word`, and returns whether there is one. */
static bool
skip_to(BfBytes *text, const char *word)
{
	for (; text->size > 0; bf_skip(text, 1))
	{
		if (bf_take(&(BfBytes){text->data, text->size}, word))
			return true;
	}
	return false;
}

/* The checksum will tell if what ends the digits was damage, not a footer or a closing quote. */
bool
bf_decode_hex(BfBytes text, uint8_t *value, size_t *size)
{
	uint8_t *end = value;

	if (!skip_to(&text, BF_MAGIC_IN_HEX))
		return bf_validated(BF_BAD_MAGIC, text);
	while (text.size > 0)
	{
		if (bf_take_hex_byte(&text, end))
			end++;
		else if (bf_is_space(text.data[0]))
			bf_skip(&text, 1);
		else
			break;
	}
	*size = (size_t) (end - value);
	if (skip_to(&text, "x" BF_MAGIC_IN_HEX))
		return bf_fail(BF_FAULT_INVALID_FILTER, "the text holds several filters: give one of them");
	return true;
}

/* The first layer starts on a cache line, so that no block of it spans two. */
bool
bf_loaded_reserve(BfLoaded *loaded, const uint8_t *start, size_t size)
{
	*loaded = (BfLoaded){0};
	if (size > BF_MAX_BYTES)
		return bf_validated(BF_TOO_LARGE, (BfBytes){start, size});

	size_t padding = size < BF_FIXED_HEADER_SIZE ? 0 : -bf_header_size(start) % BF_CACHE_LINE;
	uint8_t *table = bf_alloc_table(NULL, padding + size, &loaded->allocation);

	if (table == NULL)
		return bf_built(BF_NO_MEMORY);
	loaded->value = table + padding;
	loaded->size = size;
	return true;
}

bool
bf_loaded_open(BfLoaded *loaded)
{
	BfBytes value = {loaded->value, loaded->size};

	return bf_validated(bf_validate(value, NULL, &loaded->filter), value);
}

void
bf_loaded_release(BfLoaded *loaded)
{
	bf_filter_clear(&loaded->filter);
	bf_release(loaded->allocation);
}

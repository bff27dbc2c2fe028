#include "core/text.h"

const uint8_t bf_hex_digits[256] = {
	['0'] = 1, 2,  3,  4,  5,  6,		   7,  8,  9,  10, ['A'] = 11,
	12,		   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
};

static void
skip_spaces(BfBytes *text)
{
	while (text->size > 0 && bf_is_space(text->data[0]))
		bf_skip(text, 1);
}

BfBytes
bf_trimmed(BfBytes text)
{
	skip_spaces(&text);
	while (text.size > 0 && bf_is_space(text.data[text.size - 1]))
		text.size--;
	return text;
}

bool
bf_take(BfBytes *text, const char *word)
{
	size_t size = 0;

	for (; word[size] != '\0'; size++)
	{
		if (size == text->size)
			return false;

		int given = text->data[size];

		if ((given >= 'A' && given <= 'Z' ? given - 'A' + 'a' : given) != word[size])
			return false;
	}
	bf_skip(text, size);
	return true;
}

bool
bf_is_word(BfBytes text, const char *word)
{
	text = bf_trimmed(text);
	return bf_take(&text, word) && text.size == 0;
}

bool
bf_take_spaced(BfBytes *text, const char *word)
{
	BfBytes rest = *text;

	for (; *word != '\0'; word++)
	{
		skip_spaces(&rest);
		if (!bf_take(&rest, (char[]){*word, '\0'}))
			return false;
	}
	*text = rest;
	return true;
}

size_t
bf_take_hex(BfBytes *text, uint8_t *bytes, size_t room)
{
	/* A store to `bytes` could alias *text, so the loop works on a copy that stays in registers. */
	BfBytes rest = *text;
	size_t size = 0;

	for (; size < room; size++)
	{
		if (bf_take_hex_byte(&rest, &bytes[size]))
			continue;

		skip_spaces(&rest);
		if (rest.size == 0 || !bf_is_hex_digit(rest.data[0]))
			break;

		BfBytes second = {rest.data + 1, rest.size - 1};

		skip_spaces(&second);
		if (second.size == 0 ||
			!bf_take_hex_byte(&(BfBytes){(uint8_t[]){rest.data[0], second.data[0]}, 2},
							  &bytes[size]))
			break;
		rest = second;
		bf_skip(&rest, 1);
	}
	*text = rest;
	return size;
}

void
bf_skip_hex(BfBytes *text)
{
	while (text->size > 0 && (bf_is_hex_digit(text->data[0]) || bf_is_space(text->data[0])))
		bf_skip(text, 1);
}

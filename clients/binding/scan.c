#include "binding/scan.h"

const uint8_t bf_hex_digits[256] = {
	['0'] = 1, 2,  3,  4,  5,  6,		   7,  8,  9,  10, ['A'] = 11,
	12,		   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
};

BfBytes
bf_trimmed(BfBytes text)
{
	while (text.size > 0 && bf_is_space(text.data[0]))
		bf_skip(&text, 1);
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

BfBytes
bf_take_digits(BfBytes *text)
{
	BfBytes digits = {text->data, 0};

	while (digits.size < text->size && text->data[digits.size] >= '0' &&
		   text->data[digits.size] <= '9')
		digits.size++;
	bf_skip(text, digits.size);
	return digits;
}

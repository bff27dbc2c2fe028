#include "binding/digits.h"

const uint8_t bf_hex_digits[256] = {
	['0'] = 1, 2,  3,  4,  5,  6,		   7,  8,  9,  10, ['A'] = 11,
	12,		   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
};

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

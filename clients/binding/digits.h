/* Takes digits from the front of text, as core/text.h takes words. */
#ifndef BF_BINDING_DIGITS_H
#define BF_BINDING_DIGITS_H

#include "core/text.h"

/* One more than a hex digit's value, and 0 for any other character. */
extern const uint8_t bf_hex_digits[256];

/* Takes any number of decimal digits. */
extern BfBytes bf_take_digits(BfBytes *text);

/* Takes two hex digits, if the text starts with them. */
static inline bool
bf_take_hex_byte(BfBytes *text, uint8_t *byte)
{
	if (text->size < 2)
		return false;

	int high = bf_hex_digits[text->data[0]] - 1;
	int low = bf_hex_digits[text->data[1]] - 1;

	if ((high | low) < 0)
		return false;
	*byte = (uint8_t) (high * 16 + low);
	bf_skip(text, 2);
	return true;
}

#endif

/* Reads text from the front. `text` shrinks by what a function takes. */
#ifndef BF_BINDING_SCAN_H
#define BF_BINDING_SCAN_H

#include "core/filter.h"

static inline bool
bf_is_space(uint8_t character)
{
	return character == ' ' || (character >= '\t' && character <= '\r');
}

static inline void
bf_skip(BfBytes *text, size_t size)
{
	text->data += size;
	text->size -= size;
}

/* One more than a hex digit's value, and 0 for any other character. */
extern const uint8_t bf_hex_digits[256];

/* Without white space at either end. */
extern BfBytes bf_trimmed(BfBytes text);

/* Takes a lower-case `word` in any letter case, if the text starts with it. */
extern bool bf_take(BfBytes *text, const char *word);

/* Is the text that word, but for letter case and surrounding white space? */
extern bool bf_is_word(BfBytes text, const char *word);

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

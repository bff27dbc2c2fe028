/* Reads text from the front, in no locale. `text` shrinks by what a function takes. */
#ifndef BF_CORE_TEXT_H
#define BF_CORE_TEXT_H

#include "core/filter.h"

static inline bool
bf_is_space(uint8_t character)
{
	return character == ' ' || (character >= '\t' && character <= '\r');
}

/* One more than a hex digit's value, and 0 for any other character. */
extern const uint8_t bf_hex_digits[256];

static inline bool
bf_is_hex_digit(uint8_t character)
{
	return bf_hex_digits[character] != 0;
}

static inline void
bf_skip(BfBytes *text, size_t size)
{
	text->data += size;
	text->size -= size;
}

/* Without white space at either end. */
extern BfBytes bf_trimmed(BfBytes text);

/* Takes a lower-case `word` in any letter case, if the text starts with it. */
extern bool bf_take(BfBytes *text, const char *word);

/* Is the text that word, but for letter case and surrounding white space? */
extern bool bf_is_word(BfBytes text, const char *word);

/* Like bf_take, but white space may stand before each of the word's characters. */
extern bool bf_take_spaced(BfBytes *text, const char *word);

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

/*
 * Decodes up to `room` bytes from hex digits, and returns how many. White space may stand anywhere,
 * even within a byte, since lines get folded at any width. A last digit without a partner is left
 * in the text. `bytes` may be where the text is.
 */
extern size_t bf_take_hex(BfBytes *text, uint8_t *bytes, size_t room);

/* Skips hex digits and white space. */
extern void bf_skip_hex(BfBytes *text);

#endif

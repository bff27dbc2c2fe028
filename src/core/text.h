/* Reads text from the front, in no locale. `text` shrinks by what a function takes. */
#ifndef BF_TEXT_H
#define BF_TEXT_H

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

/* Without white space at either end. */
extern BfBytes bf_trimmed(BfBytes text);

/* Takes a lower-case `word` in any letter case, if the text starts with it. */
extern bool bf_take(BfBytes *text, const char *word);

/* Is the text that word, but for letter case and surrounding white space? */
extern bool bf_is_word(BfBytes text, const char *word);

#endif

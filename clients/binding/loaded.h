/* A filter that a client has loaded, in memory of its own. It never changes. */
#ifndef BF_BINDING_LOADED_H
#define BF_BINDING_LOADED_H

#include "core/filter.h"

typedef struct BfLoaded
{
	BfFilter filter;
	uint8_t *value;
	size_t size;
	void *allocation;
} BfLoaded;

/* Given at least its first bytes: is this a filter's binary form, as opposed to text? */
extern bool bf_is_binary(BfBytes start);

/*
 * Decodes the one filter in `text`, which may be wrapped as psql or COPY prints it. `value` needs
 * room for half the text, and may be where the text is.
 */
extern bool bf_decode_hex(BfBytes text, uint8_t *value, size_t *size);

/*
 * Loading takes three steps: reserve, given the value's size and its first BF_FIXED_HEADER_SIZE
 * bytes if it has them; copy it to loaded->value; open. Release after a failure too.
 */
extern bool bf_loaded_reserve(BfLoaded *loaded, const uint8_t *start, size_t size);
extern bool bf_loaded_open(BfLoaded *loaded);
extern void bf_loaded_release(BfLoaded *loaded);

#endif

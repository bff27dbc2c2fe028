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

/* Checks and copies a value, given its bytes or its hex text. Release after a failure too. */
extern bool bf_load(BfLoaded *loaded, BfBytes data);

/*
 * The same for bytes that the core cannot address, in three steps: reserve, given the value's size
 * and its first BF_FIXED_HEADER_SIZE bytes if it has them; copy it to loaded->value; open.
 */
extern bool bf_loaded_reserve(BfLoaded *loaded, const uint8_t *start, size_t size);
extern bool bf_loaded_open(BfLoaded *loaded);

/* In place of open, if the core has just validated the value. `start` is what reserve was given. */
extern bool bf_loaded_open_validated(BfLoaded *loaded, const uint8_t *start);

extern void bf_loaded_release(BfLoaded *loaded);

#endif

/* Finds the value in what a user has exported: its bytes, or its hex text. */
#ifndef BF_BINDING_EXPORTED_H
#define BF_BINDING_EXPORTED_H

#include "core/filter.h"

/* Given at least its first bytes: is this a filter's binary form, as opposed to text? */
extern bool bf_is_binary(BfBytes start);

/*
 * Decodes the one filter in `text`, and skips what psql or COPY prints around it. White space may
 * stand anywhere. `value` needs room for half the text, and may be where the text is.
 */
extern bool bf_decode_hex(BfBytes text, uint8_t *value, size_t *size);

#endif

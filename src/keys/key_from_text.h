/* Reads a text key as the filter's key type, as a literal would be read. */
#ifndef BF_KEYS_KEY_FROM_TEXT_H
#define BF_KEYS_KEY_FROM_TEXT_H

#include "common/compat.h"

/*
 * Returns a value of the SQL type `*type`. The members of an array or row stay text. Fails where
 * the reading would depend on the clock or on a setting, which an immutable function's may not.
 */
extern Datum bf_key_from_text(const uint8 *key_type, const char *text, Oid *type);

#endif

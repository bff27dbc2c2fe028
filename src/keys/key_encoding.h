/* The one canonical encoding of each key, such that equal values give equal bytes. */
#ifndef BF_KEYS_KEY_ENCODING_H
#define BF_KEYS_KEY_ENCODING_H

#include "keys/key_primitives.h"
#include "keys/key_types.h"

/*
 * Encodes a value as a key of `key_type`, or raises an error if it is not one. The result points
 * into the value, the scratch space or the current memory context.
 */
extern BfBytes bf_encode_key(const uint8 *key_type, BfSqlType type, Datum value,
							 BfScratch *scratch);

/* The same for a row that is given as separate fields, which saves forming a tuple. */
extern BfBytes bf_encode_row(const uint8 *key_type, const BfRow *row);

/* Raises an error if no value of `type` can be a key of `key_type`. */
extern void bf_require_key_type(const uint8 *key_type, BfSqlType type);

#endif

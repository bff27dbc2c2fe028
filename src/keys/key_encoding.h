/* The one canonical encoding of each key, such that equal values give equal bytes. */
#ifndef BF_KEYS_KEY_ENCODING_H
#define BF_KEYS_KEY_ENCODING_H

#include "keys/key_types.h"

#include "lib/stringinfo.h"

/* Room for the encodings of fixed size. */
typedef struct BfScratch
{
	uint8 bytes[24];
} BfScratch;

/*
 * Encodes a value as a key of `key_type`, or fails if it is not one. The result points into the
 * value, the scratch space or the current memory context.
 */
extern BfBytes bf_encode_key(const uint8 *key_type, BfSqlType type, Datum value,
							 BfScratch *scratch);

/* The same for a row that has not been formed. */
extern BfBytes bf_encode_row(const uint8 *key_type, const BfRow *row);

/* Fails if no value of `type` can be a key of `key_type`. */
extern void bf_require_key_type(const uint8 *key_type, BfSqlType type);

/* Are strings in this database hashed as they are stored? */
extern bool bf_text_needs_no_conversion(void);

/* Parts, for key_jsonb.c. */
extern BfBytes bf_encode_string(const char *chars, int length);
extern BfBytes bf_encode_numeric(Datum value, BfScratch *scratch);
extern void bf_append_uint32(StringInfo out, uint32 number);
extern void bf_append_sized(StringInfo out, BfBytes bytes);

extern void bf_append_jsonb(StringInfo out, Datum value);

#endif

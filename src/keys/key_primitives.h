/* The encodings of strings and numerics, and the framing of members in jsonb, arrays and rows. */
#ifndef BF_KEYS_KEY_PRIMITIVES_H
#define BF_KEYS_KEY_PRIMITIVES_H

#include "common/compat.h"

#include "lib/stringinfo.h"

#include "core/filter.h"

/* Room for an encoding that is short enough to need no palloc. */
typedef struct BfScratch
{
	uint8 bytes[48];
} BfScratch;

static inline BfBytes
bf_encode_uint64(uint64 number, BfScratch *scratch)
{
	bf_store64(scratch->bytes, number);
	return (BfBytes){scratch->bytes, 8};
}

/* Whether the database encoding lets strings be hashed as they are stored. */
extern bool bf_text_needs_no_conversion(void);

/* Converts from the database encoding to UTF-8. The result may point into `chars`. */
extern BfBytes bf_encode_string(const char *chars, int length);

/* The result points into the scratch space or the current memory context. */
extern BfBytes bf_encode_numeric(Datum value, BfScratch *scratch);

/* Whether a numeric has decimal places, even if they are all zero. */
extern bool bf_numeric_has_point(Datum value);

extern void bf_append_uint32(StringInfo out, uint32 number);

/* These append a member of an array, a row or a jsonb value, framed as core/key_bits.h says. */
extern void bf_append_member(StringInfo out, BfBytes encoding);
extern void bf_append_null_member(StringInfo out);

static inline BfBytes
bf_string_info_bytes(const StringInfoData *string)
{
	return (BfBytes){(const uint8 *) string->data, string->len};
}

#endif

/*
 * The parts of the key encodings (docs/format.md) that the server and the clients share: floats,
 * and the framing of arrays and rows. Numbers are in decimal.h, and dates in calendar.h.
 */
#ifndef BF_CORE_KEY_BITS_H
#define BF_CORE_KEY_BITS_H

#include <math.h>

#include "core/bytes.h"

#define BF_REAL_NAN_BITS UINT32_C(0x7fc00000)
#define BF_DOUBLE_NAN_BITS UINT64_C(0x7ff8000000000000)

/* In SQL, -0 equals 0 and every NaN equals every other, so each group gets one bit pattern. */
static inline uint32_t
bf_real_key_bits(float key)
{
	uint32_t bits;

	memcpy(&bits, &key, sizeof(bits));
	return isnan(key) ? BF_REAL_NAN_BITS : key == 0 ? 0 : bits;
}

static inline uint64_t
bf_double_key_bits(double key)
{
	return isnan(key) ? BF_DOUBLE_NAN_BITS : key == 0 ? 0 : bf_double_bits(key);
}

/*
 * A member, which is a field of a row or an element of an array, is written as a prefix that gives
 * its size, and then its encoding. A NULL member is only a prefix, with a size that no other has.
 */
#define BF_MEMBER_PREFIX_SIZE 4

static inline void
bf_write_member_prefix(uint8_t *prefix, size_t size)
{
	bf_store32(prefix, (uint32_t) size);
}

static inline void
bf_write_null_member(uint8_t *prefix)
{
	bf_write_member_prefix(prefix, UINT32_MAX);
}

#endif

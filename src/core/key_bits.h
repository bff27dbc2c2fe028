/* The parts of the key encodings (docs/format.md) that do not depend on how a host holds a key. */
#ifndef BF_CORE_KEY_BITS_H
#define BF_CORE_KEY_BITS_H

#include <math.h>

#include "core/bytes.h"

/* In place of the length of a field or an element that is NULL. */
#define BF_NULL_MEMBER UINT32_MAX

/* Before the digits of a number that is no int64. It makes them longer than an int64's 8 bytes. */
#define BF_DECIMAL_PREFIX "numeric:"

/* In SQL, -0 equals 0, and every NaN equals every other. */
static inline uint32_t
bf_real_key_bits(float key)
{
	uint32_t bits;

	memcpy(&bits, &key, sizeof(bits));
	return isnan(key) ? 0x7fc00000 : key == 0 ? 0 : bits;
}

static inline uint64_t
bf_double_key_bits(double key)
{
	return isnan(key) ? UINT64_C(0x7ff8000000000000) : key == 0 ? 0 : bf_double_bits(key);
}

#endif

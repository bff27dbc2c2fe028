/* Little-endian loads and stores at any alignment. Every stored number goes through these. */
#ifndef BF_CORE_BYTES_H
#define BF_CORE_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Bytes that belong to someone else, who must keep them for as long as they are used. */
typedef struct BfBytes
{
	const uint8_t *data;
	size_t size;
} BfBytes;

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define BF_LITTLE_ENDIAN(bits, value) __builtin_bswap##bits(value)
#else
#define BF_LITTLE_ENDIAN(bits, value) (value)
#endif

#define BF_DEFINE_ACCESSORS(bits) \
	static inline uint##bits##_t bf_load##bits(const void *from) \
	{ \
		uint##bits##_t value; \
		memcpy(&value, from, sizeof(value)); \
		return BF_LITTLE_ENDIAN(bits, value); \
	} \
	static inline void bf_store##bits(void *to, uint##bits##_t value) \
	{ \
		value = BF_LITTLE_ENDIAN(bits, value); \
		memcpy(to, &value, sizeof(value)); \
	}

BF_DEFINE_ACCESSORS(16)
BF_DEFINE_ACCESSORS(32)
BF_DEFINE_ACCESSORS(64)

/* `count` is below 64. */
static inline uint64_t
bf_low_bits(uint32_t count)
{
	return (UINT64_C(1) << count) - 1;
}

/* Fields of packed bits, least significant first. These touch 8 bytes from a field's first. */
#define BF_MAX_FIELD_BITS 56

static inline uint64_t
bf_load_field(const uint8_t *bytes, uint32_t bit, uint32_t width)
{
	return bf_load64(bytes + bit / 8) >> bit % 8 & bf_low_bits(width);
}

static inline void
bf_flip_field(uint8_t *bytes, uint32_t bit, uint64_t flips)
{
	bf_store64(bytes + bit / 8, bf_load64(bytes + bit / 8) ^ flips << bit % 8);
}

static inline uint64_t
bf_double_bits(double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

static inline double
bf_bits_double(uint64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

#define BF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BF_MAX(a, b) ((a) > (b) ? (a) : (b))

#endif

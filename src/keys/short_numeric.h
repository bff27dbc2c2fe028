/*
 * Reads a numeric from its stored form, which is far faster than the server's functions are.
 *
 * This is struct NumericShort of numeric.c, the form of nearly all finite values. It is an on-disk
 * format, so pg_upgrade keeps it from changing.
 */
#ifndef BF_KEYS_SHORT_NUMERIC_H
#define BF_KEYS_SHORT_NUMERIC_H

#include "common/compat.h"

#define BF_NUMERIC_BASE 10000
#define BF_NUMERIC_BASE_DIGITS 4

#define BF_NUMERIC_FORMAT_MASK 0xC000
#define BF_NUMERIC_SHORT 0x8000
#define BF_NUMERIC_SHORT_NEGATIVE 0x2000
#define BF_NUMERIC_SHORT_SCALE_MASK 0x1F80
#define BF_NUMERIC_SHORT_SCALE_SHIFT 7
#define BF_NUMERIC_SHORT_WEIGHT_NEGATIVE 0x0040
#define BF_NUMERIC_SHORT_WEIGHT_MASK 0x003F

typedef struct BfShortNumeric
{
	bool negative;
	int scale; /* the number of decimal digits shown after the point */
	int weight; /* the power of BF_NUMERIC_BASE that the first digit stands for */
	int digit_count;
	const char *digits; /* not aligned; read them with bf_numeric_digit */
} BfShortNumeric;

/* `value` must not be compressed or out of line. Returns false if it is not in the short form. */
static inline bool
bf_decode_short_numeric(Datum value, BfShortNumeric *number)
{
	const char *pointer = DatumGetPointer(value);
	uint16 header;

	memcpy(&header, VARDATA_ANY(pointer), sizeof(header));
	*number = (BfShortNumeric){
		.negative = (header & BF_NUMERIC_SHORT_NEGATIVE) != 0,
		.scale = (header & BF_NUMERIC_SHORT_SCALE_MASK) >> BF_NUMERIC_SHORT_SCALE_SHIFT,
		.weight =
			(header & BF_NUMERIC_SHORT_WEIGHT_MASK) - (header & BF_NUMERIC_SHORT_WEIGHT_NEGATIVE),
		.digit_count = (int) (VARSIZE_ANY_EXHDR(pointer) / sizeof(int16)) - 1,
		.digits = VARDATA_ANY(pointer) + sizeof(header),
	};
	return (header & BF_NUMERIC_FORMAT_MASK) == BF_NUMERIC_SHORT;
}

/* Returns a digit in BF_NUMERIC_BASE. The most significant one is at position 0. */
static inline int
bf_numeric_digit(const BfShortNumeric *number, int position)
{
	int16 digit;

	Assert(position >= 0 && position < number->digit_count);
	memcpy(&digit, number->digits + position * sizeof(digit), sizeof(digit));
	return digit;
}

#endif

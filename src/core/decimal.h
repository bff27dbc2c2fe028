/*
 * Decimal numbers as keys. Numbers that are equal in SQL get the same encoding, whatever their
 * type and scale: see "Numbers" in docs/format.md.
 */
#ifndef BF_CORE_DECIMAL_H
#define BF_CORE_DECIMAL_H

#include "core/text.h"

/* Starts the encoding of a number that does not fit an int64, which is then longer than 8 bytes. */
#define BF_DECIMAL_PREFIX "numeric:"

/* A parsed number. It points into the text that it was parsed from. */
typedef struct BfDecimal
{
	bool negative;
	const char *special; /* "NaN", "Infinity" or NULL */
	BfBytes whole, fraction; /* the digits before and after the point, as written */
	int64_t exponent;

	/* The powers of ten of the first and last digit to encode. They enclose the units digit. */
	int64_t highest, lowest;
} BfDecimal;

/* Parses what numeric's output function writes, and exponents. Returns false for other text. */
extern bool bf_parse_decimal(BfBytes text, BfDecimal *decimal);

/* The number that is these ASCII digits times ten to the power `exponent`. */
extern BfDecimal bf_decimal_from_digits(bool negative, BfBytes digits, int64_t exponent);

/* The digit that stands for this power of ten, which is 0 outside those that were written. */
static inline int
bf_decimal_digit(const BfDecimal *decimal, int64_t power)
{
	int64_t place = power - decimal->exponent;

	if (place >= (int64_t) decimal->whole.size || -place > (int64_t) decimal->fraction.size)
		return 0;
	if (place < 0)
		return decimal->fraction.data[-place - 1] - '0';
	return decimal->whole.data[decimal->whole.size - 1 - (size_t) place] - '0';
}

/* Returns the size of the number's encoding, and writes it unless `encoding` is NULL. */
extern size_t bf_encode_decimal(const BfDecimal *decimal, uint8_t *encoding);

/* These three take from the front of `text`, like the functions of text.h. */

/* Takes any number of decimal digits. */
extern BfBytes bf_take_digits(BfBytes *text);

/* Takes up to `most` digits, which is at most 9. Returns whether there were at least `fewest`. */
extern bool bf_take_number(BfBytes *text, size_t fewest, size_t most, int *number);

/* Returns -1 or 1, or 0 if the text starts with no sign. */
extern int bf_take_sign(BfBytes *text);

#endif

/* Reads integers, strings and small numerics from their Datums, without calling the server. */
#ifndef BF_SCAN_SHORT_VALUES_H
#define BF_SCAN_SHORT_VALUES_H

#include "common/compat.h"

#include "catalog/pg_type.h"
#include "fmgr.h"

#include "common/value.h"
#include "keys/short_numeric.h"

typedef struct BfString
{
	const char *bytes;
	size_t length;
} BfString;

static inline bool
bf_is_integer_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* Returns the size of a type whose values are integers passed by value, and else 0. */
static inline int
bf_integer_width(Oid type)
{
	if (type == INT8OID || type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		return FLOAT8PASSBYVAL ? 8 : 0;
	return type == INT4OID || type == DATEOID ? 4 : type == INT2OID ? 2 : 0;
}

/* Do the server's own comparisons of these two types simply compare those integers? */
static inline bool
bf_compare_as_integers(Oid a, Oid b)
{
	return bf_integer_width(a) > 0 && bf_integer_width(b) > 0 &&
		   (a == b || (bf_is_integer_type(a) && bf_is_integer_type(b)));
}

static pg_attribute_always_inline int64
bf_integer_of(Datum value, int width)
{
	return width == 8	? DatumGetInt64(value)
		   : width == 4 ? DatumGetInt32(value)
						: DatumGetInt16(value);
}

/* Is the varlena compressed or out of line? */
static inline bool
bf_is_toasted(Datum value)
{
	return !bf_is_plain((struct varlena *) DatumGetPointer(value));
}

/* The contents of a varlena that is not toasted. */
static inline BfString
bf_string_of(Datum value)
{
	const char *pointer = DatumGetPointer(value);

	return (BfString){VARDATA_ANY(pointer), VARSIZE_ANY_EXHDR(pointer)};
}

/* The digits shown after the point, of a value that bf_read_short_numeric can read. */
static inline int
bf_short_numeric_scale(Datum value)
{
	BfShortNumeric number;

	bf_decode_short_numeric(value, &number);
	return number.scale;
}

/*
 * Reads a numeric that is not toasted as a number of ten-thousandths. Returns false unless it is a
 * whole number of them, and below 10^12.
 */
static inline bool
bf_read_short_numeric(Datum value, int64 *scaled)
{
	static const int64 powers[] = {1, 10000, 100000000, INT64CONST(1000000000000)};
	BfShortNumeric number;

	if (!bf_decode_short_numeric(value, &number))
		return false;

	int omitted_zeros = number.weight + 2 - number.digit_count;
	int64 magnitude = 0;

	if (number.weight > 2 || omitted_zeros < 0 || omitted_zeros >= (int) lengthof(powers))
		return false;
	for (int i = 0; i < number.digit_count; i++)
		magnitude = magnitude * BF_NUMERIC_BASE + bf_numeric_digit(&number, i);
	magnitude *= powers[omitted_zeros];
	*scaled = number.negative ? -magnitude : magnitude;
	return true;
}

#endif

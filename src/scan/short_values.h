/* Quick readings of common values, which spare a call of the type's own functions. */
#ifndef BF_SCAN_SHORT_VALUES_H
#define BF_SCAN_SHORT_VALUES_H

#include "common/compat.h"

#include "catalog/pg_type.h"
#include "fmgr.h"

/* From the server's numeric.c. This is numeric's on-disk format, which pg_upgrade keeps. */
#define BF_NUMERIC_FORMAT_MASK 0xC000
#define BF_NUMERIC_SHORT 0x8000
#define BF_NUMERIC_SHORT_NEGATIVE 0x2000
#define BF_NUMERIC_SHORT_SCALE_MASK 0x1F80
#define BF_NUMERIC_SHORT_SCALE_SHIFT 7
#define BF_NUMERIC_SHORT_WEIGHT_NEGATIVE 0x0040
#define BF_NUMERIC_SHORT_WEIGHT_MASK 0x003F
#define BF_NUMERIC_BASE 10000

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
	const char *pointer = DatumGetPointer(value);

	return VARATT_IS_EXTERNAL(pointer) || VARATT_IS_COMPRESSED(pointer);
}

/* The contents of a varlena that is not toasted. */
static inline BfString
bf_string_of(Datum value)
{
	const char *pointer = DatumGetPointer(value);

	return (BfString){VARDATA_ANY(pointer), VARSIZE_ANY_EXHDR(pointer)};
}

static inline uint16
bf_numeric_header(Datum value)
{
	uint16 header;

	memcpy(&header, bf_string_of(value).bytes, sizeof(header));
	return header;
}

/* The digits shown after the point, of a value that bf_read_short_numeric can read. */
static inline int
bf_short_numeric_scale(Datum value)
{
	return (bf_numeric_header(value) & BF_NUMERIC_SHORT_SCALE_MASK) >> BF_NUMERIC_SHORT_SCALE_SHIFT;
}

/*
 * Reads a numeric that is not toasted as a number of ten-thousandths. Returns false unless it is a
 * whole number of them, and below 10^12.
 */
static inline bool
bf_read_short_numeric(Datum value, int64 *scaled)
{
	static const int64 powers[] = {1, 10000, 100000000, INT64CONST(1000000000000)};
	BfString stored = bf_string_of(value);
	uint16 header = bf_numeric_header(value);
	int weight =
		(header & BF_NUMERIC_SHORT_WEIGHT_MASK) - (header & BF_NUMERIC_SHORT_WEIGHT_NEGATIVE);
	int digit_count = (int) (stored.length / sizeof(int16)) - 1;
	int omitted_zeros = weight + 2 - digit_count;
	int64 number = 0;

	if ((header & BF_NUMERIC_FORMAT_MASK) != BF_NUMERIC_SHORT || weight > 2 || omitted_zeros < 0 ||
		omitted_zeros >= (int) lengthof(powers))
		return false;
	for (int i = 1; i <= digit_count; i++)
	{
		int16 digit;

		memcpy(&digit, stored.bytes + i * sizeof(digit), sizeof(digit));
		number = number * BF_NUMERIC_BASE + digit;
	}
	number *= powers[omitted_zeros];
	*scaled = header & BF_NUMERIC_SHORT_NEGATIVE ? -number : number;
	return true;
}

#endif

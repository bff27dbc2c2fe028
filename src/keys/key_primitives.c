#include "keys/key_primitives.h"

#include "common/int.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "core/decimal.h"
#include "core/key_bits.h"
#include "keys/short_numeric.h"

/* A numeric with more digits than this, in BF_NUMERIC_BASE, is encoded from its text. */
#define MAX_SHORT_DIGITS 10

bool
bf_text_needs_no_conversion(void)
{
	return GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII;
}

static bool
is_ascii(const char *chars, int length)
{
	char seen = 0;

	for (int i = 0; i < length; i++)
		seen = (char) (seen | chars[i]);
	return !IS_HIGHBIT_SET(seen);
}

BfBytes
bf_encode_string(const char *chars, int length)
{
	if (bf_text_needs_no_conversion() || is_ascii(chars, length))
		return (BfBytes){(const uint8 *) chars, length};

	const char *utf8 = pg_server_to_any(chars, length, PG_UTF8);

	return (BfBytes){(const uint8 *) utf8, strlen(utf8)};
}

/* Returns false for a number with a fraction, and for those near or beyond the limits of int64. */
static bool
to_small_whole(const BfShortNumeric *number, int64 *whole)
{
	if (number->digit_count > number->weight + 1)
		return false;
	*whole = 0;
	for (int i = 0; i <= number->weight; i++)
	{
		int digit = i < number->digit_count ? bf_numeric_digit(number, i) : 0;

		if (pg_mul_s64_overflow(*whole, BF_NUMERIC_BASE, whole) ||
			pg_add_s64_overflow(*whole, digit, whole))
			return false;
	}
	if (number->negative)
		*whole = -*whole;
	return true;
}

static BfBytes
encode_decimal(const BfDecimal *decimal, BfScratch *scratch)
{
	size_t size = bf_encode_decimal(decimal, NULL);
	uint8 *encoding = size <= sizeof(scratch->bytes) ? scratch->bytes : palloc(size);

	bf_encode_decimal(decimal, encoding);
	return (BfBytes){encoding, size};
}

static BfBytes
encode_short_numeric(const BfShortNumeric *number, BfScratch *scratch)
{
	uint8 digits[BF_NUMERIC_BASE_DIGITS * MAX_SHORT_DIGITS];
	size_t size = 0;
	int64 whole;

	if (to_small_whole(number, &whole))
		return bf_encode_uint64(whole, scratch);
	for (int i = 0; i < number->digit_count; i++)
	{
		int digit = bf_numeric_digit(number, i);

		digits[size++] = '0' + digit / 1000;
		digits[size++] = '0' + digit / 100 % 10;
		digits[size++] = '0' + digit / 10 % 10;
		digits[size++] = '0' + digit % 10;
	}

	BfDecimal decimal =
		bf_decimal_from_digits(number->negative, (BfBytes){digits, size},
							   BF_NUMERIC_BASE_DIGITS * (number->weight + 1 - number->digit_count));

	return encode_decimal(&decimal, scratch);
}

BfBytes
bf_encode_numeric(Datum value, BfScratch *scratch)
{
	BfShortNumeric number;

	if (bf_decode_short_numeric(PointerGetDatum(PG_DETOAST_DATUM_PACKED(value)), &number) &&
		number.digit_count <= MAX_SHORT_DIGITS)
		return encode_short_numeric(&number, scratch);

	char *text = DatumGetCString(DirectFunctionCall1(numeric_out, value));
	BfDecimal decimal;

	if (!bf_parse_decimal((BfBytes){(const uint8 *) text, strlen(text)}, &decimal))
		elog(ERROR, "could not encode the numeric key %s", text);

	BfBytes encoding = encode_decimal(&decimal, scratch);

	pfree(text);
	return encoding;
}

bool
bf_numeric_has_point(Datum value)
{
	/* numeric_scale returns NULL for these. */
	if (numeric_is_nan(DatumGetNumeric(value)) || numeric_is_inf(DatumGetNumeric(value)))
		return false;
	return DatumGetInt32(DirectFunctionCall1(numeric_scale, value)) > 0;
}

/* Extends `out` by `size` bytes, and returns where they start. It writes no terminating zero. */
static inline uint8 *
extend(StringInfo out, int size)
{
	if (size >= out->maxlen - out->len)
		enlargeStringInfo(out, size);
	out->len += size;
	return (uint8 *) out->data + out->len - size;
}

void
bf_append_uint32(StringInfo out, uint32 number)
{
	bf_store32(extend(out, sizeof(number)), number);
}

void
bf_append_member(StringInfo out, BfBytes encoding)
{
	uint8 *prefix = extend(out, BF_MEMBER_PREFIX_SIZE + (int) encoding.size);

	bf_write_member_prefix(prefix, encoding.size);
	memcpy(prefix + BF_MEMBER_PREFIX_SIZE, encoding.data, encoding.size);
}

void
bf_append_null_member(StringInfo out)
{
	bf_write_null_member(extend(out, BF_MEMBER_PREFIX_SIZE));
}

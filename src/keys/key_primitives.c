#include "keys/key_primitives.h"

#include "common/int.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "common/value.h"
#include "core/decimal.h"
#include "core/key_bits.h"

/* NumericShort, from numeric.c. It is an on-disk format, so pg_upgrade keeps it from changing. */
#define NUMERIC_FORM_MASK 0xC000
#define NUMERIC_SHORT_FORM 0x8000
#define NUMERIC_SHORT_NEGATIVE 0x2000
#define NUMERIC_SHORT_WEIGHT_MASK 0x007F
#define NUMERIC_BASE 10000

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

/*
 * Reads a numeric that is a small whole number straight from its stored digits, which is ten times
 * faster than going through text. Returns false for any other, and for a few that would fit.
 */
static bool
read_small_whole_numeric(BfBytes stored, int64 *whole)
{
	uint16 words[6] = {0}; /* the header, then digits in base 10000 */

	if (stored.size > sizeof(words))
		return false;
	memcpy(words, stored.data, stored.size);

	size_t whole_digits = (words[0] & NUMERIC_SHORT_WEIGHT_MASK) + 1;

	if ((words[0] & NUMERIC_FORM_MASK) != NUMERIC_SHORT_FORM || whole_digits >= lengthof(words) ||
		stored.size > (1 + whole_digits) * sizeof(uint16))
		return false;
	*whole = 0;
	for (size_t i = 1; i <= whole_digits; i++)
	{
		if (pg_mul_s64_overflow(*whole, NUMERIC_BASE, whole) ||
			pg_add_s64_overflow(*whole, words[i], whole))
			return false;
	}
	if (words[0] & NUMERIC_SHORT_NEGATIVE)
		*whole = -*whole;
	return true;
}

BfBytes
bf_encode_numeric(Datum value, BfScratch *scratch)
{
	int64 whole;

	if (read_small_whole_numeric(bf_varlena_bytes(PG_DETOAST_DATUM_PACKED(value)), &whole))
		return bf_encode_uint64(whole, scratch);

	char *text = DatumGetCString(DirectFunctionCall1(numeric_out, value));
	BfDecimal decimal;

	if (!bf_parse_decimal((BfBytes){(const uint8 *) text, strlen(text)}, &decimal))
		elog(ERROR, "could not encode the numeric key %s", text);

	size_t size = bf_encode_decimal(&decimal, NULL);
	uint8 *encoding = size <= sizeof(scratch->bytes) ? scratch->bytes : palloc(size);

	bf_encode_decimal(&decimal, encoding);
	pfree(text);
	return (BfBytes){encoding, size};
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

/* Parquet hashes the PLAIN encoding of a value, which "Parquet columns" in docs/format.md gives. */
#include "core/parquet_key.h"

#include "core/calendar.h"
#include "core/decimal.h"
#include "core/key_bits.h"

#define JULIAN_DAY_OF_2000 2451545
#define INT96_SIZE 12

/* A two's complement integer, with its least significant limb first. */
#define LIMBS (BF_MAX_PARQUET_LENGTH / 4 + 1)

typedef struct Unscaled
{
	uint32_t limbs[LIMBS];
} Unscaled;

/* A decimal with this many digits fits in Unscaled. One with more fits in no Parquet column. */
#define MAX_UNSCALED_DIGITS 78

static void
multiply_and_add(Unscaled *number, uint32_t factor, uint64_t carry)
{
	for (int i = 0; i < LIMBS; i++)
	{
		carry += (uint64_t) number->limbs[i] * factor;
		number->limbs[i] = (uint32_t) carry;
		carry >>= 32;
	}
}

static void
negate(Unscaled *number)
{
	for (int i = 0; i < LIMBS; i++)
		number->limbs[i] = ~number->limbs[i];
	multiply_and_add(number, 1, 1);
}

static uint8_t
byte_of(const Unscaled *number, size_t index)
{
	return (uint8_t) (number->limbs[index / 4] >> index % 4 * 8);
}

/* Returns false if the number has too many digits for any column. */
static bool
unscale_decimal(const BfDecimal *decimal, int scale, Unscaled *number)
{
	if (decimal->special != NULL || decimal->highest + scale >= MAX_UNSCALED_DIGITS)
		return false;

	/* Nine digits at a time fit in a limb. */
	for (int64_t power = decimal->highest; power >= -scale;)
	{
		uint32_t factor = 1, digits = 0;

		for (int i = 0; i < 9 && power >= -scale; i++, factor *= 10)
			digits = digits * 10 + (uint32_t) bf_decimal_digit(decimal, power--);
		multiply_and_add(number, factor, digits);
	}
	if (decimal->negative)
		negate(number);
	return true;
}

static bool
unscale_integer(int64_t integer, int scale, Unscaled *number)
{
	uint64_t magnitude = integer < 0 ? -(uint64_t) integer : (uint64_t) integer;

	number->limbs[0] = (uint32_t) magnitude;
	number->limbs[1] = (uint32_t) (magnitude >> 32);
	for (int i = 0; i < scale; i++)
	{
		if (number->limbs[LIMBS - 1] != 0)
			return false;
		multiply_and_add(number, 10, 0);
	}
	if (integer < 0)
		negate(number);
	return true;
}

/*
 * Writes the number if it fits the column. Parquet stores an unsigned integer in the bits of a
 * signed one, so INT32 and INT64 take both ranges. A FIXED_LEN_BYTE_ARRAY is big-endian and signed.
 */
static void
store_unscaled(const BfParquetColumn *column, const Unscaled *number, bool negative,
			   BfBytes *encoding, uint8_t *room)
{
	bool is_array = column->physical == BF_PARQUET_FIXED_LEN_BYTE_ARRAY;
	size_t size = is_array ? column->length : column->physical == BF_PARQUET_INT32 ? 4 : 8;

	for (size_t i = size; i < sizeof(number->limbs); i++)
	{
		if (byte_of(number, i) != (negative ? UINT8_MAX : 0))
			return;
	}
	if ((is_array || negative) && (byte_of(number, size - 1) > INT8_MAX) != negative)
		return;
	for (size_t i = 0; i < size; i++)
		room[is_array ? size - 1 - i : i] = byte_of(number, i);
	*encoding = (BfBytes){room, size};
}

static void
store_int32(int64_t integer, BfBytes *encoding, uint8_t *room)
{
	if (integer >= INT32_MIN && integer <= UINT32_MAX)
	{
		bf_store32(room, (uint32_t) integer);
		*encoding = (BfBytes){room, 4};
	}
}

static void
convert_integer(const BfParquetColumn *column, int64_t integer, BfBytes *encoding, uint8_t *room)
{
	Unscaled number = {0};

	if (column->scale == 0 && column->physical == BF_PARQUET_INT32)
		store_int32(integer, encoding, room);
	else if (unscale_integer(integer, column->scale, &number))
		store_unscaled(column, &number, integer < 0, encoding, room);
}

static BfParquetKeyFault
convert_number(const BfParquetColumn *column, bool has_point, BfBytes *encoding, uint8_t *room)
{
	if (has_point && column->precision == 0)
		return BF_PARQUET_KEY_LIKE_DECIMAL;
	if (encoding->size == sizeof(int64_t))
	{
		convert_integer(column, (int64_t) bf_load64(encoding->data), encoding, room);
		return BF_PARQUET_KEY_OK;
	}

	BfBytes text = *encoding;
	BfDecimal decimal;
	Unscaled number = {0};

	bf_skip(&text, strlen(BF_DECIMAL_PREFIX));
	bf_parse_decimal(text, &decimal);
	if (decimal.lowest < -column->scale)
		return BF_PARQUET_KEY_TOO_FINE;
	if (unscale_decimal(&decimal, column->scale, &number))
		store_unscaled(column, &number, decimal.negative, encoding, room);

	/* Every key that a bigint column accepts must keep its usual hash: see bf_native_key_type. */
	return bf_is_bigint_column(column) && encoding->size == sizeof(int64_t)
			   ? BF_PARQUET_KEY_LIKE_UNSIGNED
			   : BF_PARQUET_KEY_OK;
}

static void
convert_to_int96(int64_t timestamp, BfBytes *encoding, uint8_t *room)
{
	int64_t days = timestamp / BF_MICROSECONDS_A_DAY - (timestamp % BF_MICROSECONDS_A_DAY < 0);

	bf_store64(room, ((uint64_t) timestamp - (uint64_t) bf_timestamp_key(days, 0)) * 1000);
	bf_store32(room + 8, (uint32_t) (days + JULIAN_DAY_OF_2000));
	*encoding = (BfBytes){room, INT96_SIZE};
}

/* Converts a time or a timestamp, given in microseconds, to the column's unit and epoch. */
static BfParquetKeyFault
convert_time(const BfParquetColumn *column, int64_t count, BfBytes *encoding, uint8_t *room)
{
	int64_t epoch =
		column->code == BF_KEY_TIME ? 0 : BF_DAYS_FROM_1970_TO_2000 * BF_MICROSECONDS_A_DAY;

	if (count == BF_INFINITE_TIMESTAMP_KEY || count == ~BF_INFINITE_TIMESTAMP_KEY)
		return BF_PARQUET_KEY_INFINITE;
	if (column->physical == BF_PARQUET_INT96)
	{
		convert_to_int96(count, encoding, room);
		return BF_PARQUET_KEY_OK;
	}
	if (column->scale == 3)
	{
		if (count % 1000 != 0)
			return BF_PARQUET_KEY_TOO_FINE;
		count /= 1000;
		epoch /= 1000;
	}
	if (count > INT64_MAX - epoch)
		return BF_PARQUET_KEY_OK;
	count += epoch;
	if (column->scale == 9)
	{
		if (count > INT64_MAX / 1000 || count < INT64_MIN / 1000)
			return BF_PARQUET_KEY_OK;
		count *= 1000;
	}
	bf_store64(room, (uint64_t) count);
	*encoding = (BfBytes){room, column->physical == BF_PARQUET_INT32 ? 4 : 8};
	return BF_PARQUET_KEY_OK;
}

static BfParquetKeyFault
convert_date(int64_t days, BfBytes *encoding, uint8_t *room)
{
	if (days == BF_INFINITE_DATE_KEY || days == ~BF_INFINITE_DATE_KEY)
		return BF_PARQUET_KEY_INFINITE;
	store_int32(days + BF_DAYS_FROM_1970_TO_2000, encoding, room);
	return BF_PARQUET_KEY_OK;
}

BfParquetKeyFault
bf_convert_to_parquet(const BfParquetColumn *column, bool has_point, BfBytes *encoding,
					  uint8_t room[BF_MAX_PARQUET_LENGTH])
{
	switch (column->code)
	{
		case BF_KEY_NUMBER:
			return convert_number(column, has_point, encoding, room);

		/* Floats keep their bytes. bf_parquet_match_zeros sees to -0. */
		case BF_KEY_REAL:
			return bf_load32(encoding->data) == BF_REAL_NAN_BITS ? BF_PARQUET_KEY_NAN
																 : BF_PARQUET_KEY_OK;
		case BF_KEY_DOUBLE:
			return bf_load64(encoding->data) == BF_DOUBLE_NAN_BITS ? BF_PARQUET_KEY_NAN
																   : BF_PARQUET_KEY_OK;
		case BF_KEY_DATE:
			return convert_date((int64_t) bf_load64(encoding->data), encoding, room);
		default:
			return convert_time(column, (int64_t) bf_load64(encoding->data), encoding, room);
	}
}

const char *
bf_parquet_key_problem(BfParquetKeyFault fault)
{
	switch (fault)
	{
		case BF_PARQUET_KEY_NAN:
			return "Parquet has many encodings of NaN";
		case BF_PARQUET_KEY_INFINITE:
			return "Parquet defines no encoding of infinity";
		case BF_PARQUET_KEY_TOO_FINE:
			return "it has more decimal places than the column";
		case BF_PARQUET_KEY_LIKE_DECIMAL:
			return "it has decimal places, so the column may be a DECIMAL";
		default:
			return "it is above the range of bigint, so the column may be unsigned";
	}
}

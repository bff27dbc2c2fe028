/* Keys of Parquet columns, against 128-bit arithmetic. test/python/ has files from real writers. */
#include <inttypes.h>
#include <stdio.h>

#include "check.h"
#include "core/decimal.h"
#include "core/parquet_key.h"

static const int64_t edges[] = {
	0, 1, -1, 1000, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MAX - 1, INT64_MIN + 1, INT64_MIN};

static bool
is_valid(const BfParquetColumn *column)
{
	return bf_key_type_size(&column->marker, sizeof(*column)) == sizeof(*column);
}

/*
 * The sanitizers check this: any key type that a value may have is safe to name and to encode for.
 */
static void
every_valid_column_takes_extreme_keys(void)
{
	int valid = 0;

	for (int i = 0; i < 2000000; i++)
	{
		BfParquetColumn column = {BF_KEY_PARQUET,
								  (uint8_t) random_below(22),
								  (uint8_t) random_below(9),
								  (uint8_t) (random_below(2) * random_below(36)),
								  (uint8_t) (random_below(2) * random_below(82)),
								  (uint8_t) random_below(i % 2 == 0 ? 10 : 82)};
		uint8_t key[BF_MAX_PARQUET_LENGTH];
		BfKeyTypeName name;

		if (!is_valid(&column))
			continue;
		valid++;
		CHECK(strstr(bf_name_key_type(&column.marker, name), " as Parquet ") != NULL);
		for (size_t edge = 0; edge < LENGTH(edges); edge++)
		{
			BfBytes encoding = {key, 8};

			bf_store64(
				key, (uint64_t) (column.code == BF_KEY_DATE ? (int32_t) edges[edge] : edges[edge]));
			bf_convert_to_parquet(&column, false, &encoding, key);
			CHECK(encoding.size > 0 && encoding.size <= sizeof(key));
		}
	}
	CHECK(valid > 1000);
}

static void
check_decimal(const BfParquetColumn *column, int size, int64_t digits, int exponent)
{
	char text[40];
	uint8_t usual[64], room[BF_MAX_PARQUET_LENGTH];
	BfDecimal decimal;
	int length = snprintf(text, sizeof(text), "%" PRId64 "e%d", digits, exponent);
	__int128 unscaled = digits, half = (__int128) 1 << (8 * size - 1);
	bool is_array = column->length > 0;

	describe_case("%s in %d bytes at scale %d", text, size, column->scale);
	CHECK(bf_parse_decimal((BfBytes){(const uint8_t *) text, (size_t) length}, &decimal));

	BfBytes encoding = {usual, bf_encode_decimal(&decimal, usual)};

	CHECK(bf_convert_to_parquet(column, true, &encoding, room) == BF_PARQUET_KEY_OK);
	for (int i = 0; i < exponent + column->scale; i++)
		unscaled *= 10;
	if (unscaled < -half || unscaled >= (is_array ? half : 2 * half))
	{
		CHECK(encoding.data == usual);
		return;
	}
	CHECK(encoding.data == room && encoding.size == (size_t) size);
	for (int i = 0; i < size; i++)
		CHECK(room[is_array ? size - 1 - i : i] == (uint8_t) (unscaled >> 8 * i));
}

static void
decimals_are_scaled_or_left_alone(void)
{
	for (int i = 0; i < 200000; i++)
	{
		int size = 1 + (int) random_below(15);
		BfParquetColumn column = {
			BF_KEY_PARQUET, BF_KEY_NUMBER,		  BF_PARQUET_FIXED_LEN_BYTE_ARRAY,
			(uint8_t) size, (uint8_t) (2 * size), 0};
		int64_t near_edge = (int64_t) ((UINT64_C(1) << random_below(64)) - random_below(3));
		int64_t digits = i % 2 == 0 ? (int64_t) random_bits() >> random_below(64) : near_edge;

		column.scale = (uint8_t) random_below(column.precision + 1U);
		if ((size == 4 || size == 8) && i % 3 > 0)
		{
			column.physical = size == 4 ? BF_PARQUET_INT32 : BF_PARQUET_INT64;
			column.length = 0;
		}
		CHECK(is_valid(&column));
		check_decimal(&column, size, i % 5 < 2 ? ~digits : digits,
					  (int) (random_below(2) * random_below(18)) - column.scale);
	}
}

int
main(void)
{
	RUN(every_valid_column_takes_extreme_keys);
	RUN(decimals_are_scaled_or_left_alone);
	return 0;
}

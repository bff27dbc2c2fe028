#include "core/decimal.h"

/* The range of numeric, as powers of ten. */
#define HIGHEST_POWER 131071
#define LOWEST_POWER (-16383)

#define MAX_INT64_POWER 18

BfBytes
bf_take_digits(BfBytes *text)
{
	BfBytes digits = {text->data, 0};

	while (digits.size < text->size && text->data[digits.size] >= '0' &&
		   text->data[digits.size] <= '9')
		digits.size++;
	bf_skip(text, digits.size);
	return digits;
}

bool
bf_take_number(BfBytes *text, size_t fewest, size_t most, int *number)
{
	BfBytes field = {text->data, BF_MIN(text->size, most)};
	BfBytes digits = bf_take_digits(&field);

	*number = 0;
	for (size_t i = 0; i < digits.size; i++)
		*number = *number * 10 + digits.data[i] - '0';
	bf_skip(text, digits.size);
	return digits.size >= fewest;
}

static bool
take_character(BfBytes *text, uint8_t character)
{
	bool found = text->size > 0 && text->data[0] == character;

	bf_skip(text, found);
	return found;
}

int
bf_take_sign(BfBytes *text)
{
	return take_character(text, '-') ? -1 : take_character(text, '+');
}

static void
find_significant_digits(BfDecimal *decimal)
{
	int64_t highest = decimal->exponent + (int64_t) decimal->whole.size - 1;
	int64_t lowest = decimal->exponent - (int64_t) decimal->fraction.size;

	while (highest >= lowest && bf_decimal_digit(decimal, highest) == 0)
		highest--;
	while (highest >= lowest && bf_decimal_digit(decimal, lowest) == 0)
		lowest++;
	if (highest >= lowest)
	{
		decimal->highest = BF_MAX(highest, 0);
		decimal->lowest = BF_MIN(lowest, 0);
	}
}

BfDecimal
bf_decimal_from_digits(bool negative, BfBytes digits, int64_t exponent)
{
	BfDecimal decimal = {.negative = negative, .whole = digits, .exponent = exponent};

	find_significant_digits(&decimal);
	return decimal;
}

bool
bf_parse_decimal(BfBytes text, BfDecimal *decimal)
{
	int sign = bf_take_sign(&text);

	*decimal = (BfDecimal){.negative = sign < 0, .whole = bf_take_digits(&text)};
	if (take_character(&text, '.'))
		decimal->fraction = bf_take_digits(&text);
	else if (decimal->whole.size == 0)
	{
		if (bf_take(&text, "infinity") || bf_take(&text, "inf"))
			decimal->special = "Infinity";
		else if (sign == 0 && bf_take(&text, "nan"))
			decimal->special = "NaN";
		return decimal->special != NULL && text.size == 0;
	}
	if (text.size > 0 && bf_take(&text, "e"))
	{
		bool negative = bf_take_sign(&text) < 0;
		int exponent;

		if (!bf_take_number(&text, 1, 9, &exponent))
			return false;
		decimal->exponent = negative ? -exponent : exponent;
	}
	find_significant_digits(decimal);
	return text.size == 0 && decimal->whole.size + decimal->fraction.size > 0 &&
		   decimal->highest <= HIGHEST_POWER && decimal->lowest >= LOWEST_POWER;
}

static bool
convert_to_int64(const BfDecimal *decimal, uint64_t *bits)
{
	uint64_t magnitude = 0;

	if (decimal->special != NULL || decimal->lowest < 0 || decimal->highest > MAX_INT64_POWER)
		return false;
	for (int64_t power = decimal->highest; power >= 0; power--)
		magnitude = magnitude * 10 + (uint64_t) bf_decimal_digit(decimal, power);
	*bits = decimal->negative ? -magnitude : magnitude;
	return magnitude <= (uint64_t) INT64_MAX + decimal->negative;
}

static void
write_digits(const BfDecimal *decimal, uint8_t *end)
{
	for (int64_t power = decimal->highest; power >= decimal->lowest; power--)
	{
		if (power == -1)
			*end++ = '.';
		*end++ = (uint8_t) ('0' + bf_decimal_digit(decimal, power));
	}
}

size_t
bf_encode_decimal(const BfDecimal *decimal, uint8_t *encoding)
{
	uint64_t bits;

	if (convert_to_int64(decimal, &bits))
	{
		if (encoding != NULL)
			bf_store64(encoding, bits);
		return sizeof(bits);
	}

	size_t prefix_size = strlen(BF_DECIMAL_PREFIX) + decimal->negative;
	size_t size = decimal->special != NULL
					  ? strlen(decimal->special)
					  : (size_t) (decimal->highest - decimal->lowest) + 1 + (decimal->lowest < 0);

	if (encoding != NULL)
	{
		for (size_t i = 0; i < prefix_size; i++)
			encoding[i] = (BF_DECIMAL_PREFIX "-")[i];
		if (decimal->special != NULL)
			memcpy(encoding + prefix_size, decimal->special, size);
		else
			write_digits(decimal, encoding + prefix_size);
	}
	return prefix_size + size;
}

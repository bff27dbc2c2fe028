#include "binding/literals.h"

#include "binding/digits.h"
#include "binding/failure.h"
#include "core/key_bits.h"

/* The range of numeric, as powers of ten. */
#define HIGHEST_POWER 131071
#define LOWEST_POWER (-16383)

#define MAX_INT64_POWER 18
#define MAX_TIMESTAMP_YEAR 294276
#define MAX_DATE_YEAR 5874897
#define MAX_YEAR_BC 4714
#define MAX_ZONE_HOURS 15

/* Takes a number of `fewest` to `most` digits. */
static bool
take_number(BfBytes *text, size_t fewest, size_t most, int *number)
{
	BfBytes field = {text->data, BF_MIN(text->size, most)};
	BfBytes digits = bf_take_digits(&field);

	*number = 0;
	for (size_t i = 0; i < digits.size; i++)
		*number = *number * 10 + digits.data[i] - '0';
	bf_skip(text, digits.size);
	return digits.size >= fewest;
}

/* -1 or 1, or 0 if the text starts with no sign. */
static int
take_sign(BfBytes *text)
{
	return bf_take(text, "-") ? -1 : bf_take(text, "+");
}

static int
digit_at(const BfDecimal *decimal, int64_t power)
{
	int64_t place = power - decimal->exponent;

	if (place >= (int64_t) decimal->whole.size || -place > (int64_t) decimal->fraction.size)
		return 0;
	if (place < 0)
		return decimal->fraction.data[-place - 1] - '0';
	return decimal->whole.data[decimal->whole.size - 1 - (size_t) place] - '0';
}

static void
find_significant_digits(BfDecimal *decimal)
{
	int64_t highest = decimal->exponent + (int64_t) decimal->whole.size - 1;
	int64_t lowest = decimal->exponent - (int64_t) decimal->fraction.size;

	while (highest >= lowest && digit_at(decimal, highest) == 0)
		highest--;
	while (highest >= lowest && digit_at(decimal, lowest) == 0)
		lowest++;
	if (highest >= lowest)
	{
		decimal->highest = BF_MAX(highest, 0);
		decimal->lowest = BF_MIN(lowest, 0);
	}
}

static bool
parse_decimal(BfBytes text, BfDecimal *decimal)
{
	if (bf_is_word(text, "nan"))
	{
		decimal->special = "NaN";
		return true;
	}
	decimal->negative = take_sign(&text) < 0;
	if (bf_take(&text, "infinity") || bf_take(&text, "inf"))
	{
		decimal->special = "Infinity";
		return text.size == 0;
	}
	decimal->whole = bf_take_digits(&text);
	if (bf_take(&text, "."))
		decimal->fraction = bf_take_digits(&text);
	if (bf_take(&text, "e"))
	{
		bool negative = take_sign(&text) < 0;
		int exponent;

		if (!take_number(&text, 1, 9, &exponent))
			return false;
		decimal->exponent = negative ? -exponent : exponent;
	}
	find_significant_digits(decimal);
	return text.size == 0 && decimal->whole.size + decimal->fraction.size > 0 &&
		   decimal->highest <= HIGHEST_POWER && decimal->lowest >= LOWEST_POWER;
}

bool
bf_read_decimal(BfBytes text, BfDecimal *decimal)
{
	*decimal = (BfDecimal){0};
	return parse_decimal(bf_trimmed(text), decimal) ||
		   bf_fail(BF_FAULT_VALUE, "{} is not a value of the key type numeric");
}

static bool
fits_int64(const BfDecimal *decimal, uint64_t *bits)
{
	uint64_t magnitude = 0;

	if (decimal->special != NULL || decimal->lowest < 0 || decimal->highest > MAX_INT64_POWER)
		return false;
	for (int64_t power = decimal->highest; power >= 0; power--)
		magnitude = magnitude * 10 + (uint64_t) digit_at(decimal, power);
	*bits = decimal->negative ? -magnitude : magnitude;
	return magnitude <= (uint64_t) INT64_MAX + decimal->negative;
}

/* These two count, and write unless `encoding` is NULL. They return the new size. */
static size_t
emit(uint8_t *encoding, size_t size, int character)
{
	if (encoding != NULL)
		encoding[size] = (uint8_t) character;
	return size + 1;
}

static size_t
emit_text(uint8_t *encoding, size_t size, const char *text)
{
	while (*text != '\0')
		size = emit(encoding, size, *text++);
	return size;
}

size_t
bf_encode_decimal(const BfDecimal *decimal, uint8_t *encoding)
{
	uint64_t bits;

	if (fits_int64(decimal, &bits))
	{
		if (encoding != NULL)
			bf_store64(encoding, bits);
		return sizeof(bits);
	}

	size_t size =
		emit_text(encoding, 0, decimal->negative ? BF_DECIMAL_PREFIX "-" : BF_DECIMAL_PREFIX);

	if (decimal->special != NULL)
		return emit_text(encoding, size, decimal->special);
	for (int64_t power = decimal->highest; power >= decimal->lowest; power--)
	{
		if (power == -1)
			size = emit(encoding, size, '.');
		size = emit(encoding, size, '0' + digit_at(decimal, power));
	}
	return size;
}

/* As in SQL, a hyphen may follow any four digits, and braces may enclose them all. */
static bool
parse_uuid(BfBytes text, uint8_t *uuid)
{
	bool braced = bf_take(&text, "{");

	for (int i = 0; i < BF_UUID_SIZE; i++)
	{
		if (i > 0 && i % 2 == 0)
			bf_take(&text, "-");
		if (!bf_take_hex_byte(&text, &uuid[i]))
			return false;
	}
	return (!braced || bf_take(&text, "}")) && text.size == 0;
}

bool
bf_read_uuid(BfBytes text, uint8_t uuid[BF_UUID_SIZE])
{
	return parse_uuid(bf_trimmed(text), uuid) ||
		   bf_fail(BF_FAULT_VALUE, "{} is not a value of the key type uuid: give 32 hex digits");
}

/* Years start in March, so that a leap day ends one, and are shifted to stay positive. */
int64_t
bf_days_since_1970(int year, int month, int day)
{
	const int shift = 400 * 1000;
	const int64_t days_to_1970 = INT64_C(146097) * 1000 + 719468;
	int64_t years = (int64_t) year + shift - (month < 3);
	int months = (month + 9) % 12;

	return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 1 -
		   days_to_1970;
}

/* HH:MM[:SS[.ffffff]], with any further digits zero. */
static bool
take_time(BfBytes *text, int64_t *microseconds)
{
	int hours, minutes, seconds = 0;
	BfDecimal part = {0};

	if (!take_number(text, 2, 2, &hours) || !bf_take(text, ":") ||
		!take_number(text, 2, 2, &minutes))
		return false;
	if (bf_take(text, ":"))
	{
		if (!take_number(text, 2, 2, &seconds))
			return false;
		if (bf_take(text, "."))
			part.fraction = bf_take_digits(text);
	}
	*microseconds = 0;
	for (int power = -1; power >= -6; power--)
		*microseconds = *microseconds * 10 + digit_at(&part, power);
	*microseconds += bf_microseconds(hours, minutes, seconds);
	find_significant_digits(&part);
	return hours < 24 && minutes < 60 && seconds < 60 && part.lowest >= -6;
}

/* Z, UTC, or a sign and then HH, HHMM, HH:MM or HH:MM:SS. Moves `microseconds` to UTC. */
static bool
take_zone(BfBytes *text, int64_t *microseconds)
{
	int hours, minutes = 0, seconds = 0;

	bf_take(text, " ");
	if (bf_take(text, "z") || bf_take(text, "utc"))
		return true;

	int sign = take_sign(text);

	if (sign == 0 || !take_number(text, 2, 2, &hours))
		return false;
	if (bf_take(text, ":"))
	{
		if (!take_number(text, 2, 2, &minutes) ||
			(bf_take(text, ":") && !take_number(text, 2, 2, &seconds)))
			return false;
	}
	else if (text->size > 0 && !take_number(text, 2, 2, &minutes))
		return false;
	*microseconds -= sign * bf_microseconds(hours, minutes, seconds);
	return hours <= MAX_ZONE_HOURS && minutes < 60 && seconds < 60;
}

static bool
parse_moment(BfBytes text, BfKeyCode code, BfMoment *moment)
{
	moment->infinity = bf_is_word(text, "infinity") - bf_is_word(text, "-infinity");
	if (moment->infinity != 0)
		return true;

	bool before_christ = text.size > 3 && bf_is_word((BfBytes){text.data + text.size - 3, 3}, "bc");
	int last_year = code == BF_KEY_DATE ? MAX_DATE_YEAR : MAX_TIMESTAMP_YEAR;
	int year, month, day;

	if (before_christ)
		text.size -= strlen(" BC");
	if (!take_number(&text, 4, 7, &year) || !bf_take(&text, "-") ||
		!take_number(&text, 2, 2, &month) || !bf_take(&text, "-") ||
		!take_number(&text, 2, 2, &day))
		return false;
	if (year < 1 || year > (before_christ ? MAX_YEAR_BC : last_year) || month < 1 || month > 12)
		return false;
	if (before_christ)
		year = 1 - year;
	moment->days = bf_days_since_1970(year, month, day);
	if (day < 1 || moment->days >= bf_days_since_1970(year + month / 12, month % 12 + 1, 1))
		return false;
	if (code == BF_KEY_DATE || (code == BF_KEY_TIMESTAMP && text.size == 0))
		return text.size == 0;
	return (bf_take(&text, " ") || bf_take(&text, "t")) &&
		   take_time(&text, &moment->microseconds) &&
		   (code == BF_KEY_TIMESTAMP || take_zone(&text, &moment->microseconds)) && text.size == 0;
}

bool
bf_read_moment(BfBytes text, BfKeyCode code, BfMoment *moment)
{
	*moment = (BfMoment){0};
	return parse_moment(bf_trimmed(text), code, moment) ||
		   bf_fail(BF_FAULT_VALUE, "{} is not a value of the key type %s",
				   code == BF_KEY_DATE ? "date: write it as 2024-02-29"
				   : code == BF_KEY_TIMESTAMP
					   ? "timestamp: write it as 2024-02-29 12:30:00.5, with no zone"
					   : "timestamptz: write it as 2024-02-29 12:30:00.5+02, with a zone");
}

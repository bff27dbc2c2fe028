#include "binding/literals.h"

#include "binding/failure.h"

#define MAX_TIMESTAMP_YEAR 294276
#define MAX_DATE_YEAR 5874897
#define MAX_YEAR_BC 4714
#define MAX_ZONE_HOURS 15

bool
bf_read_decimal(BfBytes text, BfDecimal *decimal)
{
	return bf_parse_decimal(bf_trimmed(text), decimal) ||
		   bf_fail(BF_FAULT_VALUE, "{} is not a value of the key type numeric");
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

/* HH:MM[:SS[.ffffff]], with any further digits zero. */
static bool
take_time(BfBytes *text, int64_t *microseconds)
{
	int hours, minutes, seconds = 0;
	BfDecimal part = {0};

	if (!bf_take_number(text, 2, 2, &hours) || !bf_take(text, ":") ||
		!bf_take_number(text, 2, 2, &minutes))
		return false;
	if (bf_take(text, ":"))
	{
		if (!bf_take_number(text, 2, 2, &seconds))
			return false;
		if (bf_take(text, "."))
			part.fraction = bf_take_digits(text);
	}
	*microseconds = 0;
	for (int power = -1; power >= -6; power--)
		*microseconds = *microseconds * 10 + bf_decimal_digit(&part, power);
	*microseconds += bf_microseconds(hours, minutes, seconds);
	for (size_t i = 6; i < part.fraction.size; i++)
	{
		if (part.fraction.data[i] != '0')
			return false;
	}
	return hours < 24 && minutes < 60 && seconds < 60;
}

/* Z, UTC, or a sign and then HH, HHMM, HH:MM or HH:MM:SS. Moves `microseconds` to UTC. */
static bool
take_zone(BfBytes *text, int64_t *microseconds)
{
	int hours, minutes = 0, seconds = 0;

	bf_take(text, " ");
	if (bf_take(text, "z") || bf_take(text, "utc"))
		return true;

	int sign = bf_take_sign(text);

	if (sign == 0 || !bf_take_number(text, 2, 2, &hours))
		return false;
	if (bf_take(text, ":"))
	{
		if (!bf_take_number(text, 2, 2, &minutes) ||
			(bf_take(text, ":") && !bf_take_number(text, 2, 2, &seconds)))
			return false;
	}
	else if (text->size > 0 && !bf_take_number(text, 2, 2, &minutes))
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
	if (!bf_take_number(&text, 4, 7, &year) || !bf_take(&text, "-") ||
		!bf_take_number(&text, 2, 2, &month) || !bf_take(&text, "-") ||
		!bf_take_number(&text, 2, 2, &day))
		return false;
	if (year < 1 || year > (before_christ ? MAX_YEAR_BC : last_year) || month < 1 || month > 12)
		return false;
	if (before_christ)
		year = 1 - year;
	moment->days = bf_date_key(year, month, day);
	if (day < 1 || moment->days >= bf_date_key(year + month / 12, month % 12 + 1, 1))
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

#include "keys/key_from_text.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"

#include "keys/key_types.h"

#define DIGITS "0123456789"
#define MAX_SURE_INT64_DIGITS 18

/* A date, time or interval, split into lower-case fields by the server's own scanner. */
typedef struct Fields
{
	int count;
	char *text[MAXDATEFIELDS];
	int type[MAXDATEFIELDS];
	char buffer[256 + MAXDATEFIELDS];
} Fields;

static bool
split_fields(const char *text, Fields *fields)
{
	return ParseDateTime(text, fields->buffer, sizeof(fields->buffer), fields->text, fields->type,
						 MAXDATEFIELDS, &fields->count) == 0;
}

/* Flags for what a field fixes in the same way under all settings, or for its failure to. */
enum
{
	SAYS_DATE = 1 << 0,
	SAYS_YEAR = 1 << 1,
	SAYS_MONTH_NAME = 1 << 2,
	SAYS_ZONE = 1 << 3,
	DEPENDS_ON_SESSION = 1 << 4,
};

/* The result of DecodeTimezoneAbbrev for a word, under this session's settings. */
typedef struct Abbreviation
{
	int type; /* TZ, DTZ, DYNTZ or UNKNOWN_FIELD */
	int offset; /* of TZ and DTZ */
	pg_tz *zone; /* of DYNTZ */
} Abbreviation;

static Abbreviation
look_up_abbreviation(int index, char *word)
{
	Abbreviation found = {.type = UNKNOWN_FIELD};

#if PG_VERSION_NUM >= 160000
	DateTimeErrorExtra extra;

	DecodeTimezoneAbbrev(index, word, &found.type, &found.offset, &found.zone, &extra);
#else
	found.type = DecodeTimezoneAbbrev(index, word, &found.offset, &found.zone);
#endif
	return found;
}

/* Did the input function take `word` for an offset of zero? Types without a zone ignore it. */
static bool
was_read_as_utc(const char *word, Abbreviation abbreviation, BfKeyCode code, Datum value)
{
	int is_dst;

	if (code == BF_KEY_TIMETZ)
		return DatumGetTimeTzADTP(value)->zone == 0;
	if (code != BF_KEY_TIMESTAMPTZ || TIMESTAMP_NOT_FINITE(DatumGetTimestampTz(value)))
		return true;
	if (abbreviation.type != DYNTZ)
		return abbreviation.offset == 0;
	return DetermineTimeZoneAbbrevOffsetTS(DatumGetTimestampTz(value), word, abbreviation.zone,
										   &is_dst) == 0;
}

/*
 * The server tries each word as a time zone abbreviation first, and a session can define any word
 * as one: through timezone_abbreviations, and from PostgreSQL 18 through TimeZone, where 'UTC+3'
 * redefines "UTC". Such text is refused. Reading it in the usual way would be no cure, because the
 * key would then differ from the same literal in a comparison.
 */
static int
classify_word(int index, char *word, BfKeyCode code, Datum value)
{
	Abbreviation abbreviation = look_up_abbreviation(index, word);
	int meaning;

	if (strcmp(word, "z") == 0 || strcmp(word, "utc") == 0 || strcmp(word, "gmt") == 0)
		return was_read_as_utc(word, abbreviation, code, value) ? SAYS_ZONE : DEPENDS_ON_SESSION;

	int type = DecodeSpecial(index, word, &meaning);

	/* A weekday adds nothing to the value, so it may be a zone too, as "Sat" is in Australia. */
	if (abbreviation.type != UNKNOWN_FIELD && type != DOW)
		return DEPENDS_ON_SESSION;
	switch (type)
	{
		case MONTH:
			return SAYS_MONTH_NAME;
		case DOW:
		case AMPM:
		case ADBC:
		case ISOTIME:
		case IGNORE_DTF:
			return 0;
		case RESERV:
			return meaning == DTK_EPOCH || meaning == DTK_LATE || meaning == DTK_EARLY
					   ? SAYS_DATE | SAYS_ZONE
					   : DEPENDS_ON_SESSION;
		default:
			return DEPENDS_ON_SESSION;
	}
}

static int
classify_field(Fields *fields, int index, BfKeyCode code, Datum value)
{
	char *text = fields->text[index];
	size_t digits = strspn(text, DIGITS);

	switch (fields->type[index])
	{
		case DTK_TIME:
			return 0;
		case DTK_TZ:
			return SAYS_ZONE;
		case DTK_NUMBER:
			return digits == 8 ? SAYS_DATE : digits == 4 ? SAYS_YEAR : 0;
		case DTK_DATE:
			return digits >= 4 ? SAYS_DATE : DEPENDS_ON_SESSION;
		default:
			return classify_word(index, text, code, value);
	}
}

/* Could another session read this date or time differently? This one read it as `value`. */
static bool
moment_depends_on_session(const char *text, BfKeyCode code, Datum value)
{
	Fields fields;
	int says = 0;
	int numbers = 0;

	if (!split_fields(text, &fields))
		return true;
	for (int i = 0; i < fields.count; i++)
	{
		int field_says = classify_field(&fields, i, code, value);

		/* After two numbers, a long one is a time without colons, as in "Jan 02 03 1010". */
		if ((fields.type[i] == DTK_NUMBER || fields.type[i] == DTK_DATE) && ++numbers > 2)
			field_says &= ~(SAYS_DATE | SAYS_YEAR);
		says |= field_says;
	}

	bool has_date = (says & SAYS_DATE) || ((says & SAYS_YEAR) && (says & SAYS_MONTH_NAME));
	bool needs_date = code != BF_KEY_TIME && code != BF_KEY_TIMETZ;
	bool needs_zone = code == BF_KEY_TIMESTAMPTZ || code == BF_KEY_TIMETZ;

	return (says & DEPENDS_ON_SESSION) || (needs_date && !has_date) ||
		   (needs_zone && !(says & SAYS_ZONE));
}

/* Under IntervalStyle sql_standard, a leading minus covers later fields unless one has a sign. */
static bool
interval_depends_on_session(const char *text)
{
	Fields fields;
	bool has_later_number = false;

	if (!split_fields(text, &fields) || fields.count == 0 || fields.text[0][0] != '-')
		return false;
	for (int i = 1; i < fields.count; i++)
	{
		if (fields.text[i][0] == '-' || fields.text[i][0] == '+')
			return false;
		has_later_number |= strpbrk(fields.text[i], DIGITS) != NULL;
	}
	return has_later_number;
}

static void
refuse(const uint8 *key_type, const char *text, const char *cause)
{
	const char *type = bf_key_type_name(key_type);

	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("text key \"%s\" has no fixed meaning as %s", text, type),
			errdetail("Its reading could depend on %s.", cause),
			bf_key_type_has_rows(key_type)
				? errhint("Give the key as an array of rows.")
				: errhint("Cast it, as in %s::%s.", quote_literal_cstr(text), type));
}

static Datum
read_scalar(const uint8 *key_type, const char *text)
{
	BfKeyCode code = key_type[0];
	Datum value = DirectFunctionCall3(bf_key_code_input(code), CStringGetDatum(text),
									  ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	if (code >= BF_KEY_DATE && code <= BF_KEY_TIMESTAMPTZ &&
		moment_depends_on_session(text, code, value))
		refuse(key_type, text, "DateStyle, TimeZone, timezone_abbreviations or the clock");
	if (code == BF_KEY_INTERVAL && interval_depends_on_session(text))
		refuse(key_type, text, "IntervalStyle");
	return value;
}

static Datum
read_row(int fields, const char *text)
{
	TupleDesc columns = CreateTemplateTupleDesc(fields);

	for (int i = 1; i <= fields; i++)
		TupleDescInitBuiltinEntry(columns, (AttrNumber) i, "field", TEXTOID, -1, 0);
	return OidInputFunctionCall(F_RECORD_IN, (char *) text, RECORDOID,
								BlessTupleDesc(columns)->tdtypmod);
}

static bool
is_short_integer(const char *text)
{
	const char *digits = text + (text[0] == '-');
	size_t count = strspn(digits, DIGITS);

	return count > 0 && count <= MAX_SURE_INT64_DIGITS && digits[count] == '\0';
}

Datum
bf_key_from_text(const uint8 *key_type, const char *text, Oid *type)
{
	if (key_type[0] == BF_KEY_NUMBER && is_short_integer(text))
	{
		*type = INT8OID;
		return Int64GetDatum(strtoll(text, NULL, 10));
	}
	if (key_type[0] == BF_KEY_ARRAY)
	{
		if (!Array_nulls)
			refuse(key_type, text, "array_nulls");
		*type = TEXTARRAYOID;
		return OidInputFunctionCall(F_ARRAY_IN, (char *) text, TEXTOID, -1);
	}
	if (key_type[0] == BF_KEY_ROW)
	{
		*type = RECORDOID;
		return read_row(key_type[1], text);
	}
	*type = bf_key_code_type(key_type[0]);
	return read_scalar(key_type, text);
}

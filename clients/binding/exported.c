#include "binding/exported.h"

#include "binding/failure.h"
#include "core/format.h"
#include "core/text.h"

/* How bytea_output = 'escape' starts a value: its version is no printable character. */
#define ESCAPED_MAGIC BF_MAGIC "\\"

#define ELLIPSIS "\xe2\x80\xa6"

static bool
starts_with(BfBytes text, const char *start)
{
	return text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

bool
bf_is_binary(BfBytes start)
{
	return starts_with(start, BF_MAGIC) && !starts_with(start, ESCAPED_MAGIC);
}

/* Skips to the start of the next value, and returns whether there is one. */
static bool
skip_to_magic(BfBytes *text)
{
	for (; text->size > 0; bf_skip(text, 1))
	{
		/* Trying at each space too would make a long run of them quadratic. */
		if (text->data[0] == BF_MAGIC_IN_HEX[0] &&
			bf_take_spaced(&(BfBytes){text->data, text->size}, BF_MAGIC_IN_HEX))
			return true;
	}
	return false;
}

/* Without a byte order mark, ASCII in UTF-16 shows by a zero in every other byte. */
static bool
is_utf16(BfBytes text)
{
	const uint8_t *start = text.data;

	return starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff") ||
		   (text.size >= 4 && !start[0] != !start[1] && !start[0] == !start[2] &&
			!start[1] == !start[3]);
}

/* Names the form of a text that has no hex value in it, if it is one that exports often have. */
static const char *
other_form(BfBytes text)
{
	if (bf_trimmed(text).size == 0)
		return "empty, as from NULL or no row";
	if (is_utf16(text))
		return "UTF-16, as from > in Windows PowerShell";
	if (starts_with(text, "\x1f\x8b"))
		return "compressed with gzip";
	if (starts_with(text, "PGCOPY"))
		return "in COPY's binary format";
	if (starts_with(bf_trimmed(text), "QkxNR"))
		return "base64";
	if (starts_with(bf_trimmed(text), ESCAPED_MAGIC))
		return "in bytea's escape format";
	return NULL;
}

static bool
refuse_form(const char *form)
{
	return bf_fail(BF_FAULT_INVALID_FILTER,
				   "the data is %s: give a filter's bytes, or its hex text as psql -At -o FILE "
				   "writes it",
				   form);
}

/* `rest` starts with what ended the digits, after `size` bytes that are no whole value. */
static bool
refuse_ending(BfBytes rest, size_t size)
{
	uint8_t found = rest.data[0];

	if (found == '.' || starts_with(rest, ELLIPSIS))
		return refuse_form("broken by dots, as in psql's wrapped format or a shortened display");
	return bf_fail(BF_FAULT_INVALID_FILTER,
				   "the hex digits end at %s after %u bytes, which is not the filter's length: it "
				   "was cut short or damaged, so fetch it again",
				   found > ' ' && found <= '~' ? (char[]){'"', (char) found, '"', '\0'}
											   : "a control or non-ASCII character",
				   (unsigned) size);
}

/* Whether the header gives another length than the value has. Other faults are found on opening. */
static bool
has_wrong_length(BfBytes value)
{
	BfFilter filter;
	BfStatus status = bf_read_header(value, value.size, NULL, &filter);

	bf_filter_clear(&filter);
	return status == BF_BAD_LENGTH;
}

bool
bf_decode_hex(BfBytes text, uint8_t *value, size_t *size)
{
	BfBytes rest = text;
	size_t decoded = 0;

	if (!skip_to_magic(&rest))
	{
		const char *form = other_form(text);

		return form != NULL ? refuse_form(form) : bf_check_value(BF_BAD_MAGIC, text);
	}

	/* If the value is whole at the first white space, any later digits are other columns. */
	while (bf_take_hex_byte(&rest, &value[decoded]))
		decoded++;
	if (has_wrong_length((BfBytes){value, decoded}))
	{
		decoded += bf_take_hex(&rest, value + decoded, SIZE_MAX);
		bf_skip_hex(&rest);
		if (rest.size > 0 && has_wrong_length((BfBytes){value, decoded}))
			return refuse_ending(rest, decoded);
	}
	if (skip_to_magic(&rest))
		return bf_fail(BF_FAULT_INVALID_FILTER, "the text holds several filters: give one of them");
	*size = decoded;
	return true;
}

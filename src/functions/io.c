/* Input and output of the type. Every way in calls bf_validate. */
#include "functions/io.h"

#include "access/detoast.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "core/format.h"
#include "core/memory.h"
#include "core/text.h"
#include "common/errors.h"
#include "common/value.h"

/* Bytes to convert to or from hex between checks for interrupts. */
#define HEX_STEP ((size_t) 1 << 22)

static Datum
validated(struct varlena *value, int sqlstate, Node *context)
{
	BfFilter filter;
	BfStatus status = bf_validate(bf_varlena_bytes(value), CurrentMemoryContext, &filter);

	if (status != BF_OK)
	{
		bf_report_invalid(status, bf_varlena_bytes(value), sqlstate, context);
		return (Datum) 0;
	}
	bf_filter_clear(&filter);
	return PointerGetDatum(value);
}

static bool
refuse_if_too_large(size_t size, Node *context)
{
	if (size > BF_MAX_BYTES)
		bf_report_invalid(BF_TOO_LARGE, (BfBytes){0}, ERRCODE_PROGRAM_LIMIT_EXCEEDED, context);
	return size > BF_MAX_BYTES;
}

static BfBytes
cstring_bytes(const char *text)
{
	return (BfBytes){(const uint8_t *) text, strlen(text)};
}

bool
bf_looks_like_filter(const char *text)
{
	BfBytes start = cstring_bytes(text);

	return bf_take_spaced(&start, "\\") || bf_take_spaced(&start, BF_MAGIC_IN_HEX);
}

static size_t
count_hex_digits(BfBytes text)
{
	size_t digits = 0;

	for (size_t done = 0; done < text.size; done += HEX_STEP)
	{
		size_t end = Min(text.size, done + HEX_STEP);

		CHECK_FOR_INTERRUPTS();
		for (size_t i = done; i < end; i++)
			digits += bf_is_hex_digit(text.data[i]);
	}
	return digits;
}

/* `rest` is the end of `input` that could not be decoded. */
static void
report_bad_hex(const char *input, BfBytes rest, Node *context)
{
	const char *detail = "The number of hex digits is odd.";
	const char *hint = "The value was cut short or damaged. Copy it again.";

	bf_skip_hex(&rest);
	if (rest.size > 0)
	{
		const char *found = (const char *) rest.data;
		size_t position = found - input + 1;

		/* A byte order mark or a no-break space would be invisible in quotes. */
		if (*found > ' ' && *found <= '~')
			detail = psprintf("\"%c\" at byte %zu is not a hex digit.", *found, position);
		else
			detail = psprintf("0x%02x at byte %zu is not a hex digit.", rest.data[0], position);
		hint = *found == '.'
				   ? "psql's wrapped format puts dots into long values. Export with psql -At."
				   : "Give only the hex digits of a filter, with or without \\x.";
	}
	errsave(context, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid bloomfilter value"),
			errdetail_internal("%s", detail), errhint("%s", hint));
}

/* Hex digits, with or without bytea's \x. White space may stand anywhere. */
PG_FUNCTION_INFO_V1(bf_in);
Datum
bf_in(PG_FUNCTION_ARGS)
{
	const char *input = PG_GETARG_CSTRING(0);
	BfBytes text = cstring_bytes(input);

	bf_take_spaced(&text, "\\x");

	size_t size = count_hex_digits(text) / 2;

	if (refuse_if_too_large(size, fcinfo->context))
		return (Datum) 0;

	struct varlena *value = bf_new_varlena(size);

	for (size_t done = 0; done < size; done += HEX_STEP)
	{
		size_t step = Min(size - done, HEX_STEP);

		CHECK_FOR_INTERRUPTS();
		if (bf_take_hex(&text, (uint8_t *) VARDATA(value) + done, step) < step)
			break;
	}
	if (bf_trimmed(text).size > 0)
	{
		report_bad_hex(input, text, fcinfo->context);
		return (Datum) 0;
	}
	return validated(value, ERRCODE_INVALID_TEXT_REPRESENTATION, fcinfo->context);
}

/* Always hex, whatever bytea_output says. */
PG_FUNCTION_INFO_V1(bf_out);
Datum
bf_out(PG_FUNCTION_ARGS)
{
	BfBytes value = bf_varlena_bytes(bf_detoast(PG_GETARG_DATUM(0)));
	char *hex = palloc(2 * value.size + sizeof("\\x"));

	bf_prefer_huge_pages(hex, 2 * value.size);

	char *end = hex + strlcpy(hex, "\\x", sizeof("\\x"));

	for (size_t done = 0; done < value.size; done += HEX_STEP)
	{
		CHECK_FOR_INTERRUPTS();
		end += hex_encode((const char *) value.data + done, Min(value.size - done, HEX_STEP), end);
	}
	*end = '\0';
	PG_RETURN_CSTRING(hex);
}

PG_FUNCTION_INFO_V1(bf_recv);
Datum
bf_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int size = message->len - message->cursor;

	refuse_if_too_large(size, NULL);

	struct varlena *value = bf_new_varlena(size);

	pq_copymsgbytes(message, VARDATA(value), size);
	return validated(value, ERRCODE_INVALID_BINARY_REPRESENTATION, NULL);
}

Datum
bf_validated_bytea(struct varlena *value)
{
	refuse_if_too_large(toast_raw_datum_size(PointerGetDatum(value)) - VARHDRSZ, NULL);
	return validated(bf_detoast(PointerGetDatum(value)), ERRCODE_INVALID_BINARY_REPRESENTATION,
					 NULL);
}

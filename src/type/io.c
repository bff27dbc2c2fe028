/* The three ways in, which share one validator, and the text way out. */
#include "type/io.h"

#include "access/detoast.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "core/format.h"
#include "core/memory.h"
#include "type/errors.h"
#include "type/value.h"

#define BLANKS " \t\r\n"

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

bool
bf_looks_like_filter(const char *text)
{
	text += strspn(text, BLANKS);
	return text[0] == '\\' || pg_strncasecmp(text, BF_MAGIC_IN_HEX, strlen(BF_MAGIC_IN_HEX)) == 0;
}

/* Hex digits, with or without bytea's \x. White space may stand between bytes. */
PG_FUNCTION_INFO_V1(bf_in);
Datum
bf_in(PG_FUNCTION_ARGS)
{
	const char *hex = PG_GETARG_CSTRING(0);

	hex += strspn(hex, BLANKS);
	if (pg_strncasecmp(hex, "\\x", 2) == 0)
		hex += 2;

	size_t digits = 0;

	for (const char *run = hex; *run != '\0'; run += strspn(run, BLANKS))
	{
		size_t length = strcspn(run, BLANKS);

		CHECK_FOR_INTERRUPTS();
		digits += length;
		run += length;
	}
	if (refuse_if_too_large(digits / 2, fcinfo->context))
		return (Datum) 0;

	struct varlena *value = bf_new_varlena(digits / 2);
	char *end = VARDATA(value);

	for (const char *run = hex; *run != '\0'; run += strspn(run, BLANKS))
	{
		for (size_t left = strcspn(run, BLANKS), step; left > 0; left -= step, run += step)
		{
			CHECK_FOR_INTERRUPTS();
			step = Min(left, 2 * HEX_STEP);
			end += hex_decode_safe(run, step, end, fcinfo->context);
			if (SOFT_ERROR_OCCURRED(fcinfo->context))
				return (Datum) 0;
		}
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

PG_FUNCTION_INFO_V1(bf_from_bytea);
Datum
bf_from_bytea(PG_FUNCTION_ARGS)
{
	refuse_if_too_large(toast_raw_datum_size(PG_GETARG_DATUM(0)) - VARHDRSZ, NULL);
	return validated(bf_detoast(PG_GETARG_DATUM(0)), ERRCODE_INVALID_BINARY_REPRESENTATION, NULL);
}

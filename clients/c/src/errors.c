/* From bf_failure to a bloomfilter_error. */
#include <inttypes.h>
#include <stdio.h>

#include "library.h"

#define MAX_SHOWN 80

_Static_assert(BLOOMFILTER_WRONG_TYPE == BF_FAULT_TYPE + 1 &&
				   BLOOMFILTER_NO_MEMORY == BF_FAULT_MEMORY + 1,
			   "the error codes follow BfFault");

int
bf_c_report(bloomfilter_error *error, const char *offender)
{
	char message[sizeof(bf_failure.message) + 1];

	if (error == NULL)
		return -1;
	memcpy(message, bf_failure.message, bf_failure.size);
	message[bf_failure.size] = '\0';

	char *place = strstr(message, "{}");

	if (place != NULL)
		*place = '\0';
	error->code = (int32_t) bf_failure.fault + 1;
	if (snprintf(error->message, sizeof(error->message), "%s%s%s", message,
				 place != NULL ? offender : "", place != NULL ? place + 2 : "") < 0)
		error->message[0] = '\0';
	return -1;
}

/* The length of the text that a message shows. It does not end within a UTF-8 character. */
static int
shown_length(const uint8_t *text, size_t size)
{
	size_t length = BF_MIN(size, MAX_SHOWN);

	while (length > 0 && length < size && (text[length] & 0xc0) == 0x80)
		length--;
	return (int) length;
}

int
bf_c_report_key(bloomfilter_error *error, const bloomfilter_key *key)
{
	char shown[MAX_SHOWN + 8];

	switch (key->type)
	{
		case BLOOMFILTER_KEY_NULL:
			return bf_c_report(error, "NULL");
		case BLOOMFILTER_KEY_BOOLEAN:
			return bf_c_report(error, key->integer != 0 ? "true" : "false");
		case BLOOMFILTER_KEY_INTEGER:
			(void) snprintf(shown, sizeof(shown), "%" PRId64, key->integer);
			return bf_c_report(error, shown);
		case BLOOMFILTER_KEY_FLOAT:
			(void) snprintf(shown, sizeof(shown), "%g", key->real);
			return bf_c_report(error, shown);
		case BLOOMFILTER_KEY_TEXT:
			(void) snprintf(shown, sizeof(shown), "\"%.*s\"%s", shown_length(key->data, key->size),
							key->size > 0 ? (const char *) key->data : "",
							key->size > MAX_SHOWN ? "..." : "");
			return bf_c_report(error, shown);
		case BLOOMFILTER_KEY_ROW:
			return bf_c_report(error, "the row, or a field of it,");
		default:
			return bf_c_report(error, "the key");
	}
}

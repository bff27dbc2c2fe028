#include "binding/failure.h"

#include <stdarg.h>

#include "core/format.h"
#include "core/hash_set.h"

#define LIMIT_MIB ((unsigned) (BF_MAX_BYTES >> 20))

_Thread_local BfFailure bf_failure;

static void
append_char(char character)
{
	if (bf_failure.size < sizeof(bf_failure.message))
		bf_failure.message[bf_failure.size++] = character;
}

static void
append_text(const char *text)
{
	while (*text != '\0')
		append_char(*text++);
}

static void
append_number(unsigned number)
{
	if (number >= 10)
		append_number(number / 10);
	append_char((char) ('0' + number % 10));
}

bool
bf_fail(BfFault fault, const char *format, ...)
{
	va_list arguments;

	bf_failure.fault = fault;
	bf_failure.size = 0;
	va_start(arguments, format);
	for (; *format != '\0'; format++)
	{
		if (*format != '%')
			append_char(*format);
		else if (*++format == 's')
			append_text(va_arg(arguments, const char *));
		else
			append_number(va_arg(arguments, unsigned));
	}
	va_end(arguments);
	return false;
}

bool
bf_check_status(BfStatus status)
{
	switch (status)
	{
		case BF_OK:
			return true;
		case BF_NO_MEMORY:
			return bf_fail(BF_FAULT_MEMORY, "out of memory");
		case BF_TOO_LARGE:
		case BF_TOO_MANY_LAYERS:
			return bf_fail(BF_FAULT_VALUE,
						   "the filter would pass the limit of %u MiB or %u layers: use a higher "
						   "fpr, or spread the keys over shards",
						   LIMIT_MIB, BF_MAX_LAYERS);
		case BF_TOO_MANY_KEYS:
			return bf_fail(
				BF_FAULT_VALUE,
				"cannot collect more than %u distinct keys: use shards, or a blocked filter with a capacity",
				BF_MAX_COLLECTED);
		case BF_FULL:
			return bf_fail(BF_FAULT_VALUE, "the filter is full: give a larger capacity");
		case BF_CROWDED:
			return bf_fail(BF_FAULT_VALUE, "the keys collide too often for the fpr to hold: give a "
										   "larger capacity, or a hash key");
		case BF_CANNOT_ADD:
			return bf_fail(BF_FAULT_VALUE, "a filter of this kind is built once, and takes no more "
										   "keys: build it again, or use the kind blocked");
		case BF_CANNOT_SATURATE:
			return bf_fail(BF_FAULT_VALUE,
						   "a filter of this kind cannot saturate: give grow or error");
		case BF_TOO_MANY_COPIES:
			return bf_fail(
				BF_FAULT_VALUE,
				"keys repeat too often for a filter of this kind: give each key once, or use the kind counting");
		default:
			return bf_fail(BF_FAULT_VALUE, "cannot build the filter (status %u)", status);
	}
}

bool
bf_refuse_count(const char *name, uint32_t most)
{
	return bf_fail(BF_FAULT_VALUE, "%s must be a whole number from 1 to %u, not {}", name, most);
}

static bool
refuse_kind(void)
{
	bf_fail(BF_FAULT_VALUE, "kind {} is not recognized: give one of ");
	for (const BfKind *const *kind = bf_kinds; *kind != NULL; kind++)
	{
		append_text(kind > bf_kinds ? ", " : "");
		append_text((*kind)->name);
	}
	return false;
}

bool
bf_check_setting(BfStatus status, const BfSettings *settings, BfArgument given)
{
	const BfFault fault = BF_FAULT_VALUE;

	switch (status)
	{
		case BF_CAPACITY_TOO_LOW:
		case BF_CAPACITY_TOO_HIGH:
			return bf_fail(fault, "capacity must be from 1 to 2^40, not {}: give the number of "
								  "distinct keys, or leave it out");
		case BF_FPR_OUT_OF_RANGE:
			return bf_fail(fault, "fpr must be at least 1e-10 and below 1, not {}: give 0.01 to "
								  "let one absent key in a hundred pass");
		case BF_UNKNOWN_KIND:
			return refuse_kind();
		case BF_UNKNOWN_ON_FULL:
			return bf_fail(fault,
						   "{} is not what a full filter can do: give grow, error or saturate");
		case BF_HASH_KEY_OUT_OF_RANGE:
			return bf_fail(fault, "a hash key must be 1 to %u bytes long, not %u",
						   BF_MAX_HASH_KEY_SIZE, (unsigned) given.bytes.size);
		case BF_BITS_OUT_OF_RANGE:
			return bf_refuse_count("bits", BF_MAX_EXACT_BITS);
		case BF_BITS_WITH_CAPACITY:
			return bf_fail(fault, "capacity and bits cannot both be given: leave one out");
		case BF_HASHES_OUT_OF_RANGE:
			return bf_refuse_count("hashes", BF_MAX_EXACT_HASHES);
		case BF_HASHES_WITHOUT_BITS:
			return bf_fail(fault, "hashes requires bits: give both, or neither");
		case BF_IMPOSSIBLE_SHAPE:
			return bf_fail(fault, "a %s filter cannot have bits %u and hashes %u. %s",
						   settings->kind->name, settings->shape.bits, settings->shape.hashes,
						   settings->kind->shape_rule);
		default:
			return bf_check_status(status);
	}
}

bool
bf_check_value(BfStatus status, BfBytes value)
{
	const BfFault fault = BF_FAULT_INVALID_FILTER;

	switch (status)
	{
		case BF_OK:
		case BF_NO_MEMORY:
			return bf_check_status(status);
		case BF_BAD_MAGIC:
			return bf_fail(fault, "not a filter: {} starts neither with BLMF nor with \\x424c4d46. "
								  "Give the bytes of a bloomfilter value, or its hex text");
		case BF_BAD_VERSION:
			return bf_fail(
				fault,
				"the filter has format version %u, and this client reads versions 1 to %u: "
				"upgrade the client",
				value.data[BF_VERSION_OFFSET], BF_FORMAT_VERSION);
		case BF_BAD_KIND:
			return bf_fail(fault, "the filter's kind is unknown: upgrade the client");
		case BF_TOO_LARGE:
			return bf_fail(fault, "not a filter: it is larger than %u MiB", LIMIT_MIB);
		case BF_BAD_LENGTH:
			bf_fail(fault, "the filter's length of %u bytes does not match its header",
					(unsigned) value.size);
			break;
		case BF_BAD_CHECKSUM:
			bf_fail(fault, "the filter's checksum does not match its contents");
			break;
		default:
			bf_fail(fault, "the filter's header is invalid");
	}
	append_text(": it was cut short or damaged, so fetch it again");
	return false;
}

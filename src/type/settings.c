#include "type/settings.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/syscache.h"

#include "core/growth.h"
#include "type/errors.h"
#include "type/key_types.h"
#include "type/value.h"

#define SWAPPED_HINT "The capacity comes first and the rate second, as in 1000, 0.01."

static const char *const on_full_names[] = {
	[BF_ON_FULL_ERROR] = "error",
	[BF_ON_FULL_GROW] = "grow",
	[BF_ON_FULL_SATURATE] = "saturate",
};

const char *
bf_on_full_name(BfOnFull on_full)
{
	return on_full_names[on_full];
}

void
bf_require(bool holds, const char *name, double value, const char *range, const char *hint)
{
	if (!holds)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be %s, not %s", name, range, float8out_internal(value)),
				hint != NULL ? errhint("%s", hint) : 0);
}

uint64
bf_capacity_argument(const char *name, double capacity)
{
	bf_require(capacity >= 1, name, capacity, "at least 1",
			   capacity > 0
				   ? SWAPPED_HINT
				   : "Give the number of distinct keys that you expect. To size a filter from its "
					 "data, give bf_agg or bf_create a NULL capacity.");
	if (capacity > (double) BF_MAX_CAPACITY)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("%s %s is too large for one bloomfilter", name, float8out_internal(capacity)),
			errhint("Spread the keys over several filters with bf_shard."));
	return (uint64) ceil(capacity);
}

double
bf_fpr_argument(double fpr)
{
	bool in_range = fpr >= BF_MIN_FPR && fpr < 1;
	bool is_a_count = fpr > 100 && isfinite(fpr);

	bf_require(in_range, "fpr", fpr, "at least 1e-10 and below 1",
			   is_a_count ? SWAPPED_HINT
						  : "Give the share of absent keys that may pass: 0.01 is 1%.");
	return fpr;
}

/* Letter case and surrounding white space do not matter. */
static bool
is_word(text *given, const char *word)
{
	const char *blanks = " \t\r\n";
	const char *start = text_to_cstring(given);

	start += strspn(start, blanks);
	if (pg_strncasecmp(start, word, strlen(word)) != 0)
		return false;
	start += strlen(word);
	return start[strspn(start, blanks)] == '\0';
}

static const BfKind *
kind_argument(text *name)
{
	StringInfoData known;

	initStringInfo(&known);
	for (const BfKind *const *kind = bf_kinds; *kind != NULL; kind++)
	{
		if (is_word(name, (*kind)->name))
			return *kind;
		appendStringInfo(&known, "%s\"%s\"", known.len > 0 ? ", " : "", (*kind)->name);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("kind \"%s\" is not recognized", text_to_cstring(name)),
			errhint("Valid kinds are: %s.", known.data));
}

static BfOnFull
on_full_argument(text *name)
{
	for (BfOnFull mode = BF_ON_FULL_ERROR; mode <= BF_ON_FULL_SATURATE; mode++)
	{
		if (is_word(name, on_full_names[mode]))
			return mode;
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("on_full \"%s\" is not recognized", text_to_cstring(name)),
			errhint("Valid values are \"grow\", \"error\" and \"saturate\"."));
}

#define HAS_ARGUMENT(position) ((position) < PG_NARGS() && !PG_ARGISNULL(position))

BfSettings
bf_settings_from_arguments(FunctionCallInfo fcinfo, int first, const char *capacity_name)
{
	BfSettings settings = bf_default_settings;

	if (HAS_ARGUMENT(first))
		settings.capacity = bf_capacity_argument(capacity_name, PG_GETARG_FLOAT8(first));
	if (HAS_ARGUMENT(first + 1))
		settings.fpr = bf_fpr_argument(PG_GETARG_FLOAT8(first + 1));
	if (HAS_ARGUMENT(first + 2))
		settings.kind = kind_argument(PG_GETARG_TEXT_PP(first + 2));
	if (HAS_ARGUMENT(first + 3))
		settings.on_full = on_full_argument(PG_GETARG_TEXT_PP(first + 3));
	return settings;
}

BfShape
bf_first_shape(const BfSettings *settings)
{
	BfFilter empty = bf_empty_filter(settings, NULL);
	BfShape shape;

	bf_check(bf_plan_first_layer(settings, &shape), &empty);
	return shape;
}

enum
{
	CREATE_CAPACITY,
	CREATE_FPR,
	CREATE_KIND,
	CREATE_ON_FULL,
	CREATE_KEY_TYPE,
	CREATE_HASH_KEY,
	CREATE_BITS,
	CREATE_HASHES,
};

static BfBytes
key_type_argument(Oid type)
{
	/* A regtype can hold any number. */
	if (!SearchSysCacheExists1(TYPEOID, ObjectIdGetDatum(type)))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("key_type with OID %u does not exist", type),
				errhint("Give the name of a type, as in key_type => 'bigint'."));
	return bf_key_type_of(bf_sql_type(type, InvalidOid), NULL);
}

static BfBytes
hash_key_argument(bytea *hash_key)
{
	BfBytes bytes = bf_varlena_bytes(hash_key);

	if (bytes.size == 0 || bytes.size > BF_MAX_HASH_KEY_SIZE)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("hash_key must be 1 to %d bytes long, not %zu", BF_MAX_HASH_KEY_SIZE,
					   bytes.size),
				errhint("Use 16 or more random bytes, such as uuid_send(gen_random_uuid())."));
	return bytes;
}

static BfShape
shape_arguments(FunctionCallInfo fcinfo, const BfKind *kind)
{
	if (!HAS_ARGUMENT(CREATE_BITS))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("hashes requires bits"),
				errhint("Give both, or give capacity and fpr instead."));
	if (HAS_ARGUMENT(CREATE_CAPACITY))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("capacity and bits cannot both be given"),
				errhint("Each sets the size of the filter. Leave one out."));

	double bits = PG_GETARG_FLOAT8(CREATE_BITS);
	int hashes =
		HAS_ARGUMENT(CREATE_HASHES) ? PG_GETARG_INT32(CREATE_HASHES) : (int) kind->default_hashes;

	bf_require(bits >= 1 && bits <= 8.0 * BF_MAX_BYTES && bits == floor(bits), "bits", bits,
			   psprintf("a whole number from 1 to %.0f", 8.0 * BF_MAX_BYTES), kind->shape_rule);

	BfShape shape = {.bits = (uint32) bits, .hashes = (uint32) hashes};

	if (!kind->is_valid_shape(shape))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a %s bloomfilter cannot have bits %u and hashes %d", kind->name, shape.bits,
					   hashes),
				errhint("%s", kind->shape_rule));
	return shape;
}

PG_FUNCTION_INFO_V1(bf_create);
Datum
bf_create(PG_FUNCTION_ARGS)
{
	BfSettings settings = bf_settings_from_arguments(fcinfo, CREATE_CAPACITY, "capacity");

	if (HAS_ARGUMENT(CREATE_KEY_TYPE))
		settings.key_type = key_type_argument(PG_GETARG_OID(CREATE_KEY_TYPE));
	if (HAS_ARGUMENT(CREATE_HASH_KEY))
		settings.hash_key = hash_key_argument(PG_GETARG_BYTEA_PP(CREATE_HASH_KEY));
	if (HAS_ARGUMENT(CREATE_BITS) || HAS_ARGUMENT(CREATE_HASHES))
	{
		settings.shape = shape_arguments(fcinfo, settings.kind);
		if (!HAS_ARGUMENT(CREATE_ON_FULL))
			settings.on_full = bf_on_full_of_exact_shape(settings.kind);
	}
	bf_first_shape(&settings);

	BfFilter filter = bf_empty_filter(&settings, NULL);

	return bf_filter_to_datum(&filter);
}

#include "functions/settings.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/syscache.h"

#include "core/sizing.h"
#include "core/request.h"
#include "common/errors.h"
#include "keys/key_types.h"
#include "common/value.h"

#define SWAPPED_HINT "The capacity comes first and the rate second, as in 1000, 0.01."

static void
refuse_number(const char *name, double value, const char *range, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s must be %s, not %s", name, range, float8out_internal(value)),
			hint != NULL ? errhint("%s", hint) : 0);
}

void
bf_require(bool holds, const char *name, double value, const char *range, const char *hint)
{
	if (!holds)
		refuse_number(name, value, range, hint);
}

static void
refuse_name(const char *setting, BfBytes name, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s \"%.*s\" is not recognized", setting, (int) name.size, name.data),
			errhint("%s", hint));
}

static const char *
list_kinds(void)
{
	StringInfoData known;

	initStringInfo(&known);
	for (const BfKind *const *kind = bf_kinds; *kind != NULL; kind++)
		appendStringInfo(&known, "%s\"%s\"", known.len > 0 ? ", " : "", (*kind)->name);
	return known.data;
}

/* Raises an error unless `status` is BF_OK. `given` is the argument that it is about. */
static void
check_setting(BfStatus status, const BfSettings *settings, BfArgument given,
			  const char *capacity_name)
{
	switch (status)
	{
		case BF_OK:
			break;
		case BF_CAPACITY_TOO_LOW:
			refuse_number(
				capacity_name, given.number, "at least 1",
				given.number > 0
					? SWAPPED_HINT
					: "Give the number of distinct keys that you expect. To size a filter "
					  "from its data, give bf_agg or bf_create a NULL capacity.");
			break;
		case BF_CAPACITY_TOO_HIGH:
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("%s %s is too large for one bloomfilter", capacity_name,
						   float8out_internal(given.number)),
					errhint("Spread the keys over several filters with bf_shard."));
			break;
		case BF_FPR_OUT_OF_RANGE:
			refuse_number("fpr", given.number, "at least 1e-10 and below 1",
						  given.number > 100 && isfinite(given.number)
							  ? SWAPPED_HINT
							  : "Give the share of absent keys that may pass: 0.01 is 1%.");
			break;
		case BF_UNKNOWN_KIND:
			refuse_name("kind", given.bytes, psprintf("Valid kinds are: %s.", list_kinds()));
			break;
		case BF_UNKNOWN_ON_FULL:
			refuse_name("on_full", given.bytes,
						"Valid values are \"grow\", \"error\" and \"saturate\".");
			break;
		case BF_HASH_KEY_OUT_OF_RANGE:
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("hash_key must be 1 to %d bytes long, not %zu", BF_MAX_HASH_KEY_SIZE,
						   given.bytes.size),
					errhint("Use 16 or more random bytes, such as uuid_send(gen_random_uuid())."));
			break;
		case BF_BITS_OUT_OF_RANGE:
			refuse_number("bits", given.number,
						  psprintf("a whole number from 1 to %u", BF_MAX_EXACT_BITS),
						  settings->kind->shape_rule);
			break;
		case BF_BITS_WITH_CAPACITY:
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("capacity and bits cannot both be given"),
					errhint("Each sets the size of the filter. Leave one out."));
			break;
		case BF_HASHES_WITHOUT_BITS:
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("hashes requires bits"),
					errhint("Give both, or give capacity and fpr instead."));
			break;
		case BF_HASHES_OUT_OF_RANGE:
		case BF_IMPOSSIBLE_SHAPE:
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("a %s bloomfilter cannot have bits %u and hashes %.0f",
						   settings->kind->name, settings->shape.bits, given.number),
					errhint("%s", settings->kind->shape_rule));
			break;
		default:
			bf_check(status, &(BfFilter){.settings = *settings});
	}
}

static void
set(BfRequest *request, BfSetting setting, BfArgument given, const char *capacity_name)
{
	check_setting(bf_request_set(request, setting, given), &request->settings, given,
				  capacity_name);
}

uint64
bf_capacity_argument(const char *name, double capacity)
{
	BfRequest request = bf_default_request();

	set(&request, BF_SET_CAPACITY, (BfArgument){.number = capacity}, name);
	return request.settings.capacity;
}

double
bf_fpr_argument(double fpr)
{
	BfRequest request = bf_default_request();

	set(&request, BF_SET_FPR, (BfArgument){.number = fpr}, "capacity");
	return request.settings.fpr;
}

BfBytes
bf_key_type_argument(Oid type)
{
	/* A regtype can hold any number. */
	if (!SearchSysCacheExists1(TYPEOID, ObjectIdGetDatum(type)))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("key_type with OID %u does not exist", type),
				errhint("Give the name of a type, as in key_type => 'bigint'."));
	return bf_key_type_of(bf_sql_type(type, InvalidOid), NULL);
}

static BfArgument
read_argument(BfSetting setting, Datum value)
{
	switch (setting)
	{
		case BF_SET_KIND:
		case BF_SET_ON_FULL:
		case BF_SET_HASH_KEY:
			return (BfArgument){.bytes = bf_varlena_bytes(PG_DETOAST_DATUM_PACKED(value))};
		case BF_SET_KEY_TYPE:
			return (BfArgument){.bytes = bf_key_type_argument(DatumGetObjectId(value))};
		case BF_SET_HASHES:
			return (BfArgument){.number = DatumGetInt32(value)};
		default:
			return (BfArgument){.number = DatumGetFloat8(value)};
	}
}

static BfRequest
read_request(FunctionCallInfo fcinfo, int first, const char *capacity_name)
{
	BfRequest request = bf_default_request();

	for (int position = first; position < PG_NARGS(); position++)
	{
		BfSetting setting = position - first;

		if (!PG_ARGISNULL(position))
			set(&request, setting, read_argument(setting, PG_GETARG_DATUM(position)),
				capacity_name);
	}
	return request;
}

BfSettings
bf_settings_from_arguments(FunctionCallInfo fcinfo, int first, const char *capacity_name)
{
	return read_request(fcinfo, first, capacity_name).settings;
}

BfShape
bf_first_shape(const BfSettings *settings)
{
	BfFilter empty = bf_empty_filter(settings, NULL);
	BfShape shape;

	bf_check(bf_plan_first_layer(settings, &shape), &empty);
	return shape;
}

PG_FUNCTION_INFO_V1(bf_create);
Datum
bf_create(PG_FUNCTION_ARGS)
{
	BfRequest request = read_request(fcinfo, 0, "capacity");
	BfFilter filter = bf_empty_filter(&request.settings, NULL);

	check_setting(bf_request_check(&request), &request.settings,
				  (BfArgument){.number = request.settings.shape.hashes}, "capacity");
	return bf_filter_to_datum(&filter);
}

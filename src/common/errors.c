#include "common/errors.h"

#include <math.h>

#include "lib/stringinfo.h"

#include "core/format.h"
#include "core/hash_set.h"
#include "core/key_type.h"

#define LIMIT_MIB ((int) (BF_MAX_BYTES >> 20))

double
bf_suggested_capacity(double keys)
{
	double wanted = fmin(fmax(1.05 * keys, 10), (double) BF_MAX_CAPACITY);
	double step = pow(10, floor(log10(wanted)) - 1);

	return ceil(wanted / step) * step;
}

static int
detail_size(const BfSettings *settings)
{
	if (settings->shape.bits > 0)
		return errdetail("It was made with %u bits and fpr %g.", settings->shape.bits,
						 settings->fpr);
	if (settings->capacity == 0)
		return 0;
	return errdetail("It was made with capacity " UINT64_FORMAT " and fpr %g.",
					 (uint64) settings->capacity, settings->fpr);
}

/* As in: "a", "b" or "c". */
static const char *
kinds_that(bool (*can)(const BfKind *))
{
	StringInfoData names;
	const char *held_back = NULL;

	initStringInfo(&names);
	for (const BfKind *const *kind = bf_kinds; *kind != NULL; kind++)
	{
		if (!can(*kind))
			continue;
		if (held_back != NULL)
			appendStringInfo(&names, "%s\"%s\"", names.len > 0 ? ", " : "", held_back);
		held_back = (*kind)->name;
	}
	appendStringInfo(&names, "%s\"%s\"", names.len > 0 ? " or " : "", held_back);
	return names.data;
}

/* `action` completes "cannot". */
static void
refuse_kind(const BfFilter *filter, const char *action, bool (*can)(const BfKind *))
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a bloomfilter of kind \"%s\" cannot %s", filter->settings.kind->name, action),
			errhint("Build it with kind %s.", kinds_that(can)));
}

static bool
counts_any_number(const BfKind *kind)
{
	return bf_counts_adds(kind) && !bf_copies_take_room(kind);
}

static int
hint_too_many_keys(const BfKind *kind)
{
	if (kind->build != NULL)
		return errhint("A %s filter is built from all its keys at once. Spread them over several "
					   "filters with bf_shard.",
					   kind->name);
	return errhint("Give a capacity, as in bf_agg(key, 2e8).");
}

static int
hint_full(const BfSettings *settings)
{
	if (settings->on_full != BF_ON_FULL_ERROR)
		return errhint("Parallel workers cannot grow a filter this far. Give it a capacity that "
					   "covers all keys.");
	return errhint("Build it with a larger capacity, or with on_full => 'grow'.%s",
				   bf_copies_take_room(settings->kind) ? " Each add of a key takes room." : "");
}

void
bf_refuse_varying_settings(const char *aggregate)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("settings of %s must not vary between rows", aggregate),
			errhint("Give constants, or values that are the same for the whole group."));
}

void
bf_refuse_intersection(void)
{
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("cannot estimate the number of keys in an intersection of bloomfilters"),
			errdetail("A result of bf_intersect passes more keys than its inputs have in common."),
			errhint("Use bf_overlap on the two filters that were intersected."));
}

void
bf_check(BfStatus status, BfFilter *filter)
{
	switch (status)
	{
		case BF_OK:
			return;
		case BF_TOO_LARGE:
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("bloomfilter would be larger than the limit of %d MiB", LIMIT_MIB),
					detail_size(&filter->settings),
					errhint("Use a smaller capacity or a higher fpr, or spread the keys over "
							"several filters with bf_shard."));
			break;
		case BF_TOO_MANY_LAYERS:
			ereport(
				ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("bloomfilter would have more than the limit of %d layers", BF_MAX_LAYERS),
				errhint("Build the parts with one capacity that covers them all, and they "
						"unite into one layer."));
			break;
		case BF_TOO_MANY_KEYS:
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("cannot size a bloomfilter from more than %d distinct keys",
						   BF_MAX_COLLECTED),
					hint_too_many_keys(filter->settings.kind));
			break;
		case BF_FULL:
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("bloomfilter is full"),
					detail_size(&filter->settings), hint_full(&filter->settings));
			break;
		case BF_CROWDED:
			ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
					errmsg("keys collide too often for the bloomfilter to keep fpr %g",
						   filter->settings.fpr),
					errhint("Use a slightly larger capacity. If someone may have chosen the keys "
							"to collide, use a hash_key."));
			break;
		case BF_CANNOT_ADD:
			refuse_kind(filter, "take keys once it is built", bf_takes_adds);
			break;
		case BF_CANNOT_COUNT:
			refuse_kind(filter, "remove or count keys", bf_counts_adds);
			break;
		case BF_CANNOT_INTERSECT:
			refuse_kind(filter, "be intersected", bf_can_intersect);
			break;
		case BF_CANNOT_ESTIMATE_OVERLAP:
			refuse_kind(filter, "estimate its overlap with another", bf_can_estimate_overlap);
			break;
		case BF_IS_INTERSECTION:
			bf_refuse_intersection();
			break;
		case BF_CANNOT_SATURATE:
			refuse_kind(filter, "have on_full \"saturate\"", bf_can_saturate);
			break;
		case BF_TOO_MANY_COPIES:
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("keys repeat too often for a bloomfilter of kind \"%s\"",
						   filter->settings.kind->name),
					errdetail("It holds at most %d adds of a key, and fewer when many keys repeat.",
							  filter->settings.kind->max_count),
					errhint("Add each key once, or build it with kind %s.",
							kinds_that(counts_any_number)));
			break;
		default:
			elog(ERROR, "unexpected bloomfilter status %d", (int) status);
	}
}

static const char *
describe_shape(const BfFilter *filter)
{
	if (filter->layer_count != 1)
		return psprintf("%u layers", filter->layer_count);
	return psprintf("one layer of %u bits and %u hashes", filter->layers[0].shape.bits,
					filter->layers[0].shape.hashes);
}

static int
hint_common_capacity(BfFilter *left, BfFilter *right)
{
	double keys = bf_filter_cardinality(left) + bf_filter_cardinality(right);

	/* A layer with all its bits set has no finite estimate, and more keys than it has bytes. */
	if (!isfinite(keys))
		return errhint(
			"Build both with the same fpr and the same capacity, well above %.0f.",
			bf_suggested_capacity((double) (bf_written_size(left) + bf_written_size(right))));
	return errhint("Build both with the same fpr and the same capacity, such as %.0f.",
				   bf_suggested_capacity(keys));
}

void
bf_check_pair(BfStatus status, const char *action, BfFilter *left, BfFilter *right)
{
	const BfSettings *a = &left->settings;
	const BfSettings *b = &right->settings;

	switch (status)
	{
		case BF_UNLIKE_KINDS:
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cannot %s bloomfilters of kinds \"%s\" and \"%s\"", action,
						   a->kind->name, b->kind->name),
					errhint("Build both with the same kind."));
			break;
		case BF_UNLIKE_KEY_TYPES:
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("cannot %s bloomfilters of key types %s and %s", action,
						   bf_key_type_name(a->key_type.data), bf_key_type_name(b->key_type.data)),
					*a->key_type.data == BF_KEY_PARQUET || *b->key_type.data == BF_KEY_PARQUET
						? errhint("Build both for the same Parquet column, with bf_for_parquet.")
						: errhint("Cast the keys to one type when you build the filters."));
			break;
		case BF_UNLIKE_HASH_KEYS:
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cannot %s bloomfilters with different hash keys", action),
					errdetail("The first has %s, and the second has %s.",
							  a->hash_key.size > 0 ? "a hash key" : "none",
							  b->hash_key.size == 0	 ? "none"
							  : a->hash_key.size > 0 ? "another"
													 : "one"),
					errhint("Build both with the same hash_key."));
			break;
		case BF_UNLIKE_SHAPES:
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cannot %s bloomfilters unless both are one layer of one shape", action),
					errdetail("The first has %s, and the second has %s.", describe_shape(left),
							  describe_shape(right)),
					hint_common_capacity(left, right));
			break;
		case BF_TOO_FULL_TO_ESTIMATE:
			ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
					errmsg("cannot %s bloomfilters that are this full", action),
					errdetail("The first passes %.3g of absent keys, and the second %.3g.",
							  bf_filter_rate(left), bf_filter_rate(right)),
					hint_common_capacity(left, right));
			break;
		default:
			bf_check(status, left);
	}
}

static const char *
describe_fault(BfStatus status, BfBytes value)
{
	switch (status)
	{
		case BF_BAD_MAGIC:
			return "It does not start with the bytes \"BLMF\".";
		case BF_BAD_VERSION:
			return psprintf("Its format version is %d, and this release reads versions 1 to %d.",
							value.data[BF_VERSION_OFFSET], BF_FORMAT_VERSION);
		case BF_BAD_LENGTH:
			return psprintf("Its length of %zu bytes does not match its header.", value.size);
		case BF_BAD_CHECKSUM:
			return "Its checksum does not match its contents.";
		case BF_BAD_KIND:
			return "Its kind is unknown.";
		case BF_BAD_SETTINGS:
			return "Its capacity, fpr, shape or on_full is out of range.";
		case BF_BAD_KEY_TYPE:
			return "Its key type is missing or unknown.";
		case BF_BAD_LAYER:
			return "One of its layers has a shape that its kind cannot have.";
		case BF_BAD_SPARSE_LAYER:
			return "Its sparse layer has too many hashes, or they are out of order.";
		case BF_BAD_FLAGS:
			return "Its format version or its flags do not match its contents.";
		case BF_TOO_MANY_LAYERS:
			return psprintf("It has more than the limit of %d layers.", BF_MAX_LAYERS);
		case BF_TOO_LARGE:
			return psprintf("It is larger than the limit of %d MiB.", LIMIT_MIB);
		default:
			elog(ERROR, "unexpected bloomfilter status %d", (int) status);
	}
}

void
bf_report_invalid(BfStatus status, BfBytes value, int sqlstate, Node *context)
{
	const char *hint = "The value was cut short or damaged. Copy or build it again.";

	if (status == BF_BAD_MAGIC)
		hint = "Build a filter with bf_agg or bf_create.";
	else if (status == BF_BAD_VERSION)
		hint = "If a newer release wrote the value, upgrade the extension.";
	errsave(context, errcode(sqlstate), errmsg("invalid bloomfilter value"),
			errdetail_internal("%s", describe_fault(status, value)), errhint("%s", hint));
}

const char *
bf_key_type_name(const uint8 *key_type)
{
	BfKeyTypeName name;

	return pstrdup(bf_name_key_type(key_type, name));
}

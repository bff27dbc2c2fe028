/* bf_diff and bf_patch. */
#include "common/value.h"

#include "core/format.h"
#include "core/patch.h"
#include "common/errors.h"

static BfBytes
filter_argument(FunctionCallInfo fcinfo, int argument)
{
	struct varlena *value = bf_detoast(PG_GETARG_DATUM(argument));

	/* This reports a stored value that is damaged, which the core would not expect. */
	(void) bf_filter_from_datum(PointerGetDatum(value));
	return bf_varlena_bytes(value);
}

PG_FUNCTION_INFO_V1(bf_diff);
Datum
bf_diff(PG_FUNCTION_ARGS)
{
	BfBytes old_value = filter_argument(fcinfo, 0);
	BfBytes new_value = filter_argument(fcinfo, 1);

	/* Most of this is never written, and so takes no memory. */
	bytea *patch = palloc(VARHDRSZ + new_value.size + BF_PATCH_OVERHEAD);
	size_t size;
	BfStatus status =
		bf_make_patch(old_value, new_value, CurrentMemoryContext, (uint8 *) VARDATA(patch), &size);

	if (status != BF_OK)
		elog(ERROR, "unexpected bloomfilter status %d", (int) status);
	SET_VARSIZE(patch, VARHDRSZ + size);
	PG_RETURN_BYTEA_P(patch);
}

static void
refuse_other_value(BfBytes old_value, BfBytes patch)
{
	uint64 checksum = bf_stored_checksum(old_value);

	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("patch was made for another bloomfilter value"),
		errdetail("It applies to the value with checksum %016llx, and this one has %016llx.",
				  (unsigned long long) bf_patch_old_checksum(patch), (unsigned long long) checksum),
		bf_patch_new_checksum(patch) == checksum
			? errhint("This value is the patch's result, so the patch has been applied already.")
			: errhint(
				  "Apply patches in the order in which they were made, or fetch the whole filter."));
}

static void
refuse_invalid_patch(const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("invalid bloomfilter patch"), errdetail_internal("%s", detail),
			errhint("%s", hint));
}

static void
check_patch(BfStatus status, BfBytes old_value, BfBytes patch)
{
	switch (status)
	{
		case BF_OK:
			break;
		case BF_PATCH_FOR_OTHER_VALUE:
			refuse_other_value(old_value, patch);
			break;
		case BF_NOT_A_PATCH:
			refuse_invalid_patch("It does not start with the bytes \"" BF_PATCH_MAGIC "\".",
								 "Give the filter first, and then a result of bf_diff.");
			break;
		case BF_BAD_PATCH_VERSION:
			refuse_invalid_patch(psprintf("Its version is %d, and this release reads version %d.",
										  patch.data[BF_VERSION_OFFSET], BF_PATCH_VERSION),
								 "If a newer release made the patch, upgrade the extension.");
			break;
		case BF_DAMAGED_PATCH:
			refuse_invalid_patch("Its contents do not match its checksums.",
								 "The patch was cut short or damaged. Copy or make it again.");
			break;
		default:
			elog(ERROR, "unexpected bloomfilter status %d", (int) status);
	}
}

PG_FUNCTION_INFO_V1(bf_patch);
Datum
bf_patch(PG_FUNCTION_ARGS)
{
	BfBytes old_value = filter_argument(fcinfo, 0);
	BfBytes patch = bf_varlena_bytes(bf_detoast(PG_GETARG_DATUM(1)));
	size_t size;

	check_patch(bf_check_patch(old_value, patch, &size), old_value, patch);

	struct varlena *value = bf_new_varlena(size);

	check_patch(bf_apply_patch(old_value, patch, CurrentMemoryContext, (uint8 *) VARDATA(value)),
				old_value, patch);
	PG_RETURN_POINTER(value);
}

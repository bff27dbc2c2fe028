#include "binding/operations.h"

#include "binding/failure.h"
#include "core/format.h"
#include "core/key_type.h"
#include "core/memory.h"
#include "core/patch.h"
#include "core/unite.h"

/* Copies that borrow two filters' data. The core caches what it measures in the layer structs. */
typedef struct Pair
{
	BfFilter left, right;
} Pair;

static BfStatus
open_pair(const BfLoaded *a, const BfLoaded *b, Pair *pair)
{
	*pair = (Pair){0};
	BF_TRY(bf_filter_borrow(&a->filter, NULL, &pair->left));
	return bf_filter_borrow(&b->filter, NULL, &pair->right);
}

static void
close_pair(Pair *pair)
{
	bf_filter_clear(&pair->left);
	bf_filter_clear(&pair->right);
}

static bool
refuse_pair(const char *action, const char *reason)
{
	return bf_fail(BF_FAULT_VALUE, "cannot %s %s", action, reason);
}

/* A capacity that leaves room for the keys of both. */
static unsigned
common_capacity(Pair *pair)
{
	double keys = bf_filter_room_taken(&pair->left) + bf_filter_room_taken(&pair->right);
	double most = 8.0 * (double) (bf_written_size(&pair->left) + bf_written_size(&pair->right));

	return (unsigned) BF_MIN(1.25 * BF_MIN(keys, most) + 1, UINT32_MAX);
}

/* Whether `status` is BF_OK. If not, sets a message of the form "cannot `action` filters". */
static bool
check_pair(BfStatus status, const char *action, Pair *pair)
{
	const BfSettings *a = &pair->left.settings, *b = &pair->right.settings;
	BfKeyTypeName a_type, b_type;

	switch (status)
	{
		case BF_UNLIKE_KINDS:
			return bf_fail(BF_FAULT_VALUE, "cannot %s filters of the kinds %s and %s", action,
						   a->kind->name, b->kind->name);
		case BF_UNLIKE_KEY_TYPES:
			return bf_fail(BF_FAULT_TYPE, "cannot %s filters of the key types %s and %s", action,
						   bf_name_key_type(a->key_type.data, a_type),
						   bf_name_key_type(b->key_type.data, b_type));
		case BF_UNLIKE_HASH_KEYS:
			return refuse_pair(action, "filters with different hash keys");
		case BF_CANNOT_ESTIMATE_OVERLAP:
			return refuse_pair(action, "filters of this kind: use the kind blocked");
		case BF_IS_INTERSECTION:
			return refuse_pair(action, "an intersection: use the filters that were intersected");
		case BF_UNLIKE_SHAPES:
		case BF_TOO_FULL_TO_ESTIMATE:
		case BF_OVER_MAX_FPR:
			return bf_fail(BF_FAULT_VALUE,
						   "cannot %s filters %s: build both with the same settings and a capacity "
						   "such as %u",
						   action,
						   status == BF_UNLIKE_SHAPES ? "of different shapes"
						   : status == BF_OVER_MAX_FPR
							   ? "whose union would have a rate above max_fpr"
							   : "that are this full",
						   common_capacity(pair));
		default:
			return bf_check_status(status);
	}
}

static bool
allocate(size_t size, BfOutput *output)
{
	*output = (BfOutput){bf_host_alloc(NULL, size), size};
	if (output->data == NULL)
		return bf_check_status(BF_NO_MEMORY);
	bf_prefer_huge_pages(output->data, size);
	return true;
}

bool
bf_output_filter(const BfFilter *filter, BfOutput *value)
{
	if (!allocate(bf_written_size(filter), value))
		return false;
	bf_write(filter, value->data);
	return true;
}

static BfStatus
unite(BfUnion *all, Pair *pair, BfFilter *result)
{
	BF_TRY(bf_union_add(all, &pair->left));
	BF_TRY(bf_union_add(all, &pair->right));
	return bf_union_finish(all, NULL, result);
}

bool
bf_loaded_union(const BfLoaded *a, const BfLoaded *b, const double *max_fpr, BfOutput *value)
{
	BfFilter result = {0};
	BfUnion all;
	Pair pair;

	*value = (BfOutput){0};
	if (max_fpr != NULL && !(*max_fpr > 0 && *max_fpr <= 1))
		return bf_fail(BF_FAULT_VALUE, "max_fpr must be above 0 and at most 1, not {}");
	bf_union_start(&all, max_fpr != NULL ? *max_fpr : BF_DEFAULT_MAX_FPR, NULL, BF_NO_QUOTA);

	bool succeeded = bf_check_status(open_pair(a, b, &pair)) &&
					 check_pair(unite(&all, &pair, &result), "unite", &pair) &&
					 bf_output_filter(&result, value);

	bf_filter_clear(&result);
	bf_builder_clear(&all.builder);
	close_pair(&pair);
	return succeeded;
}

bool
bf_loaded_overlap(const BfLoaded *a, const BfLoaded *b, BfOverlap *overlap)
{
	Pair pair;
	bool succeeded = bf_check_status(open_pair(a, b, &pair)) &&
					 check_pair(bf_estimate_overlap(&pair.left, &pair.right, overlap),
								"estimate the overlap of", &pair);

	close_pair(&pair);
	return succeeded;
}

bool
bf_loaded_dense(const BfLoaded *loaded, BfOutput *value)
{
	BfFilter dense;

	*value = (BfOutput){0};

	bool succeeded = bf_check_status(bf_filter_borrow(&loaded->filter, NULL, &dense)) &&
					 bf_check_status(bf_make_dense(&dense)) && bf_output_filter(&dense, value);

	bf_filter_clear(&dense);
	return succeeded;
}

static BfBytes
value_of(const BfLoaded *loaded)
{
	return (BfBytes){loaded->value, loaded->size};
}

bool
bf_loaded_diff(const BfLoaded *old, const BfLoaded *new, BfOutput *patch)
{
	if (!allocate(new->size + BF_PATCH_OVERHEAD, patch))
		return false;
	if (bf_check_status(
			bf_make_patch(value_of(old), value_of(new), NULL, patch->data, &patch->size)))
		return true;
	bf_release(patch->data);
	*patch = (BfOutput){0};
	return false;
}

static bool
check_patch(BfStatus status)
{
	const BfFault fault = BF_FAULT_INVALID_FILTER;

	switch (status)
	{
		case BF_NOT_A_PATCH:
			return bf_fail(fault, "not a patch: give the bytes of bf_diff, which start with BLMP");
		case BF_BAD_PATCH_VERSION:
			return bf_fail(fault, "the patch's version is unknown: upgrade the client");
		case BF_DAMAGED_PATCH:
			return bf_fail(fault, "the patch was cut short or damaged, so fetch it again");
		case BF_PATCH_FOR_OTHER_VALUE:
			return bf_fail(fault, "the patch was made for another value: apply each patch once and "
								  "in order, or fetch the whole filter");
		default:
			return bf_check_status(status);
	}
}

bool
bf_loaded_patch(const BfLoaded *old, BfBytes patch, BfLoaded *result)
{
	size_t size;

	*result = (BfLoaded){0};
	return check_patch(bf_check_patch(value_of(old), patch, &size)) &&
		   bf_loaded_reserve(result, old->value, size) &&
		   check_patch(bf_apply_patch(value_of(old), patch, NULL, result->value)) &&
		   bf_loaded_open_validated(result, old->value);
}

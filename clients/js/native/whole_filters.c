/* The exports for whole filters. Those that make bytes return the one BfOutput, or 0. */
#include "exports.h"

#include "binding/operations.h"
#include "core/memory.h"

static BfOutput output;
static BfLoaded patched; /* owns the output after a patch */

void
EXPORT(releaseOutput)(void)
{
	if (patched.allocation == NULL)
		bf_release(output.data);
	bf_loaded_release(&patched);
	patched = (BfLoaded){0};
	output = (BfOutput){0};
}

BfOutput *
EXPORT(unite)(const BfLoaded *a, const BfLoaded *b, bool has_max_fpr, double max_fpr)
{
	return bf_loaded_union(a, b, has_max_fpr ? &max_fpr : NULL, &output) ? &output : NULL;
}

BfOverlap *
EXPORT(overlap)(const BfLoaded *a, const BfLoaded *b)
{
	static BfOverlap result;

	return bf_loaded_overlap(a, b, &result) ? &result : NULL;
}

BfOutput *
EXPORT(dense)(const BfLoaded *loaded)
{
	return bf_loaded_dense(loaded, &output) ? &output : NULL;
}

BfOutput *
EXPORT(diff)(const BfLoaded *old, const BfLoaded *new)
{
	return bf_loaded_diff(old, new, &output) ? &output : NULL;
}

BfOutput *
EXPORT(applyPatch)(const BfLoaded *old, const uint8_t *patch, size_t size)
{
	if (!bf_loaded_patch(old, (BfBytes){patch, size}, &patched))
	{
		releaseOutput();
		return NULL;
	}
	output = (BfOutput){patched.value, patched.size};
	return &output;
}

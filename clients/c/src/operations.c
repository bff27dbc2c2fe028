/* Union, overlap and patches. */
#include <math.h>
#include <stdlib.h>

#include "library.h"

bloomfilter *
bloomfilter_union(const bloomfilter *a, const bloomfilter *b, double max_fpr,
				  bloomfilter_error *error)
{
	BfOutput value;

	if (bf_loaded_union(&a->loaded, &b->loaded, max_fpr != 0 ? &max_fpr : NULL, &value))
		return bf_c_open_output(&value, error);
	bf_c_report_key(error, &(bloomfilter_key){BLOOMFILTER_KEY_FLOAT, .real = max_fpr});
	return NULL;
}

double
bloomfilter_overlap(const bloomfilter *a, const bloomfilter *b, bloomfilter_error *error)
{
	BfOverlap overlap;

	if (!bf_loaded_overlap(&a->loaded, &b->loaded, &overlap))
		return bf_c_report(error, "");
	return round(overlap.in_both);
}

double
bloomfilter_jaccard(const bloomfilter *a, const bloomfilter *b, bloomfilter_error *error)
{
	BfOverlap overlap;

	if (!bf_loaded_overlap(&a->loaded, &b->loaded, &overlap))
		return bf_c_report(error, "");
	return overlap.in_either > 0 ? overlap.in_both / overlap.in_either : NAN;
}

bloomfilter *
bloomfilter_dense(const bloomfilter *filter, bloomfilter_error *error)
{
	BfOutput value;

	bf_loaded_dense(&filter->loaded, &value);
	return bf_c_open_output(&value, error);
}

uint8_t *
bloomfilter_diff(const bloomfilter *before, const bloomfilter *after, size_t *size,
				 bloomfilter_error *error)
{
	BfOutput patch;

	if (!bf_loaded_diff(&before->loaded, &after->loaded, &patch))
	{
		bf_c_report(error, "");
		return NULL;
	}

	/* The patch had room for the whole value. */
	uint8_t *trimmed = realloc(patch.data, patch.size);

	*size = patch.size;
	return trimmed != NULL ? trimmed : patch.data;
}

bloomfilter *
bloomfilter_patch(const bloomfilter *before, const void *patch, size_t size,
				  bloomfilter_error *error)
{
	bloomfilter *after = malloc(sizeof(bloomfilter));

	if (after != NULL ? bf_loaded_patch(&before->loaded, (BfBytes){patch, size}, &after->loaded)
					  : bf_check_status(BF_NO_MEMORY))
		return after;
	bloomfilter_free(after);
	bf_c_report(error, "");
	return NULL;
}

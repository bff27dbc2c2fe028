/*
 * The SQL functions on whole filters. They only read their inputs, so threads may share those.
 */
#ifndef BF_BINDING_OPERATIONS_H
#define BF_BINDING_OPERATIONS_H

#include "binding/loaded.h"
#include "core/overlap.h"

/* A value or a patch. The caller frees `data` with bf_release. After a failure it is NULL. */
typedef struct BfOutput
{
	uint8_t *data;
	size_t size;
} BfOutput;

extern bool bf_output_filter(const BfFilter *filter, BfOutput *value);

/* bf_union. `max_fpr` is NULL for the default. */
extern bool bf_loaded_union(const BfLoaded *a, const BfLoaded *b, const double *max_fpr,
							BfOutput *value);

/* The numbers behind bf_overlap and bf_jaccard. */
extern bool bf_loaded_overlap(const BfLoaded *a, const BfLoaded *b, BfOverlap *overlap);

extern bool bf_loaded_dense(const BfLoaded *loaded, BfOutput *value);
extern bool bf_loaded_diff(const BfLoaded *old, const BfLoaded *new, BfOutput *patch);

/* Writes the result where it will be probed, which saves a copy. Release it after a failure too. */
extern bool bf_loaded_patch(const BfLoaded *old, BfBytes patch, BfLoaded *result);

#endif

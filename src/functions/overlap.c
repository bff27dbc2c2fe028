/* bf_intersect, bf_overlap and bf_jaccard. */
#include "common/value.h"

#include <math.h>

#include "core/overlap.h"
#include "common/errors.h"

PG_FUNCTION_INFO_V1(bf_intersect);
Datum
bf_intersect(PG_FUNCTION_ARGS)
{
	BfFilter left = bf_filter_from_datum(PG_GETARG_DATUM(0));
	BfFilter right = bf_filter_from_datum(PG_GETARG_DATUM(1));

	bf_check_pair(bf_intersect_with(&left, &right), "intersect", &left, &right);
	return bf_result_to_datum(&left);
}

static BfOverlap
overlap_of_arguments(FunctionCallInfo fcinfo)
{
	BfFilter left = bf_filter_from_datum(PG_GETARG_DATUM(0));
	BfFilter right = bf_filter_from_datum(PG_GETARG_DATUM(1));
	BfOverlap overlap;

	bf_check_pair(bf_estimate_overlap(&left, &right, &overlap), "estimate the overlap of", &left,
				  &right);
	return overlap;
}

PG_FUNCTION_INFO_V1(bf_overlap);
Datum
bf_overlap(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(round(overlap_of_arguments(fcinfo).in_both));
}

/* NULL for two empty filters, as avg is over no rows. */
PG_FUNCTION_INFO_V1(bf_jaccard);
Datum
bf_jaccard(PG_FUNCTION_ARGS)
{
	BfOverlap overlap = overlap_of_arguments(fcinfo);

	if (overlap.in_either == 0)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(overlap.in_both / overlap.in_either);
}

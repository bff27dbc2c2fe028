/* bf_intersect, bf_overlap and bf_jaccard. */
#include "functions/filter_store.h"

#include <math.h>

#include "core/overlap.h"
#include "common/errors.h"

/*
 * A query often compares one large filter with a small one in each row. So a filter that the query
 * has met before is neither read nor measured again. The result may borrow from the store, and so
 * is valid only while bf_store_epoch stays the same.
 */
static BfFilter
open_operand(BfStoreUser *user, Datum datum)
{
	struct varlena *value = bf_direct_varlena(datum);

	if (!bf_is_worth_an_entry(value))
		return bf_filter_from_datum(PointerGetDatum(value));

	BfStoreEntry *entry = bf_store_find(user, value);
	bool was_met = entry != NULL;
	BfFilter filter;

	if (was_met && !bf_is_plain(value))
		bf_store_prepare_probes(entry, 1);
	if (was_met && !bf_is_plain(value) && entry->bytes != NULL)
		bf_check(bf_filter_borrow(&entry->filter, CurrentMemoryContext, &filter), &filter);
	else
	{
		struct varlena *whole = bf_detoast(PointerGetDatum(value));

		filter = bf_filter_from_datum(PointerGetDatum(whole));
		entry = bf_store_enter(user, value, whole);
	}
	for (uint32 i = 0; was_met && i < bf_dense_layer_count(&filter); i++)
	{
		BfLayer *known = &entry->filter.layers[i];

		if (!known->measured)
			known->load = bf_measured_layer(&filter, i)->load;
		filter.layers[i].load = known->load;
		filter.layers[i].measured = known->measured = true;
	}
	return filter;
}

static void
open_operands(FunctionCallInfo fcinfo, BfFilter *left, BfFilter *right)
{
	BfStoreUser *user = bf_store_user_of_call(fcinfo);

	*left = open_operand(user, PG_GETARG_DATUM(0));

	uint64 epoch = bf_store_epoch;

	*right = open_operand(user, PG_GETARG_DATUM(1));
	if (bf_store_epoch != epoch)
		*left = bf_filter_from_datum(PG_GETARG_DATUM(0));
}

PG_FUNCTION_INFO_V1(bf_intersect);
Datum
bf_intersect(PG_FUNCTION_ARGS)
{
	BfFilter left, right;

	open_operands(fcinfo, &left, &right);
	bf_check_pair(bf_intersect_with(&left, &right), "intersect", &left, &right);
	return bf_result_to_datum(&left);
}

static BfOverlap
overlap_of_arguments(FunctionCallInfo fcinfo)
{
	BfFilter left, right;
	BfOverlap overlap;

	open_operands(fcinfo, &left, &right);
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

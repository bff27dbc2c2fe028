/* bf_union and bf_union_agg. */
#include "functions/union.h"

#include "core/request.h"
#include "core/unite.h"
#include "common/errors.h"
#include "functions/aggregate.h"
#include "functions/part_quota.h"
#include "functions/settings.h"

static double
max_fpr_argument(FunctionCallInfo fcinfo, int argument)
{
	if (argument >= PG_NARGS() || PG_ARGISNULL(argument))
		return BF_DEFAULT_MAX_FPR;

	double max_fpr = PG_GETARG_FLOAT8(argument);

	bf_require(max_fpr > 0 && max_fpr <= 1, "max_fpr", max_fpr, "above 0 and at most 1",
			   "Give the share of absent keys that the union may pass: 0.05 is 5%.");
	return max_fpr;
}

static void
take_input(BfUnion *all, BfFilter input)
{
	bf_check_pair(bf_union_add(all, &input), "unite", &all->builder.filter, &input);
}

static int
hint_over_max_fpr(const BfUnion *all, BfFilter *filter)
{
	if (all->limit.max_fpr == BF_DEFAULT_MAX_FPR && bf_union_has_looser_input(all))
		return errhint("Build every part with the settings of the strictest, which has fpr %g and "
					   "on_full \"%s\", or give a higher max_fpr.",
					   filter->settings.fpr, bf_on_full_name(filter->settings.on_full));
	if (filter->settings.kind->unite_within == NULL)
		return errhint("The rates of %s filters add up. Build one from all the keys, or the parts "
					   "with a lower fpr and then give a higher max_fpr.",
					   filter->settings.kind->name);
	return errhint("Build every part with one capacity that covers them all, such as %.0f, or give "
				   "a higher max_fpr.",
				   bf_suggested_capacity(bf_filter_room_taken(filter)));
}

Datum
bf_union_result(BfUnion *all)
{
	BfFilter result;
	BfStatus status = bf_union_finish(all, CurrentMemoryContext, &result);

	if (status == BF_OVER_MAX_FPR)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("union of bloomfilters would pass %.3g of absent keys, above max_fpr %g",
					   bf_filter_rate(&result), bf_union_max_fpr(all)),
				hint_over_max_fpr(all, &result));
	bf_check(status, &result);

	Datum datum = bf_filter_to_datum(&result);

	bf_filter_clear(&result);
	return datum;
}

PG_FUNCTION_INFO_V1(bf_union);
Datum
bf_union(PG_FUNCTION_ARGS)
{
	BfUnion all;

	bf_union_start(&all, max_fpr_argument(fcinfo, 2), CurrentMemoryContext, BF_NO_QUOTA);
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	take_input(&all, bf_filter_from_datum(PG_GETARG_DATUM(0)));
	take_input(&all, bf_filter_from_datum(PG_GETARG_DATUM(1)));
	return bf_union_result(&all);
}

/* The aggregate's state, which is made at the first input that is not NULL. */
static BfUnion *
state_for(FunctionCallInfo fcinfo, double max_fpr)
{
	BfUnion *all = PG_ARGISNULL(0) ? NULL : (BfUnion *) PG_GETARG_POINTER(0);

	if (all == NULL)
	{
		MemoryContext context = bf_aggregate_context(fcinfo);

		all = MemoryContextAlloc(context, sizeof(BfUnion));
		bf_union_start(all, max_fpr, context, bf_part_quota(bf_aggregate_parts(fcinfo)));
	}
	else if (max_fpr != all->limit.max_fpr)
		bf_refuse_varying_settings("bf_union_agg");
	return all;
}

/* An input goes away with its row, so whatever the union has borrowed from it is copied. */
static void
keep_borrowed(BfUnion *all, const BfSettings *before)
{
	BfFilter *filter = &all->builder.filter;

	if (filter->settings.key_type.data != before->key_type.data ||
		filter->settings.hash_key.data != before->hash_key.data)
		bf_keep_settings(&filter->settings, filter->arena);
	bf_check(bf_own_all_layers(filter), filter);
}

PG_FUNCTION_INFO_V1(bf_union_agg_step);
Datum
bf_union_agg_step(PG_FUNCTION_ARGS)
{
	double max_fpr = max_fpr_argument(fcinfo, 2);

	if (PG_ARGISNULL(1))
		return bf_first_argument(fcinfo);

	BfUnion *all = state_for(fcinfo, max_fpr);
	BfSettings before = all->builder.filter.settings;
	FmgrInfo *site = fcinfo->flinfo;

	if (unlikely(site->fn_extra == NULL))
		site->fn_extra = MemoryContextAllocZero(site->fn_mcxt, sizeof(BfParsedHeader));
	take_input(all, *bf_reread_filter(site->fn_extra, PG_GETARG_DATUM(1), site->fn_mcxt));
	keep_borrowed(all, &before);
	PG_RETURN_POINTER(all);
}

PG_FUNCTION_INFO_V1(bf_union_agg_serialize);
Datum
bf_union_agg_serialize(PG_FUNCTION_ARGS)
{
	BfUnion *all = (BfUnion *) PG_GETARG_POINTER(0);

	PG_RETURN_BYTEA_P(bf_serialize_part(&all->builder, all->limit));
}

void
bf_merge_union_part(BfUnion *all, BfPart *part)
{
	BfSettings before = all->builder.filter.settings;

	if (part->union_limit.max_fpr != all->limit.max_fpr)
		bf_refuse_varying_settings("bf_union_agg");
	bf_check_pair(bf_union_merge(all, &part->filter, part->union_limit), "unite",
				  &all->builder.filter, &part->filter);
	keep_borrowed(all, &before);
	bf_merge_part_hashes(&all->builder, part);
}

/* The second argument is a BfPart, from bf_agg_deserialize. */
PG_FUNCTION_INFO_V1(bf_union_agg_combine);
Datum
bf_union_agg_combine(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(1))
		return bf_first_argument(fcinfo);

	BfPart *part = (BfPart *) PG_GETARG_POINTER(1);
	BfUnion *all = state_for(fcinfo, part->union_limit.max_fpr);

	bf_merge_union_part(all, part);
	PG_RETURN_POINTER(all);
}

PG_FUNCTION_INFO_V1(bf_union_agg_final);
Datum
bf_union_agg_final(PG_FUNCTION_ARGS)
{
	return bf_union_result((BfUnion *) PG_GETARG_POINTER(0));
}

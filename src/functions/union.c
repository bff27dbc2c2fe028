/* bf_union, bf_union_agg and bf_intersect. */
#include "functions/aggregate.h"

#include "core/request.h"
#include "core/unite.h"
#include "common/errors.h"
#include "functions/settings.h"

#define DEFAULT_MAX_FPR 0

typedef struct Union
{
	BfFilter filter;
	double max_fpr;
	int64 filled_inputs; /* those with keys */
	double loosest_limit; /* the highest default max_fpr among those */
} Union;

static double
max_fpr_argument(FunctionCallInfo fcinfo, int argument)
{
	if (argument >= PG_NARGS() || PG_ARGISNULL(argument))
		return DEFAULT_MAX_FPR;

	double max_fpr = PG_GETARG_FLOAT8(argument);

	bf_require(max_fpr > 0 && max_fpr <= 1, "max_fpr", max_fpr, "above 0 and at most 1",
			   "Give the share of absent keys that the union may pass: 0.05 is 5%.");
	return max_fpr;
}

static Union
start_union(double max_fpr, MemoryContext context)
{
	return (Union){.filter = bf_empty_filter(&bf_default_settings, context), .max_fpr = max_fpr};
}

static void
take_input(Union *all, Datum datum)
{
	BfFilter input = bf_filter_from_datum(datum);

	bf_check_pair(bf_unite(&all->filter, &input), "unite", &all->filter, &input);
	if (input.layer_count > 0)
	{
		all->filled_inputs++;
		all->loosest_limit = Max(all->loosest_limit, bf_default_max_fpr(&input.settings));
	}
	Assert((all->filter.layer_count > 0) == (all->filled_inputs > 0));
}

/* Was an input with keys built under looser settings than the union has? */
static bool
has_looser_input(const Union *all)
{
	return all->loosest_limit > bf_default_max_fpr(&all->filter.settings);
}

static int
hint_over_max_fpr(Union *all)
{
	BfFilter *filter = &all->filter;

	if (all->max_fpr == DEFAULT_MAX_FPR && has_looser_input(all))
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

static Datum
union_result(Union *all)
{
	BfFilter *filter = &all->filter;
	double max_fpr = all->max_fpr;

	/* One filter alone keeps whatever rate it was once allowed, unless an empty one is stricter. */
	if (max_fpr == DEFAULT_MAX_FPR)
		max_fpr = all->filled_inputs > 1 || has_looser_input(all)
					  ? bf_default_max_fpr(&filter->settings)
					  : 1;
	if (max_fpr < 1 && bf_filter_rate(filter) > max_fpr)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("union of bloomfilters would pass %.3g of absent keys, above max_fpr %g",
					   bf_filter_rate(filter), max_fpr),
				hint_over_max_fpr(all));
	return bf_filter_to_datum(filter);
}

PG_FUNCTION_INFO_V1(bf_union);
Datum
bf_union(PG_FUNCTION_ARGS)
{
	Union all = start_union(max_fpr_argument(fcinfo, 2), CurrentMemoryContext);

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	take_input(&all, PG_GETARG_DATUM(0));
	take_input(&all, PG_GETARG_DATUM(1));
	return union_result(&all);
}

PG_FUNCTION_INFO_V1(bf_union_agg_step);
Datum
bf_union_agg_step(PG_FUNCTION_ARGS)
{
	MemoryContext context = bf_aggregate_context(fcinfo);
	Union *all = PG_ARGISNULL(0) ? NULL : (Union *) PG_GETARG_POINTER(0);
	double max_fpr = max_fpr_argument(fcinfo, 2);

	if (!PG_ARGISNULL(1))
	{
		if (all == NULL)
		{
			all = MemoryContextAlloc(context, sizeof(Union));
			*all = start_union(max_fpr, context);
		}
		else if (max_fpr != all->max_fpr)
			bf_refuse_varying_settings("bf_union_agg");

		bool may_take_settings = all->filter.layer_count == 0;

		/* The input goes away with its row, so whatever the union borrowed is copied. */
		take_input(all, PG_GETARG_DATUM(1));
		if (may_take_settings)
			bf_keep_settings(&all->filter.settings, context);
		bf_check(bf_own_all_layers(&all->filter), &all->filter);
	}
	fcinfo->isnull = all == NULL;
	PG_RETURN_POINTER(all);
}

PG_FUNCTION_INFO_V1(bf_union_agg_final);
Datum
bf_union_agg_final(PG_FUNCTION_ARGS)
{
	return union_result((Union *) PG_GETARG_POINTER(0));
}

PG_FUNCTION_INFO_V1(bf_intersect);
Datum
bf_intersect(PG_FUNCTION_ARGS)
{
	BfFilter left = bf_filter_from_datum(PG_GETARG_DATUM(0));
	BfFilter right = bf_filter_from_datum(PG_GETARG_DATUM(1));

	bf_check_pair(bf_intersect_with(&left, &right), "intersect", &left, &right);
	return bf_filter_to_datum(&left);
}

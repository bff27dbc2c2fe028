#include "planner/selectivity.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "core/growth.h"
#include "functions/filter_cache.h"
#include "functions/info.h"
#include "planner/hoist.h"

/* The default for a filter that the planner cannot see. People probe to drop most rows. */
#define DEFAULT_PROBE_SELECTIVITY 0.1

/*
 * The fraction of a column's `distinct` values that pass. Like eqjoinsel, it assumes that the
 * smaller set is contained in the larger.
 */
static double
containment_selectivity(double keys, double fpr, double distinct)
{
	double present = Min(keys / Max(distinct, 1), 1);

	return present + (1 - present) * fpr;
}

/* Reads those settings of a bf_agg call that are Consts and affect its false-positive rate. */
static BfSettings
constant_settings(const Aggref *build)
{
	BfSettings settings = bf_default_settings;
	int count = list_length(build->aggargtypes);
	Expr *last = list_nth_node(TargetEntry, build->args, count - 1)->expr;

	if (count == 1 || !IsA(last, Const) || ((Const *) last)->constisnull)
		return settings;

	Datum value = ((Const *) last)->constvalue;

	if (((Const *) last)->consttype == build->aggtype)
		return bf_filter_from_datum(value).settings;
	if (count == 3 && DatumGetFloat8(value) > 0 && DatumGetFloat8(value) < 1)
		settings.fpr = DatumGetFloat8(value);
	return settings;
}

/*
 * If `filter` is the Param of an InitPlan (SELECT bf_agg(key) FROM ...), estimates its distinct
 * keys and sets `*fpr` to its false-positive rate. Returns -1 for any other expression.
 */
static double
keys_in_subquery(PlannerInfo *root, Expr *filter, double *fpr)
{
	PlannerInfo *subquery = bf_init_plan_root(root, filter);

	if (subquery == NULL)
		return -1;

	Node *result = (Node *) linitial_node(TargetEntry, subquery->parse->targetList)->expr;

	if (!bf_is_build_aggregate(result) || subquery->parse->groupClause != NIL)
		return -1;

	int relid;
	RelOptInfo *input = subquery->join_rel_list != NIL ? llast(subquery->join_rel_list)
						: bms_get_singleton_member(subquery->all_baserels, &relid)
							? find_base_rel(subquery, relid)
							: NULL;
	Expr *key = linitial_node(TargetEntry, ((Aggref *) result)->args)->expr;
	BfSettings settings = constant_settings((Aggref *) result);

	*fpr = bf_first_layer_budget(&settings);
	return input != NULL ? estimate_num_groups(subquery, list_make1(key), input->rows, NULL, NULL)
						 : -1;
}

/* Statistics can hold 20,000 values and a filter 1,024 layers, so this checks for interrupts. */
static bool
may_contain(BfOpenFilter *open, Datum key)
{
	CHECK_FOR_INTERRUPTS();
	return bf_open_filter_may_contain(open, key);
}

/*
 * Probes the histogram's bounds as a sample of the column. The sample is small, so it replaces
 * `guess` only if the two differ by more than about two standard deviations.
 */
static double
histogram_probe_selectivity(VariableStatData *column, BfOpenFilter *open, double guess)
{
	AttStatsSlot bounds;
	int passed = 0;

	if (!get_attstatsslot(&bounds, column->statsTuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
						  ATTSTATSSLOT_VALUES))
		return guess;
	for (int i = 0; i < bounds.nvalues; i++)
		passed += may_contain(open, bounds.values[i]);

	double expected = guess * bounds.nvalues;

	if (fabs(passed - expected) > 2 * sqrt(expected * (1 - guess)) + 1)
		guess = (passed + 0.5) / (bounds.nvalues + 1);
	free_attstatsslot(&bounds);
	return guess;
}

/*
 * Probes each entry of the MCV list. The filter's remaining keys are assumed to be spread over the
 * column's other values.
 */
static double
statistics_selectivity(VariableStatData *column, BfOpenFilter *open, const BfInfo *info,
					   double distinct, double not_null)
{
	double keys = info->cardinality_bound;
	double passing = 0;
	AttStatsSlot common;

	if (get_attstatsslot(&common, column->statsTuple, STATISTIC_KIND_MCV, InvalidOid,
						 ATTSTATSSLOT_VALUES | ATTSTATSSLOT_NUMBERS))
	{
		for (int i = 0; i < common.nvalues; i++)
		{
			bool passes = may_contain(open, common.values[i]);

			passing += passes ? common.numbers[i] : 0;
			not_null -= common.numbers[i];
			keys -= passes;
		}
		distinct -= common.nvalues;
		free_attstatsslot(&common);
	}

	double guess = containment_selectivity(Max(keys, 0), info->fpr, distinct);

	return passing + Max(not_null, 0) * histogram_probe_selectivity(column, open, guess);
}

static double
constant_filter_selectivity(Datum datum, VariableStatData *column, BfSqlType type, double distinct,
							double not_null)
{
	/* This runs once for each partition, so it goes through the cache to read the filter once. */
	BfFilterCache *cache = bf_new_filter_cache(CurrentMemoryContext, type);
	BfDescription filter = bf_describe(&cache->user, datum);

	/*
	 * Probe the statistics only if hashing a value cannot raise an error, and the user may read the
	 * column. Otherwise the estimate would reveal which values it holds.
	 */
	if (HeapTupleIsValid(column->statsTuple) && column->acl_ok &&
		bf_always_hashes(&filter.settings, type) && getBaseType(column->atttype) == type.oid)
		return statistics_selectivity(column, bf_open_filter(cache, datum, SIZE_MAX), &filter.info,
									  distinct, not_null);
	return not_null *
		   containment_selectivity(filter.info.cardinality_bound, filter.info.fpr, distinct);
}

Selectivity
bf_probe_selectivity(PlannerInfo *root, const BfProbeCall *call, int var_relid)
{
	VariableStatData column;
	bool distinct_is_guess;

	examine_variable(root, (Node *) call->key, var_relid, &column);

	double distinct = get_variable_numdistinct(&column, &distinct_is_guess);
	double not_null = HeapTupleIsValid(column.statsTuple)
						  ? 1 - ((Form_pg_statistic) GETSTRUCT(column.statsTuple))->stanullfrac
						  : 1;
	Selectivity selectivity = not_null * DEFAULT_PROBE_SELECTIVITY;
	Const *filter = bf_constant_filter(root, call->filter);

	if (filter != NULL && filter->constisnull)
		selectivity = 0;
	else if (filter != NULL && !distinct_is_guess)
		selectivity = constant_filter_selectivity(
			filter->constvalue, &column,
			bf_try_sql_type(exprType((Node *) call->key), call->collation), distinct, not_null);
	else if (!distinct_is_guess)
	{
		double fpr = BF_DEFAULT_FPR;
		double keys = keys_in_subquery(root, call->filter, &fpr);

		if (keys >= 0)
			selectivity = not_null * containment_selectivity(keys, fpr, distinct);
	}
	ReleaseVariableStats(column);
	CLAMP_PROBABILITY(selectivity);
	return selectivity;
}

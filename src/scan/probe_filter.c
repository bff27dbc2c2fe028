#include "scan/probe_filter.h"

#include <float.h>

#include "executor/executor.h"
#include "utils/rel.h"

#include "functions/filter_cache.h"
#include "planner/once.h"
#include "scan/page_keys.h"
#include "scan/probe_clause.h"

/* When we open a stored filter for one page, we tell the cache to expect this many pages. */
#define EXPECTED_PAGES 16

/* What a hash key adds to the cost of a test. */
#define HMAC_COST 250

typedef struct ProbeFilter
{
	BfScanFilter base;
	BfProbeClause clause;
	BfPageKeys keys;
	BfFilterCache *cache;
	ExprState *expression;
	ExprContext *context; /* holds the filter until the scan restarts */

	bool evaluated;
	bool is_null;
	bool is_keyed;
	bool row_by_row;
	Datum value;
	uint64 probes;
	BfOpenFilter *copy; /* valid while bf_store_epoch is `copy_epoch` */
	uint64 copy_epoch;
} ProbeFilter;

static bool
may_evaluate(const ProbeFilter *filter)
{
	Expr *expression = filter->clause.call.filter;

	return bf_may_evaluate_early(&filter->base, expression, filter->context) ||
		   bf_once_is_computed(expression, filter->context->ecxt_per_query_memory);
}

static void
evaluate_filter(ProbeFilter *filter)
{
	filter->value =
		ExecEvalExprSwitchContext(filter->expression, filter->context, &filter->is_null);
	filter->evaluated = true;
	filter->row_by_row = false;
	if (filter->is_null)
		return;

	const BfSettings *settings = &bf_open_filter(filter->cache, filter->value, 0)->filter.settings;

	filter->is_keyed = settings->hash_key.size > 0;

	/* A filter with no key type is empty, and answers for any type that can be a key. */
	filter->row_by_row = settings->key_type.size == 0
							 ? filter->keys.type.code == BF_KEY_NONE
							 : !bf_page_keys_always_hash(&filter->keys, settings);
}

static BfOpenFilter *
open_for(ProbeFilter *filter, int probes)
{
	if (filter->copy != NULL && filter->copy_epoch == bf_store_epoch)
		return filter->copy;

	BfOpenFilter *open =
		bf_open_filter(filter->cache, filter->value, (size_t) probes * EXPECTED_PAGES);

	filter->probes += probes;
	if (!bf_is_worth_a_copy(filter->cache, open, filter->probes))
		return open;

	/*
	 * In a value as the server holds it, half of all blocks straddle two cache lines. Finding the
	 * copy again costs as much as making it, so the count starts over.
	 */
	filter->probes = 0;
	filter->copy = bf_open_aligned_copy(filter->cache, filter->value);
	filter->copy_epoch = bf_store_epoch;
	return filter->copy != NULL ? filter->copy : open;
}

/* The average cost of probing with one of the keys that were just read. */
static double
key_cost(const ProbeFilter *filter, int count)
{
	double cost = filter->base.cost + (filter->is_keyed ? HMAC_COST : 0);

	for (int i = 0; i < filter->keys.column_count; i++)
		cost += bf_column_length_cost(&filter->keys.columns[i], count);
	return cost;
}

static BfVerdict
test(BfScanFilter *base, BfPage *page, bool *keep)
{
	ProbeFilter *filter = (ProbeFilter *) base;
	const bool *keeps = filter->clause.keeps;
	int count = page->count;

	Assert(count <= BF_PAGE_ROWS);
	if (!filter->evaluated && may_evaluate(filter))
		evaluate_filter(filter);
	if (!filter->evaluated || filter->row_by_row)
		return BF_ROW_BY_ROW;
	if (filter->is_null)
	{
		memset(keep, keeps[BF_UNKNOWN], count);
		return BF_TESTED;
	}

	const bool *nulls = bf_read_keys(&filter->keys, page);

	if (base->affordable_cost < DBL_MAX && key_cost(filter, count) > base->affordable_cost)
		return BF_ROW_BY_ROW;

	BfOpenFilter *open = open_for(filter, count);
	uint64_t staged[BF_PAGE_ROWS];

	if (open->filter.layer_count == 0)
		memset(keep, false, count);
	else
	{
		bf_stage_page(&filter->keys, &open->hasher, page, staged);
		bf_open_filter_probe(open, staged, count, keep);
	}
	if (nulls != NULL || keeps[BF_ABSENT] || !keeps[BF_PRESENT])
	{
		for (int i = 0; i < count; i++)
			keep[i] = keeps[nulls != NULL && nulls[i] ? BF_UNKNOWN : keep[i]];
	}
	return BF_TESTED;
}

static void
rescan(BfScanFilter *base, const Bitmapset *changed_parameters)
{
	ProbeFilter *filter = (ProbeFilter *) base;

	ResetExprContext(filter->context);
	base->reached = false;
	filter->evaluated = false;
	filter->probes = 0;
	filter->copy = NULL;
}

BfScanFilter *
bf_new_probe_filter(ScanState *scan, Expr *clause)
{
	ProbeFilter *filter = palloc0(sizeof(ProbeFilter));
	const BfProbeCall *call = &filter->clause.call;
	Index relid = ((Scan *) scan->ps.plan)->scanrelid;

	if (!bf_match_probe_clause(clause, relid, &filter->clause))
		elog(ERROR, "Bloom Scan was given a clause that is not a probe");
	bf_require_execute(filter->clause.function, OBJECT_FUNCTION);
	bf_page_keys_init(&filter->keys, call->key, call->collation);
	bf_page_keys_bind(&filter->keys, RelationGetDescr(scan->ss_currentRelation),
					  bf_key_columns(call->key, relid));
	filter->cache = bf_new_filter_cache(CurrentMemoryContext, filter->keys.type);
	filter->expression = ExecInitExpr(call->filter, &scan->ps);
	filter->context = CreateExprContext(scan->ps.state);
	filter->base = (BfScanFilter){.test = test,
								  .rescan = rescan,
								  .label = "Bloom Filter",
								  .clauses = list_make1(clause),
								  .cost = bf_key_cost(filter->keys.type.code) / 2};
	return &filter->base;
}

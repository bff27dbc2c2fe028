#include "scan/scan_explain.h"

#include "nodes/makefuncs.h"

static void
explain_counters(const BfScanFilter *filter, ExplainState *explain)
{
	const uint64 *counters = filter->counters;

	if (filter->clauses == NIL)
		ExplainPropertyUInteger("Size", "bytes", counters[BF_LARGEST_SIZE], explain);
	ExplainPropertyUInteger("Rows Tested", NULL, counters[BF_ROWS_TESTED], explain);
	ExplainPropertyUInteger("Rows Removed", NULL, counters[BF_ROWS_REMOVED], explain);
	if (filter->clauses == NIL)
		ExplainPropertyBool("Switched Off", counters[BF_ROWS_BYPASSED] > 0, explain);
	if (counters[BF_ROWS_BYPASSED] > 0)
		ExplainPropertyUInteger("Rows Bypassed", NULL, counters[BF_ROWS_BYPASSED], explain);
}

/*
 * Only a parallel-aware node has shared memory for its filters' counters. When workers run a whole
 * scan each, the server's instrumentation still sums what all of its filters did together.
 */
static bool
lacks_workers_counters(const PlanState *node)
{
	return node->worker_instrument != NULL && !node->plan->parallel_aware;
}

void
bf_explain_totals(const Instrumentation *totals, ExplainState *explain)
{
	ExplainPropertyUInteger("Rows Tested", NULL, (uint64) totals->ntuples2, explain);
	ExplainPropertyUInteger("Rows Removed", NULL, (uint64) totals->nfiltered2, explain);
}

void
bf_scan_explain(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	BfScanState *scan = (BfScanState *) node;
	bool only_totals = lacks_workers_counters(&node->ss.ps);
	bool has_counters = explain->analyze && !scan->plan.hides_counters;
	int text_indent = explain->format == EXPLAIN_FORMAT_TEXT;

	ExplainOpenGroup("Bloom Filters", "Bloom Filters", false, explain);
	for (int i = 0; i < scan->filter_count; i++)
	{
		BfScanFilter *filter = scan->filters[i];

		ExplainOpenGroup("Bloom Filter", NULL, true, explain);
		if (filter->clauses == NIL)
			filter->explain(filter, &node->ss.ps, ancestors, explain);
		else
			ExplainPropertyText(filter->label,
								bf_deparse((Node *) make_ands_explicit(filter->clauses),
										   &node->ss.ps, ancestors, explain),
								explain);
		explain->indent += text_indent;
		if (has_counters && !only_totals)
			explain_counters(filter, explain);
		else if (has_counters && scan->filter_count == 1)
			bf_explain_totals(node->ss.ps.instrument, explain);
		explain->indent -= text_indent;
		ExplainCloseGroup("Bloom Filter", NULL, true, explain);
	}
	ExplainCloseGroup("Bloom Filters", "Bloom Filters", false, explain);
	if (has_counters && only_totals && scan->filter_count > 1)
		ExplainPropertyUInteger("Rows Removed by Bloom Filters", NULL,
								(uint64) node->ss.ps.instrument->nfiltered2, explain);
}

#include "scan/scan_node.h"

#include "commands/explain.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
#include "utils/ruleutils.h"

#include "join/join_filter.h"

static char *
deparse(Node *expression, PlanState *node, List *ancestors, ExplainState *explain)
{
	List *context = set_deparse_context_plan(explain->deparse_cxt, node->plan, ancestors);
	bool names_tables = explain->verbose || ((Scan *) node->plan)->scanrelid == 0;

	return deparse_expression(expression, context, names_tables, false);
}

/* The number is the same at both ends of a filter. */
void
bf_explain_join_keys(List *description, PlanState *node, List *ancestors, ExplainState *explain)
{
	char *keys = deparse(list_nth(description, BF_JOIN_KEYS), node, ancestors, explain);
	int number = intVal(list_nth(description, BF_JOIN_NUMBER));

	if (explain->format == EXPLAIN_FORMAT_TEXT)
	{
		ExplainPropertyText(psprintf("Bloom Join Filter %d", number), keys, explain);
		return;
	}
	ExplainPropertyInteger("Bloom Join Filter", NULL, number, explain);
	ExplainPropertyText("Bloom Keys", keys, explain);
}

static void
explain_counters(const BfScanFilter *filter, ExplainState *explain)
{
	const uint64 *counters = filter->counters;

	if (filter->join != NIL)
		ExplainPropertyUInteger("Size", "bytes", counters[BF_LARGEST_SIZE], explain);
	ExplainPropertyUInteger("Rows Tested", NULL, counters[BF_ROWS_TESTED], explain);
	ExplainPropertyUInteger("Rows Removed", NULL, counters[BF_ROWS_REMOVED], explain);
	if (filter->join != NIL)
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

static void
explain_totals(const Instrumentation *totals, ExplainState *explain)
{
	ExplainPropertyUInteger("Rows Tested", NULL, (uint64) totals->ntuples2, explain);
	ExplainPropertyUInteger("Rows Removed", NULL, (uint64) totals->nfiltered2, explain);
}

void
bf_scan_explain(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	BfScanState *scan = (BfScanState *) node;
	bool only_totals = lacks_workers_counters(&node->ss.ps);
	int text_indent = explain->format == EXPLAIN_FORMAT_TEXT;

	ExplainOpenGroup("Bloom Filters", "Bloom Filters", false, explain);
	for (int i = 0; i < scan->filter_count; i++)
	{
		const BfScanFilter *filter = scan->filters[i];

		ExplainOpenGroup("Bloom Filter", NULL, true, explain);
		if (filter->join != NIL)
			bf_explain_join_keys(filter->join, &node->ss.ps, ancestors, explain);
		else
			ExplainPropertyText("Bloom Filter",
								deparse((Node *) filter->clause, &node->ss.ps, ancestors, explain),
								explain);
		explain->indent += text_indent;
		if (explain->analyze && !only_totals)
			explain_counters(filter, explain);
		else if (explain->analyze && scan->filter_count == 1)
			explain_totals(node->ss.ps.instrument, explain);
		explain->indent -= text_indent;
		ExplainCloseGroup("Bloom Filter", NULL, true, explain);
	}
	ExplainCloseGroup("Bloom Filters", "Bloom Filters", false, explain);
	if (explain->analyze && only_totals && scan->filter_count > 1)
		ExplainPropertyUInteger("Rows Removed by Bloom Filters", NULL,
								(uint64) node->ss.ps.instrument->nfiltered2, explain);
}

#include "scan/scan_node.h"

#include <float.h>

#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "utils/rel.h"

#include "join/join_filter.h"
#include "scan/scan.h"

#define PAGES_BETWEEN_SORTS 32

/* Storing a row in a slot and evaluating a simple qual, in the units of BfScanFilter.cost. */
#define QUAL_COST 7

typedef struct BfCondition
{
	ExprState *test;
	BfScanFilter *filter; /* NULL unless it is a probe */
} BfCondition;

static CustomScan *
plan_of(const BfScanState *scan)
{
	return (CustomScan *) scan->custom.ss.ps.plan;
}

/*
 * Before 16 the server gives every custom scan a virtual slot, and compiles expressions for that.
 */
static void
use_buffer_slot(ScanState *scan)
{
#if PG_VERSION_NUM < 160000
	scan->ps.subPlan = NIL;
	ExecInitScanTupleSlot(scan->ps.state, scan, RelationGetDescr(scan->ss_currentRelation),
						  &TTSOpsBufferHeapTuple);
	ExecAssignScanProjectionInfo(scan);
	scan->ps.qual = ExecInitQual(scan->ps.plan->qual, &scan->ps);
#endif
}

static void
begin(CustomScanState *node, EState *estate, int flags)
{
	BfScanState *scan = (BfScanState *) node;
	CustomScan *plan = plan_of(scan);
	List *probes = list_nth(plan->custom_private, BF_SCAN_PROBES);
	List *joins = list_nth(plan->custom_private, BF_SCAN_JOIN_FILTERS);
	size_t room = (list_length(probes) + list_length(joins)) * sizeof(BfScanFilter *);
	ListCell *cell;

	use_buffer_slot(&node->ss);
	scan->reader.relation = node->ss.ss_currentRelation;
	scan->reader.snapshot = estate->es_snapshot;
	scan->reader.slot = node->ss.ss_ScanTupleSlot;

	/* A recheck of a changed row tests it against all conditions, as a plain scan would. */
	if (estate->es_epq_active != NULL)
	{
		node->ss.ps.qual = ExecInitQual(plan->custom_exprs, &node->ss.ps);
		return;
	}
	scan->filters = palloc(room);
	foreach(cell, probes)
		scan->filters[scan->filter_count++] =
			bf_new_probe_filter(&node->ss, list_nth(plan->custom_exprs, lfirst_int(cell)));
	foreach(cell, joins)
		scan->filters[scan->filter_count++] = bf_new_join_filter(&node->ss, lfirst(cell));
	scan->by_yield = memcpy(palloc(room), scan->filters, room);

	/* Of two copies of a hashed subquery, older servers refresh only one at a rescan. */
	scan->always_row_by_row = probes != NIL && contain_subplans((Node *) plan->scan.plan.qual);
}

static double
yield(const BfScanFilter *filter)
{
	return filter->recently_removed / (filter->recently_tested + 1) / filter->cost;
}

static void
sort_filters(BfScanState *scan)
{
	BfScanFilter **order = scan->by_yield;

	for (int i = 1; i < scan->filter_count; i++)
	{
		BfScanFilter *filter = order[i];
		int place = i;

		for (; place > 0 && yield(order[place - 1]) < yield(filter); place--)
			order[place] = order[place - 1];
		order[place] = filter;
	}
	for (int i = 0; i < scan->filter_count; i++)
	{
		order[i]->recently_tested /= 2;
		order[i]->recently_removed /= 2;
	}
	scan->recently_formed /= 2;
	scan->recently_qualified /= 2;
}

static void
count_test(BfScanState *scan, BfScanFilter *filter, int tested, int removed)
{
	filter->counters[BF_ROWS_TESTED] += tested;
	filter->counters[BF_ROWS_REMOVED] += removed;
	filter->recently_tested += tested;
	filter->recently_removed += removed;
	InstrCountTuples2(scan, tested);
	InstrCountFiltered2(scan, removed);
}

/*
 * A filter that goes before the qual hashes keys of rows that the qual would have rejected. That
 * must cost less than evaluating the qual does.
 */
static double
affordable_key_cost(const BfScanState *scan)
{
	if (scan->custom.ss.ps.qual == NULL)
		return DBL_MAX;
	return QUAL_COST / (1 - scan->recently_qualified / (scan->recently_formed + 1));
}

static void
apply_filter(BfScanState *scan, BfScanFilter *filter)
{
	BfPage *page = &scan->reader.page;
	bool keep[BF_PAGE_ROWS];
	int tested = page->count;

	filter->affordable_cost = affordable_key_cost(scan);
	filter->verdict = filter->test(filter, page, keep);
	scan->row_by_row |= filter->verdict == BF_ROW_BY_ROW;
	scan->awaits_filter |= filter->verdict == BF_NOT_READY && scan->pages_filtered == 1;
	if (filter->verdict == BF_TESTED)
	{
		bf_keep_rows(page, keep);
		count_test(scan, filter, tested, tested - page->count);
	}
}

/*
 * A hash join may fetch one outer row before it builds its hash table. This gives its filter the
 * rest of that row's page.
 */
static pg_noinline void
filter_rest_of_page(BfScanState *scan)
{
	BfPage *page = &scan->reader.page;
	bool unread[BF_PAGE_ROWS];

	for (int i = 0; i < page->count; i++)
		unread[i] = i > scan->position;
	bf_keep_rows(page, unread);
	scan->position = -1;
	scan->awaits_filter = false;
	for (int i = 0; i < scan->filter_count && page->count > 0; i++)
	{
		if (scan->by_yield[i]->verdict == BF_NOT_READY)
			apply_filter(scan, scan->by_yield[i]);
	}
}

/* Reads a page and applies the filters, which may leave no row. False at the end. */
static bool
filter_next_page(BfScanState *scan, ScanDirection direction)
{
	BfPage *page = &scan->reader.page;

	if (scan->shared_counters != NULL && scan->custom.ss.ps.instrument != NULL)
		bf_scan_share_counters(scan);
	if (!bf_read_page(&scan->reader, direction))
		return false;
	if (++scan->pages_filtered % PAGES_BETWEEN_SORTS == 0)
		sort_filters(scan);

	scan->row_by_row = scan->always_row_by_row;
	scan->awaits_filter = false;
	for (int i = 0; i < scan->filter_count && page->count > 0; i++)
		apply_filter(scan, scan->by_yield[i]);
	return true;
}

static void
compile_conditions(BfScanState *scan)
{
	PlanState *node = &scan->custom.ss.ps;
	List *clauses = plan_of(scan)->custom_exprs;
	List *probes = list_nth(plan_of(scan)->custom_private, BF_SCAN_PROBES);
	MemoryContext caller = MemoryContextSwitchTo(node->state->es_query_cxt);
	List *earlier_subplans = node->subPlan;

	node->subPlan = NIL;
	scan->conditions = palloc0(list_length(clauses) * sizeof(BfCondition));
	for (int i = 0; i < list_length(clauses); i++)
		scan->conditions[i].test = ExecInitQual(list_make1(list_nth(clauses, i)), node);
	for (int i = 0; i < list_length(probes); i++)
		scan->conditions[list_nth_int(probes, i)].filter = scan->filters[i];

	/* These replace the qual's, which came last. A subplan listed twice is counted twice. */
	int others = list_length(earlier_subplans) - list_length(node->subPlan);

	node->subPlan = list_concat(list_truncate(earlier_subplans, others), node->subPlan);
	MemoryContextSwitchTo(caller);
}

/* The planner's order keeps rows that a policy or an earlier condition rejects from later ones. */
static pg_noinline bool
meets_conditions_in_order(BfScanState *scan, ExprContext *context)
{
	if (scan->conditions == NULL)
		compile_conditions(scan);
	for (int i = 0; i < list_length(plan_of(scan)->custom_exprs); i++)
	{
		BfScanFilter *filter = scan->conditions[i].filter;

		if (filter != NULL && filter->verdict != BF_ROW_BY_ROW)
			continue;

		bool passes = ExecQual(scan->conditions[i].test, context);

		if (filter != NULL)
		{
			filter->reached = true;
			count_test(scan, filter, 1, !passes);
		}
		else
			InstrCountFiltered1(scan, !passes);

		/* A row that a probe rejects has not been turned away by the qual. */
		if (!passes)
		{
			scan->recently_qualified += filter != NULL;
			return false;
		}
	}
	scan->recently_qualified++;
	return true;
}

/* Forms a row of the page, and tests the conditions that the filters have not settled. */
static inline bool
row_qualifies(BfScanState *scan, int row)
{
	PlanState *node = &scan->custom.ss.ps;
	ExprContext *context = node->ps_ExprContext;

	if (!context->ecxt_per_tuple_memory->isReset)
		ResetExprContext(context);
	context->ecxt_scantuple = bf_store_row(&scan->reader, row);
	if (node->qual == NULL && likely(!scan->row_by_row))
		return true;
	scan->recently_formed++;
	if (unlikely(scan->row_by_row))
		return meets_conditions_in_order(scan, context);
	if (ExecQual(node->qual, context))
	{
		scan->recently_qualified++;
		return true;
	}
	InstrCountFiltered1(scan, 1);
	return false;
}

void
bf_scan_by_pages(BfScanState *scan)
{
	scan->page_marker = ExecInitExtraTupleSlot(scan->custom.ss.ps.state, CreateTemplateTupleDesc(0),
											   &TTSOpsVirtual);
	ExecStoreVirtualTuple(scan->page_marker);
}

static pg_noinline TupleTableSlot *
next_page(BfScanState *scan)
{
	BfPage *page = &scan->reader.page;
	bool keep[BF_PAGE_ROWS];

	if (!filter_next_page(scan, ForwardScanDirection))
		return NULL;
	if (scan->row_by_row || scan->custom.ss.ps.qual != NULL)
	{
		for (int i = 0; i < page->count; i++)
			keep[i] = row_qualifies(scan, i);
		bf_keep_rows(page, keep);
	}
	return scan->page_marker;
}

/* Moves to the next row that the filters have left. False at the end. */
static inline bool
advance(BfScanState *scan)
{
	ScanDirection direction = scan->custom.ss.ps.state->es_direction;
	bool backward = ScanDirectionIsBackward(direction);

	if (unlikely(scan->awaits_filter))
	{
		Assert(!backward);
		filter_rest_of_page(scan);
	}
	scan->position += backward ? -1 : 1;
	while (scan->position < 0 || scan->position >= scan->reader.page.count)
	{
		if (!filter_next_page(scan, direction))
			return false;
		scan->position = backward ? scan->reader.page.count - 1 : 0;
	}
	return true;
}

static TupleTableSlot *
fetch_for_recheck(ScanState *node)
{
	BfScanState *scan = (BfScanState *) node;

	return advance(scan) ? bf_store_row(&scan->reader, scan->position) : NULL;
}

static bool
leave_recheck_to_qual(ScanState *node, TupleTableSlot *slot)
{
	return true;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	BfScanState *scan = (BfScanState *) node;
	ProjectionInfo *projection = node->ss.ps.ps_ProjInfo;

	if (scan->page_marker != NULL)
		return next_page(scan);
	if (unlikely(node->ss.ps.state->es_epq_active != NULL))
		return ExecScan(&node->ss, fetch_for_recheck, leave_recheck_to_qual);
	while (advance(scan))
	{
		if (row_qualifies(scan, scan->position))
			return projection != NULL ? ExecProject(projection) : node->ss.ss_ScanTupleSlot;
		CHECK_FOR_INTERRUPTS();
	}
	return ExecClearTuple(projection != NULL ? node->ss.ps.ps_ResultTupleSlot
											 : node->ss.ss_ScanTupleSlot);
}

static void
restart(CustomScanState *node)
{
	BfScanState *scan = (BfScanState *) node;

	bf_reader_restart(&scan->reader);
	scan->pages_filtered = 0;
	scan->awaits_filter = false;
	for (int i = 0; i < scan->filter_count; i++)
		scan->filters[i]->restart(scan->filters[i]);
	ExecScanReScan(&node->ss);
}

static void
end(CustomScanState *node)
{
	bf_reader_end(&((BfScanState *) node)->reader);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Bloom Scan",
	.BeginCustomScan = begin,
	.ExecCustomScan = next_row,
	.EndCustomScan = end,
	.ReScanCustomScan = restart,
	.EstimateDSMCustomScan = bf_scan_estimate_shared,
	.InitializeDSMCustomScan = bf_scan_init_shared,
	.ReInitializeDSMCustomScan = bf_scan_reset_shared,
	.InitializeWorkerCustomScan = bf_scan_attach_shared,
	.ShutdownCustomScan = bf_scan_detach_shared,
	.ExplainCustomScan = bf_scan_explain,
};

static Node *
create_state(CustomScan *plan)
{
	CustomScanState *state = bf_new_node_state(sizeof(BfScanState), &exec_methods);

#if PG_VERSION_NUM >= 160000
	state->slotOps = &TTSOpsBufferHeapTuple;
#endif
	return (Node *) state;
}

const CustomScanMethods bf_scan_methods = {.CustomName = "Bloom Scan",
										   .CreateCustomScanState = create_state};

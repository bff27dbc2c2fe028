#include "scan/scan_node.h"

#include <float.h>

#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "utils/rel.h"

#include "scan/condition_filter.h"
#include "scan/probe_filter.h"
#include "scan/scan_explain.h"
#include "scan/scan_parallel.h"

#define PAGES_BETWEEN_SORTS 32

/* The cost of deforming a row and evaluating a simple qual, in the units of BfScanFilter.cost. */
#define QUAL_COST 7

/* One of `custom_exprs`, for a page whose conditions are evaluated row by row. */
typedef struct BfOrderedClause
{
	ExprState *test;
	BfScanFilter *filter; /* NULL if it is part of the qual */
} BfOrderedClause;

BfScanFilter *(*bf_join_filter_constructor)(ScanState *scan, List *packed);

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

static List *
clauses_at(const BfScanState *scan, List *positions)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach(cell, positions)
		clauses = lappend(clauses, list_nth(plan_of(scan)->custom_exprs, lfirst_int(cell)));
	return clauses;
}

static void
make_filters(BfScanState *scan)
{
	ScanState *node = &scan->custom.ss;
	List *filters = NIL;
	ListCell *cell;

	foreach(cell, scan->plan.conditions)
		filters = lappend(filters, bf_new_condition_filter(node, clauses_at(scan, lfirst(cell))));
	foreach(cell, clauses_at(scan, scan->plan.probes))
		filters = lappend(filters, bf_new_probe_filter(node, lfirst(cell)));

	/*
	 * Going row by row compiles the qual's SubPlans a second time. If a hashed SubPlan has two
	 * states, older servers rebuild only one hash table after a rescan. So we use only the second.
	 */
	scan->always_row_by_row = filters != NIL && contain_subplans((Node *) node->ps.plan->qual);
	foreach(cell, scan->plan.join_filters)
		filters = lappend(filters, bf_join_filter_constructor(node, lfirst(cell)));

	scan->filters = palloc(list_length(filters) * sizeof(BfScanFilter *));
	scan->by_yield = palloc(list_length(filters) * sizeof(BfScanFilter *));
	foreach(cell, filters)
	{
		BfScanFilter *filter = lfirst(cell);

		/* An index or bitmap scan may recheck its index conditions before it evaluates the qual. */
		filter->is_first = filter->clauses != NIL && scan->reader.source == NULL &&
						   linitial(filter->clauses) == linitial(plan_of(scan)->custom_exprs);
		scan->by_yield[scan->filter_count] = filter;
		scan->filters[scan->filter_count++] = filter;
	}
}

static void
begin(CustomScanState *node, EState *estate, int flags)
{
	BfScanState *scan = (BfScanState *) node;
	CustomScan *plan = plan_of(scan);

	scan->plan = bf_unpack_scan_plan(plan);
	use_buffer_slot(&node->ss);
	bf_reader_init(&scan->reader, &node->ss, flags);
	if (plan->custom_plans != NIL)
	{
		node->custom_ps = list_make1(ExecInitNode(linitial(plan->custom_plans), estate, flags));
		bf_reader_use_source(&scan->reader, linitial(node->custom_ps));
	}

	/* EvalPlanQual tests its substitute row against every condition, and against no filter. */
	if (estate->es_epq_active != NULL)
		node->ss.ps.qual = ExecInitQual(plan->custom_exprs, &node->ss.ps);
	else
		make_filters(scan);
}

/* The fraction of rows that a filter has recently removed, for each unit of its cost. */
static double
yield(const BfScanFilter *filter)
{
	return filter->recently_removed / (filter->recently_tested + 1) / filter->cost;
}

/* Puts the filters with the highest yield first, and halves the weight of the rows so far. */
static void
sort_filters(BfScanState *scan)
{
	BfScanFilter **order = scan->by_yield;

	for (int i = 1; i < scan->filter_count; i++)
	{
		BfScanFilter *filter = order[i];
		int to = i;

		for (; to > 0 && yield(order[to - 1]) < yield(filter); to--)
			order[to] = order[to - 1];
		order[to] = filter;
	}
	for (int i = 0; i < scan->filter_count; i++)
	{
		order[i]->recently_tested /= 2;
		order[i]->recently_removed /= 2;
	}
	scan->recently_deformed /= 2;
	scan->recently_qualified /= 2;
}

static void
count_test(BfScanState *scan, BfScanFilter *filter, int tested, int removed)
{
	filter->counters[BF_ROWS_TESTED] += tested;
	filter->counters[BF_ROWS_REMOVED] += removed;
	filter->recently_tested += tested;
	filter->recently_removed += removed;

	/* The server sums these over workers; see lacks_workers_counters in scan_explain.c. */
	InstrCountTuples2(scan, tested);
	if (scan->plan.hides_counters)
		InstrCountFiltered1(scan, removed);
	else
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
	return QUAL_COST / (1 - scan->recently_qualified / (scan->recently_deformed + 1));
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
	scan->awaits_filter |= filter->verdict == BF_NOT_READY && !scan->is_past_first_page;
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
		bf_scan_flush_counters(scan);
	if (!bf_read_page(&scan->reader, direction))
		return false;
	if (++scan->pages_filtered % PAGES_BETWEEN_SORTS == 0)
		sort_filters(scan);

	scan->row_by_row = scan->always_row_by_row;
	scan->awaits_filter = false;
	for (int i = 0; i < scan->filter_count && page->count > 0; i++)
		apply_filter(scan, scan->by_yield[i]);
	scan->is_past_first_page = true;
	return true;
}

static void
compile_conditions(BfScanState *scan)
{
	PlanState *node = &scan->custom.ss.ps;
	List *clauses = plan_of(scan)->custom_exprs;
	MemoryContext caller = MemoryContextSwitchTo(node->state->es_query_cxt);
	List *earlier_subplans = node->subPlan;

	node->subPlan = NIL;
	scan->ordered_clauses = palloc0(list_length(clauses) * sizeof(BfOrderedClause));
	for (int i = 0; i < list_length(clauses); i++)
	{
		scan->ordered_clauses[i].test = ExecInitQual(list_make1(list_nth(clauses, i)), node);
		for (int f = 0; f < scan->filter_count; f++)
		{
			if (list_member_ptr(scan->filters[f]->clauses, list_nth(clauses, i)))
				scan->ordered_clauses[i].filter = scan->filters[f];
		}
	}

	/*
	 * The new SubPlanStates replace those of the qual, which are the last in the list. If both were
	 * listed, EXPLAIN ANALYZE would count the work of parallel workers twice.
	 */
	int others = list_length(earlier_subplans) - list_length(node->subPlan);

	node->subPlan = list_concat(list_truncate(earlier_subplans, others), node->subPlan);
	MemoryContextSwitchTo(caller);
}

/*
 * Evaluates the conditions that no filter has tested on this page. It keeps the planner's order, so
 * that a condition never sees a row that a row security policy or an earlier condition rejects.
 */
static pg_noinline bool
meets_conditions_in_order(BfScanState *scan, ExprContext *context)
{
	if (scan->ordered_clauses == NULL)
		compile_conditions(scan);
	for (int i = 0; i < list_length(plan_of(scan)->custom_exprs); i++)
	{
		BfScanFilter *filter = scan->ordered_clauses[i].filter;

		if (filter != NULL && filter->verdict != BF_ROW_BY_ROW)
			continue;

		bool passes = ExecQual(scan->ordered_clauses[i].test, context);

		if (filter != NULL)
		{
			filter->reached = true;
			count_test(scan, filter,
					   list_nth(plan_of(scan)->custom_exprs, i) == linitial(filter->clauses),
					   !passes);
		}
		else
			InstrCountFiltered1(scan, !passes);

		/* For affordable_key_cost, only the qual's own conditions count as rejecting a row. */
		if (!passes)
		{
			scan->recently_qualified += filter != NULL;
			return false;
		}
	}
	scan->recently_qualified++;
	return true;
}

/* Stores a row of the page in the slot, and evaluates the conditions that no filter has tested. */
static inline bool
row_qualifies(BfScanState *scan, int row)
{
	PlanState *node = &scan->custom.ss.ps;
	ExprContext *context = node->ps_ExprContext;

	if (!context->ecxt_per_tuple_memory->isReset)
		ResetExprContext(context);
	context->ecxt_scantuple = bf_store_row(&scan->reader, row);
	if (unlikely(scan->reader.recheck != NULL) && !ExecQual(scan->reader.recheck, context))
	{
		InstrCountFiltered2(scan->reader.source, 1);
		return false;
	}
	if (node->qual == NULL && likely(!scan->row_by_row))
		return true;
	scan->recently_deformed++;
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
	Assert(scan->reader.source == NULL);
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

static bool
meets_source_conditions(ScanState *node, TupleTableSlot *slot)
{
	ExprContext *context = node->ps.ps_ExprContext;

	context->ecxt_scantuple = slot;
	return ExecQualAndReset(bf_source_conditions(&((BfScanState *) node)->reader), context);
}

/* Under EvalPlanQual, a table that has no substitute row is scanned again. */
static TupleTableSlot *
fetch_unfiltered(ScanState *node)
{
	BfScanState *scan = (BfScanState *) node;

	while (advance(scan))
	{
		TupleTableSlot *slot = bf_store_row(&scan->reader, scan->position);

		if (scan->reader.recheck == NULL || meets_source_conditions(node, slot))
			return slot;
	}
	return NULL;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	BfScanState *scan = (BfScanState *) node;
	ProjectionInfo *projection = node->ss.ps.ps_ProjInfo;

	if (scan->page_marker != NULL)
		return next_page(scan);
	if (unlikely(node->ss.ps.state->es_epq_active != NULL))
		return ExecScan(&node->ss, fetch_unfiltered, meets_source_conditions);
	while (advance(scan))
	{
		if (row_qualifies(scan, scan->position))
			return projection != NULL ? ExecProject(projection) : node->ss.ss_ScanTupleSlot;
		CHECK_FOR_INTERRUPTS();
	}

	/*
	 * execCurrentOf takes any row in a scan slot for the cursor's current row, even in a partition
	 * whose scan has ended. So clear the slot.
	 */
	ExecClearTuple(node->ss.ss_ScanTupleSlot);
	return projection != NULL ? ExecClearTuple(node->ss.ps.ps_ResultTupleSlot)
							  : node->ss.ss_ScanTupleSlot;
}

static void
rescan(CustomScanState *node)
{
	BfScanState *scan = (BfScanState *) node;

	for (int i = 0; i < scan->filter_count; i++)
	{
		if (scan->filters[i]->rescan != NULL)
			scan->filters[i]->rescan(scan->filters[i], node->ss.ps.chgParam);
	}
	if (scan->reader.source != NULL)
		bf_pass_on_changed_params(node, &scan->reader.source->ps);
	bf_reader_rescan(&scan->reader);
	scan->is_past_first_page = scan->awaits_filter = false;
	ExecScanReScan(&node->ss);
}

static void
end(CustomScanState *node)
{
	bf_reader_end(&((BfScanState *) node)->reader);
	if (node->custom_ps != NIL)
		bf_end_input(node);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Bloom Scan",
	.BeginCustomScan = begin,
	.ExecCustomScan = next_row,
	.EndCustomScan = end,
	.ReScanCustomScan = rescan,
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

CustomScan *
bf_new_scan_plan(Index relid, const BfScanPlan *details)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->scan.scanrelid = relid;
	plan->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN | CUSTOMPATH_SUPPORT_PROJECTION;
	plan->methods = &bf_scan_methods;
	bf_pack_scan_plan(plan, details);
	return plan;
}

#include "scan/scan_conversion.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "scan/condition_filter.h"
#include "scan/index_match.h"

/* An index or bitmap scan must fetch this many tuples at each rescan to gain from batches. */
#define MIN_TUPLES_PER_RESCAN 4

static bool
can_convert(const Plan *plan)
{
	if (IsA(plan, IndexScan))
		return ((const IndexScan *) plan)->indexorderby == NIL &&
			   !contain_subplans((Node *) ((const IndexScan *) plan)->indexqual);
	if (IsA(plan, BitmapHeapScan))
		return !contain_subplans((Node *) ((const BitmapHeapScan *) plan)->bitmapqualorig);
	return IsA(plan, SeqScan) || bf_is_bloom_scan(plan);
}

/*
 * The plan does not say how many rows the qual rejects, but its cost tells how many pages it
 * visits, and each of those has at least one tuple.
 */
double
bf_fetched_tuples(const Plan *scan)
{
	double pages = (scan->total_cost - scan->startup_cost) / Max(random_page_cost, 1);

	return scan->qual != NIL && !contain_subplans((Node *) scan->qual)
			   ? Max(scan->plan_rows, pages - 1)
			   : scan->plan_rows;
}

bool
bf_fills_batches(const Plan *scan)
{
	return can_convert(scan) && (IsA(scan, SeqScan) || bf_is_bloom_scan(scan) ||
								 bf_fetched_tuples(scan) >= MIN_TUPLES_PER_RESCAN);
}

/* A bitmap scan with an empty target list may skip the heap, so the source returns its ctid. */
static Plan *
reduce_to_source(Plan *plan, int id)
{
	Var *ctid = makeVar((int) ((Scan *) plan)->scanrelid, SelfItemPointerAttributeNumber, TIDOID,
						-1, InvalidOid, 0);
	IndexScan *plain =
		IsA(plan, BitmapHeapScan) ? bf_bitmap_as_index_scan((BitmapHeapScan *) plan) : NULL;

	/* An index scan returns the same TIDs without building and sorting a bitmap. */
	if (plain != NULL)
		plan = &plain->scan.plan;
	plan->plan_node_id = id;
	plan->targetlist = list_make1(makeTargetEntry((Expr *) ctid, 1, NULL, false));
	plan->qual = plan->initPlan = NIL;
	plan->extParam = plan->allParam;
	return plan;
}

CustomScan *
bf_convert_scan(Plan *plan, int source_id)
{
	Assert(can_convert(plan));
	if (bf_is_bloom_scan(plan))
		return (CustomScan *) plan;

	CustomScan *scan =
		bf_new_scan_plan(((Scan *) plan)->scanrelid, &(BfScanPlan){.passing_fraction = 1});

	scan->scan = *(Scan *) plan;
	scan->scan.plan.type = T_CustomScan;
	scan->scan.plan.lefttree = NULL;
	scan->custom_exprs = list_copy(plan->qual);
	scan->custom_relids = bms_make_singleton((int) scan->scan.scanrelid);
	if (!IsA(plan, SeqScan))
	{
		scan->flags &= ~CUSTOMPATH_SUPPORT_BACKWARD_SCAN;
		scan->custom_plans = list_make1(reduce_to_source(plan, source_id));
	}
	return scan;
}

void
bf_batch_conditions(CustomScan *scan, bool must_be_leakproof)
{
	BfScanPlan details = bf_unpack_scan_plan(scan);
	List *taken = list_copy(details.probes);
	ListCell *cell;

	details.conditions =
		bf_choose_batched_conditions(scan->custom_exprs, scan->scan.scanrelid, must_be_leakproof);
	foreach(cell, details.conditions)
		taken = list_concat(taken, lfirst(cell));
	scan->scan.plan.qual = NIL;
	foreach(cell, scan->custom_exprs)
	{
		if (!list_member_int(taken, foreach_current_index(cell)))
			scan->scan.plan.qual = lappend(scan->scan.plan.qual, lfirst(cell));
	}
	bf_pack_scan_plan(scan, &details);
}

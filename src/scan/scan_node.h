/*
 * Bloom Scan: a sequential scan that filters a page's rows as a batch, and forms only those left.
 *
 * In its plan, `custom_exprs` holds all of the scan's conditions in the planner's order, and `qual`
 * those that are no probes. `custom_private` is a list with the entries below.
 */
#ifndef BF_SCAN_SCAN_NODE_H
#define BF_SCAN_SCAN_NODE_H

#include "scan/scan_filter.h"

#include "nodes/extensible.h"
#include "port/atomics.h"

enum
{
	BF_SCAN_PROBES, /* places in `custom_exprs`, the most selective first */
	BF_SCAN_REPLAYS, /* an Integer; see BfReplay */
	BF_SCAN_JOIN_FILTERS, /* see join_filter.h */
	BF_SCAN_FORMED, /* an Integer: the rows that should pass the filters, of BF_ALL_FORMED */
};

#define BF_ALL_FORMED 1000000

typedef struct BfScanState
{
	CustomScanState custom;
	BfPageReader reader;
	int position; /* of the last row returned, in the reader's page */
	TupleTableSlot *page_marker; /* see bf_scan_by_pages */

	int filter_count;
	BfScanFilter **filters; /* in the plan's order */
	BfScanFilter **by_yield; /* in the order of use */
	uint32 pages_filtered; /* since the last rescan */
	bool awaits_filter; /* Was a filter not ready for the first page, which is still being read? */

	/* How the qual has treated recent rows, which says whether costly keys should wait for it. */
	double recently_formed;
	double recently_qualified;

	/* For a page that needs BF_ROW_BY_ROW: each of `custom_exprs`, compiled when first needed. */
	bool row_by_row;
	bool always_row_by_row;
	struct BfCondition *conditions;

	pg_atomic_uint64 *shared_counters; /* BF_COUNTERS for each filter, if the scan is parallel */
} BfScanState;

extern const CustomScanMethods bf_scan_methods;

/*
 * Makes the scan return an empty row for each page, in place of the page's rows. Those that meet
 * all conditions, which may be none, are then in `reader.page`.
 */
extern void bf_scan_by_pages(BfScanState *scan);

/* In jit.c. Notes in a plan that only this share of its rows so far should be formed. */
extern void bf_expect_fewer_rows(Plan *scan, double share);

/* In scan_parallel.c. */
extern Size bf_scan_estimate_shared(CustomScanState *node, ParallelContext *parallel);
extern void bf_scan_init_shared(CustomScanState *node, ParallelContext *parallel, void *shared);
extern void bf_scan_reset_shared(CustomScanState *node, ParallelContext *parallel, void *shared);
extern void bf_scan_attach_shared(CustomScanState *node, shm_toc *toc, void *shared);
extern void bf_scan_detach_shared(CustomScanState *node);
extern void bf_scan_share_counters(BfScanState *scan);

/* In scan_explain.c. */
struct ExplainState;
extern void bf_scan_explain(CustomScanState *node, List *ancestors, struct ExplainState *explain);
extern void bf_explain_join_keys(List *description, PlanState *node, List *ancestors,
								 struct ExplainState *explain);

#endif

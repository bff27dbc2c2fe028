/* The executor state of a Bloom Scan. */
#ifndef BF_SCAN_SCAN_STATE_H
#define BF_SCAN_SCAN_STATE_H

#include "scan/page_reader.h"

#include "port/atomics.h"

#include "scan/scan_filter.h"
#include "scan/scan_plan.h"

typedef struct BfScanState
{
	CustomScanState custom;
	BfScanPlan plan;
	BfPageReader reader;
	int position; /* of the last row returned, in the reader's page */
	TupleTableSlot *page_marker; /* see bf_scan_by_pages */

	int filter_count;
	BfScanFilter **filters; /* in the plan's order */
	BfScanFilter **by_yield; /* in the order of use */
	uint32 pages_filtered;
	bool is_past_first_page; /* since the last rescan */
	bool awaits_filter; /* Was a filter not ready for the first page, which is still being read? */

	/* How many recent rows the qual has seen and passed; see affordable_key_cost. */
	double recently_deformed;
	double recently_qualified;

	/* For a page that needs BF_ROW_BY_ROW: each of `custom_exprs`, compiled when first needed. */
	bool row_by_row;
	bool always_row_by_row;
	struct BfOrderedClause *ordered_clauses;

	pg_atomic_uint64 *shared_counters; /* BF_COUNTERS for each filter, if the scan is parallel */
} BfScanState;

#endif

/* Bloom Scan: a table scan that filters a page's tuples as a batch. See README.md. */
#ifndef BF_SCAN_SCAN_NODE_H
#define BF_SCAN_SCAN_NODE_H

#include "scan/scan_state.h"

extern const CustomScanMethods bf_scan_methods;

/* Makes a filter from one of BfScanPlan.join_filters. module.c points it to join/. */
extern BfScanFilter *(*bf_join_filter_constructor)(ScanState *scan, List *packed);

static inline bool
bf_is_bloom_scan(const Plan *plan)
{
	return IsA(plan, CustomScan) && ((const CustomScan *) plan)->methods == &bf_scan_methods;
}

/* Returns a Bloom Scan, to which the caller adds a target list and conditions. */
extern CustomScan *bf_new_scan_plan(Index relid, const BfScanPlan *details);

/*
 * Makes the scan return one dummy tuple for each page, in place of the page's rows. The rows that
 * meet all conditions, of which there may be none, are then in `reader.page`.
 */
extern void bf_scan_by_pages(BfScanState *scan);

#endif

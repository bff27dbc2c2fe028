/* Turns the server's scans in a finished plan into Bloom Scans. */
#ifndef BF_SCAN_SCAN_CONVERSION_H
#define BF_SCAN_SCAN_CONVERSION_H

#include "scan/scan_node.h"

/* Estimates the tuples that one run of an index or bitmap scan fetches, before its qual. */
extern double bf_fetched_tuples(const Plan *scan);

/* Is it a scan that can be converted, and that fetches enough tuples at a time to gain by it? */
extern bool bf_fills_batches(const Plan *scan);

/*
 * Returns a Bloom Scan with the same rows, or the plan itself if it is one. An index or bitmap scan
 * becomes its child, with the plan_node_id `source_id`, and cannot move backward or to a mark.
 */
extern CustomScan *bf_convert_scan(Plan *plan, int source_id);

/* Makes filters of as many of the scan's conditions as can be batched. */
extern void bf_batch_conditions(CustomScan *scan, bool must_be_leakproof);

#endif

/* Turns the server's scans in a finished plan into Bloom Scans. */
#ifndef BF_SCAN_SCAN_CONVERSION_H
#define BF_SCAN_SCAN_CONVERSION_H

#include "scan/scan_node.h"

/* An index scan that returns fewer rows than this gains nothing from batches. */
#define BF_MIN_BATCHED_ROWS 4

/* Is it a SeqScan, a Bloom Scan, or an IndexScan or BitmapHeapScan that we can read by pages? */
extern bool bf_can_convert_scan(const Plan *plan);

/*
 * Returns a Bloom Scan with the same rows, or the plan itself if it is one. An index or bitmap scan
 * becomes its child, with the plan_node_id `source_id`, and cannot move backward or to a mark.
 */
extern CustomScan *bf_convert_scan(Plan *plan, int source_id);

/* Makes filters of as many of the scan's conditions as can be batched. */
extern void bf_batch_conditions(CustomScan *scan, bool must_be_leakproof);

#endif

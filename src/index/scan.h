/* The scan callbacks, and the same lookup for the planner and for gating quals. */
#ifndef BF_INDEX_SCAN_H
#define BF_INDEX_SCAN_H

#include "common/compat.h"

#include "access/genam.h"
#include "utils/rel.h"

/*
 * A scan probes every combination of the IN lists of its columns. Beyond this many probes, a false
 * positive is almost certain, so the scan does not try.
 */
#define BF_MAX_PROBES 1e7

extern IndexScanDesc bf_index_beginscan(Relation index, int key_count, int order_count);
extern void bf_index_rescan(IndexScanDesc scan, ScanKey keys, int key_count, ScanKey orders,
							int order_count);
extern int64 bf_index_getbitmap(IndexScanDesc scan, TIDBitmap *bitmap);
extern void bf_index_endscan(IndexScanDesc scan);

/*
 * Returns false only if no row satisfies all the scan keys. If there are several values to look up,
 * and their number times the number of layers exceeds `max_probes`, it returns true at once.
 */
extern bool bf_index_may_match(Relation index, const ScanKeyData *keys, int count,
							   double max_probes);

/*
 * The same for a running query. It also counts an index scan in the statistics, takes a predicate
 * lock, and returns true if the index is too new for the snapshot.
 */
extern bool bf_index_scan_may_match(Relation index, Snapshot snapshot, const ScanKeyData *keys,
									int count, double max_probes);

#endif

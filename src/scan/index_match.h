/* What an index scan's conditions say about the entries that it finds. */
#ifndef BF_SCAN_INDEX_MATCH_H
#define BF_SCAN_INDEX_MATCH_H

#include "common/compat.h"

#include "nodes/plannodes.h"

/* Is it an IndexScan or IndexOnlyScan that gives each column of a unique btree one value? */
extern bool bf_finds_at_most_one_row(const Plan *scan);

/*
 * Returns an IndexScan that reads the same tuples in the same order, or NULL. A btree keeps equal
 * keys in heap order, so there is one for a bitmap of a single key.
 */
extern IndexScan *bf_bitmap_as_index_scan(const BitmapHeapScan *scan);

#endif

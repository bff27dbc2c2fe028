/* amgetbitmap for a range index. */
#ifndef BF_INDEX_RANGE_SCAN_H
#define BF_INDEX_RANGE_SCAN_H

#include "common/compat.h"

#include "access/genam.h"

/*
 * Adds the pages of the ranges that may match to `bitmap` as lossy pages, and sets `*pages` to
 * their number. Returns false, having added nothing, if the scan keys rule out no page at all.
 */
extern bool bf_add_matching_ranges(IndexScanDesc scan, TIDBitmap *bitmap, int64 *pages);

/* Frees what that function has kept in the scan, if anything. */
extern void bf_end_range_scan(IndexScanDesc scan);

#endif

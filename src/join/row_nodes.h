/*
 * The consumers that test one row at a time. Each passes the rows of its outer plan on, and has a
 * packed BfFilterEnd as its `custom_private`.
 *
 * Bloom Filter drops those rows of any node whose keys cannot match.
 *
 * Bloom Guard is the inner side of a NestLoop. It tests the loop's parameters, and if they cannot
 * match, it returns no row without running the lookup beneath it. Until there is a filter, it
 * counts the lookups that find nothing, and has the filter built once they have cost as much as
 * that will.
 */
#ifndef BF_JOIN_ROW_NODES_H
#define BF_JOIN_ROW_NODES_H

#include "common/custom_node.h"

extern const CustomScanMethods bf_row_filter_methods;
extern const CustomScanMethods bf_guard_methods;

#endif

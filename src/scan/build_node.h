/*
 * Bloom Build: does the work of ungrouped calls of bf_agg, from the pages of the Bloom Scan that is
 * its child. It stands where the Aggregate node would, or in a parallel plan the Partial Aggregate.
 *
 * In its plan, `custom_scan_tlist` holds the calls, and `custom_exprs` the settings of each.
 */
#ifndef BF_SCAN_BUILD_NODE_H
#define BF_SCAN_BUILD_NODE_H

#include "type/compat.h"

#include "nodes/extensible.h"

extern const CustomScanMethods bf_build_methods;

#endif

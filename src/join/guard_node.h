/*
 * Bloom Guard sits between a NestLoop and its inner side, the lookup, and skips needless runs.
 *
 * It tests the loop's parameters against a filter, and if they cannot match, returns no row. Until
 * there is a filter, it adds up what the lookups that find nothing have cost, and has the filter
 * built once that is as much as building it will cost. So it cannot lose much, whatever the
 * estimates were.
 *
 * Outer rows often come in runs with the same key. If the parameters are those of the last lookup,
 * and that found no row or the only one, the guard gives the same answer again.
 */
#ifndef BF_JOIN_GUARD_NODE_H
#define BF_JOIN_GUARD_NODE_H

#include "common/custom_node.h"

/* A guard's `build_threshold` counts not rows, but ticks of this many nanoseconds. */
#define BF_GUARD_TICK 100

extern const CustomScanMethods bf_guard_methods;

/*
 * Adds what a guard needs beside its BfFilterEnd. `parameters` are the loop's NestLoopParams, and
 * `is_unique` says that the lookup finds at most one row.
 */
extern void bf_complete_guard(CustomScan *guard, List *parameters, bool is_unique,
							  double expected_lookups);

#endif

/*
 * Steers a join of keys to many stored filters.
 *
 * With the filters on a NestLoop's inner side, each outer row visits all of them, and those that
 * do not fit in the store cost a TOAST lookup for each probe. On the outer side each is loaded
 * once. The planner sees only the filters' pointers, and costs both orders alike, so this adds the
 * lookups.
 */
#ifndef BF_SCAN_FILTER_ORDER_H
#define BF_SCAN_FILTER_ORDER_H

#include "planner/calls.h"

extern void bf_charge_for_filter_lookups(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
										 RelOptInfo *inner, JoinType type,
										 JoinPathExtraData *extra);

#endif

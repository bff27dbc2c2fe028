/*
 * Corrects the cost of a NestLoop that joins keys to many stored filters.
 *
 * With the filters on the inner side, each outer row probes all of them, and those that do not fit
 * in bloomfilter.cache_size cost a TOAST fetch for each probe. With the filters on the outer side,
 * each is loaded once. The planner sees only the width of TOAST pointers and costs both join orders
 * alike, so we add the cost of the fetches.
 */
#ifndef BF_SCAN_JOIN_ORDER_H
#define BF_SCAN_JOIN_ORDER_H

#include "planner/calls.h"

/* For set_join_pathlist_hook. */
extern void bf_charge_for_filter_lookups(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
										 RelOptInfo *inner, JoinType type,
										 JoinPathExtraData *extra);

#endif

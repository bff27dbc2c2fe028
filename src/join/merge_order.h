/*
 * Decides whether a filter can serve the rows that a merge join takes as they come. See last_key.h.
 */
#ifndef BF_JOIN_MERGE_ORDER_H
#define BF_JOIN_MERGE_ORDER_H

#include "join/origins.h"
#include "join/targets.h"

/* Each end's BfFilterEnd.comparison. */
typedef struct BfMergeOrder
{
	Oid of_producer;
	Oid of_consumer;
} BfMergeOrder;

/* Returns zeros if no target feeds the merge, or if the origin's last key may not be the join's. */
extern BfMergeOrder bf_merge_order(const BfNode *join, BfJoinSide side, List *keys,
								   const BfOrigin *origin, List *targets);

#endif

/* Follows a hash join's keys down its outer side, to the scans whose rows its filter may drop. */
#ifndef BF_SCAN_JOIN_TARGETS_H
#define BF_SCAN_JOIN_TARGETS_H

#include "type/compat.h"

#include "nodes/plannodes.h"

typedef struct BfJoinTarget
{
	Plan **scan; /* where its parent points to it, so that it can be replaced */
	List *keys; /* which of the join's keys it supplies, by their places */
	List *columns; /* a Var for each */
} BfJoinTarget;

/* Takes a finished plan. `keys` are the places of the keys to follow. */
extern List *bf_join_targets(HashJoin *join, List *keys);

/* The addresses of a node's pointers to its children. */
extern List *bf_plan_children(Plan *plan);

extern bool bf_is_bloom_scan(const Plan *plan);

#endif

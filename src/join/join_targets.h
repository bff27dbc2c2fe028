/* Follows a hash join's keys down the plan, to the scans whose rows a filter may drop. */
#ifndef BF_JOIN_JOIN_TARGETS_H
#define BF_JOIN_JOIN_TARGETS_H

#include "common/compat.h"

#include "nodes/plannodes.h"

typedef enum BfJoinSide
{
	BF_OUTER_SIDE,
	BF_INNER_SIDE,
} BfJoinSide;

typedef struct BfJoinTarget
{
	Plan **scan; /* where its parent points to it, so that it can be replaced */
	Oid table;
	List *keys; /* which of the join's keys it supplies, by their places */
	List *columns; /* a Var for each */
	bool grouped; /* is there an aggregate on the way? */
	bool crosses_gather;
} BfJoinTarget;

typedef struct BfJoinSearch
{
	HashJoin *join; /* in a finished plan */
	bool runs_once;
	List *tables; /* the plan's range table */
} BfJoinSearch;

/* `keys` are the places of the keys to follow. */
extern List *bf_join_targets(const BfJoinSearch *search, BfJoinSide side, List *keys);

typedef struct BfJoinKeyPlace
{
	HashJoin *join;
	int key;
} BfJoinKeyPlace;

/*
 * The keys of lower joins that every outer row of `join` has matched, with the value of its `key`.
 */
extern List *bf_matched_keys(HashJoin *join, int key);

#endif

/* Plans filters that Bloom Collect makes while a hash join builds its table. */
#ifndef BF_JOIN_COLLECTORS_H
#define BF_JOIN_COLLECTORS_H

#include "join/origins.h"
#include "join/targets.h"

/* Does the hash join look for a first outer row before it builds its table? */
extern bool bf_reads_outer_row_first(const BfNode *hash_join);

/*
 * Gives `targets`, which lie on this side of `join` and have all keys of `origin`, a filter from
 * the origin's hash join, if that is safe and can pay. Returns those that got it.
 */
extern List *bf_plan_collector(BfSurvey *survey, const BfNode *join, BfJoinSide side,
							   const BfOrigin *origin, List *targets);

#endif

/*
 * Follows a join's keys down one of its sides, to where their values come from. Any key of that
 * side is among the keys of each origin, so a filter of any one of them is right for the other
 * side.
 */
#ifndef BF_JOIN_ORIGINS_H
#define BF_JOIN_ORIGINS_H

#include "join/join_keys.h"

typedef struct BfOrigin
{
	List *keys; /* those of the join's keys that it supplies */

	/* Either scans whose tables have all of the values between them, */
	List *scans; /* of BfScanKeys */

	/* or a lower hash join that every row has matched, with its own key for each of `keys`. */
	BfNode *hash_join;
	List *hash_keys;
} BfOrigin;

/* Returns a list of BfOrigin. */
extern List *bf_find_origins(const BfSurvey *survey, const BfNode *join, BfJoinSide side,
							 List *keys);

extern BfOrigin *bf_origin_in_scans(List *scans);

#endif

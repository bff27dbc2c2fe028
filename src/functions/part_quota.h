/* How the parts of a parallel build divide the target rate. The core's tests include this too. */
#ifndef BF_FUNCTIONS_PART_QUOTA_H
#define BF_FUNCTIONS_PART_QUOTA_H

#include "core/growth.h"

/*
 * The quota of one of at most `parts` parts, such that the rate holds even if they prove too full
 * to be ORed. One part's first layer takes in the others while it stays within its 80%. At worst
 * the others' first layers stay beside it and use 14%, and all later layers use 4%. That leaves 2%
 * for the keys that parts send as hashes.
 */
static inline BfQuota
bf_part_quota(uint32_t parts)
{
	if (parts == 1)
		return BF_NO_QUOTA;
	return (BfQuota){.first_layer = 0.14 / (parts - 1), .later_layers = 0.04 / parts};
}

#endif

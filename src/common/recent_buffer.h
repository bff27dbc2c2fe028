/* Pins a page whose buffer is known or guessed, without a lookup in the buffer mapping table. */
#ifndef BF_COMMON_RECENT_BUFFER_H
#define BF_COMMON_RECENT_BUFFER_H

#include "common/compat.h"

#include "storage/buf_internals.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

/*
 * Pins `buffer`, a shared buffer, if it holds `block` of the relation's main fork. If this returns
 * false, the caller must use ReadBuffer.
 *
 * ReadRecentBuffer does not raise the usage count, so a page that was only ever pinned that way
 * would be evicted however often it is used. We therefore also return false when the clock sweep
 * has lowered the count below `min_usage_count`, and ReadBuffer then raises it.
 */
static inline bool
bf_pin_recent_buffer(Relation relation, BlockNumber block, Buffer buffer, uint32 min_usage_count)
{
	Assert(buffer > 0 && buffer <= NBuffers);

	uint32 state = pg_atomic_read_u32(&GetBufferDescriptor(buffer - 1)->state);

	return BUF_STATE_GET_USAGECOUNT(state) >= min_usage_count &&
		   ReadRecentBuffer(RELATION_FILE_LOCATOR(relation), MAIN_FORKNUM, block, buffer);
}

#endif

/* Prefetches the next heap page while a loop works on the tuples of this one. */
#ifndef BF_COMMON_READ_AHEAD_H
#define BF_COMMON_READ_AHEAD_H

#include "core/memory.h"

/*
 * Memory that will be read soon. A busy loop prefetches one cache line of it in each iteration, so
 * that the wait overlaps with the loop's own work. Prefetching it all at once would stall the CPU.
 */
typedef struct BfReadAhead
{
	const char *next;
	const char *end;
} BfReadAhead;

static inline void
bf_read_ahead(BfReadAhead *ahead)
{
	if (ahead->next < ahead->end)
	{
		__builtin_prefetch(ahead->next);
		ahead->next += BF_CACHE_LINE;
	}
}

#endif

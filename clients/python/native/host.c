/* What the core asks of the program around it. A client has no arenas, and cancels nothing. */
#include <stdlib.h>

#include "core/memory.h"

void *
bf_host_alloc(void *arena, size_t size)
{
	(void) arena;
	return malloc(size);
}

void
bf_host_free(void *allocation)
{
	free(allocation);
}

void
bf_host_poll(void)
{
}

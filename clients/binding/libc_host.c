/*
 * What the core asks of the program around it. A client has no arenas, and cancels nothing. The
 * WebAssembly module has a smaller allocator of its own.
 */
#ifndef __wasm__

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

#endif

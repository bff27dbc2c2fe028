#include "host.h"

#include <stdlib.h>

#include "check.h"
#include "core/memory.h"

Host host;

void *
allocate(size_t size)
{
	void *memory = malloc(size > 0 ? size : 1);

	CHECK(memory != NULL);
	return memory;
}

/* The size goes in front, which also leaves the memory aligned to 8 bytes only, as palloc's is. */
void *
bf_host_alloc(void *arena, size_t size)
{
	(void) arena;
	if ((host.fail_in > 0 && --host.fail_in == 0) || (host.largest > 0 && size > host.largest))
		return NULL;

	uint64_t *memory = allocate(sizeof(uint64_t) + size);

	memory[0] = size;
	host.live_allocations++;
	host.live_bytes += size;
	if (host.live_bytes > host.peak_bytes)
		host.peak_bytes = host.live_bytes;
	return memory + 1;
}

void
bf_host_free(void *allocation)
{
	uint64_t *memory = (uint64_t *) allocation - 1;

	host.live_allocations--;
	host.live_bytes -= memory[0];
	free(memory);
}

void
bf_host_poll(void)
{
}

/* What the core needs from the program around it: memory, and a chance to be cancelled. */
#ifndef BF_CORE_MEMORY_H
#define BF_CORE_MEMORY_H

#include <stddef.h>

#define BF_CACHE_LINE 64

/*
 * The host defines these three. An arena is the host's own notion of where memory belongs.
 * bf_host_alloc returns NULL or jumps out when it fails, and bf_host_poll, which long loops call,
 * may jump out. A host that jumps must reclaim the arena itself.
 */
extern void *bf_host_alloc(void *arena, size_t size);
extern void bf_host_free(void *allocation);
extern void bf_host_poll(void);

/*
 * Uninitialised memory for random access: on a cache line and, when large, in huge pages.
 * `*allocation` receives the pointer to give to bf_host_free.
 */
extern void *bf_alloc_table(void *arena, size_t size, void **allocation);

/* Asks for huge pages under a large buffer that has not been written yet. */
extern void bf_prefer_huge_pages(void *start, size_t size);

/* memcpy and memset that poll. The first write to hundreds of megabytes can take seconds. */
extern void bf_copy(void *to, const void *from, size_t size);
extern void bf_zero(void *start, size_t size);

static inline void
bf_release(void *allocation)
{
	if (allocation != NULL)
		bf_host_free(allocation);
}

#endif

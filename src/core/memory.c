#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* NOLINT: glibc shows madvise only with this */
#endif

#include "core/memory.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "core/bytes.h"

#define HUGE_PAGE ((size_t) 2 << 20)

/* Below this a table stays in the first-level cache, and padding would only waste memory. */
#define WORTH_ALIGNING 1024

#define BYTES_BETWEEN_POLLS ((size_t) 32 << 20)

static size_t
distance_to_boundary(const void *address, size_t boundary)
{
	return (boundary - (uintptr_t) address % boundary) % boundary;
}

/* With 4 kB pages, nearly every probe of a large filter would also miss the TLB. */
void
bf_prefer_huge_pages(void *start, size_t size)
{
#ifdef MADV_HUGEPAGE
	size_t skip = distance_to_boundary(start, HUGE_PAGE);

	if (size >= skip + HUGE_PAGE)
		(void) madvise((char *) start + skip, (size - skip) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#else
	(void) start;
	(void) size;
#endif
}

void *
bf_alloc_table(void *arena, size_t size, void **allocation)
{
	size_t boundary = size >= 2 * HUGE_PAGE	   ? HUGE_PAGE
					  : size >= WORTH_ALIGNING ? BF_CACHE_LINE
											   : 1;
	char *start = bf_host_alloc(arena, size + boundary - 1);

	*allocation = start;
	if (start == NULL)
		return NULL;
	start += distance_to_boundary(start, boundary);
	bf_prefer_huge_pages(start, size);
	return start;
}

void
bf_copy(void *to, const void *from, size_t size)
{
	for (size_t done = 0; done < size; done += BYTES_BETWEEN_POLLS)
	{
		bf_host_poll();
		memcpy((char *) to + done, (const char *) from + done,
			   BF_MIN(size - done, BYTES_BETWEEN_POLLS));
	}
}

void
bf_zero(void *start, size_t size)
{
	for (size_t done = 0; done < size; done += BYTES_BETWEEN_POLLS)
	{
		bf_host_poll();
		memset((char *) start + done, 0, BF_MIN(size - done, BYTES_BETWEEN_POLLS));
	}
}

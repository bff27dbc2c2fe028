/* The core's host in tests: malloc, with accounts and with failure on demand. */
#ifndef BF_TEST_HOST_H
#define BF_TEST_HOST_H

#include <stddef.h>

typedef struct Host
{
	size_t live_allocations;
	size_t live_bytes;
	size_t peak_bytes;
	size_t largest; /* unless 0, larger allocations fail */
	size_t fail_in; /* counts allocations down; the one that brings it to 0 fails */
} Host;

extern Host host;

/* Memory for the test itself, outside the accounts. Never NULL. */
extern void *allocate(size_t size);

#endif

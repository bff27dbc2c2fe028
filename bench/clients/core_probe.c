/* The core's batch probe with nothing around it, for race.py to call through ctypes. */
#include <stdlib.h>

#include "core/format.h"

static BfFilter filter;

void
open_filter(const uint8_t *value, size_t size)
{
	bf_choose_kernels();
	bf_filter_clear(&filter);
	if (bf_validate((BfBytes){value, size}, NULL, &filter) != BF_OK ||
		bf_own_layer(&filter, 0) != BF_OK)
		abort();
}

void
probe_filter(const int64_t *keys, size_t count, bool *answers)
{
	bf_filter_probe_int64(&filter, keys, count, answers);
}

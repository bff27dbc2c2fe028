/* Loads the extension, and gives the core the server's memory and interrupts. */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "core/kernels.h"
#include "core/memory.h"
#include "scan/scan.h"
#include "type/filter_store.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	bf_choose_kernels();
	bf_filter_store_init();
	bf_scan_init();
}

/* An arena is a memory context. */
void *
bf_host_alloc(void *arena, size_t size)
{
	return MemoryContextAllocHuge(arena, size);
}

void
bf_host_free(void *allocation)
{
	pfree(allocation);
}

void
bf_host_poll(void)
{
	CHECK_FOR_INTERRUPTS();
}

PG_FUNCTION_INFO_V1(bf_kernel);
Datum
bf_kernel(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(bf_kernels->name));
}

#include "scan/scan_parallel.h"

#include "access/tableam.h"

static Size
counters_size(const BfScanState *scan)
{
	return MAXALIGN(scan->filter_count * sizeof(pg_atomic_uint64) * BF_COUNTERS);
}

Size
bf_scan_estimate_shared(CustomScanState *node, ParallelContext *parallel)
{
	BfScanState *scan = (BfScanState *) node;

	return counters_size(scan) +
		   table_parallelscan_estimate(scan->reader.relation, scan->reader.snapshot);
}

static ParallelTableScanDesc
table_scan_in(const BfScanState *scan, void *shared)
{
	return (ParallelTableScanDesc) ((char *) shared + counters_size(scan));
}

void
bf_scan_attach_shared(CustomScanState *node, shm_toc *toc, void *shared)
{
	BfScanState *scan = (BfScanState *) node;

	Assert(node->ss.ps.plan->parallel_aware);
	scan->shared_counters = shared;
	if (scan->reader.source == NULL)
		bf_reader_join_parallel(&scan->reader, table_scan_in(scan, shared), scan->plan.replays);
}

void
bf_scan_init_shared(CustomScanState *node, ParallelContext *parallel, void *shared)
{
	BfScanState *scan = (BfScanState *) node;

	for (int i = 0; i < scan->filter_count * BF_COUNTERS; i++)
		pg_atomic_init_u64((pg_atomic_uint64 *) shared + i, 0);
	if (scan->reader.source == NULL)
		table_parallelscan_initialize(scan->reader.relation, table_scan_in(scan, shared),
									  scan->reader.snapshot);
	bf_scan_attach_shared(node, NULL, shared);
}

void
bf_scan_reset_shared(CustomScanState *node, ParallelContext *parallel, void *shared)
{
	BfScanState *scan = (BfScanState *) node;

	if (scan->reader.source == NULL)
		bf_reader_reset_parallel(&scan->reader);
}

/* This runs for each page, because under a LIMIT the leader takes the totals before workers end. */
void
bf_scan_flush_counters(BfScanState *scan)
{
	for (int i = 0; i < scan->filter_count; i++)
	{
		uint64 *own = scan->filters[i]->counters;
		pg_atomic_uint64 *shared = scan->shared_counters + (size_t) i * BF_COUNTERS;

		for (int counter = 0; counter < BF_LARGEST_SIZE; counter++)
		{
			if (own[counter] > 0)
				pg_atomic_fetch_add_u64(&shared[counter], (int64) own[counter]);
			own[counter] = 0;
		}
		if (own[BF_LARGEST_SIZE] > pg_atomic_read_u64(&shared[BF_LARGEST_SIZE]))
			pg_atomic_write_u64(&shared[BF_LARGEST_SIZE], own[BF_LARGEST_SIZE]);
	}
}

/* The shared memory is gone by the time of EXPLAIN, so the leader takes the totals out now. */
void
bf_scan_detach_shared(CustomScanState *node)
{
	BfScanState *scan = (BfScanState *) node;

	if (scan->shared_counters == NULL)
		return;
	bf_scan_flush_counters(scan);
	for (int i = 0; i < scan->filter_count * BF_COUNTERS && !IsParallelWorker(); i++)
		scan->filters[i / BF_COUNTERS]->counters[i % BF_COUNTERS] =
			pg_atomic_read_u64(&scan->shared_counters[i]);
	scan->shared_counters = NULL;
}

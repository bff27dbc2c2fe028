/*
 * The shared memory of a parallel-aware Bloom Scan: its filters' counters, and then the server's
 * own state of a parallel table scan. An index or bitmap scan beneath it keeps its own state.
 */
#ifndef BF_SCAN_SCAN_PARALLEL_H
#define BF_SCAN_SCAN_PARALLEL_H

#include "scan/scan_state.h"

#include "access/parallel.h"

/* The parallel methods of CustomExecMethods. */
extern Size bf_scan_estimate_shared(CustomScanState *node, ParallelContext *parallel);
extern void bf_scan_init_shared(CustomScanState *node, ParallelContext *parallel, void *shared);
extern void bf_scan_reset_shared(CustomScanState *node, ParallelContext *parallel, void *shared);
extern void bf_scan_attach_shared(CustomScanState *node, shm_toc *toc, void *shared);
extern void bf_scan_detach_shared(CustomScanState *node);

/* Moves this process's counts to the shared ones. */
extern void bf_scan_flush_counters(BfScanState *scan);

#endif

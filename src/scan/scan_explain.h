/* What EXPLAIN shows of a Bloom Scan. */
#ifndef BF_SCAN_SCAN_EXPLAIN_H
#define BF_SCAN_SCAN_EXPLAIN_H

#include "scan/scan_state.h"

extern void bf_scan_explain(CustomScanState *node, List *ancestors, ExplainState *explain);

/* Shows the rows that a node has counted as tested (ntuples2) and removed (nfiltered2). */
extern void bf_explain_totals(const Instrumentation *totals, ExplainState *explain);

#endif

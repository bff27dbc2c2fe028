/* A call of bf_contains in the query, as a filter of pages. */
#ifndef BF_SCAN_PROBE_FILTER_H
#define BF_SCAN_PROBE_FILTER_H

#include "scan/scan_filter.h"

/* For a clause that bf_match_probe_clause accepts. */
extern BfScanFilter *bf_new_probe_filter(ScanState *scan, Expr *clause);

#endif

/* A join filter as a filter of a Bloom Scan's pages. */
#ifndef BF_JOIN_PAGE_CONSUMER_H
#define BF_JOIN_PAGE_CONSUMER_H

#include "scan/scan_filter.h"

/* Takes a packed BfFilterEnd. */
extern BfScanFilter *bf_new_page_consumer(ScanState *scan, List *packed);

#endif

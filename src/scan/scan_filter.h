/* A test that a Bloom Scan applies to a page's rows before it forms any of them. */
#ifndef BF_SCAN_SCAN_FILTER_H
#define BF_SCAN_SCAN_FILTER_H

#include "scan/page_reader.h"

#include "nodes/execnodes.h"

/* For EXPLAIN ANALYZE, in which all but the last are summed over workers and loops. */
typedef enum BfCounter
{
	BF_ROWS_TESTED,
	BF_ROWS_REMOVED,
	BF_ROWS_BYPASSED, /* while the filter had switched itself off */
	BF_LARGEST_SIZE,
	BF_COUNTERS
} BfCounter;

typedef enum BfVerdict
{
	BF_TESTED, /* `keep` says which rows stay */
	BF_KEEP_ALL,
	BF_NOT_READY, /* all rows stay, but the filter may soon be able to test them */
	BF_ROW_BY_ROW, /* the test might raise an error, so the scan must take conditions in order */
} BfVerdict;

typedef struct BfScanFilter BfScanFilter;

struct BfScanFilter
{
	BfVerdict (*test)(BfScanFilter *filter, BfPage *page, bool *keep);
	void (*restart)(BfScanFilter *filter);

	/* One or the other. */
	Expr *clause;
	List *join; /* see join_filter.h */

	double cost; /* of a test, relative to one of an integer */

	/*
	 * Kept by the scan. The recent counts fade, so that the order of filters can follow the data.
	 */
	BfVerdict verdict;
	double affordable_cost; /* A page whose keys cost more than this each is left to the qual. */
	bool reached; /* has a row met the conditions before this one, since the last restart? */
	uint64 counters[BF_COUNTERS];
	double recently_tested;
	double recently_removed;
};

/* For a clause that bf_match_probe_clause accepts. */
extern BfScanFilter *bf_new_probe_filter(ScanState *scan, Expr *clause);

#endif

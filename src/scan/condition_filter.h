/*
 * Batched conditions: ordinary conditions of a scan, as filters of pages.
 *
 * A condition qualifies if it is a comparison (see comparison.h), IS [NOT] NULL, a boolean column,
 * or an AND or OR of those. None of them can raise an error, so they may go before any other.
 */
#ifndef BF_SCAN_CONDITION_FILTER_H
#define BF_SCAN_CONDITION_FILTER_H

#include "scan/scan_filter.h"

/*
 * Chooses which of a scan's conditions to batch. Returns a list of their positions for each filter,
 * the cheapest filter first. Conditions on the same columns share a filter, which reads them once.
 */
extern List *bf_choose_batched_conditions(List *clauses, Index relid, bool must_be_leakproof);

/* Returns those of the clauses that would be batched, for an estimate. */
extern List *bf_batched_clauses(List *clauses, Index relid);

/* Takes the clauses of one such filter. */
extern BfScanFilter *bf_new_condition_filter(ScanState *scan, List *clauses);

#endif

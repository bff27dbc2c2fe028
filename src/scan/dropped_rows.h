/*
 * Tracks the cost of rows that a Bloom Scan drops before it deforms them. Compiling expressions
 * gains nothing for those rows, so the JIT thresholds should not count them.
 */
#ifndef BF_SCAN_DROPPED_ROWS_H
#define BF_SCAN_DROPPED_ROWS_H

#include "postgres.h"

#include "nodes/plannodes.h"

/* Notes in a Bloom Scan that one more filter should pass only this fraction of the rows. */
extern void bf_expect_fewer_rows(Plan *scan, double fraction);

/* Returns the part of the statement's total cost that is for such rows. */
extern Cost bf_cost_of_dropped_rows(const PlannedStmt *statement);

#endif

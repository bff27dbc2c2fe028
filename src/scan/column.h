/* Takes one column from all tuples of a page, without deforming the others. */
#ifndef BF_SCAN_COLUMN_H
#define BF_SCAN_COLUMN_H

#include "scan/page.h"

#include "nodes/primnodes.h"

typedef struct BfColumn
{
	TupleDesc table;
	AttrNumber number;
	struct BfStorage *storage; /* of this column and those before it */

	/*
	 * The anchor is the last column, up to this one, that has only fixed-length columns before it.
	 * In a tuple without NULLs it therefore has a known offset, like a column with an attcacheoff.
	 */
	int anchor; /* counted from 0 */
	uint32 anchor_offset; /* before the anchor's own alignment */

	/* What bf_read_column found. A NULL's value is 0. */
	bool has_nulls;
	int steps; /* its cost, in steps over one column of one tuple */
	Datum values[BF_PAGE_ROWS];
	bool nulls[BF_PAGE_ROWS];
} BfColumn;

extern void bf_column_init(BfColumn *column, TupleDesc table, AttrNumber number);
extern void bf_read_column(BfColumn *column, BfPage *page);

/*
 * What the length of the values just read adds to the cost of hashing each, in the units of
 * BfScanFilter.cost. A compressed or out-of-line value counts in full, with the cost of fetching
 * it.
 */
extern double bf_column_length_cost(const BfColumn *column, int count);

/* What the columns before this one add to the cost of reading it, in the same units. */
extern double bf_column_walk_cost(const BfColumn *column);

/* Clears `keep` for the rows whose value is NULL. */
extern void bf_drop_nulls(const BfColumn *column, int count, bool *keep);

/* Returns the Var if the expression is a user column of `relid`, perhaps relabeled; else NULL. */
extern Var *bf_plain_column(Expr *expression, Index relid);

#endif

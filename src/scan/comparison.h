/*
 * Applies an operator to a column of a page's rows: `column op value`, `column op ANY (array)`,
 * `column op ALL (array)` or `column op column`.
 *
 * Any strict operator that cannot fail will do, since its function can be called for each row. The
 * server's own operators on integers, dates, numeric and strings have loops of their own.
 */
#ifndef BF_SCAN_COMPARISON_H
#define BF_SCAN_COMPARISON_H

#include "scan/column.h"

/* The parts of such a clause. The comparand is the value, array or column on the other side. */
typedef struct BfComparisonClause
{
	Oid opno;
	Oid function;
	Oid collation;
	Expr *expression; /* the whole clause */
	Var *column;
	bool column_is_right;
	Expr *comparand; /* has no Var, unless `other_column` is set */
	Var *other_column;
	bool is_array;
	bool needs_all; /* ALL, as opposed to ANY */
} BfComparisonClause;

typedef struct BfComparison BfComparison;

/* Returns true, and fills in `*parts`, if the clause has one of those forms. */
extern bool bf_match_comparison(Expr *clause, Index relid, BfComparisonClause *parts);

/* The cost of testing one row, in the units of BfScanFilter.cost. */
extern double bf_comparison_cost(const BfComparisonClause *parts);

/* The caller reads the columns for each page. `other_column` may be NULL. */
extern BfComparison *bf_new_comparison(const BfComparisonClause *parts, const BfColumn *column,
									   const BfColumn *other_column);

/*
 * Sets the value or array to compare with. What is derived from it goes in the current memory
 * context, which must last until the next call.
 */
extern void bf_set_comparand(BfComparison *comparison, Datum value, bool is_null);

/*
 * Clears `keep` for the rows for which the clause is not true. Returns false, with `keep`
 * undefined, if the executor would do better: for toasted values, and for a long array that it can
 * hash.
 */
extern bool bf_compare_rows(const BfComparison *comparison, int count, bool *keep);

#endif

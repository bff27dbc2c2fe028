/* Recognizes the conditions that a Bloom Scan can test a page at a time. */
#ifndef BF_SCAN_PROBE_CLAUSE_H
#define BF_SCAN_PROBE_CLAUSE_H

#include "planner/calls.h"

/* A probe's answer. BF_ABSENT and BF_PRESENT have the values of false and true. */
typedef enum BfAnswer
{
	BF_ABSENT,
	BF_PRESENT,
	BF_UNKNOWN,
	BF_ANSWERS
} BfAnswer;

/* A probe of a table's columns, under any NOT and IS [NOT] TRUE, FALSE or UNKNOWN. */
typedef struct BfProbeClause
{
	BfProbeCall call;
	Oid function;
	bool keeps[BF_ANSWERS]; /* does a row with this answer satisfy the clause? */
} BfProbeClause;

/* The caller must still check that the filter is the same for all rows. */
extern bool bf_match_probe_clause(Expr *clause, Index relid, BfProbeClause *probe);

#endif

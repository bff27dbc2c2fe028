/* Recognizes the conditions that a Bloom Scan can test a page at a time. */
#ifndef BF_SCAN_PROBE_CLAUSE_H
#define BF_SCAN_PROBE_CLAUSE_H

#include "planner/calls.h"

/* A probe's answer. Absent and present are also false and true. */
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

/* Whether the filter is the same for all rows is for the caller to check. */
extern bool bf_match_probe_clause(Expr *clause, Index relid, BfProbeClause *probe);

/* Fails unless the user may call the function, which the custom nodes do the work of. */
extern void bf_require_execute(Oid function, ObjectType kind);

#endif

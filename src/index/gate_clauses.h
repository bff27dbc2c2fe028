/* Builds the gate of a relation from its restriction clauses. */
#ifndef BF_INDEX_GATE_CLAUSES_H
#define BF_INDEX_GATE_CLAUSES_H

#include "common/compat.h"

#include "nodes/pathnodes.h"

typedef struct BfGate
{
	Expr *qual;
	int calls;
	bool has_only_constants;
	double chance; /* the probability that the qual is true for the most common key */
} BfGate;

/*
 * Finds a gate for `rel`, whose scan has this cost. False if there is none, or if
 * the extension is still at version 1.0, which lacks the function.
 */
extern bool bf_find_gate(PlannerInfo *root, RelOptInfo *rel, Cost scan_cost, BfGate *gate);

#endif

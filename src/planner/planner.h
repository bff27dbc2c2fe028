/* What the planner needs to know of probes. */
#ifndef BF_PLANNER_PLANNER_H
#define BF_PLANNER_PLANNER_H

#include "common/compat.h"

#include "fmgr.h"
#include "nodes/pathnodes.h"

#include "core/key_type.h"

/* The C functions by which calls are recognized. */
extern PGDLLEXPORT Datum bf_contains(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_contained_by(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_contains_each(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_probe_support(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_agg_final(PG_FUNCTION_ARGS);

/* A call of bf_contains, or of either operator. */
typedef struct BfProbeCall
{
	Expr *filter;
	Expr *key;
	Oid collation;
} BfProbeCall;

/* Is the SQL function implemented by this C function? That holds in any schema, under any name. */
extern bool bf_function_is(Oid function, PGFunction implementation);

extern bool bf_match_probe_call(Node *node, BfProbeCall *call);

/* Is this a call of bf_agg, in any form? */
extern bool bf_is_build_aggregate(Node *node);

/* Of one probe, in units of a comparison. */
extern double bf_key_cost(BfKeyCode code);

extern Selectivity bf_probe_selectivity(PlannerInfo *root, const BfProbeCall *call, int var_relid);

#endif

/*
 * Recognizes calls of our functions in expression trees.
 *
 * The extension is relocatable and its functions can be renamed, so neither a name nor an OID
 * identifies one. We compare the address of the C function behind the pg_proc entry instead.
 */
#ifndef BF_PLANNER_CALLS_H
#define BF_PLANNER_CALLS_H

#include "common/compat.h"

#include "fmgr.h"
#include "nodes/pathnodes.h"

#include "core/key_type.h"

/* These are defined in functions/. */
extern PGDLLEXPORT Datum bf_contains(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_contained_by(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_contains_each(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_agg_final(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_agg_partial(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_union_agg_final(PG_FUNCTION_ARGS);

/* A probe of one key: bf_contains(filter, key), filter @> key or key <@ filter. */
typedef struct BfProbeCall
{
	Expr *filter;
	Expr *key;
	Oid collation;
} BfProbeCall;

/* Is the SQL function implemented by this C function? */
extern bool bf_function_is(Oid function, PGFunction implementation);

/* Returns true and fills in `*call` if the node is a FuncExpr or an OpExpr that is a probe. */
extern bool bf_match_probe_call(Node *node, BfProbeCall *call);

/* The same for a call that is given in parts, as selectivity estimators receive it. */
extern bool bf_match_probe(Oid function, List *arguments, Oid collation, BfProbeCall *call);

/* Is the node an Aggref of any signature of bf_agg? */
extern bool bf_is_build_aggregate(Node *node);

/* The same for the half of bf_agg that runs on a Citus shard; see citus.c. */
extern bool bf_is_shard_build_aggregate(Node *node);

/* The same for bf_union_agg. */
extern bool bf_is_union_aggregate(Node *node);

/* The cost of one probe with a key of this type, in units of cpu_operator_cost. */
extern double bf_key_cost(BfKeyCode code);

#endif

/*
 * Finds, from inside bf_agg's final function, the call that it is finishing.
 *
 * An aggregate's arguments reach only its transition function, which never runs over no rows. The
 * settings then have to be computed from their expressions in the plan.
 */
#ifndef BF_FUNCTIONS_AGGREGATE_CALL_H
#define BF_FUNCTIONS_AGGREGATE_CALL_H

#include "common/compat.h"

#include "fmgr.h"
#include "nodes/pg_list.h"

typedef struct BfAggregateCall BfAggregateCall;

/*
 * The final function must call this every time, with or without a state, since a WindowAgg's calls
 * are told apart by their order. The result is kept in fn_extra.
 */
extern BfAggregateCall *bf_aggregate_call(FunctionCallInfo fcinfo);

/*
 * The ExprStates of the arguments that follow the key, for the ExprContext of the calling node. NIL
 * if there are none, or if they cannot be computed without a row.
 */
extern List *bf_constant_settings(BfAggregateCall *call);

#endif

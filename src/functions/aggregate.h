/* Code that bf_agg, bf_union_agg and Bloom Build have in common. */
#ifndef BF_FUNCTIONS_AGGREGATE_H
#define BF_FUNCTIONS_AGGREGATE_H

#include "functions/accumulator.h"

#include "nodes/execnodes.h"

/*
 * The number of parts to assume on a Citus worker, which does not know how many shards there are.
 * More are fine, unless their keys also exceed the capacity.
 */
#define BF_SHARD_PARTS 128

/* The name of the aggregates that run on Citus workers; see planner/citus.c. */
#define BF_SHARD_AGGREGATE "bit_or"

/* The memory context of the calling aggregate's state. */
extern MemoryContext bf_aggregate_context(FunctionCallInfo fcinfo);

/* The most partial states that the calling aggregate has for a group; 1 if it is not partial. */
extern uint32 bf_aggregate_parts(FunctionCallInfo fcinfo);

/*
 * The settings of a bf_agg call, from the ExprStates of the arguments that follow its key. They may
 * borrow from the current memory context.
 */
extern BfSettings bf_evaluate_agg_settings(List *arguments, ExprContext *context, bool has_rows);

/*
 * For a final function of bf_agg: the accumulator in its state. If there were no rows it is NULL,
 * and `*empty` is set to the empty filter that the call's arguments ask for.
 */
extern BfAccumulator *bf_agg_final_state(FunctionCallInfo fcinfo, BfFilter *empty);

#endif

/* What the aggregates share. */
#ifndef BF_TYPE_AGGREGATE_H
#define BF_TYPE_AGGREGATE_H

#include "type/build.h"

/* The memory context of the calling aggregate's state. */
extern MemoryContext bf_aggregate_context(FunctionCallInfo fcinfo);

/*
 * The settings in a call of bf_agg's transition function. `type` is that of its third argument, and
 * any but double precision and text stands for bloomfilter.
 */
extern BfSettings bf_agg_settings(FunctionCallInfo fcinfo, Oid type);

extern void bf_refuse_varying_settings(const char *aggregate);

#endif

/* What the aggregates share. */
#ifndef BF_TYPE_AGGREGATE_H
#define BF_TYPE_AGGREGATE_H

#include "type/build.h"

/* The memory context of the calling aggregate's state. */
extern MemoryContext bf_aggregate_context(FunctionCallInfo fcinfo);

extern void bf_refuse_varying_settings(const char *aggregate);

#endif

/* Bloom Collect: passes its input on to a Hash unchanged, and makes a filter of the keys. */
#ifndef BF_JOIN_COLLECT_NODE_H
#define BF_JOIN_COLLECT_NODE_H

#include "common/custom_node.h"

#include "executor/executor.h"

extern const CustomScanMethods bf_collect_methods;

/* For ExecutorStart_hook: calls `start`, and then connects each collector to its join. */
extern void bf_start_with_collectors(ExecutorStart_hook_type start, QueryDesc *query, int flags);

#endif

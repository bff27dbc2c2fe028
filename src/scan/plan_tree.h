/* For walks over a finished plan, which the server offers none for. */
#ifndef BF_SCAN_PLAN_TREE_H
#define BF_SCAN_PLAN_TREE_H

#include "common/compat.h"

#include "nodes/plannodes.h"

/* The addresses of a node's pointers to its children. */
extern List *bf_plan_children(Plan *plan);

/* Call this for a node whose input is its outer plan, so that EXPLAIN does not call it disabled. */
extern void bf_show_as_enabled(CustomScan *node);

extern bool bf_is_bloom_scan(const Plan *plan);
extern bool bf_is_bloom_collect(const Plan *plan);

#endif

/* What all of our CustomScan nodes need. */
#ifndef BF_COMMON_CUSTOM_NODE_H
#define BF_COMMON_CUSTOM_NODE_H

#include "common/compat.h"

#include "commands/explain.h"
#include "nodes/extensible.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

/* A zeroed state of `size` bytes, for a CreateCustomScanState method. */
extern CustomScanState *bf_new_node_state(Size size, const CustomExecMethods *methods);

/*
 * Returns a node that passes rows of `input` on as they are, with the estimates of the input. The
 * input is its outer plan, so that its expressions can refer to the input's columns as OUTER_VAR.
 */
extern CustomScan *bf_new_pass_through_plan(Plan *input, const CustomScanMethods *methods);

/* Initializes the input of such a node, and returns it. It is also the only one of `custom_ps`. */
extern PlanState *bf_begin_pass_through(CustomScanState *node, int flags);

/*
 * Tells a child in `custom_ps` which parameters have changed, as the server does only for outer
 * and inner plans. Call it from ReScanCustomScan. This leaves the node's own chgParam empty.
 */
extern void bf_pass_on_changed_params(CustomScanState *node, PlanState *child);

/* ReScanCustomScan and EndCustomScan for a node with one child and no state of its own. */
extern void bf_rescan_input(CustomScanState *node);
extern void bf_end_input(CustomScanState *node);

/* For a node that does a function's work without calling it: checks what ExecInitFunc would. */
extern void bf_require_execute(Oid function, ObjectType kind);

/* Returns the text of an expression, or of a list of them, for EXPLAIN. */
extern char *bf_deparse(Node *expression, PlanState *node, List *ancestors, ExplainState *explain);

#endif

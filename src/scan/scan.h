/* The planner hooks and settings of the custom nodes. */
#ifndef BF_SCAN_SCAN_H
#define BF_SCAN_SCAN_H

#include "type/compat.h"

#include "nodes/extensible.h"

extern bool bf_enable_scan;

extern void bf_scan_init(void);

/* A zeroed state of `size` bytes, for a CreateCustomScanState method. */
extern CustomScanState *bf_new_node_state(Size size, const CustomExecMethods *methods);

/* Its parts. */
extern void bf_scan_paths_init(void);
extern void bf_build_paths_init(void);
extern void bf_materialize_paths_init(void);
extern void bf_join_plan_init(void);
extern void bf_join_collect_init(void);
extern void bf_jit_init(void); /* after bf_join_plan_init, to see the plan with its filters */

#endif

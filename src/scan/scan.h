/* What the custom nodes have in common. */
#ifndef BF_SCAN_SCAN_H
#define BF_SCAN_SCAN_H

#include "common/custom_node.h"
#include "common/guc.h"

extern void bf_revise_jit(PlannedStmt *statement);

#endif

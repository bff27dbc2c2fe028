/* What all of our CustomScan nodes need. */
#ifndef BF_COMMON_CUSTOM_NODE_H
#define BF_COMMON_CUSTOM_NODE_H

#include "common/compat.h"

#include "nodes/extensible.h"

/* A zeroed state of `size` bytes, for a CreateCustomScanState method. */
extern CustomScanState *bf_new_node_state(Size size, const CustomExecMethods *methods);

#endif
